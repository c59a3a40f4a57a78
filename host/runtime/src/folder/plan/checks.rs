//! What is left to find out once every object has its proposal, and then the review.

use std::collections::{BTreeSet, HashMap, HashSet};

use trueup_config::Phase;
use trueup_core::dependence::grounds;
use trueup_core::plan::{Action, ObjectPlan};
use trueup_core::review::{Bystander, Proposals, Surroundings, review};
use trueup_core::{Depth, Diagnostic, ObjectAddr, pool};
use trueup_engine::Cloud;

use super::forecast::Leaving;
use super::{Graph, member};
use crate::folder::pass::Pass;
use crate::folder::residents::other_pools;
use crate::folder::walk::upstream;

pub(super) async fn check(
    pass: &Pass<'_>,
    proposals: &mut Proposals,
    reads: &[ObjectPlan],
    leaving: &Leaving,
    phase: Phase,
) {
    let config = pass.folder.config;
    if phase == Phase::Plan {
        let terraforms = leaving.prospects.iter().map(|it| &it.address);
        pass.every_flag_has_its_object(proposals.keys().chain(terraforms));
    }
    keep_to_targets(pass, proposals);
    count_pools_rolled_by_parents(pass, proposals).await;
    count_other_pools_rolled(pass, proposals).await;
    warn_of_late_dependents(pass, proposals);
    let comes_after = |later: &ObjectAddr, earlier: &ObjectAddr| {
        let (later, earlier) = (later.instance.block(), earlier.instance.block());
        later == earlier || upstream(config, config.block(&later)).contains(&earlier)
    };
    let surroundings = Surroundings {
        guards: &pass.folder.guards(),
        bystanders: bystanders(pass, proposals),
        comes_after: &comes_after,
    };
    pass.report(review(proposals, &surroundings));
    count_other_pools_deleted(pass, proposals).await;
    if reads.is_empty()
        && proposals.values().all(|it| it.action() == Action::NoOp)
        && !pass.has_errors()
    {
        let deferred = pass.findings.borrow().deferred.clone();
        for (block, reason) in deferred {
            let message =
                format!("{block} cannot be planned, and no apply would change that: {reason}");
            pass.report(
                Diagnostic::error(message).at(config.block(&block).map(|it| it.location.clone())),
            );
        }
    }
}

/// The blocks that a target depends on had to be looked at whole. Only the instances that it stands
/// on are changed.
fn keep_to_targets(pass: &Pass<'_>, proposals: &mut Proposals) {
    let options = &pass.folder.options;
    let is_deferred = |target| {
        pass.findings
            .borrow()
            .deferred
            .keys()
            .any(|it| trueup_core::Target::touches(target, it))
    };
    // What a deferred target will stand on cannot be told yet.
    if options.targets.is_empty() || options.destroy || options.targets.iter().any(is_deferred) {
        return;
    }
    let graph = Graph::of(proposals.values().map(member));
    let mut queue: Vec<_> = proposals
        .keys()
        .filter(|it| pass.scope.is_targeted(&it.instance))
        .collect();
    if queue.is_empty() {
        return;
    }
    let mut needed: BTreeSet<_> = queue.iter().map(|it| it.instance.clone()).collect();
    while let Some(proposal) = queue.pop().map(|address| &proposals[address]) {
        if let Some(desired) = &proposal.facts.desired {
            let found = graph.grounds(&member(proposal), &desired.shared.dependencies, grounds);
            queue.extend(
                found
                    .into_iter()
                    .filter(|it| needed.insert(it.instance.clone())),
            );
        }
    }
    let has_work = |it: &&trueup_core::Proposal| {
        it.writes()
            || it.facts.owned.current.is_none()
            || !it.local_changes().is_empty()
            || !it.remarks.unmet.is_empty()
    };
    let busy = proposals
        .values()
        .filter(has_work)
        .map(|it| it.facts.address.instance.clone());
    let spared: BTreeSet<_> = busy.filter(|instance| !needed.contains(instance)).collect();
    proposals.retain(|address, _| !spared.contains(&address.instance));
}

fn bystanders(pass: &Pass<'_>, proposals: &Proposals) -> Vec<Bystander> {
    if proposals.values().all(|it| it.deletions.is_empty()) {
        return Vec::new();
    }
    let (state, findings) = (pass.ledger.state(), pass.findings.borrow());
    let undecided = state
        .objects
        .iter()
        .filter(|(address, _)| !proposals.contains_key(*address));
    let bystanders = undecided.filter_map(|(address, record)| {
        let parent_type = pass
            .folder
            .providers
            .schema(&record.type_name)?
            .parent
            .clone()?;
        let block = pass.folder.config.block(&address.instance.block());
        Some(Bystander {
            address: address.clone(),
            parent: (parent_type, record.parent.clone()?),
            prevent_destroy: block.is_some_and(|it| it.prevent_destroy),
            is_deferred: findings.deferred.contains_key(&address.instance.block()),
            location: block.map(|it| it.location.clone()),
        })
    });
    bystanders.collect()
}

