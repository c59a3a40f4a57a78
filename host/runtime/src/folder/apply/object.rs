//! One declared object's place in the order: what has to go before it, and then its task.

use trueup_config::Block;
use trueup_core::decide::{Decision, Demand, Fate};
use trueup_core::plan::{Action, Strategy};
use trueup_core::{Desired, Diagnostics, Observed, Owner, Proposal, Value};
use trueup_engine::{Journal, Outcome};

use super::handback::advice_for_terraform;
use super::shrinks::Turn;
use super::tally::Stage;
use super::{Run, retire};
use crate::folder::Event;

/// The object as its dependents should see it, or `None` if it failed or was skipped.
pub(super) async fn apply(run: &Run<'_>, block: &Block, desired: &Desired) -> Option<Observed> {
    let (address, tally) = (&desired.address, &run.tally);
    let proposal = run
        .planned
        .proposals
        .get(address)
        .filter(|_| !tally.has_failed(address))?;
    if let Some((_, live)) = run
        .finished
        .borrow()
        .get(address)
        .filter(|(it, _)| *it == desired.value)
    {
        return Some(live.clone());
    }
    let unknown_trigger = desired.triggers.iter().find(|it| it.value.is_none());
    if (!desired.value.is_known() || unknown_trigger.is_some()) && tally.follows_trouble(block) {
        tally.skip(block.address.clone());
        return None;
    }
    if let Some(trigger) = unknown_trigger
        && matches!(proposal.facts.situation.demand, Some(Demand::Trigger(_)))
    {
        let message = format!(
            "it is not replaced, because {} is still unknown",
            trigger.source
        );
        tally.fail(address, desired.error("", message));
        return None;
    }
    if proposal.action() == Action::NoOp {
        let live = proposal.decision.live()?;
        if !proposal.is_stale() {
            return Some(live.clone());
        }
        let reading = Box::pin(trueup_engine::read_at_rest(
            run.world,
            &proposal.facts,
            &live.id,
        ))
        .await;
        return reading
            .map_err(|problem| tally.fail(address, problem))
            .ok()?;
    }
    match run.shrinks.turn(run, proposal) {
        Turn::Now => {}
        Turn::Later(pool) => return Some(pool),
        Turn::Never => {
            tally.skip(block.address.clone());
            return None;
        }
    }
    let _place = match (&run.staging, proposal.decision.handover()) {
        (None, _) => None,
        (Some(staging), Some(handover)) => {
            // The cluster's turn comes first, so that no pool holds a place that it cannot use.
            if !run.hops.takes_turn(run, address, &handover.old)
                || !staging.admits_replacement(address, tally)
            {
                return Some(handover.old.clone());
            }
            None
        }
        (Some(staging), None) => {
            let has_begun = run.retirements.has_gone(address);
            let Ok(place) = staging.place(proposal, has_begun, tally).await else {
                tally.skip(block.address.clone());
                return None;
            };
            place
        }
    };
    let prepared = Box::pin(make_way(run, proposal, desired)).await;
    let Some(action) = prepared
        .map_err(|problems| tally.fail(address, problems))
        .ok()?
    else {
        tally.skip(block.address.clone());
        return None;
    };
    let outcome = tally
        .attempt(address, action, async || {
            carry_out(run, proposal, desired).await
        })
        .await;
    // Nothing has taken its place after all, so what lives in it is still serving.
    if let Some(old) = proposal.decision.removal()
        && outcome.is_none()
        && run
            .session
            .owned(address)
            .current
            .is_some_and(|it| it.id == old.live.id)
    {
        run.fates
            .borrow_mut()
            .set(&desired.kind.name, &old.live.id, Fate::Stays);
    }
    outcome?
}

