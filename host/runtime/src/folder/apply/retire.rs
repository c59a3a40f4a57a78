//! The order of deletes: an object goes only after what stands on it.
//!
//! Deletes come last, so that updates can first let go of what is deleted. One that is in a
//! create's way is pulled forward.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use futures::FutureExt;
use futures::future::{LocalBoxFuture, join_all};
use tokio::sync::OnceCell;
use trueup_core::decide::Fate;
use trueup_core::dependence::grounds;
use trueup_core::plan::{Action, Strategy};
use trueup_core::{BlockAddr, Diagnostic, ObjectAddr, Observed, Owned, Proposal, Value};
use trueup_engine::{Journal, Neighbours};

use super::staging::Stopped;
use super::tally::Stage;
use super::{Run, shrinks};
use crate::folder::plan::{Graph, member};
use crate::folder::walk::{managed_dependencies, upstream};
use crate::folder::{Folder, Planned};

pub(super) struct Retirements<'r> {
    /// The objects that are deleted outright, or before they are made again.
    objects: HashMap<&'r ObjectAddr, Retirement>,
    /// Those of them that stand on an address.
    dependents: HashMap<&'r ObjectAddr, Vec<&'r ObjectAddr>>,
    /// Those of them that live in an object, by its type and id.
    residents: HashMap<(&'r str, &'r str), Vec<&'r ObjectAddr>>,
}

#[derive(Default)]
struct Retirement {
    has_begun: Cell<bool>,
    /// Whether it is out of the way.
    outcome: OnceCell<bool>,
}

impl<'r> Retirements<'r> {
    pub(super) fn new(folder: &Folder<'_>, planned: &'r Planned) -> Self {
        let mut all = Self {
            objects: HashMap::new(),
            dependents: HashMap::new(),
            residents: HashMap::new(),
        };
        let goes = |it: &&Proposal| {
            matches!(
                it.action(),
                Action::Delete | Action::Replace(Strategy::DeleteFirst)
            )
        };
        let going: Vec<_> = planned.proposals.values().filter(goes).collect();
        let graph = Graph::of(
            planned
                .proposals
                .values()
                .filter(|_| !going.is_empty())
                .map(member),
        );
        let mut edges: BTreeMap<BlockAddr, BTreeSet<BlockAddr>> = BTreeMap::new();
        for proposal in going {
            let (address, member) = (&proposal.facts.address, member(proposal));
            all.objects.insert(address, Retirement::default());
            if let Some(parent) = member.parent {
                all.residents.entry(parent).or_default().push(address);
            }
            // The record may predate a rename or a `depends_on`, so the files count too.
            let block = address.instance.block();
            let declared = folder
                .config
                .block(&block)
                .map(|it| managed_dependencies(folder.config, it, |other| graph.has(other)));
            let mut blocks = declared.unwrap_or_default();
            blocks.extend(
                proposal
                    .facts
                    .owned
                    .serving()
                    .into_iter()
                    .flat_map(|it| it.dependencies.clone()),
            );
            // Records from different applies can disagree on who depends on whom.
            blocks.retain(|dependency| !reaches(&edges, dependency, &block));
            for ground in graph.grounds(&member, &blocks, grounds) {
                all.dependents.entry(ground).or_default().push(address);
            }
            edges.entry(block).or_default().extend(blocks);
        }
        all
    }

    pub(super) fn has_begun(&self, address: &ObjectAddr) -> bool {
        self.objects
            .get(address)
            .is_some_and(|it| it.has_begun.get())
    }

    /// Whether the object has been deleted, or goes with its parent, or is on its way.
    pub(super) fn has_gone(&self, address: &ObjectAddr) -> bool {
        self.objects
            .get(address)
            .is_some_and(|it| it.has_begun.get() && it.outcome.get() != Some(&false))
    }

    /// Calls off a replacement's delete. False if it has begun.
    pub(super) fn spare(&self, address: &ObjectAddr) -> bool {
        self.objects
            .get(address)
            .is_none_or(|it| it.outcome.get() == Some(&true) || it.outcome.set(true).is_ok())
    }
}

fn reaches(
    edges: &BTreeMap<BlockAddr, BTreeSet<BlockAddr>>,
    from: &BlockAddr,
    to: &BlockAddr,
) -> bool {
    let (mut queue, mut seen) = (vec![from], HashSet::new());
    while let Some(block) = queue.pop() {
        queue.extend(
            edges
                .get(block)
                .into_iter()
                .flatten()
                .filter(|next| seen.insert(*next)),
        );
    }
    from == to || seen.contains(to)
}

