//! Deciding about what an earlier run's replacement left behind.

use super::{Decision, Facts, Fate, Need, Removal, Rigor, Undecided, leaving};
use crate::{Desired, Diagnostic, Health};

/// The predecessors that are still there, and the successor of a pool that is not wanted any more.
pub(super) fn removals(facts: &Facts, decision: &Decision) -> Result<Vec<Removal>, Undecided> {
    let handover = decision.handover();
    if let Some(successor) = handover.and_then(|it| it.unfit_successor()) {
        refuse_if_kept(facts, &successor.id)?;
    }
    let successor = facts.owned.successor().filter(|_| handover.is_none());
    let mut removals = Vec::new();
    for id in (successor.map(|it| &it.id).into_iter()).chain(facts.owned.predecessors()) {
        let Some(live) = facts.evidence.object(id, Rigor::Full)? else {
            leaving::believe_gone(facts)?;
            let mut owned = facts.owned.clone();
            owned.release(id);
            return Err(Need::Reassign(owned.into()).into());
        };
        refuse_if_kept(facts, id)?;
        removals.push(Removal::of(facts, live));
    }
    Ok(removals)
}

fn refuse_if_kept(facts: &Facts, id: &str) -> Result<(), Diagnostic> {
    if !facts.situation.lifecycle.prevent_destroy {
        return Ok(());
    }
    let message = format!(
        "the plan would destroy {id}, which an unfinished replacement left, and it has prevent_destroy"
    );
    Err(facts
        .error("", message)
        .help("remove prevent_destroy until the replacement has finished"))
}

/// If the edit behind an unfinished replacement was reverted, the predecessor is what the files ask
/// for. It takes its address back, where otherwise a third object would be made.
pub(super) fn take_back(facts: &Facts, desired: &Desired) -> Result<(), Undecided> {
    let schema = &facts.kind.schema;
    let Some(current) = &facts.owned.current else {
        return Ok(());
    };
    // The guards of a delete are not asked about a predecessor, so this must not make one of it.
    if leaving::is_protected(schema, current) && facts.evidence.has_seen(&current.id) {
        return Ok(());
    }
    // One that was just taken back and still will not do must not be swapped for ever.
    if facts.evidence.reassigned.contains(&current.id) {
        return Ok(());
    }
    // If the current one is about to lose its parent, even one that has to be replaced is better.
    let fate = current
        .parent
        .as_ref()
        .and_then(|id| facts.situation.parents.get(id));
    let loses_parent = fate.is_some_and(Fate::goes);
    for id in current.deposed.iter().rev() {
        if let Some(live) = facts.evidence.object(id, Rigor::Full)?
            && live.health == Health::Ready
            && !facts.situation.parents_fate(live).goes()
            && (loses_parent || !desired.diff(Some(current), &live.value).replaces())
        {
            let mut owned = facts.owned.clone();
            let may_be_cordoned = schema.pool.is_some() && schema.naming.is_some();
            owned.take_back(id, live.parent.clone(), may_be_cordoned);
            return Err(Need::Reassign(owned.into()).into());
        }
    }
    Ok(())
}