/// The object as expressions see it. Partway through a replacement it has the name of the pool that is taking over.
pub(super) fn exposed(run: &Run<'_>, desired: &Desired, live: &Observed) -> Value {
    let mut exposed = desired.exposed(&live.value);
    let proposal = run.planned.proposals.get(&desired.address);
    if let Some(naming) = &desired.kind.schema.naming
        && proposal.is_some_and(|it| it.decision.handover().is_some())
    {
        exposed.put(&naming.field, live.value.at(&naming.field).cloned());
    }
    exposed
}

/// Deletes what has to go first, if that is still needed now that the values are known. Returns the
/// action that it has come to, or `None` if something stays in its way.
async fn make_way(
    run: &Run<'_>,
    proposal: &Proposal,
    desired: &Desired,
) -> Result<Option<Action>, Diagnostics> {
    let (address, planned) = (&desired.address, proposal.action());
    let is_plain_replacement = proposal.decision.removal().is_some();
    if run.has_made(address) || !(is_plain_replacement || proposal.displaces.is_some()) {
        return Ok(Some(planned));
    }
    if run.retirements.has_begun(address) && !retire::retire(run, address).await {
        return Ok(None);
    }
    let decided = run
        .task(address, Some(desired.clone()))?
        .reconsider()
        .await?;
    let stays = matches!(decided.decision, Decision::Keep(_) | Decision::Update(_));
    if stays && run.retirements.spare(address) {
        return Ok(Some(Action::Update));
    }
    let fate = match planned {
        Action::Replace(Strategy::CreateFirst) => Fate::Superseded,
        _ => Fate::Deleted,
    };
    if let Some(old) = proposal.decision.removal() {
        run.fates
            .borrow_mut()
            .set(&desired.kind.name, &old.live.id, fate);
    }
    for other in proposal.displaces.iter().chain([address]) {
        if !retire::retire(run, other).await {
            return Ok(None);
        }
    }
    Ok(Some(planned))
}

async fn carry_out<'r>(
    run: &Run<'r>,
    proposal: &Proposal,
    desired: &Desired,
) -> Result<(Option<Observed>, Stage), Diagnostics> {
    let (address, handover) = (&desired.address, proposal.decision.handover());
    if let Some(handover) = handover.filter(|it| !run.hops.takes_turn(run, address, &it.old)) {
        let step = "waiting for another pool of its cluster".to_owned();
        (run.folder.observer)(Event::Step {
            address: address.clone(),
            step,
        });
        return Ok((Some(handover.old.clone()), Stage::Partly));
    }
    let mut task = run.task(address, Some(desired.clone()))?;
    let decided = task.reconsider().await?;
    let is_renewed = run
        .session
        .owned(address)
        .succession
        .is_some_and(|it| it.renewed);
    let live = match task
        .carry_out(decided, &retire::neighbours(run, proposal))
        .await?
    {
        Outcome::Done(live) => live,
        Outcome::Paused { hop, both } => {
            (run.folder.observer)(Event::Step {
                address: address.clone(),
                step: "applying its dependents".to_owned(),
            });
            run.hops.pause(desired, *hop);
            return Ok((Some(both), Stage::Partly));
        }
    };
    if let Some(live) = &live {
        // A new object may have the id of the one that it replaced.
        run.fates
            .borrow_mut()
            .set(&desired.kind.name, &live.id, Fate::Stays);
        run.finished
            .borrow_mut()
            .insert(address.clone(), (desired.value.clone(), live.clone()));
    }
    if let Some((handover, live)) = handover.zip(live.as_ref()) {
        run.hops.end_turn(address, &handover.old);
        (run.staging.iter()).for_each(|it| it.end_replacement(address));
        let renewed_ids = &run.folder.renewed_ids;
        if handover.owner == Owner::Terraform
            && is_renewed
            && renewed_ids
                .borrow_mut()
                .insert(address.clone(), live.id.clone())
                .is_none()
        {
            run.tally
                .advise(advice_for_terraform(run.folder, desired, live).await);
        }
    }
    Ok((live, Stage::Done))
}
