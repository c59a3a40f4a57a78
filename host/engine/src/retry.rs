//! The one place that says which errors are temporary, and for how long to retry them.
//!
//! The gateway repeats a read a few times by these rules. The engine goes on for longer, and is the
//! only one to repeat a write, because that has to be translated again from a fresh read.

use std::time::Duration;

use trueup_core::decide::Facts;
use trueup_core::{Diagnostic, VendorError};

use crate::{AdapterError, Trouble};

/// Quick repeats of a request that certainly did no harm.
pub const RETRIES: u32 = 4;
/// Enough to outlast a quota that is counted by the minute.
pub const RETRIES_WHEN_THROTTLED: u32 = 8;
/// A server that asks for more is not waited for, and its reply is reported.
pub const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
/// Unanswered sends of one call before giving up.
pub(crate) const MOST_UNANSWERED: u32 = 6;
/// How long an outage is ridden out while a write is in flight. Giving up then would cost the user
/// a second run, where before any write it costs nothing.
pub(crate) const LONGEST_OUTAGE: Duration = Duration::from_secs(120);
/// Reads in a row that may fail before any write, each after the gateway's own retries.
pub(crate) const FAILED_READS: u32 = 3;

pub(crate) const FIRST_POLL: Duration = Duration::from_millis(40);
/// An hour-long operation costs about 270 polls.
pub(crate) const SLOWEST_POLL: Duration = Duration::from_secs(15);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// The pause before retry number `retry`, counted from 0. It triples, and `jitter` is from 0 to 1.
pub fn backoff(retry: u32, jitter: f64) -> Duration {
    let ceiling = FIRST_PAUSE.saturating_mul(3_u32.saturating_pow(retry));
    ceiling.min(LONGEST_PAUSE).mul_f64(0.5 + jitter / 2.0)
}

/// The pause before a retry, or `None` to give up. `asked` is the server's own figure.
pub fn pause(retry: u32, allowed: u32, asked: Option<Duration>, jitter: f64) -> Option<Duration> {
    let asked = asked.unwrap_or_default();
    // After a stated wait, only enough is added to spread the waiting requests out.
    let added = backoff(if asked.is_zero() { retry } else { 0 }, jitter);
    (retry < allowed && asked <= LONGEST_RETRY_AFTER).then(|| asked + added)
}

/// Whether a read that got this status may work later.
pub fn is_passing_status(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..)
}

pub(crate) fn is_passing(error: &AdapterError) -> bool {
    match error {
        AdapterError::Transport(_) | AdapterError::Transient(_) | AdapterError::Inconclusive(_) => {
            true
        }
        AdapterError::Vendor(VendorError { status, .. }) => status.is_some_and(is_passing_status),
        _ => false,
    }
}

/// An API server is often away while its cluster grows.
pub fn is_passing_in_kubernetes(trouble: &Trouble) -> bool {
    match trouble {
        Trouble::Provider(error) => is_passing(error),
        Trouble::Unreachable => true,
        // 410 is a listing whose next page has expired.
        Trouble::Status(status) => *status == 410 || is_passing_status(*status),
        Trouble::Unusable => false,
    }
}

/// Counts how often an object has had to be read again because the adapter's own reads were retried.
#[derive(Default)]
pub(crate) struct HoldUps(u32);

impl HoldUps {
    /// Fails once there have been too many. Each has had the gateway's pauses already.
    pub(crate) fn count(&mut self, facts: &Facts) -> Result<(), Diagnostic> {
        self.0 += 1;
        if self.0 <= RETRIES_WHEN_THROTTLED {
            return Ok(());
        }
        let message =
            "the vendor's API kept needing retries, so no reading was fresh enough to write from";
        Err(facts
            .error("", message)
            .help("apply again when the API has recovered"))
    }
}

/// How long to disbelieve reads that may be lagging.
pub struct Patience {
    window: Duration,
    first_miss: Option<Duration>,
    misses: u32,
}

impl Patience {
    /// Time alone is not enough: a laptop can sleep, or a read stall, through the whole window.
    const LEAST_MISSES: u32 = 5;

    pub fn new(window: Duration) -> Self {
        Self {
            window,
            first_miss: None,
            misses: 0,
        }
    }

    /// Counts a read that missed at this time.
    pub fn is_spent(&mut self, now: Duration) -> bool {
        self.misses += 1;
        let waited = now - *self.first_miss.get_or_insert(now);
        self.window.is_zero() || (waited >= self.window && self.misses >= Self::LEAST_MISSES)
    }
}
