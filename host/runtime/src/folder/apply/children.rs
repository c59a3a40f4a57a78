//! Applying the children that a block declares inside itself.

use std::sync::Arc;

use futures::future::join_all;
use trueup_config::Block;
use trueup_core::decide::{Facts, Situation};
use trueup_core::desired::{new_record, note_sent};
use trueup_core::embedded::Role;
use trueup_core::plan::Action;
use trueup_core::state::Record;
use trueup_core::{Approval, Desired, Diagnostic, Diagnostics, Observed, Owned, Value, exposed};
use trueup_engine::{Journal, Neighbours, Outcome, Task};

use super::tally::Stage;
use super::{Run, object};
use crate::folder::desires::{self, Declared};

/// A parent as it reads once its children are applied.
pub(super) struct Family {
    pub live: Observed,
    /// The children of its single blocks, each as expressions see it.
    pub singles: Vec<(Desired, Value)>,
}

pub(super) async fn apply(
    run: &Run<'_>,
    block: &Block,
    parent: &Declared,
    mut live: Observed,
) -> Result<Family, Diagnostics> {
    let (address, exposed) = (&parent.desired.address, parent.desired.exposed(&live.value));
    let Some(children) =
        desires::of_children(run.folder, &run.planned.round.cloud, parent, &exposed).await?
    else {
        let singles = Vec::new();
        return Ok(Family { live, singles });
    };
    let is_unfinished = run
        .session
        .owned(address)
        .current
        .is_some_and(|it| it.unfinished);
    let just_made = run
        .approvals
        .get(address)
        .filter(|it| is_unfinished && it.has_made_something());
    let readings = if let Some(approval) = just_made {
        record_children(run, &parent.desired, &live, &children).await?;
        let finishing = children.iter().map(async |child| {
            finish_new_child(run, approval, child).await;
            let finished = run.finished.borrow();
            (finished.get(&child.desired.address)).map(|(_, live)| live.clone())
        });
        join_all(finishing).await
    } else {
        let applying = children
            .iter()
            .map(async |child| match child.desired.role() {
                Role::CreationOnly => None,
                Role::Declared | Role::Incidental => {
                    object::apply(run, block, &child.desired).await
                }
            });
        join_all(applying).await
    };
    let proposal = &run.planned.proposals[address];
    if block.referenced && (just_made.is_some() || proposal.is_stale()) {
        let afresh = trueup_engine::read_at_rest(run.world, &proposal.facts, &live.id).await?;
        live = afresh.unwrap_or(live);
    }
    let singles = (children.into_iter().map(|it| it.desired).zip(readings))
        .filter(|(child, _)| child.address.is_single_child())
        .map(|(child, reading)| {
            let seen = match reading {
                Some(live) => object::exposed(run, &child, &live),
                None => exposed::upcoming(&child.kind.schema.fields, &child.written),
            };
            (child, seen)
        });
    let singles = singles.collect();
    Ok(Family { live, singles })
}

/// What the parent's create made is ours. Recording it completes that create.
async fn record_children(
    run: &Run<'_>,
    parent: &Desired,
    live: &Observed,
    children: &[Declared],
) -> Result<(), Diagnostic> {
    let (session, instance) = (run.session, &parent.address.instance);
    // Earlier children lived in an object that is gone, or that takes them along when it goes.
    let mut family: Vec<_> = session.with(|state| {
        let earlier = Owned::addresses(state)
            .into_iter()
            .filter(|it| it.instance == *instance && it.child.is_some());
        earlier
            .map(|address| (address.clone(), Owned::default()))
            .collect()
    });
    for Declared { desired: child, .. } in children {
        let is_expected = child.role() != Role::Incidental || children.len() == 1;
        if let Some(id) = trueup_engine::find_new_child(run.world, child, is_expected).await? {
            let mut record = Record {
                parent: Some(live.id.clone()),
                ..new_record(child, &id)
            };
            note_sent(child, &mut record, |_| true);
            family.retain(|(address, _)| *address != child.address);
            family.push((
                child.address.clone(),
                Owned {
                    current: Some(Arc::new(record)),
                    ..Owned::default()
                },
            ));
        }
    }
    let mut finished = session.owned(&parent.address);
    if let Some(record) = finished.current.as_mut().map(Arc::make_mut) {
        (record.unfinished, record.brought) = (false, Vec::new());
    }
    family.push((parent.address.clone(), finished));
    let entries = family
        .iter()
        .flat_map(|(address, owned)| owned.changes_from(&session.owned(address), address));
    Journal::commit(session, entries.collect()).await
}

/// Reads back a child that its parent's create should have made, and completes or deletes it.
async fn finish_new_child(
    run: &Run<'_>,
    parents: &Approval,
    Declared {
        desired,
        declaration,
    }: &Declared,
) {
    let (address, is_passing) = (&desired.address, desired.role() == Role::CreationOnly);
    let (owned, proposal) = (
        run.session.owned(address),
        run.planned.proposals.get(address),
    );
    let id = owned.current.as_ref().map(|record| record.id.clone());
    let action = match is_passing {
        true => Action::Delete,
        false => proposal.map_or(Action::Create, |it| it.action()),
    };
    let work = async || {
        if id.is_none() && desired.role() != Role::Declared {
            return Ok(((), Stage::Done));
        }
        let approval = parents.of_new_child(desired, id.as_deref());
        // No pod of the user's can be on a pool that the cluster has only just been made with.
        let situation = Situation {
            timeouts: declaration.timeouts,
            no_drain: true,
            ..Situation::default()
        };
        let planned = Facts::declared(desired.clone(), owned, situation);
        let desired = Some(desired.clone()).filter(|_| !is_passing);
        let mut task = Task::new(
            run.world,
            &approval,
            &planned,
            desired.clone(),
            Default::default(),
        );
        let decided = task.reconsider().await?;
        if let Outcome::Done(Some(live)) = task.carry_out(decided, &Neighbours::default()).await?
            && let Some(desired) = desired
        {
            // One that its parent's create did not make has had a create of its own, which says this.
            if id.is_some() {
                (desired.unconfirmed(&live.value).into_iter()).for_each(run.world.warn);
            }
            run.approvals
                .get(address)
                .into_iter()
                .for_each(|it| it.note_made(&live.id));
            run.finished
                .borrow_mut()
                .insert(address.clone(), (desired.value, live));
        }
        Ok(((), Stage::Done))
    };
    run.tally.attempt(address, action, work).await;
    if is_passing && proposal.is_none() {
        run.tally.count_as_done(address, None);
    }
}
