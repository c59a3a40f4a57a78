//! Carrying out an approved plan in the right order, and proving that it took.

mod children;
mod finish;
mod handback;
mod hops;
mod object;
mod retire;
mod shrinks;
mod staging;
mod sweep;
mod tally;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use trueup_config::{Block, Phase};
use trueup_core::decide::Fate;
use trueup_core::plan::Action;
use trueup_core::{Approval, Desired, Diagnostic, ObjectAddr, Observed, Proposal, Value};
use trueup_engine::{Journal, Task, World};

use self::hops::Hops;
use self::retire::Retirements;
use self::shrinks::Shrinks;
use self::staging::Staging;
use self::sweep::Sweep;
use self::tally::Tally;
use super::plan::Fates;
use super::walk::{upstream, walk};
use super::{Folder, Planned, Report};
use crate::ports::Vendors;
use crate::store::Session;

/// How long requests in flight get after an interrupt. The journal covers any that are cut off.
const GRACE: Duration = Duration::from_secs(2);

/// One round of an apply.
struct Run<'r> {
    folder: &'r Folder<'r>,
    session: &'r Session,
    world: World<'r>,
    planned: &'r Planned,
    /// For each address that the plan writes to.
    approvals: &'r HashMap<&'r ObjectAddr, Approval>,
    tally: Tally<'r>,
    retirements: Retirements<'r>,
    hops: Hops<'r>,
    shrinks: Shrinks,
    /// Only under `--pools-at-once`.
    staging: Option<Staging>,
    /// What has become of the objects that others live in, or is certain to.
    fates: RefCell<Fates>,
    /// What each finished object was made to match, and how it then read.
    finished: RefCell<HashMap<ObjectAddr, (Arc<Value>, Observed)>>,
}

pub(super) async fn apply(folder: &Folder<'_>, session: &Session, mut planned: Planned) -> Report {
    if let Err(problem) = begin(folder, session, &mut planned).await {
        return Report {
            diagnostics: problem.into(),
            ..Report::default()
        };
    }
    let mut report = write(folder, session, &planned).await;
    if folder.clock.cancel.is_cancelled() {
        let problem = Diagnostic::error("interrupted");
        report
            .diagnostics
            .push(problem.help("nothing is lost: the next apply carries on from here"));
    }
    if !report.diagnostics.has_errors() {
        finish::finish(folder, session, planned, &mut report).await;
    }
    report
}

async fn begin(
    folder: &Folder<'_>,
    session: &Session,
    planned: &mut Planned,
) -> Result<(), Diagnostic> {
    let may_write = folder
        .catalog
        .policy()
        .is_none_or(|policy| policy.allows_writes());
    if !may_write && planned.proposals.values().any(Proposal::writes) {
        let problem = Diagnostic::error("the policy allows no writes");
        return Err(problem.help("to allow them, put `writes = true` in the policy"));
    }
    if planned.round.phase == Phase::Plan {
        planned.round.phase = folder.clock.apply_phase();
        if let Some(recorder) = folder.catalog.traffic().recorder() {
            recorder.note_apply_begins();
        }
    }
    Journal::commit(session, std::mem::take(&mut planned.bookkeeping)).await
}

async fn write(folder: &Folder<'_>, session: &Session, planned: &Planned) -> Report {
    let (guards, cloud) = (
        folder.guards(),
        Vendors::fresh(&folder.providers.connections),
    );
    let writing = planned.proposals.iter().filter(|(_, it)| it.writes());
    let approvals = writing
        .map(|(address, it)| (address, Approval::of(it, &guards)))
        .collect();
    let mut fates = session.with(Fates::of);
    for proposal in planned
        .proposals
        .values()
        .filter(|it| it.action() == Action::Delete)
    {
        let facts = &proposal.facts;
        facts
            .owned
            .ids()
            .for_each(|id| fates.set(&facts.kind.name, id, Fate::Deleted));
    }
    let run = Run {
        folder,
        session,
        world: folder.world(&cloud, session),
        planned,
        approvals: &approvals,
        tally: Tally::new(folder, planned),
        retirements: Retirements::new(folder, planned),
        hops: Hops::default(),
        shrinks: Shrinks::default(),
        staging: (folder.options.pools_at_once).map(|limit| Staging::new(limit, planned)),
        fates: RefCell::new(fates),
        finished: RefCell::default(),
    };
    let cancel = &folder.clock.cancel;
    tokio::select! {
        () = run.sweep_until_done() => {}
        () = async { cancel.cancelled().await; tokio::time::sleep(GRACE).await } => {}
    }
    run.tally.report(planned)
}

impl<'r> Run<'r> {
    async fn sweep_until_done(&self) {
        let blocks = self.blocks_involved();
        // A pool's replacement takes a sweep for each hop, and one more for its dependents to settle.
        loop {
            walk(self.folder, &blocks, &Sweep::of(self)).await;
            let has_hops_left = hops::finish_all(self).await;
            let has_shrinks_left = self.shrinks.end_sweep();
            let has_stages_left = (self.staging.iter()).any(|it| it.end_sweep(has_shrinks_left));
            let has_more = has_hops_left || has_shrinks_left || has_stages_left;
            if !has_more || self.folder.clock.cancel.is_cancelled() {
                break;
            }
        }
        self.staging.iter().for_each(Staging::end_sweeps);
        if !self.planned.postpones_deletes() {
            retire::retire_the_rest(self).await;
        }
    }

    /// Those with something to create, change or read, and what they depend on.
    fn blocks_involved(&self) -> Vec<&'r Block> {
        let (config, planned) = (self.folder.config, self.planned);
        let has_work =
            |it: &&Proposal| !matches!(it.action(), Action::NoOp | Action::Delete | Action::Forget);
        let working = planned
            .proposals
            .values()
            .filter(has_work)
            .map(|it| &it.facts.address);
        let working: HashSet<_> = working
            .chain(&planned.reads)
            .map(|it| it.instance.block())
            .collect();
        let needed = upstream(
            config,
            working.iter().filter_map(|address| config.block(address)),
        );
        let is_involved = |Block { address, .. }: &&Block| {
            planned.round.applied.contains(address)
                && (working.contains(address) || needed.contains(address))
        };
        config.blocks().iter().filter(is_involved).collect()
    }

    /// `desired` is `None` to delete. There is no task for an address that the plan does not write to.
    fn task(&self, address: &ObjectAddr, desired: Option<Desired>) -> Result<Task<'r>, Diagnostic> {
        let found = self
            .planned
            .proposals
            .get(address)
            .zip(self.approvals.get(address));
        let (proposal, approval) =
            found.ok_or_else(|| Diagnostic::error(format!("{address} was not in the plan")))?;
        let owned = self.session.owned(address);
        let planned = proposal
            .deletions
            .iter()
            .map(|it| &it.removal.live)
            .chain(proposal.decision.live());
        let recorded = owned
            .serving()
            .into_iter()
            .filter_map(|it| it.parent.clone());
        let ids = planned.filter_map(|it| it.parent.clone()).chain(recorded);
        let parents = self.fates.borrow().of_parents(&proposal.facts.kind, ids);
        let desired = desired.map(|it| proposal.with_childrens_settings(it));
        let task = Task::new(self.world, approval, &proposal.facts, desired, parents);
        Ok(task.with_renewed_id(self.folder.renewed_ids.borrow().get(address).cloned()))
    }

    fn has_made(&self, address: &ObjectAddr) -> bool {
        self.approvals
            .get(address)
            .is_some_and(Approval::has_made_something)
    }
}
