//! Which objects are at work, and how each has fared.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use tokio::sync::Semaphore;
use trueup_config::Block;
use trueup_core::plan::Action;
use trueup_core::{BlockAddr, Diagnostics, ObjectAddr};

use crate::folder::{Event, Folder, Planned, Report};
use crate::recording::for_object;

/// Objects written at once when the user sets no limit. The vendors' own limits come on top.
const DEFAULT_PARALLELISM: usize = 256;

pub(super) struct Tally<'t> {
    folder: &'t Folder<'t>,
    slots: Semaphore,
    report: RefCell<Report>,
    failed: RefCell<BTreeSet<ObjectAddr>>,
    /// Blocks in which something failed or was skipped.
    troubled: RefCell<HashSet<BlockAddr>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// More is to come.
    Partly,
    Done,
}

impl<'t> Tally<'t> {
    pub(super) fn new(folder: &'t Folder<'t>, planned: &Planned) -> Self {
        let slots = folder.options.parallelism.unwrap_or(DEFAULT_PARALLELISM);
        let forgotten = planned
            .proposals
            .iter()
            .filter(|(_, it)| it.action() == Action::Forget);
        let done = forgotten
            .map(|(address, _)| (address.clone(), Action::Forget))
            .collect();
        Self {
            folder,
            slots: Semaphore::new(slots.clamp(1, Semaphore::MAX_PERMITS)),
            report: RefCell::new(Report {
                done,
                ..Report::default()
            }),
            failed: RefCell::default(),
            troubled: RefCell::default(),
        }
    }

    /// Runs one object's work in a free slot, and accounts for its outcome. `None` if it failed or
    /// was never started.
    pub(super) async fn attempt<T>(
        &self,
        address: &ObjectAddr,
        action: Action,
        work: impl AsyncFnOnce() -> Result<(T, Stage), Diagnostics>,
    ) -> Option<T> {
        let (cancel, observer) = (&self.folder.clock.cancel, &self.folder.observer);
        let slot = cancel.run_until_cancelled(self.slots.acquire()).await;
        if slot.is_none() || cancel.is_cancelled() {
            self.skip(address.instance.block());
            return None;
        }
        self.report.borrow_mut().done.remove(address);
        observer(Event::Started {
            address: address.clone(),
            action,
        });
        // Boxed, or a fleet would hold a large future for every object that is only queued.
        let outcome = Box::pin(for_object(Some(address.to_string()), work())).await;
        if !matches!(outcome, Ok((_, Stage::Partly))) {
            observer(Event::Finished {
                address: address.clone(),
                succeeded: outcome.is_ok(),
            });
        }
        let (value, stage) = outcome
            .map_err(|problems| self.fail(address, problems))
            .ok()?;
        if stage == Stage::Done {
            self.count_as_done(address, Some(action));
        }
        Some(value)
    }

    /// `None` leaves it out of the report.
    pub(super) fn count_as_done(&self, address: &ObjectAddr, action: Option<Action>) {
        let done = &mut self.report.borrow_mut().done;
        match action {
            Some(action) => done.insert(address.clone(), action),
            None => done.remove(address),
        };
    }

    pub(super) fn is_done(&self, address: &ObjectAddr) -> bool {
        self.report.borrow().done.contains_key(address)
    }

    pub(super) fn fail(&self, address: &ObjectAddr, problems: impl Into<Diagnostics>) {
        self.count_as_done(address, None);
        self.failed.borrow_mut().insert(address.clone());
        self.fail_block(address.instance.block(), problems.into());
    }

    pub(super) fn has_failed(&self, address: &ObjectAddr) -> bool {
        self.failed.borrow().contains(address)
    }

    pub(super) fn has_any_failure(&self) -> bool {
        !self.failed.borrow().is_empty() || self.report.borrow().diagnostics.has_errors()
    }

    pub(super) fn fail_block(&self, block: BlockAddr, problems: Diagnostics) {
        self.report.borrow_mut().diagnostics.append(problems);
        self.skip(block);
    }

    pub(super) fn skip(&self, block: BlockAddr) {
        self.troubled.borrow_mut().insert(block);
    }

    pub(super) fn is_troubled(&self, block: &BlockAddr) -> bool {
        self.troubled.borrow().contains(block)
    }

    pub(super) fn follows_trouble(&self, block: &Block) -> bool {
        block
            .dependencies
            .iter()
            .any(|dependency| self.is_troubled(dependency))
    }

    pub(super) fn advise(&self, advice: String) {
        self.report.borrow_mut().advice.push(advice);
    }

    pub(super) fn report(&self, planned: &Planned) -> Report {
        let (mut report, failed) = (self.report.take(), self.failed.take());
        let due = planned
            .proposals
            .iter()
            .filter(|(_, it)| it.writes())
            .map(|(address, _)| address);
        let is_left = |address: &&ObjectAddr| {
            !report.done.contains_key(*address) && !failed.contains(*address)
        };
        report.skipped = due.filter(is_left).cloned().collect();
        report.failed = failed.into_iter().collect();
        report
    }
}
