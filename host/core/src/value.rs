//! The engine's value: JSON, plus "known after apply".

use std::fmt;

use litemap::LiteMap;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An unset field has no key. There is no null, so unset cannot be mistaken for empty or zero.
///
/// A sorted vector, because most objects have a few members and a tree's node has room for eleven.
pub type Object = LiteMap<String, Value>;

/// A single block and a map are both an [`Object`]; repeated blocks are a list of them.
///
/// In JSON, `Unknown` is written `null`, and a `null` that is read is unset and dropped.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Number(serde_json::Number),
    String(String),
    List(Vec<Value>),
    Object(Object),
    Unknown,
}

impl Value {
    pub fn empty_object() -> Self {
        Self::Object(Object::new())
    }

    /// `None` for `null`.
    pub fn from_json(json: &serde_json::Value) -> Option<Self> {
        MaybeNull::deserialize(json).ok()?.0
    }

    /// Reads `null` as unknown, for a value that was written with unknowns in it.
    pub fn from_json_with_unknowns(json: &serde_json::Value) -> Self {
        match json {
            serde_json::Value::Array(items) => {
                Self::List(items.iter().map(Self::from_json_with_unknowns).collect())
            }
            serde_json::Value::Object(members) => Self::Object(
                members
                    .iter()
                    .map(|(key, member)| (key.clone(), Self::from_json_with_unknowns(member)))
                    .collect(),
            ),
            scalar => Self::from_json(scalar).unwrap_or(Self::Unknown),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Number(number) => number.as_i64(),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&Object> {
        match self {
            Self::Object(members) => Some(members),
            _ => None,
        }
    }

    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::List(items) => items.iter().all(Self::is_known),
            Self::Object(members) => members.values().all(Self::is_known),
            Self::Bool(_) | Self::Number(_) | Self::String(_) => true,
        }
    }

    /// Without the fields that are, or hold, something unknown.
    pub fn known_part(&self) -> Self {
        let Self::Object(members) = self else {
            return self.clone();
        };
        let known = members
            .iter()
            .filter(|(_, member)| member.as_object().is_some() || member.is_known());
        Self::Object(
            known
                .map(|(name, member)| (name.clone(), member.known_part()))
                .collect(),
        )
    }

    /// Whether it is `false`, `0`, `""` or empty.
    pub fn is_zero(&self) -> bool {
        match self {
            Self::Bool(on) => !on,
            Self::Number(number) => number.as_f64() == Some(0.0),
            Self::String(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Object(members) => members.is_empty(),
            Self::Unknown => false,
        }
    }

    /// The value at a dotted path of field names.
    pub fn at(&self, path: &str) -> Option<&Value> {
        let (name, rest) = match path.bytes().position(|byte| byte == b'.') {
            Some(dot) => (&path[..dot], Some(&path[dot + 1..])),
            None => (path, None),
        };
        let members = self.as_object()?;
        // Most keys differ in length, so a scan compares less text than a binary search would.
        let member = match members.len() <= 48 {
            true => members.iter().find(|(key, _)| *key == name)?.1,
            false => members.get(name)?,
        };
        rest.map_or(Some(member), |rest| member.at(rest))
    }

    /// Sets or unsets the value at a dotted path, making the blocks above it if needed.
    pub fn put(&mut self, path: &str, value: Option<Value>) {
        let Self::Object(members) = self else { return };
        match (path.split_once('.'), value) {
            (None, Some(value)) => drop(members.insert(path.to_owned(), value)),
            (None, None) => drop(members.remove(path)),
            (Some((first, rest)), Some(value)) => members
                .entry(first.to_owned())
                .or_insert_with(Self::empty_object)
                .put(rest, Some(value)),
            (Some((first, rest)), None) => {
                if let Some(block) = members.get_mut(first) {
                    block.put(rest, None);
                }
            }
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

/// On one line, as it would be typed. Control characters come out escaped.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(on) => write!(f, "{on}"),
            Self::Number(number) => write!(f, "{number}"),
            Self::String(text) => write!(f, "{text:?}"),
            Self::Unknown => f.write_str("(known after apply)"),
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(Self::to_string).collect();
                write!(f, "[{}]", items.join(", "))
            }
            Self::Object(members) => {
                let members: Vec<_> = members
                    .iter()
                    .map(|(key, value)| format!("{} = {value}", key.escape_debug()))
                    .collect();
                write!(f, "{{{}}}", members.join(", "))
            }
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(on) => on.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::String(text) => text.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Object(members) => serializer.collect_map(members),
            Self::Unknown => serializer.serialize_none(),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        MaybeNull::deserialize(deserializer)?
            .0
            .ok_or_else(|| serde::de::Error::custom("expected a value, found null"))
    }
}

struct MaybeNull(Option<Value>);

impl<'de> Deserialize<'de> for MaybeNull {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor).map(Self)
    }
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Option<Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_bool<E>(self, on: bool) -> Result<Self::Value, E> {
        Ok(Some(Value::Bool(on)))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Some(Value::Number(number.into())))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Some(Value::Number(number.into())))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(serde_json::Number::from_f64(number).map(Value::Number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Some(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(MaybeNull(item)) = seq.next_element()? {
            items.extend(item);
        }
        items.shrink_to_fit();
        Ok(Some(Value::List(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, MaybeNull(value))) = map.next_entry::<String, _>()? {
            entries.extend(value.map(|value| (key, value)));
        }
        let mut members = Object::with_capacity(entries.len());
        members.extend(entries);
        Ok(Some(Value::Object(members)))
    }
}
