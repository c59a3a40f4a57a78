//! Reading and editing JSON in which an absent field stands for its zero value.

use serde_json::{Value, json};
use sha1::{Digest, Sha1};

pub(crate) trait Fields {
    /// The value at a dotted path, or null. The empty path is the value itself.
    fn at(&self, path: &str) -> &Value;
    /// The place at a dotted path, with its parents made as needed.
    fn slot(&mut self, path: &str) -> &mut Value;

    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    fn flag(&self, path: &str) -> bool {
        self.at(path).as_bool().unwrap_or_default()
    }

    /// Reads a number, or the string that an `int64` travels as.
    fn number(&self, path: &str) -> i64 {
        self.at(path)
            .as_i64()
            .or_else(|| self.text(path).parse().ok())
            .unwrap_or_default()
    }

    fn list(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self, path: &str) -> Vec<String> {
        self.list(path)
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect()
    }

    /// Whether the path holds something other than null or `""`.
    fn has(&self, path: &str) -> bool {
        let value = self.at(path);
        !value.is_null() && value != ""
    }

    fn set(&mut self, path: &str, value: impl Into<Value>) {
        *self.slot(path) = value.into();
    }

    fn or_set(&mut self, path: &str, value: impl Into<Value>) {
        if !self.has(path) {
            self.set(path, value);
        }
    }

    /// Takes a value out, without making its parents.
    fn pull(&mut self, path: &str) -> Value {
        if self.at(path).is_null() {
            Value::Null
        } else {
            self.slot(path).take()
        }
    }

    /// Replaces those members of the object at `path` that `members` has.
    fn overlay(&mut self, path: &str, members: &Value) {
        for (key, value) in members.as_object().into_iter().flatten() {
            *member(self.slot(path), key) = value.clone();
        }
    }

    /// Puts a set into the server's order, which is not the client's.
    fn sort_set(&mut self, path: &str) {
        if !self.list(path).is_empty()
            && let Value::Array(items) = self.slot(path)
        {
            items.sort_by_cached_key(|item| (item.text("key").to_owned(), item.to_string()));
            items.dedup();
        }
    }
}

impl Fields for Value {
    fn at(&self, path: &str) -> &Value {
        path.split_terminator('.')
            .fold(self, |value, key| &value[key])
    }

    fn slot(&mut self, path: &str) -> &mut Value {
        path.split('.').fold(self, member)
    }
}

fn member<'a>(parent: &'a mut Value, key: &str) -> &'a mut Value {
    if !parent.is_object() {
        *parent = json!({});
    }
    &mut parent[key]
}

/// Eight hex digits that stand for `text`, as in fingerprints and generated names.
pub(crate) fn short_hash(text: &str) -> String {
    hex::encode(&Sha1::digest(text)[..4])
}
