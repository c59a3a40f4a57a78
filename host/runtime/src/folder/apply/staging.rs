//! `--pools-at-once`: how many pools are being changed together, and no more after a failure.
//!
//! A create, an update or a delete is one stretch of work, which waits for a place. A replacement
//! lasts several sweeps, so waiting for one within a sweep would never end. Replacements therefore
//! begin only after the sweep that has the creates and updates, and are put off sweep by sweep.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use tokio::sync::{Semaphore, SemaphorePermit};
use trueup_core::plan::Action;
use trueup_core::{ObjectAddr, Proposal};

use super::tally::Tally;
use crate::folder::Planned;

pub(super) struct Staging {
    limit: usize,
    places: Semaphore,
    /// The pools whose replacement has begun, in this run or an earlier one, and not ended.
    replacing: RefCell<HashSet<ObjectAddr>>,
    /// The pools whose replacement this run has ended.
    replaced: RefCell<HashSet<ObjectAddr>>,
    /// This sweep has pools to create or update.
    has_other_work: Cell<bool>,
    has_put_off: Cell<bool>,
    has_made_room: Cell<bool>,
    /// No sweep is left, so no pool holds a place while it waits for another's delete.
    only_deletes_remain: Cell<bool>,
}

/// A pool must not begin, because something has failed.
pub(super) struct Stopped;

/// Held while a pool is being changed. It is `None` for work that is not staged.
pub(super) type Place<'s> = Option<SemaphorePermit<'s>>;

/// A cluster counts as one pool if its change rolls its pools or takes them along.
fn is_staged(proposal: &Proposal) -> bool {
    let kind = &proposal.facts.kind;
    kind.schema.pool.is_some()
        || proposal.nodes_rolled_below > 0
        || (kind.hosts_pools && proposal.decision.removal().is_some())
}

impl Staging {
    pub(super) fn new(limit: usize, planned: &Planned) -> Self {
        let limit = limit.clamp(1, Semaphore::MAX_PERMITS);
        let staged = planned.proposals.values().filter(|it| is_staged(it));
        let (replacements, others): (Vec<_>, Vec<_>) =
            staged.partition(|it| it.decision.handover().is_some());
        let resumed = replacements
            .into_iter()
            .filter(|it| it.facts.owned.succession.is_some());
        let is_swept = |it: &Proposal| {
            matches!(
                it.action(),
                Action::Create | Action::Update | Action::Replace(_)
            )
        };
        Self {
            limit,
            places: Semaphore::new(limit),
            replacing: RefCell::new(resumed.map(|it| it.facts.address.clone()).collect()),
            replaced: RefCell::default(),
            has_other_work: Cell::new(others.into_iter().any(is_swept)),
            has_put_off: Cell::default(),
            has_made_room: Cell::default(),
            only_deletes_remain: Cell::default(),
        }
    }

    /// Waits for a place for any change but a replacement by a successor. A pool that `has_begun`,
    /// such as one that was deleted to be made again, is never stopped halfway.
    pub(super) async fn place(
        &self,
        proposal: &Proposal,
        has_begun: bool,
        tally: &Tally<'_>,
    ) -> Result<Place<'_>, Stopped> {
        if !is_staged(proposal) {
            return Ok(None);
        }
        let place = self.places.acquire().await.ok();
        if !has_begun && tally.has_any_failure() {
            return Err(Stopped);
        }
        Ok(place)
    }

    /// A delete that is pulled forward is part of the change that it makes way for, which may hold
    /// the only place.
    pub(super) async fn place_to_delete(
        &self,
        proposal: &Proposal,
        tally: &Tally<'_>,
    ) -> Result<Place<'_>, Stopped> {
        if self.only_deletes_remain.get() {
            return self.place(proposal, false, tally).await;
        }
        match is_staged(proposal) && tally.has_any_failure() {
            true => Err(Stopped),
            false => Ok(None),
        }
    }

    /// Whether a replacement by a successor may go ahead in this sweep.
    pub(super) fn admits_replacement(&self, address: &ObjectAddr, tally: &Tally<'_>) -> bool {
        let mut replacing = self.replacing.borrow_mut();
        let has_begun = replacing.contains(address) || self.replaced.borrow().contains(address);
        if !has_begun && tally.has_any_failure() {
            return false;
        }
        // Once one is put off, so are those after it, which may depend on it.
        let has_room = replacing.len() < self.limit && !self.has_put_off.get();
        if self.has_other_work.get() || !(has_begun || has_room) {
            self.has_put_off.set(true);
            return false;
        }
        replacing.insert(address.clone());
        true
    }

    pub(super) fn end_replacement(&self, address: &ObjectAddr) {
        self.replacing.borrow_mut().remove(address);
        self.replaced.borrow_mut().insert(address.clone());
        self.has_made_room.set(true);
    }

    /// True if a replacement that was put off may get its place in another sweep.
    pub(super) fn end_sweep(&self, has_updates_left: bool) -> bool {
        let has_room = self.has_other_work.replace(has_updates_left) | self.has_made_room.take();
        self.has_put_off.take() && has_room
    }

    pub(super) fn end_sweeps(&self) {
        self.only_deletes_remain.set(true);
    }
}
