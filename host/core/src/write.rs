//! One change to one object, before an adapter has turned it into calls.

use std::sync::Arc;

use crate::schema::{ChangeEffect, INLINE_IN, ResourceSchema};
use crate::{Call, Change, Desired, Diff, Observed, Value, declared, overlaps, pool};

#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    Create {
        value: Arc<Value>,
    },
    Update(Box<Update>),
    Delete {
        live: Observed,
        declared: Arc<Value>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub live: Observed,
    pub desired: Arc<Value>,
    pub diff: Diff,
    /// The live value with the changes made.
    pub planned: Value,
    requests: Vec<(String, Option<Value>)>,
}

impl Write {
    pub fn create(value: Value) -> Self {
        let value = Arc::new(value);
        Self::Create { value }
    }

    pub fn update(desired: &Desired, live: &Observed, diff: &Diff) -> Self {
        Self::Update(Box::new(Update {
            live: live.clone(),
            desired: desired.value.clone(),
            planned: diff.applied_to(&desired.kind.schema.fields, &live.value),
            requests: diff.requests(),
            diff: diff.clone(),
        }))
    }

    pub fn delete(live: &Observed, declared: &Arc<Value>) -> Self {
        let (live, declared) = (live.clone(), declared.clone());
        Self::Delete { live, declared }
    }

    pub(crate) fn marked_inline(mut self, field: &str) -> Self {
        let declared = match &mut self {
            Self::Create { value } => value,
            Self::Update(update) => &mut update.desired,
            Self::Delete { declared, .. } => declared,
        };
        Arc::make_mut(declared).put(INLINE_IN, Some(field.into()));
        self
    }

    /// As an adapter is given it.
    pub fn change(&self) -> Change<'_> {
        match self {
            Self::Create { value } => Change::Create { desired: value },
            Self::Update(update) => Change::Update {
                live: &update.live,
                desired: &update.desired,
                planned: &update.planned,
                changes: &update.requests,
            },
            Self::Delete { live, declared } => Change::Delete { live, declared },
        }
    }

    /// Whether the adapter's verdict on one stands for the other.
    pub(crate) fn asks_the_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Update(ours), Self::Update(theirs)) => {
                ours.live.id == theirs.live.id && ours.diff.changes == theirs.diff.changes
            }
            (Self::Delete { live: ours, .. }, Self::Delete { live: theirs, .. }) => {
                ours.id == theirs.id
            }
            _ => self == other,
        }
    }

    /// The fields that it has to send and that none of the calls delivers.
    pub fn undelivered(&self, schema: &ResourceSchema, calls: &[Call]) -> Vec<String> {
        let mut paths: Vec<_> = match self {
            Self::Create { value } => {
                let leaves = declared::leaves(&schema.fields, value).into_iter();
                let sent = leaves.filter(|leaf| leaf.effect != ChangeEffect::Local);
                sent.map(|leaf| leaf.path).collect()
            }
            Self::Update(update) => update.requests.iter().map(|it| it.0.clone()).collect(),
            Self::Delete { .. } => Vec::new(),
        };
        paths.retain(|path| !calls.iter().any(|call| call.carries(path)));
        paths
    }
}

impl Update {
    /// How many nodes a pool loses by it. `None` while the new size is unknown.
    pub(crate) fn nodes_removed(&self, schema: &ResourceSchema) -> Option<u64> {
        let Some(pool) = &schema.pool else {
            return Some(0);
        };
        let mut sizes = pool::size_paths(pool);
        if sizes.any(|path| self.planned.at(path).is_some_and(|it| !it.is_known())) {
            return None;
        }
        Some(pool::nodes_removed(pool, &self.live.value, &self.diff))
    }
}

impl Call {
    /// Whether it delivers the field at `path`, or part of it.
    pub fn carries(&self, path: &str) -> bool {
        self.delivers
            .iter()
            .any(|delivered| overlaps(delivered, path))
    }
}
