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
    /// The values that the vendor gives to a field that nobody sets. They are not written. In a
    /// string, a final `*` matches any ending.
    #[serde(skip_serializing_if = "is_default")]
    pub usual: BTreeMap<String, Vec<Value>>,
    /// Fields that are not written, because the vendor picks them or they repeat another field.
    #[serde(skip_serializing_if = "is_default")]
    pub derived: Vec<String>,
    /// For a boolean, the fields that count as `derived` while it is true.
    #[serde(skip_serializing_if = "is_default")]
    pub derived_if: BTreeMap<String, Vec<String>>,
    /// For a boolean, the fields that count as `derived` unless it is true.
    #[serde(skip_serializing_if = "is_default")]
    pub derived_unless: BTreeMap<String, Vec<String>>,
    /// Fields that are not written while they equal one of these fields of the parent.
    #[serde(skip_serializing_if = "is_default")]
    pub inherited: BTreeMap<String, Vec<String>>,
    /// The keys that the vendor or its tools add to a map, beyond the field's `vendor_entries`.
    #[serde(skip_serializing_if = "is_default")]
    pub added_entries: BTreeMap<String, Vec<String>>,
    /// Fields that are written just as the cloud has them whenever the block around them is, because
    /// the vendor's Terraform provider would otherwise plan a change.
    #[serde(skip_serializing_if = "is_default")]
    pub stated: Vec<String>,
    /// Fields that the vendor's Terraform provider does not record when it imports, and would
    /// therefore plan to write. They are written, and listed in `ignore_changes`.
    #[serde(skip_serializing_if = "is_default")]
    pub unimported: Vec<String>,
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
        self.derived.extend(owned(paths));
        self
    }

    pub fn deriving_if(mut self, switch: &str, paths: &[&str]) -> Self {
        self.derived_if.insert(switch.into(), owned(paths));
        self
    }

    pub fn deriving_unless(mut self, switch: &str, paths: &[&str]) -> Self {
        self.derived_unless.insert(switch.into(), owned(paths));
        self
    }

    pub fn inheriting(mut self, path: &str, parents_paths: &[&str]) -> Self {
        self.inherited.insert(path.into(), owned(parents_paths));
        self
    }

    pub fn without_entries(mut self, path: &str, patterns: &[&str]) -> Self {
        self.added_entries.insert(path.into(), owned(patterns));
        self
    }

    pub fn stating(mut self, paths: &[&str]) -> Self {
        self.stated.extend(owned(paths));
        self
    }

    pub fn not_imported(mut self, path: &str) -> Self {
        self.unimported.push(path.into());
        self
    }

    /// The paths that it names in its own type.
    pub fn own_paths(&self) -> impl Iterator<Item = &String> {
        let conditions = self.derived_if.iter().chain(&self.derived_unless);
        (conditions.flat_map(|(switch, paths)| paths.iter().chain([switch])))
            .chain(self.references.keys())
            .chain(self.usual.keys())
            .chain(&self.derived)
            .chain(self.inherited.keys())
            .chain(self.added_entries.keys())
            .chain(&self.stated)
            .chain(&self.unimported)
    }

    /// The paths that it names in the parent's type.
    pub fn parents_paths(&self) -> impl Iterator<Item = &String> {
        (self.references.values()).chain(self.inherited.values().flatten())
    }
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}
