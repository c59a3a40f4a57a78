//! Time, randomness, and the request to stop.

use std::time::Duration;

use async_trait::async_trait;

#[async_trait(?Send)]
pub trait Clock {
    /// Since any fixed moment. It never jumps, so every wait goes by it.
    fn now(&self) -> Duration;

    /// By the wall clock, which may be wrong. It is only for telling that something is long ago.
    fn seconds_since_epoch(&self) -> u64;

    /// Ends early if the run is interrupted.
    async fn sleep(&self, delay: Duration);

    fn is_interrupted(&self) -> bool;

    /// Lower-case letters and digits, for names and salts. `subject` says whose they are, so that a
    /// replay can give each object the same ones again, whichever asks first.
    fn random_text(&self, subject: &str, length: usize) -> String;

    /// From 0 to 1, to spread out requests that would come at once.
    fn jitter(&self) -> f64;
}