/// Deletes an object that the plan deletes, after what stands on it, and only once. True if it is out
/// of the way.
pub(super) fn retire<'a>(run: &'a Run<'_>, address: &'a ObjectAddr) -> LocalBoxFuture<'a, bool> {
    async move {
        let Some(retirement) = run.retirements.objects.get(address) else {
            return true;
        };
        let proposal = &run.planned.proposals[address];
        retirement.has_begun.set(true);
        let retiring = async || {
            let (kind, live) = (&proposal.facts.kind, proposal.decision.live());
            let parents = || {
                run.fates
                    .borrow()
                    .of_parents(kind, live.and_then(|it| it.parent.clone()).into_iter())
            };
            if proposal.decision.removal().is_some_and(|it| it.with_parent)
                && parents().values().any(Fate::goes)
            {
                return true;
            }
            // What lives in it goes too, so there is no point in draining that.
            let ids: Vec<_> = proposal.facts.owned.ids().cloned().collect();
            ids.iter()
                .for_each(|id| run.fates.borrow_mut().set(&kind.name, id, Fate::Deleted));
            clear_the_way(run, proposal, &ids).await && delete(run, proposal, &ids).await
        };
        *retirement.outcome.get_or_init(retiring).await
    }
    .boxed_local()
}

async fn clear_the_way(run: &Run<'_>, proposal: &Proposal, ids: &[String]) -> bool {
    let (all, facts) = (&run.retirements, &proposal.facts);
    let retire_all = async |addresses: Vec<&&ObjectAddr>| {
        join_all(addresses.into_iter().map(|it| retire(run, it)))
            .await
            .into_iter()
            .all(|gone| gone)
    };
    let lives_in_it = |((type_name, id), _): &(&(&str, &str), _)| {
        *type_name == facts.kind.name && ids.iter().any(|it| it == id)
    };
    retire_all(
        all.dependents
            .get(&facts.address)
            .into_iter()
            .flatten()
            .collect(),
    )
    .await
        && retire_all(
            all.residents
                .iter()
                .filter(lives_in_it)
                .flat_map(|(_, it)| it)
                .collect(),
        )
        .await
}

async fn delete(run: &Run<'_>, proposal: &Proposal, ids: &[String]) -> bool {
    let (address, action) = (&proposal.facts.address, proposal.action());
    let _place = match &run.staging {
        Some(staging) => match staging.place_to_delete(proposal, &run.tally).await {
            Ok(place) => place,
            Err(Stopped) => return false,
        },
        None => None,
    };
    let work = async || {
        let mut task = run.task(address, None)?;
        let decided = task.reconsider().await?;
        task.carry_out(decided, &neighbours(run, proposal)).await?;
        release_parts(run, proposal, ids).await?;
        Ok((
            (),
            if action == Action::Delete {
                Stage::Done
            } else {
                Stage::Partly
            },
        ))
    };
    run.tally.attempt(address, action, work).await.is_some()
}

/// Drops the records of what has gone with these objects.
async fn release_parts(run: &Run<'_>, parent: &Proposal, ids: &[String]) -> Result<(), Diagnostic> {
    let mut entries = Vec::new();
    for (address, part) in run
        .planned
        .proposals
        .iter()
        .filter(|_| parent.facts.kind.schema.pool.is_none())
    {
        let Some(removal) = part.decision.removal().filter(|it| it.with_parent) else {
            continue;
        };
        let is_type = part.facts.kind.schema.parent.as_ref() == Some(&parent.facts.kind.name);
        if !is_type
            || !removal
                .live
                .parent
                .as_ref()
                .is_some_and(|id| ids.contains(id))
        {
            continue;
        }
        let owned = run.session.owned(address);
        if owned
            .current
            .as_ref()
            .is_some_and(|it| it.id == removal.live.id)
            && !run.has_made(address)
        {
            entries.extend(Owned::default().changes_from(&owned, address));
        }
        if part.action() == Action::Delete {
            run.tally.count_as_done(address, Some(Action::Delete));
        }
    }
    Journal::commit(run.session, entries).await
}

/// What else this run does to the pools of the clusters that a pool takes its nodes from.
pub(super) fn neighbours(run: &Run<'_>, proposal: &Proposal) -> Neighbours {
    let mut neighbours = Neighbours::default();
    let shrinking = (proposal.decision.live()).filter(|_| shrinks::is_drained_shrink(proposal));
    let clusters: Vec<_> = proposal
        .deletions
        .iter()
        .filter(|it| it.removal.drains)
        .map(|it| &it.removal.live.parent)
        .chain(shrinking.map(|it| &it.parent))
        .collect();
    for (address, other) in run
        .planned
        .proposals
        .iter()
        .filter(|_| !clusters.is_empty())
    {
        let schema = &other.facts.kind.schema;
        let Some(pool) = &schema.pool else { continue };
        let is_made = run.has_made(address);
        let finished = run.finished.borrow();
        if let Some((desired, live)) = finished
            .get(address)
            .filter(|(_, it)| clusters.contains(&&it.parent) && (is_made || shrinks::grows(other)))
        {
            let mut counts = [&pool.initial_count, &pool.minimum]
                .into_iter()
                .flatten()
                .chain([&pool.count]);
            let has_nodes = |path: &String| {
                desired
                    .at(path)
                    .or(live.value.at(path))
                    .and_then(Value::as_i64)
                    > Some(0)
            };
            neighbours.has_newcomer |= counts.any(has_nodes);
        }
        // One that has been made again may have the name that it had.
        if !(is_made && other.action() == Action::Replace(Strategy::DeleteFirst)) {
            let going = other
                .due_deletions()
                .map(|it| &it.removal.live)
                .chain(other.decision.live().filter(|_| shrinks::empties(other)))
                .filter(|it| clusters.contains(&&it.parent));
            let name = |live: &Observed| {
                Some(
                    live.value
                        .at(&schema.naming.as_ref()?.field)?
                        .as_str()?
                        .to_owned(),
                )
            };
            let id = |live: &Observed| live.id.rsplit('/').next().map(str::to_owned);
            neighbours
                .leaving
                .extend(going.flat_map(|live| [name(live), id(live)]).flatten());
        }
    }
    neighbours
}

