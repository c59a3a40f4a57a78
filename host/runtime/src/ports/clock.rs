//! This machine's time and randomness, and the user's interrupt.

use std::time::{Duration, Instant, SystemTime};

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;
use trueup_engine::Clock;

pub(crate) struct SystemClock {
    start: Instant,
    pub(crate) cancel: CancellationToken,
}

impl Default for SystemClock {
    fn default() -> Self {
        Self {
            start: Instant::now(),
            cancel: CancellationToken::new(),
        }
    }
}

#[async_trait(?Send)]
impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.start.elapsed()
    }

    fn seconds_since_epoch(&self) -> u64 {
        SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs()
    }

    async fn sleep(&self, delay: Duration) {
        self.cancel
            .run_until_cancelled(tokio::time::sleep(delay))
            .await;
    }

    fn is_interrupted(&self) -> bool {
        self.cancel.is_cancelled()
    }

    fn random_text(&self, length: usize) -> String {
        std::iter::repeat_with(|| fastrand::digit(36))
            .take(length)
            .collect()
    }

    fn jitter(&self) -> f64 {
        fastrand::f64()
    }
}
