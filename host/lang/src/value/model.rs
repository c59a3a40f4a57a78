//! [`Value`]: how one is built and looked into.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::collections::Summary;
use super::{Fields, Items, Number, compare};
use crate::error::Result;
use crate::{Type, limits};

/// A map's key or an object's attribute name.
pub type Name = Arc<str>;

/// An immutable value. Cloning one costs the same whatever its size.
///
/// `==` compares structure and marks, and holds between unknowns of one type. The language's own
/// comparison is [`Value::equals`]. `Display` and `Debug` both hide what is sensitive.
#[derive(Clone)]
pub struct Value {
    kind: Kind,
    sensitive: bool,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Null(Type),
    /// Known only after apply.
    Unknown(Type),
    Bool(bool),
    Number(Number),
    /// In Unicode's composed form, NFC.
    String(Arc<str>),
    List(Items),
    /// Sorted as Terraform sorts, without repeats. Marks are on the set, never inside it.
    Set(Items),
    Tuple(Items),
    Map(Fields),
    Object(Fields),
}

pub(crate) fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        Cow::Owned(text.nfc().collect())
    }
}

fn named<K: Into<Name>>(entries: impl IntoIterator<Item = (K, Value)>) -> BTreeMap<Name, Value> {
    let normalized = |name: Name| match normalize(&name) {
        Cow::Borrowed(_) => name,
        Cow::Owned(composed) => composed.into(),
    };
    entries
        .into_iter()
        .map(|(name, value)| (normalized(name.into()), value))
        .collect()
}

impl Value {
    fn new(kind: Kind) -> Self {
        Self {
            kind,
            sensitive: false,
        }
    }

    /// The literal `null`, which has no type yet.
    pub fn null() -> Self {
        Self::null_of(Type::Any)
    }

    pub fn null_of(ty: Type) -> Self {
        Self::new(Kind::Null(ty))
    }

    pub fn unknown(ty: Type) -> Self {
        Self::new(Kind::Unknown(ty))
    }

    pub fn string(text: impl AsRef<str>) -> Self {
        super::built::note(text.as_ref().len());
        Self::new(Kind::String(normalize(text.as_ref()).into()))
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        Self::new(Kind::Tuple(Items::new(items.into_iter().collect(), None)))
    }

    pub fn object<K: Into<Name>>(attributes: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::new(Kind::Object(Fields::new(named(attributes), None)))
    }

    /// The items must have the type `element`. If they may not, [`convert`](crate::convert) a tuple.
    pub fn list(element: Type, items: impl IntoIterator<Item = Value>) -> Self {
        Self::new(Kind::List(Items::new(
            items.into_iter().collect(),
            Some(Type::list(element)),
        )))
    }

    /// The items must have the type `element`. One that is sensitive makes the whole set so.
    pub fn set(element: Type, items: impl IntoIterator<Item = Value>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        let sensitive = items.iter().any(Value::has_sensitive);
        let items = compare::in_set_order(items.iter().map(Value::unmarked_deep).collect());
        Self::new(Kind::Set(Items::new(items, Some(Type::set(element))))).sensitive_if(sensitive)
    }

