//! What all the objects of one run share.

use std::time::Duration;

use trueup_core::plan::Action;
use trueup_core::{Diagnostic, ObjectAddr, ResourceType};

use crate::{Accounts, Clock, Cloud, Journal, Locks, Nodes};

#[derive(Clone, Copy)]
pub struct World<'w> {
    pub cloud: &'w dyn Cloud,
    pub journal: &'w dyn Journal,
    /// `None` if no later run reads the journal.
    pub accounts: Option<&'w dyn Accounts>,
    pub nodes: &'w dyn Nodes,
    pub clock: &'w dyn Clock,
    pub locks: &'w Locks,
    pub observer: &'w dyn Fn(Event),
    pub warn: &'w dyn Fn(Diagnostic),
    /// How long reads may lag behind a write. Without it, each adapter's own figure.
    pub settle: Option<Duration>,
    /// How long to keep a drained pool before deleting it.
    pub hold: Duration,
    /// The run may not write, and so need not be trusted with Kubernetes either.
    pub only_plans: bool,
}

/// Progress on one object. A pool's replacement can start and finish its dependents several times.
#[derive(Clone, Debug)]
pub enum Event {
    Started {
        address: ObjectAddr,
        action: Action,
    },
    /// Waiting for a call that an earlier run left pending. Steps follow, and then `Resumed`.
    Resuming {
        address: ObjectAddr,
        action: Action,
    },
    Resumed {
        address: ObjectAddr,
    },
    /// The next of its numbered steps begins: a request, or a stage of a pool's replacement.
    Advanced {
        address: ObjectAddr,
        /// Including this one.
        steps_left: usize,
    },
    /// Such as "waiting for the operation". Sent when the step changes.
    Step {
        address: ObjectAddr,
        step: String,
    },
    Finished {
        address: ObjectAddr,
        succeeded: bool,
    },
}

impl World<'_> {
    pub fn settling_window(&self, kind: &ResourceType) -> Duration {
        self.settle.unwrap_or(kind.settling_window)
    }
}