/// Orphans, and the predecessors of objects that were replaced create-first.
pub(super) async fn retire_the_rest(run: &Run<'_>) {
    // An object whose update did not happen may still be using what it used to depend on.
    let is_behind = |it: &&Proposal| match it.action() {
        Action::Delete => false,
        Action::NoOp => it.deletions.iter().any(|it| it.hold.is_some()),
        _ => !run.tally.is_done(&it.facts.address),
    };
    let behind: Vec<_> = run
        .planned
        .proposals
        .values()
        .filter(is_behind)
        .map(|it| &it.facts)
        .collect();
    let mut still_needed: HashSet<_> = behind
        .iter()
        .map(|it| it.address.instance.block())
        .collect();
    let in_use = upstream(
        run.folder.config,
        still_needed
            .iter()
            .filter_map(|it| run.folder.config.block(it)),
    );
    still_needed.extend(
        behind
            .iter()
            .filter_map(|it| it.owned.serving())
            .flat_map(|it| it.dependencies.clone()),
    );
    for (address, retirement) in &run.retirements.objects {
        if run.planned.proposals[*address].action() != Action::Delete
            || still_needed.contains(&address.instance.block())
        {
            // Fails where the outcome is known already, which is the one to keep.
            let _ = retirement.outcome.set(false);
        }
    }
    let mut replaced: HashMap<_, Vec<_>> = HashMap::new();
    for (address, proposal) in &run.planned.proposals {
        let is_ready =
            || !run.tally.has_failed(address) && !behind.iter().any(|it| it.address == *address);
        if proposal.facts.desired.is_some()
            && proposal.due_deletions().next().is_some()
            && is_ready()
        {
            replaced
                .entry(address.instance.block())
                .or_default()
                .push(proposal);
        }
    }
    for block in run
        .folder
        .config
        .blocks()
        .iter()
        .rev()
        .filter(|it| !in_use.contains(&it.address))
    {
        let proposals = replaced.remove(&block.address).unwrap_or_default();
        join_all(proposals.into_iter().map(|it| retire_predecessors(run, it))).await;
    }
    join_all(
        run.retirements
            .objects
            .keys()
            .map(|address| retire(run, address)),
    )
    .await;
}

async fn retire_predecessors(run: &Run<'_>, proposal: &Proposal) {
    let (address, facts) = (&proposal.facts.address, &proposal.facts);
    let mut ids = run.session.owned(address).predecessors().to_vec();
    ids.retain(|id| run.approvals[address].may_delete(id));
    if ids.is_empty() || !clear_the_way(run, proposal, &ids).await {
        return;
    }
    ids.retain(|id| !has_residents(run, &facts.kind.name, id));
    let work = async || {
        for id in &ids {
            run.task(address, None)?
                .remove_predecessor(id, &neighbours(run, proposal))
                .await?;
        }
        release_parts(run, proposal, &ids).await?;
        Ok(((), Stage::Done))
    };
    let action = Some(proposal.action()).filter(|it| *it != Action::NoOp);
    if !ids.is_empty() {
        // Its heir is there already, so a failure elsewhere does not stop it.
        let _place = match &run.staging {
            Some(staging) => staging.place(proposal, true, &run.tally).await.ok(),
            None => None,
        };
        run.tally
            .attempt(address, action.unwrap_or(Action::Delete), work)
            .await;
    }
}

/// Whether something that was to move out of an object has not. The final plan then says so.
fn has_residents(run: &Run<'_>, type_name: &str, id: &str) -> bool {
    run.session.with(|state| {
        let inside = state
            .objects
            .iter()
            .filter(|(_, record)| record.parent.as_deref() == Some(id));
        inside
            .filter(|(address, _)| address.child.is_none())
            .any(|(_, record)| {
                let schema = run.folder.providers.schema(&record.type_name);
                schema.is_some_and(|it| {
                    it.singleton.is_none() && it.parent.as_deref() == Some(type_name)
                })
            })
    })
}
