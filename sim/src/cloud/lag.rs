//! The fault of a read that is served by a replica which has not seen the latest write.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Cause, Cloud};

#[derive(Default)]
pub(super) struct Lag {
    /// Each lagging key's value before the request that last changed it.
    earlier: BTreeMap<String, Earlier>,
    /// The lagging keys that the current request has looked at.
    seen: RefCell<BTreeSet<String>>,
}

struct Earlier {
    request: u64,
    value: Option<Value>,
}

impl Lag {
    pub(super) fn note_change(&mut self, key: &str, old: Option<Value>, cause: &Cause) {
        if !cause.lags {
            self.earlier.remove(key);
        } else if self
            .earlier
            .get(key)
            .is_none_or(|earlier| earlier.request != cause.request)
        {
            self.earlier.insert(
                key.to_owned(),
                Earlier {
                    request: cause.request,
                    value: old,
                },
            );
        }
    }

    pub(super) fn note_read(&self, key: &str) {
        if self.earlier.contains_key(key) {
            self.seen.borrow_mut().insert(key.to_owned());
        }
    }

    pub(super) fn note_scan(&self, prefix: &str) {
        let keys = self.earlier.keys().filter(|key| key.starts_with(prefix));
        self.seen.borrow_mut().extend(keys.cloned());
    }
}

impl Cloud {
    /// Runs a read on the earlier objects, and says whether that hid a finished write from it.
    pub(crate) fn read_stale<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        self.lag.seen.take();
        self.swap_earlier();
        let result = read(self);
        self.swap_earlier();
        (result, !self.finished_writes_seen().is_empty())
    }

    /// Runs a read on the true objects. A finished write that it sees never lags again.
    pub(crate) fn read_fresh<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.lag.seen.take();
        let result = read(self);
        for key in self.finished_writes_seen() {
            self.lag.earlier.remove(&key);
        }
        result
    }

    fn finished_writes_seen(&self) -> Vec<String> {
        let finished = |earlier: &Earlier| !self.agenda.is_running(earlier.request);
        let seen = self.lag.seen.take().into_iter();
        seen.filter(|key| self.lag.earlier.get(key).is_some_and(finished))
            .collect()
    }

    fn swap_earlier(&mut self) {
        for (key, earlier) in &mut self.lag.earlier {
            earlier.value = match earlier.value.take() {
                Some(value) => self.objects.insert(key.clone(), value),
                None => self.objects.remove(key),
            };
        }
    }
}
