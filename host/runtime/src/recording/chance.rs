//! What a run makes up, such as a successor's name, and its replay must make up in the same way.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use super::format::Header;

pub(crate) struct Chance {
    seed: u32,
    pub(super) function_seed: u64,
    started: SystemTime,
    /// How many numbers each subject has had.
    draws: Mutex<HashMap<String, u64>>,
}

impl Chance {
    pub(super) fn of(header: &Header) -> Self {
        let started = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(header.started));
        let function_seed = header.function_seed.as_ref().and_then(|it| it.parse().ok());
        Self {
            seed: header.seed,
            function_seed: function_seed.unwrap_or_else(|| fastrand::u64(..)),
            started: started.unwrap_or(SystemTime::UNIX_EPOCH),
            draws: Mutex::default(),
        }
    }

    /// When the recorded run began.
    pub(crate) fn started(&self) -> SystemTime {
        self.started
    }

    /// For functions such as `uuid()`. Secrets are made of those, so they have a seed of their own.
    pub(crate) fn number(&self, subject: &str) -> u64 {
        self.draw(self.function_seed, subject)
    }

    /// Each subject has a sequence of its own, because objects that are worked on side by side do
    /// not take their turns in the same order twice.
    fn draw(&self, seed: u64, subject: &str) -> u64 {
        let mut draws = self.draws.lock().unwrap_or_else(PoisonError::into_inner);
        let draw = draws.entry(subject.to_owned()).or_default();
        *draw += 1;
        let digest = Sha256::digest(format!("{seed} {draw} {subject}"));
        (digest.iter().take(8)).fold(0, |number, byte| number << 8 | u64::from(*byte))
    }

    /// Lower-case letters and digits.
    pub(crate) fn text(&self, subject: &str, length: usize) -> String {
        let digit = || char::from_digit((self.draw(self.seed.into(), subject) % 36) as u32, 36);
        std::iter::from_fn(digit).take(length).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seeded(seed: u32) -> Chance {
        Chance::of(&Header {
            format: 1,
            trueup: String::new(),
            started: 0,
            seconds: 0,
            seed,
            function_seed: None,
        })
    }

    #[test]
    fn a_subject_gets_the_same_texts_whoever_drew_before_it() {
        let (one, other) = (seeded(7), seeded(7));
        let first = one.text("a", 8);
        assert_ne!(other.text("b", 8), first);
        assert_eq!(other.text("a", 8), first);
        assert_ne!(other.text("a", 8), first);
        assert_ne!(seeded(8).text("a", 8), first);
    }
}
