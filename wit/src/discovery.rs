//! What `trueup discover` needs to know of a type. Paths are dotted field paths.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::is_default;

/// The key that `find` gets, with `true` and in place of an identity, to list every object of a
/// type that has no parent. No field can have this name.
pub const LIST_ALL: &str = "@all";

/// Starts an entry in the answer to [`LIST_ALL`] that is no id. The rest of the entry says which
/// part of the account could not be listed, and why.
pub const LIST_GAP: &str = "@gap:";

/// Marks a type whose objects `discover` writes down. Since format 2.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Discovery {
    /// The fields that are written as references, each with the parent's field that it refers to.
    #[serde(skip_serializing_if = "is_default")]
    pub references: BTreeMap<String, String>,
    /// The values that the vendor gives to a field that nobody sets. They are not written.
    #[serde(skip_serializing_if = "is_default")]
    pub usual: BTreeMap<String, Vec<Value>>,
    /// Fields that are not written, because the vendor picks them or they repeat another field.
    #[serde(skip_serializing_if = "is_default")]
    pub derived: Vec<String>,
}

impl Discovery {
    pub fn referring(mut self, field: &str, parents_field: &str) -> Self {
        self.references.insert(field.into(), parents_field.into());
        self
    }

    pub fn usually(mut self, path: &str, value: impl Into<Value>) -> Self {
        (self.usual.entry(path.into()).or_default()).push(value.into());
        self
    }

    pub fn deriving(mut self, paths: &[&str]) -> Self {
        self.derived.extend(paths.iter().map(|&path| path.into()));
        self
    }
}
