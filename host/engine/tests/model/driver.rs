//! The least caller of the engine: no `.tf` file, and one object after another.

use std::rc::Rc;
use std::time::Duration;

use trueup_core::decide::{Demand, Facts, Lifecycle, Situation};
use trueup_core::plan::Action;
use trueup_core::review::{Proposals, Surroundings, review};
use trueup_core::{Approval, Desired, Diagnostic, Diagnostics, ObjectAddr, Owned, Proposal, show};
use trueup_engine::{Locks, Neighbours, Outcome, Task, Waiting, World};

use crate::adapter;
use crate::cloud::{Kubernetes, Vendor};
use crate::files::{Files, Flags, addresses};

/// `meanwhile` is what happens while the user reads the plan.
pub(crate) async fn apply(
    vendor: &Rc<Vendor>,
    files: &Files,
    flags: &Flags,
    meanwhile: impl FnOnce(),
) -> Result<(), Diagnostics> {
    let world = World {
        cloud: &**vendor,
        journal: &vendor.machine,
        accounts: None,
        nodes: &Kubernetes(vendor.clone()),
        clock: &vendor.machine,
        locks: &Locks::default(),
        observer: &|_| {},
        warn: &|_| {},
        settle: None,
        hold: Duration::ZERO,
        only_plans: false,
    };
    let proposals = plan(vendor, world, files, flags)
        .await
        .inspect_err(|_| vendor.machine.note("refused"))?;
    vendor
        .oracle
        .borrow_mut()
        .approve(vendor, proposals.values().flat_map(show::rows).collect());
    if proposals.values().any(Proposal::writes) {
        meanwhile();
    }
    let mut unmet = Diagnostics::default();
    for (address, proposal) in &proposals {
        put(world, address, &proposal.owned_at_start()).await?;
        proposal
            .remarks
            .unmet
            .iter()
            .for_each(|it| unmet.push(Diagnostic::error(it)));
    }
    let leaving = proposals
        .values()
        .flat_map(Proposal::due_deletions)
        .map(|it| it.removal.live.id.clone());
    let neighbours = Neighbours {
        leaving: leaving.collect(),
        ..Neighbours::default()
    };
    vendor
        .oracle
        .borrow_mut()
        .leaving
        .clone_from(&neighbours.leaving);
    for proposal in proposals.values().filter(|it| it.writes()) {
        carry_out(
            world,
            proposal,
            &Approval::of(proposal, &flags.guards),
            &neighbours,
        )
        .await?;
    }
    if unmet.has_errors() {
        Err(unmet)
    } else {
        Ok(())
    }
}

async fn put(world: World<'_>, address: &ObjectAddr, owned: &Owned) -> Result<(), Diagnostic> {
    world
        .journal
        .commit(owned.changes_from(&world.journal.owned(address), address))
        .await
}

async fn plan(
    vendor: &Vendor,
    world: World<'_>,
    files: &Files,
    flags: &Flags,
) -> Result<Proposals, Diagnostics> {
    let mut proposals = Proposals::new();
    for address in addresses().into_iter().filter(|it| flags.takes_in(it)) {
        let (kind, block) = (
            adapter::kind(&address.instance.type_name, flags.project),
            files.blocks.get(&address),
        );
        let situation = Situation {
            demand: (flags.replace.as_ref() == Some(&address)).then_some(Demand::Flag),
            lifecycle: Lifecycle {
                forget: files.forgotten.contains(&address),
                ..block.map(|it| it.lifecycle).unwrap_or_default()
            },
            delete_first: flags.delete_first,
            no_drain: flags.no_drain,
            ..Situation::default()
        };
        let mut facts = Facts::leaving(
            address.clone(),
            kind.clone(),
            world.journal.owned(&address),
            situation,
        );
        let recovered = trueup_engine::recover(world, &facts, Waiting::UntilAtRest).await;
        facts.owned = recovered
            .inspect_err(|it| {
                if it
                    .help
                    .as_ref()
                    .is_some_and(|help| help.contains("state rm --pending"))
                {
                    vendor.machine.note("pending create refused");
                }
            })?
            .owned;
        put(world, &address, &facts.owned).await?;
        let block = block.filter(|_| !flags.destroy);
        facts.desired = block.map(|it| Desired::plain(address.clone(), kind, it.value.clone()));
        if facts.desired.is_some() || facts.owned != Owned::default() {
            proposals.insert(address, trueup_engine::propose(world, facts).await?);
        }
    }
    let surroundings = Surroundings {
        guards: &flags.guards,
        bystanders: Vec::new(),
        comes_after: &|_, _| true,
    };
    let problems = review(&mut proposals, &surroundings);
    if problems.has_errors() {
        Err(problems)
    } else {
        Ok(proposals)
    }
}

async fn carry_out(
    world: World<'_>,
    proposal: &Proposal,
    approval: &Approval,
    neighbours: &Neighbours,
) -> Result<(), Diagnostics> {
    let facts = &proposal.facts;
    let task = |desired| Task::new(world, approval, facts, desired, Default::default());
    while proposal.action() != Action::NoOp {
        let mut task = task(facts.desired.clone());
        let decided = task.reconsider().await?;
        match task.carry_out(decided, neighbours).await? {
            Outcome::Done(_) => break,
            Outcome::Paused { hop, .. } => hop.finish().await?,
        }
    }
    for id in world.journal.owned(&facts.address).predecessors() {
        task(None).remove_predecessor(id, neighbours).await?;
    }
    Ok(())
}
