//! The values that the host hands to an adapter, and the objects that it gets back.

use serde_json::Value;
use trueup_contract::INLINE_IN;

use crate::json::within;
use crate::{Error, Health, Json, Result, segment};

/// A resource's fields, as the files declare them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub value: Value,
    /// Fields that hold, or contain, something known only after apply. That part reads `null`.
    pub unknown: Vec<String>,
}

impl Document {
    /// Whether nothing at, above or beneath `path` waits for apply.
    pub fn is_known(&self, path: &str) -> bool {
        !self.unknown.iter().any(|other| overlap(path, other))
    }

    /// The field's value, if it is set and wholly known.
    pub fn known(&self, path: &str) -> Option<&Value> {
        Some(self.value.at(path)).filter(|value| !value.is_null() && self.is_known(path))
    }

    /// Whether the object is written as a single block of its parent.
    pub fn is_inline(&self) -> bool {
        self.value[INLINE_IN].is_string()
    }
}

impl From<Value> for Document {
    fn from(value: Value) -> Self {
        let unknown = Vec::new();
        Self { value, unknown }
    }
}

/// A remote object as it is now.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// Unique within the type, and enough to read it again.
    pub id: String,
    /// The id of the object that it lives in.
    pub parent: Option<String>,
    /// Its fields, usually from [`Table::decode`](crate::Table::decode).
    pub value: Value,
    pub health: Health,
    /// The vendor's own object. The SDK drops it when the host has no use for it.
    pub raw: Value,
}

/// `Ok(None)` only when the vendor said that the object does not exist.
pub type Reading = Result<Option<Object>>;

#[derive(Clone, Debug, PartialEq)]
pub enum IdSource {
    /// What a user typed for an import.
    Import(String),
    /// A resource's `attributes` in Terraform's state.
    Terraform(Value),
}

impl IdSource {
    /// For an id that is these attributes joined by `/`, each encoded as a path segment.
    ///
    /// ```
    /// use trueup_adapter_sdk::{IdSource, json};
    ///
    /// let state = IdSource::Terraform(json!({"cluster": "c", "id": "p"}));
    /// assert_eq!(state.joined(&["cluster", "id"]).unwrap(), "c/p");
    /// assert!(IdSource::Import("p".into()).joined(&["cluster", "id"]).is_err());
    /// ```
    pub fn joined(&self, attributes: &[&str]) -> Result<String> {
        let parts: Vec<_> = match self {
            Self::Import(id) => id.trim().split('/').collect(),
            Self::Terraform(state) => {
                (attributes.iter().filter_map(|name| state.text(name))).collect()
            }
        };
        if parts.len() != attributes.len() || parts.contains(&"") {
            let form = attributes.join(">/<");
            return Err(Error::invalid(
                "",
                format!("the id must have the form <{form}>"),
            ));
        }
        Ok(parts.into_iter().map(segment).collect::<Vec<_>>().join("/"))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Create(Document),
    Update(Update),
    Delete {
        live: Object,
        /// What the files declared at the last apply, local fields included.
        declared: Value,
    },
}

impl Change {
    /// The fields as they are to be afterwards. A delete leaves none.
    pub fn outcome(&self) -> Option<&Value> {
        match self {
            Self::Create(desired) => Some(&desired.value),
            Self::Update(update) => Some(&update.planned),
            Self::Delete { .. } => None,
        }
    }

    /// Whether the object is, or was, written as a single block of its parent. So is a successor
    /// of such an object.
    pub fn is_inline(&self) -> bool {
        match self {
            Self::Create(desired) => desired.is_inline(),
            Self::Update(update) => update.desired.is_inline(),
            Self::Delete { declared, .. } => declared[INLINE_IN].is_string(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub live: Object,
    /// What the files declare, with the schema's defaults and the local fields.
    pub desired: Document,
    /// The live value with the changes made.
    pub planned: Value,
    pub changes: Vec<FieldChange>,
}

impl Update {
    /// The update that makes `changes` to `live`, for tests and previews.
    pub fn new(live: Object, changes: Vec<FieldChange>) -> Self {
        let mut planned = live.value.clone();
        for change in &changes {
            match &change.value {
                Some(value) => planned.put(&change.path, value.clone()),
                None => drop(planned.pull(&change.path)),
            }
        }
        Self {
            live,
            desired: planned.clone().into(),
            planned,
            changes,
        }
    }

    /// Whether anything at, above or beneath `path` changes.
    pub fn touches(&self, path: &str) -> bool {
        self.changes
            .iter()
            .any(|change| overlap(path, &change.path))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldChange {
    pub path: String,
    /// The field's whole new value, or `None` to clear it.
    pub value: Option<Value>,
}

impl FieldChange {
    pub fn set(path: &str, value: impl Into<Value>) -> Self {
        let (path, value) = (path.to_owned(), Some(value.into()));
        Self { path, value }
    }

    pub fn clear(path: &str) -> Self {
        let (path, value) = (path.to_owned(), None);
        Self { path, value }
    }
}

fn overlap(a: &str, b: &str) -> bool {
    within(a, b) || within(b, a)
}
