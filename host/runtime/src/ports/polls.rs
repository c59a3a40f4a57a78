//! Spaces a run's polls out, so that many operations at once do not multiply them.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::time::Duration;

use tokio::time::Instant;

const GAP: Duration = Duration::from_millis(8);
/// However many operations there are, each is still looked at this much later at most.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Polls {
    next: Cell<Option<Instant>>,
    /// The continuations that were last seen unfinished.
    running: RefCell<HashSet<String>>,
}

impl Polls {
    /// The first look at an operation never waits, since a quick one is over by then.
    pub(super) async fn take_turn(&self, continuation: &str) {
        if !self.running.borrow_mut().remove(continuation) {
            return;
        }
        let now = Instant::now();
        let turn = self
            .next
            .get()
            .unwrap_or(now)
            .clamp(now, now + LONGEST_WAIT);
        self.next.set(Some(turn + GAP));
        tokio::time::sleep_until(turn).await;
    }

    pub(super) fn note_running(&self, continuation: &str) {
        self.running.borrow_mut().insert(continuation.to_owned());
    }
}
