//! Remembers what large collections were turned into. A module's instances are often all given the
//! same one, which would otherwise be converted and held once for each of them.

use std::collections::VecDeque;

use crate::Value;

/// Smaller values are quicker to convert again.
const LEAST_BYTES: usize = 2048;
const KEPT: usize = 16;

/// The results for a few values, each under a key that says what was done to it.
#[derive(Debug)]
pub(super) struct Recent<K>(VecDeque<(Value, K, Value)>);

impl<K: PartialEq> Recent<K> {
    pub(super) const fn new() -> Self {
        Self(VecDeque::new())
    }

    pub(super) fn is_for(value: &Value) -> bool {
        value.size() >= LEAST_BYTES && value.as_str().is_none()
    }

    pub(super) fn get(&mut self, value: &Value, key: &K) -> Option<Value> {
        let is_it = |it: &(Value, K, Value)| it.0.is_shared_with(value) && it.1 == *key;
        let entry = self.0.remove(self.0.iter().position(is_it)?)?;
        let result = entry.2.clone();
        self.0.push_front(entry);
        Some(result)
    }

    pub(super) fn insert(&mut self, value: &Value, key: K, result: &Value) {
        self.0.truncate(KEPT - 1);
        self.0.push_front((value.clone(), key, result.clone()));
    }
}
