//! Remembering results for as long as they hold.
//!
//! The engine publishes a block before it asks about those that need it, so most results hold for
//! good. One that read a block too early holds only until the next publication.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::Hash;

use super::Outcome;

#[derive(Default)]
pub(super) struct Clock {
    publications: Cell<u64>,
    early_reads: Cell<u64>,
}

impl Clock {
    pub(super) fn note_publication(&self) {
        self.publications.update(|count| count + 1);
    }

    pub(super) fn note_early_read(&self) {
        self.early_reads.update(|count| count + 1);
    }
}

struct Entry<V> {
    outcome: Outcome<V>,
    /// The number of publications at the time, if it rests on an early read.
    provisional: Option<u64>,
}

pub(super) struct Memo<K, V>(RefCell<HashMap<K, Entry<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub(super) fn get(
        &self,
        key: K,
        clock: &Clock,
        work: impl FnOnce() -> Outcome<V>,
    ) -> Outcome<V> {
        let now = clock.publications.get();
        if let Some(entry) = self.0.borrow().get(&key) {
            if entry.provisional == Some(now) {
                clock.note_early_read();
            }
            if entry.provisional.is_none_or(|then| then == now) {
                return entry.outcome.clone();
            }
        }
        let early_reads = clock.early_reads.get();
        let outcome = work();
        let provisional = (clock.early_reads.get() != early_reads).then_some(now);
        self.0.borrow_mut().insert(
            key,
            Entry {
                outcome: outcome.clone(),
                provisional,
            },
        );
        outcome
    }

    pub(super) fn clear(&self) {
        self.0.borrow_mut().clear();
    }
}
