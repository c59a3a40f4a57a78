//! A shrink that trueup drains comes after the pools that gain nodes, which are where its pods go.
//!
//! Those pools may depend on it, or wait for its place under `--pools-at-once`. So it does not wait
//! for them within a sweep, and is put off to the next one.

use std::cell::Cell;
use std::sync::Arc;

use trueup_core::plan::Action;
use trueup_core::{Observed, Proposal, pool};

use super::Run;

#[derive(Default)]
pub(super) struct Shrinks {
    is_first_sweep_over: Cell<bool>,
    has_put_off: Cell<bool>,
}

pub(super) enum Turn {
    Now,
    /// With the pool as it is to be, for its dependents.
    Later(Observed),
    /// The nodes that were to take its pods have not come.
    Never,
}

impl Shrinks {
    pub(super) fn turn(&self, run: &Run<'_>, proposal: &Proposal) -> Turn {
        let Some(pool) = as_updated(proposal).filter(|_| is_drained_shrink(proposal)) else {
            return Turn::Now;
        };
        // The cluster of a pool that is yet to be made is not always known, so it may be this one.
        let is_awaited = |other: &Proposal| {
            other.facts.kind.name == proposal.facts.kind.name
                && !run.tally.is_done(&other.facts.address)
                && match other.decision.live() {
                    Some(live) => live.parent == pool.parent && grows(other),
                    None => other.action() == Action::Create,
                }
        };
        if !run.planned.proposals.values().any(is_awaited) {
            Turn::Now
        } else if !self.is_first_sweep_over.get() {
            self.has_put_off.set(true);
            Turn::Later(pool)
        } else if run.tally.has_any_failure() {
            Turn::Never
        } else {
            Turn::Now
        }
    }

    /// True if a shrink is waiting for another sweep.
    pub(super) fn end_sweep(&self) -> bool {
        self.is_first_sweep_over.set(true);
        self.has_put_off.take()
    }
}

pub(super) fn is_drained_shrink(proposal: &Proposal) -> bool {
    let mut shapes = proposal.facts.kind.schema.pool.iter();
    shapes.any(|it| it.drains_named_nodes)
        && proposal.action() == Action::Update
        && proposal.disruption().nodes_removed > 0
}

/// Whether it is such a shrink, and leaves no node.
pub(super) fn empties(proposal: &Proposal) -> bool {
    is_drained_shrink(proposal) && node_totals(proposal).is_some_and(|(_, after)| after == 0)
}

pub(super) fn grows(proposal: &Proposal) -> bool {
    node_totals(proposal).is_some_and(|(before, after)| after > before)
}

/// Before and after its update.
fn node_totals(proposal: &Proposal) -> Option<(u64, u64)> {
    let shape = proposal.facts.kind.schema.pool.as_ref()?;
    let total = |it: &Observed| pool::node_total(shape, &it.value);
    Some((
        total(&proposal.update()?.live),
        total(&as_updated(proposal)?),
    ))
}

fn as_updated(proposal: &Proposal) -> Option<Observed> {
    let (schema, existing) = (&proposal.facts.kind.schema, proposal.update()?);
    schema.pool.as_ref()?;
    let value = (existing.diff).applied_to(&schema.fields, &existing.live.value);
    Some(Observed {
        value: Arc::new(value),
        ..existing.live.clone()
    })
}
