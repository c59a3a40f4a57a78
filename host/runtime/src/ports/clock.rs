//! This machine's time and randomness, and the user's interrupt.
//!
//! A recorded run and its replay share their randomness, and a replay's time is the recording's.

use std::time::{Duration, Instant, SystemTime};

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;
use trueup_config::Phase;
use trueup_engine::Clock;

use crate::recording::Traffic;

pub(crate) struct SystemClock {
    start: Instant,
    traffic: Traffic,
    pub(crate) cancel: CancellationToken,
}

impl SystemClock {
    pub(crate) fn new(traffic: &Traffic) -> Self {
        Self {
            start: Instant::now(),
            traffic: traffic.clone(),
            cancel: CancellationToken::new(),
        }
    }

    /// Fixes what `uuid()` and `timestamp()` give during an apply.
    pub(crate) fn apply_phase(&self) -> Phase {
        let (seed, now) = match self.traffic.chance() {
            Some(chance) => (chance.number("functions"), chance.started()),
            None => (fastrand::u64(..), SystemTime::now()),
        };
        Phase::Apply { seed, now }
    }

    fn speed(&self) -> u32 {
        self.traffic.player().map_or(1, |player| player.speed())
    }
}

#[async_trait(?Send)]
impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.start.elapsed() * self.speed()
    }

    fn seconds_since_epoch(&self) -> u64 {
        let now = match self.traffic.chance() {
            Some(chance) if self.traffic.player().is_some() => chance.started() + self.now(),
            _ => SystemTime::now(),
        };
        (now.duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default())
        .as_secs()
    }

    async fn sleep(&self, delay: Duration) {
        self.cancel
            .run_until_cancelled(tokio::time::sleep(delay / self.speed()))
            .await;
    }

    fn is_interrupted(&self) -> bool {
        self.cancel.is_cancelled()
    }

    fn random_text(&self, subject: &str, length: usize) -> String {
        if let Some(chance) = self.traffic.chance() {
            return chance.text(subject, length);
        }
        std::iter::repeat_with(|| fastrand::digit(36))
            .take(length)
            .collect()
    }

    fn jitter(&self) -> f64 {
        fastrand::f64()
    }
}
