//! The shared insides of collections. Each sums up its contents once, so that asking whether a
//! large value is wholly known costs nothing.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::{Name, Value};
use crate::Type;

/// The elements of a list, set or tuple.
pub type Items = Shared<Vec<Value>>;
/// The entries of a map or object, in key order.
pub type Fields = Shared<BTreeMap<Name, Value>>;

#[derive(Clone)]
pub struct Shared<T>(Arc<Inner<T>>);

struct Inner<T> {
    contents: T,
    summary: Summary,
    /// Set from the start for lists, sets and maps; worked out on demand for tuples and objects.
    ty: OnceLock<Type>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub(super) unknown: bool,
    pub(super) sensitive: bool,
    pub(super) depth: usize,
    pub(super) bytes: usize,
}

impl Summary {
    fn of<'a>(values: impl Iterator<Item = &'a Value>, key_bytes: usize) -> Self {
        let empty = Self {
            depth: 1,
            bytes: key_bytes,
            ..Self::default()
        };
        values.map(Value::summary).fold(empty, |all, one| Self {
            unknown: all.unknown || one.unknown,
            sensitive: all.sensitive || one.sensitive,
            depth: all.depth.max(one.depth + 1),
            bytes: all.bytes.saturating_add(one.bytes),
        })
    }
}

impl<T> Shared<T> {
    fn with_summary(contents: T, summary: Summary, ty: Option<Type>) -> Self {
        Self(Arc::new(Inner {
            contents,
            summary,
            ty: ty.map(OnceLock::from).unwrap_or_default(),
        }))
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn summary(&self) -> Summary {
        self.0.summary
    }
}

impl Items {
    pub(super) fn new(items: Vec<Value>, ty: Option<Type>) -> Self {
        super::built::note(size_of_val(&items[..]));
        let summary = Summary::of(items.iter(), 0);
        Self::with_summary(items, summary, ty)
    }

    pub(super) fn ty(&self) -> Type {
        self.0
            .ty
            .get_or_init(|| Type::tuple(self.iter().map(Value::ty)))
            .clone()
    }
}

impl Fields {
    pub(super) fn new(fields: BTreeMap<Name, Value>, ty: Option<Type>) -> Self {
        super::built::note(fields.len() * size_of::<(Name, Value)>());
        let summary = Summary::of(fields.values(), fields.keys().map(|key| key.len()).sum());
        Self::with_summary(fields, summary, ty)
    }

    pub(super) fn ty(&self) -> Type {
        let attributes = self.iter().map(|(name, value)| (name.clone(), value.ty()));
        self.0.ty.get_or_init(|| Type::object(attributes)).clone()
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.contents
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}
