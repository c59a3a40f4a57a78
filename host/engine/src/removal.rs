//! Deleting an object that no successor takes over from. A pool is drained first.

use trueup_core::decide::Removal;
use trueup_core::plan::{Action, Strategy};
use trueup_core::state::Succession;
use trueup_core::{Approval, Diagnostic, Diagnostics, Fault, Observed};

use crate::job::Job;
use crate::{PoolNodes, drain, watch, writes};

/// What else the run does to the pools of the same cluster.
#[derive(Clone, Debug, Default)]
pub struct Neighbours {
    /// The names and ids of those that it deletes or empties, whose nodes are no refuge.
    pub leaving: Vec<String>,
    /// It has made or enlarged one, whose nodes may not be Ready yet.
    pub has_newcomer: bool,
    /// It makes one in this pool's place, once this one is gone.
    pub heir_comes_later: bool,
}

pub(crate) async fn remove(
    job: &Job<'_>,
    approval: &Approval,
    removal: &Removal,
    neighbours: &Neighbours,
) -> Result<(), Diagnostics> {
    let (id, mut live) = (&removal.live.id, Some(removal.live.clone()));
    approval
        .permits_delete(id)
        .map_err(|objection| job.refusal(objection))?;
    job.renew();
    let refuge = match removal.drains {
        true => nodes_with_refuge(job, &removal.live, neighbours).await?,
        false => None,
    };
    let heir_comes_later =
        neighbours.heir_comes_later || approval.action() == Action::Replace(Strategy::DeleteFirst);
    let had_succession = job.owned().succession.is_some();
    let removing = async {
        if let Some(nodes) = &refuge {
            empty(job, id, &**nodes, heir_comes_later).await?;
            live = watch::as_it_is(job, id).await?;
        }
        match live {
            Some(live) => writes::delete(job, approval, live).await,
            None => Ok(()),
        }
    };
    let Err(mut problems) = removing.await else {
        return Ok(job.conclude(|owned| owned.release(id)).await?);
    };
    let may_be_going = job.owned().intent.is_some();
    if refuge.is_some() && !may_be_going && !job.world.clock.is_interrupted() {
        match drain::uncordon(job, &removal.live).await {
            Ok(()) if had_succession => {}
            Ok(()) => job.amend(|owned| owned.succession = None).await?,
            Err(problem) => problems.push(problem),
        }
    }
    Err(problems)
}

/// The pool's nodes, if its pods have somewhere to go.
async fn nodes_with_refuge(
    job: &Job<'_>,
    pool: &Observed,
    neighbours: &Neighbours,
) -> Result<Option<Box<dyn PoolNodes>>, Diagnostic> {
    let looking = async {
        let nodes = job.world.nodes.locate(job.kind(), pool).await?;
        nodes
            .has_refuge(&neighbours.leaving)
            .await
            .map(|has_refuge| (nodes, has_refuge))
    };
    let (nodes, has_refuge) = match looking.await {
        Ok(found) => found,
        Err(error) if job.facts.situation.must_drain => {
            return Err(naming_no_drain(
                job.error(format_args!("Kubernetes is out of reach: {error}")),
            ));
        }
        Err(error) => {
            job.warn(format_args!(
                "it is deleted without a drain, because Kubernetes is out of reach: {error}"
            ));
            return Ok(None);
        }
    };
    let has_refuge =
        has_refuge || (await_newcomer(job, &*nodes, neighbours).await).map_err(naming_no_drain)?;
    Ok(has_refuge.then_some(nodes))
}

/// For nodes whose pods have nowhere to go yet. False if this run brings no other node.
pub(crate) async fn await_newcomer(
    job: &Job<'_>,
    nodes: &dyn PoolNodes,
    neighbours: &Neighbours,
) -> Result<bool, Diagnostic> {
    let (since, mut has_refuge) = (job.now(), false);
    while !has_refuge && neighbours.has_newcomer {
        job.step("waiting for a node of the new pool to be Ready");
        job.pause(since).await?;
        has_refuge =
            drain::persist(job, async || nodes.has_refuge(&neighbours.leaving).await).await?;
    }
    Ok(has_refuge)
}

async fn empty(
    job: &Job<'_>,
    id: &str,
    nodes: &dyn PoolNodes,
    heir_comes_later: bool,
) -> Result<(), Diagnostic> {
    let emptying = async {
        // Deleting first is a request for an outage, and what is stranded waits for the new pool.
        if heir_comes_later
            && let Some((workload, why)) =
                drain::persist(job, async || nodes.first_stranded().await).await?
        {
            job.warn(format_args!(
                "it is deleted without a drain, because no other node can run {workload}: {why}"
            ));
            return Ok(());
        }
        drain::await_room(job, nodes).await?;
        journal_cordon(job, id).await?;
        drain::drain(job, nodes).await?;
        // A pod may have slipped in since, from another pool that is being drained.
        drain::drain(job, nodes).await
    };
    match emptying.await {
        Err(problem)
            if problem.fault == Some(Fault::Forbidden) && !job.facts.situation.must_drain =>
        {
            let message = format!("{}, so it is deleted without a drain", problem.message);
            (job.world.warn)(Diagnostic::warning(message));
            Ok(())
        }
        outcome => outcome.map_err(naming_no_drain),
    }
}

/// If the run is killed and the pool is then wanted after all, the next run has to uncordon it.
pub(crate) async fn journal_cordon(job: &Job<'_>, id: &str) -> Result<(), Diagnostic> {
    job.amend(|owned| {
        if let Some(succession) = &mut owned.succession {
            succession.cordoned |= succession.old.id == id;
            succession.successor_cordoned |=
                succession.successor.as_ref().is_some_and(|it| it.id == id);
        }
        let can_be_wound_up = job.kind().schema.naming.is_some();
        if let Some(current) = owned
            .current
            .clone()
            .filter(|it| it.id == id && can_be_wound_up)
        {
            owned
                .succession
                .get_or_insert_with(|| Succession::of(current))
                .cordoned = true;
        }
    })
    .await
}

fn naming_no_drain(problem: Diagnostic) -> Diagnostic {
    problem.help("it was not deleted; apply again once its pods can move, or delete it as it is with --no-drain")
}