/// A cluster's upgrade may take its pools along.
async fn count_pools_rolled_by_parents(pass: &Pass<'_>, proposals: &mut Proposals) {
    let rolling = proposals
        .values()
        .filter(|it| it.facts.kind.schema.pool.is_none() && it.rolls_nodes());
    let rolling: HashMap<_, _> = rolling
        .filter_map(|it| Some((&it.decision.live()?.id, &it.facts.address)))
        .collect();
    let stays_as_it_is = |it: &&trueup_core::Proposal| {
        matches!(it.action(), Action::NoOp | Action::Update) && !it.rolls_nodes()
    };
    let mut rolled = Vec::new();
    for proposal in proposals
        .values()
        .filter(|_| !rolling.is_empty())
        .filter(stays_as_it_is)
    {
        let (address, kind) = (&proposal.facts.address, &proposal.facts.kind);
        if let (Some(shape), Some(live)) = (&kind.schema.pool, proposal.decision.live())
            && let Some(&parent) = live.parent.as_ref().and_then(|parent| rolling.get(parent))
        {
            match pass
                .cloud
                .read(
                    kind,
                    &live.id,
                    &Depth::default().counting_nodes(&kind.schema),
                )
                .await
            {
                Ok(live) => {
                    let nodes = live.map_or(0, |live| pool::node_total(shape, &live.value));
                    rolled.push((parent.clone(), address.clone(), nodes));
                }
                Err(error) => pass.report(proposal.facts.error("", error)),
            }
        }
    }
    for (parent, pool, nodes) in rolled {
        if let Some(parent) = proposals.get_mut(&parent) {
            parent.nodes_rolled_below += nodes;
            parent
                .remarks
                .warnings
                .push(format!("this also rolls the nodes of {pool} ({nodes})"));
        }
    }
}

/// It takes along those that the plan knows nothing of, too.
async fn count_other_pools_rolled(pass: &Pass<'_>, proposals: &mut Proposals) {
    let rolls = |it: &trueup_core::Proposal| it.facts.kind.hosts_pools && it.rolls_nodes();
    if !proposals.values().any(rolls) {
        return;
    }
    let planned = proposals.values().filter_map(|it| it.decision.live());
    let planned: HashSet<_> = planned.map(|live| live.id.clone()).collect();
    for cluster in proposals.values_mut().filter(|it| rolls(it)) {
        let Some(live) = cluster.decision.live() else {
            continue;
        };
        let home = (&*cluster.facts.kind, live.id.as_str());
        let pools = other_pools(pass, home, |id| planned.contains(id)).await;
        let warnings = &mut cluster.remarks.warnings;
        let pools = pools.unwrap_or_else(|error| {
            let warning = format!("it may roll more nodes; its pools could not be listed: {error}");
            warnings.push(pass.folder.catalog.redact(&warning));
            Vec::new()
        });
        for pool in pools {
            let (name, nodes) = (pool.name(), pool.nodes());
            cluster.nodes_rolled_below += nodes;
            warnings.push(format!(
                "this also rolls the nodes of the pool {name} ({nodes}), which is not in this plan"
            ));
        }
    }
}

/// A cluster that is deleted takes along the pools that the plan knows nothing of.
async fn count_other_pools_deleted(pass: &Pass<'_>, proposals: &mut Proposals) {
    let goes = |it: &trueup_core::Proposal| it.facts.kind.hosts_pools && !it.deletions.is_empty();
    if !proposals.values().any(goes) {
        return;
    }
    let planned = proposals
        .values()
        .filter(|it| it.action() != Action::Forget);
    let planned = planned.flat_map(|it| {
        it.facts
            .owned
            .ids()
            .chain(it.decision.live().map(|live| &live.id))
    });
    let planned: HashSet<_> = planned.cloned().collect();
    for cluster in proposals.values_mut().filter(|it| goes(it)) {
        let warnings = &mut cluster.remarks.warnings;
        for deletion in cluster.deletions.iter_mut().filter(|it| it.hold.is_none()) {
            let home = (&*cluster.facts.kind, deletion.removal.live.id.as_str());
            let pools = other_pools(pass, home, |id| planned.contains(id)).await;
            let pools = pools.unwrap_or_else(|error| {
                let warning =
                    format!("it may remove more nodes; its pools could not be listed: {error}");
                warnings.push(pass.folder.catalog.redact(&warning));
                Vec::new()
            });
            for pool in pools {
                let (name, nodes) = (pool.name(), pool.nodes());
                warnings.push(format!(
                    "this also removes the nodes of the pool {name} ({nodes}), which is not in this plan"
                ));
                deletion.takes_along.push((pool.live.id, nodes));
            }
        }
    }
}

/// Blocks that this round does not apply cannot admit the new nodes before the pods move.
fn warn_of_late_dependents(pass: &Pass<'_>, proposals: &mut Proposals) {
    let (config, findings) = (pass.folder.config, pass.findings.borrow());
    for proposal in proposals
        .values_mut()
        .filter(|it| it.decision.handover().is_some_and(|it| it.hops() > 0))
    {
        let pool = proposal.facts.address.instance.block();
        let late = findings.deferred.keys().chain(&findings.foreign);
        let late = late.filter(|block| upstream(config, config.block(block)).contains(&pool));
        let late = late.map(ToString::to_string).collect::<Vec<_>>().join(", ");
        if !late.is_empty() {
            let warning = format!(
                "its pods move before these, which depend on it, are brought up to date: {late}"
            );
            proposal.remarks.warnings.push(warning);
        }
    }
}
