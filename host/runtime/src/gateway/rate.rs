//! A vendor's requests-per-minute limit.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_secs(60);

/// Lets a minute's allowance go in a burst, and spaces what follows evenly.
pub(super) struct Rate {
    /// Zero for no limit.
    interval: Duration,
    /// When every request so far will have been paid for.
    paid_until: Mutex<Instant>,
}

impl Rate {
    pub(super) fn per_minute(limit: Option<u32>) -> Self {
        Self {
            interval: (limit.and_then(|limit| MINUTE.checked_div(limit))).unwrap_or_default(),
            paid_until: Mutex::new(Instant::now()),
        }
    }

    /// True if that took a wait.
    pub(super) async fn take_turn(&self) -> bool {
        let wait = self.reserve(Instant::now());
        if !wait.is_zero() {
            tokio::time::sleep(wait).await;
        }
        !wait.is_zero()
    }

    fn reserve(&self, now: Instant) -> Duration {
        let mut paid_until = (self.paid_until.lock()).unwrap_or_else(PoisonError::into_inner);
        *paid_until = now.max(*paid_until) + self.interval;
        paid_until.saturating_duration_since(now + MINUTE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_the_sustained_rate() {
        let rate = Rate::per_minute(Some(3));
        let now = Instant::now();
        let waits = [now; 5].map(|now| rate.reserve(now).as_secs());
        assert_eq!(waits, [0, 0, 0, 20, 40]);
        assert_eq!(rate.reserve(now + 2 * MINUTE), Duration::ZERO);
    }
}