    /// The values must have the type `element`.
    pub fn map<K: Into<Name>>(
        element: Type,
        entries: impl IntoIterator<Item = (K, Value)>,
    ) -> Self {
        Self::new(Kind::Map(Fields::new(
            named(entries),
            Some(Type::map(element)),
        )))
    }

    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    pub fn ty(&self) -> Type {
        match &self.kind {
            Kind::Null(ty) | Kind::Unknown(ty) => ty.clone(),
            Kind::Bool(_) => Type::Bool,
            Kind::Number(_) => Type::Number,
            Kind::String(_) => Type::String,
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => items.ty(),
            Kind::Map(fields) | Kind::Object(fields) => fields.ty(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null(_))
    }

    /// Whether the value as a whole is unknown.
    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown(_))
    }

    /// Whether the value or any part of it is unknown.
    pub fn has_unknown(&self) -> bool {
        self.summary().unknown
    }

    /// Whether the value as a whole is sensitive.
    pub fn is_sensitive(&self) -> bool {
        self.sensitive
    }

    /// Whether the value or any part of it is sensitive.
    pub fn has_sensitive(&self) -> bool {
        self.summary().sensitive
    }

    pub fn sensitive(self) -> Self {
        self.sensitive_if(true)
    }

    /// Adds the mark if asked to, and never removes it.
    pub fn sensitive_if(mut self, sensitive: bool) -> Self {
        self.sensitive |= sensitive;
        self
    }

    /// The value without its own mark. Its parts keep theirs.
    pub fn unmarked(&self) -> Self {
        Self::new(self.kind.clone())
    }

    /// The value without any mark at any depth.
    pub fn unmarked_deep(&self) -> Self {
        let items = |items: &Items| {
            Items::new(
                items.iter().map(Self::unmarked_deep).collect(),
                Some(items.ty()),
            )
        };
        let fields = |fields: &Fields| {
            let entries = fields
                .iter()
                .map(|(name, value)| (name.clone(), value.unmarked_deep()));
            Fields::new(entries.collect(), Some(fields.ty()))
        };
        Self::new(match &self.kind {
            Kind::List(inner) if inner.summary().sensitive => Kind::List(items(inner)),
            Kind::Tuple(inner) if inner.summary().sensitive => Kind::Tuple(items(inner)),
            Kind::Map(inner) if inner.summary().sensitive => Kind::Map(fields(inner)),
            Kind::Object(inner) if inner.summary().sensitive => Kind::Object(fields(inner)),
            other => other.clone(),
        })
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Kind::Bool(flag) = self.kind {
            Some(flag)
        } else {
            None
        }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Kind::Number(number) = &self.kind {
            Some(number)
        } else {
            None
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Kind::String(text) = &self.kind {
            Some(text)
        } else {
            None
        }
    }

    /// The elements of a list, set or tuple. They do not carry the collection's own mark.
    pub fn as_items(&self) -> Option<&[Value]> {
        match &self.kind {
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a map or object. They do not carry the collection's own mark.
    pub fn as_fields(&self) -> Option<&BTreeMap<Name, Value>> {
        match &self.kind {
            Kind::Map(fields) | Kind::Object(fields) => Some(fields),
            _ => None,
        }
    }

    /// The keys and values that `for` sees in a known collection. A set's keys are its elements.
    /// They do not carry the collection's own mark.
    pub fn entries(&self) -> Option<Vec<(Value, Value)>> {
        Some(match &self.kind {
            Kind::List(items) | Kind::Tuple(items) => (0_i64..)
                .map(Value::from)
                .zip(items.iter().cloned())
                .collect(),
            Kind::Set(items) => items
                .iter()
                .map(|item| (item.clone(), item.clone()))
                .collect(),
            Kind::Map(fields) | Kind::Object(fields) => fields
                .iter()
                .map(|(name, value)| (Self::new(Kind::String(name.clone())), value.clone()))
                .collect(),
            _ => return None,
        })
    }

    /// Whether the number of elements is unknown. In a set, unknown elements may turn out equal.
    pub fn has_unknown_length(&self) -> bool {
        match &self.kind {
            Kind::Set(items) => items.len() > 1 && self.has_unknown(),
            _ => self.is_unknown(),
        }
    }

    /// What the value is, for a message: "null", "a string", "a list of number".
    pub fn describe(&self) -> String {
        if self.is_null() {
            "null".into()
        } else {
            self.ty().describe()
        }
    }

    pub(super) fn summary(&self) -> Summary {
        let inner = match &self.kind {
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => items.summary(),
            Kind::Map(fields) | Kind::Object(fields) => fields.summary(),
            Kind::String(text) => Summary {
                bytes: text.len(),
                ..Summary::default()
            },
            _ => Summary {
                unknown: self.is_unknown(),
                ..Summary::default()
            },
        };
        let bytes = inner.bytes.saturating_add(32);
        Summary {
            sensitive: inner.sensitive || self.sensitive,
            bytes,
            ..inner
        }
    }

    /// Approximate bytes, were all shared parts written out.
    pub fn size(&self) -> usize {
        self.summary().bytes
    }

    /// Whether both are one collection, and not just equal ones. This takes no time.
    pub(crate) fn is_shared_with(&self, other: &Self) -> bool {
        self.sensitive == other.sensitive
            && match (&self.kind, &other.kind) {
                (Kind::List(ours), Kind::List(theirs))
                | (Kind::Set(ours), Kind::Set(theirs))
                | (Kind::Tuple(ours), Kind::Tuple(theirs)) => ours.is(theirs),
                (Kind::Map(ours), Kind::Map(theirs))
                | (Kind::Object(ours), Kind::Object(theirs)) => ours.is(theirs),
                _ => false,
            }
    }

    pub(crate) fn within_limits(self) -> Result<Self> {
        limits::check_depth(self.summary().depth)?;
        limits::check_size(self.size())?;
        limits::check_string(self.as_str().map_or(0, str::len))?;
        limits::check_elements(self.as_items().map_or(0, <[Value]>::len))?;
        Ok(self)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.sensitive == other.sensitive && self.kind == other.kind && self.ty() == other.ty()
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::new(Kind::Bool(flag))
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::new(Kind::Number(number))
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Number::from(number).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::string(text)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::string(text)
    }
}
