//! Equality as the language sees it, and the order of a set's elements.

use super::{Kind, Number, Value};

impl Value {
    /// The `==` operator, ignoring marks: `None` when the answer hangs on something unknown.
    /// Values of different types differ, except that all nulls are equal.
    pub fn equals(&self, other: &Value) -> Option<bool> {
        if self.is_unknown() || other.is_unknown() {
            let comparable = self.ty() == other.ty() || self.ty().has_any() || other.ty().has_any();
            let may_be_null = |value: &Value| value.is_null() || value.is_unknown();
            return (!(comparable || may_be_null(self) && may_be_null(other))).then_some(false);
        }
        if self.is_null() || other.is_null() {
            return Some(self.is_null() && other.is_null());
        }
        let has_unknown = self.has_unknown() || other.has_unknown();
        if !has_unknown && self.ty() != other.ty() {
            return Some(false);
        }
        match (self.kind(), other.kind()) {
            (Kind::Set(_), Kind::Set(_)) if has_unknown => None,
            (Kind::List(a), Kind::List(b))
            | (Kind::Set(a), Kind::Set(b))
            | (Kind::Tuple(a), Kind::Tuple(b)) => {
                if a.len() == b.len() {
                    all_equal(a.iter().zip(b.iter()))
                } else {
                    Some(false)
                }
            }
            (Kind::Map(a), Kind::Map(b)) | (Kind::Object(a), Kind::Object(b)) => {
                if a.keys().eq(b.keys()) {
                    all_equal(a.values().zip(b.values()))
                } else {
                    Some(false)
                }
            }
            (a, b) => Some(a == b),
        }
    }

    /// A key that sorts values of one type as Terraform's sets do, and is equal for equal values.
    pub(crate) fn set_key(&self) -> impl Ord + use<> {
        match self.kind() {
            Kind::Number(number) => SetKey::Number(number.clone()),
            Kind::String(text) => SetKey::Text(text.to_string()),
            Kind::Unknown(_) => SetKey::Unknown,
            Kind::Null(_) => SetKey::Null,
            _ => SetKey::Text(fingerprint(self)),
        }
    }
}

fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Option<bool> {
    let mut answer = Some(true);
    for (a, b) in pairs {
        match a.equals(b) {
            Some(true) => {}
            Some(false) => return Some(false),
            None => answer = None,
        }
    }
    answer
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SetKey {
    Number(Number),
    Text(String),
    Unknown,
    Null,
}

pub(super) fn in_set_order(mut items: Vec<Value>) -> Vec<Value> {
    items.sort_by_cached_key(Value::set_key);
    items.dedup_by(|a, b| a.equals(b) == Some(true));
    items
}

/// The punctuation matters: it decides the order in which a set of objects is walked.
fn fingerprint(value: &Value) -> String {
    fn each<'a>(values: impl Iterator<Item = &'a Value>) -> String {
        values.map(|value| fingerprint(value) + ";").collect()
    }
    match value.kind() {
        Kind::Null(_) => "~".into(),
        Kind::Unknown(_) => "?".into(),
        Kind::Bool(flag) => if *flag { "T" } else { "F" }.into(),
        Kind::Number(number) => number.to_string(),
        Kind::String(text) => format!("{text:?}"),
        Kind::List(items) | Kind::Set(items) => format!("[{}]", each(items.iter())),
        Kind::Tuple(items) => format!("<{}>", each(items.iter())),
        Kind::Object(fields) => format!("<{}>", each(fields.values())),
        Kind::Map(fields) => {
            let entries: String = fields
                .iter()
                .map(|(key, value)| format!("{key:?}:{};", fingerprint(value)))
                .collect();
            format!("{{{entries}}}")
        }
    }
}
