//! A resource's value as the protocol carries it, nulls and attributes that trueup lacks included.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use rmpv::Value as Pack;
use trueup_core::Value;

use super::{AttributePath, Encoded};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Dynamic {
    #[default]
    Null,
    /// As it came, since it may say what is already known about the value.
    Unknown(Pack),
    Scalar(Pack),
    /// A list, a set, or the blocks of one type.
    List(Vec<Dynamic>),
    /// An object or a map.
    Object(BTreeMap<String, Dynamic>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    Name(String),
    Index(usize),
}

impl Step {
    pub(crate) fn decode_path(path: &Bytes) -> Vec<Self> {
        let steps = AttributePath::decode(path.clone())
            .unwrap_or_default()
            .steps;
        let steps = steps.into_iter().map_while(|step| match step.index {
            Some(index) => index.try_into().ok().map(Self::Index),
            None => step.attribute.or(step.key).map(Self::Name),
        });
        steps.collect()
    }
}

impl Dynamic {
    pub(crate) fn unknown() -> Self {
        Self::Unknown(Pack::Ext(0, vec![0]))
    }

    /// An absent value is null. `None` if it is not MessagePack.
    pub(crate) fn decode(encoded: &Option<Encoded>) -> Option<Self> {
        match encoded {
            Some(it) if !it.msgpack.is_empty() => {
                let pack = rmpv::decode::read_value(&mut &it.msgpack[..]).ok()?;
                Self::unpacked(pack)
            }
            Some(it) if !it.json.is_empty() => None,
            _ => Some(Self::Null),
        }
    }

    fn unpacked(pack: Pack) -> Option<Self> {
        let member = |(key, it): (Pack, Pack)| Some((key.as_str()?.into(), Self::unpacked(it)?));
        Some(match pack {
            Pack::Nil => Self::Null,
            Pack::Ext(..) => Self::Unknown(pack),
            Pack::Array(items) => Self::List(
                items
                    .into_iter()
                    .map(Self::unpacked)
                    .collect::<Option<_>>()?,
            ),
            Pack::Map(members) => {
                Self::Object(members.into_iter().map(member).collect::<Option<_>>()?)
            }
            _ => Self::Scalar(pack),
        })
    }

    pub(crate) fn encode(&self) -> Option<Encoded> {
        let mut msgpack = Vec::new();
        rmpv::encode::write_value(&mut msgpack, &self.packed()).ok()?;
        Some(Encoded {
            msgpack: msgpack.into(),
            json: Bytes::new(),
        })
    }

    fn packed(&self) -> Pack {
        match self {
            Self::Null => Pack::Nil,
            Self::Unknown(pack) | Self::Scalar(pack) => pack.clone(),
            Self::List(items) => Pack::Array(items.iter().map(Self::packed).collect()),
            Self::Object(members) => {
                let members = members.iter();
                Pack::Map(
                    members
                        .map(|(key, it)| ((&**key).into(), it.packed()))
                        .collect(),
                )
            }
        }
    }

    /// In the engine's terms, where a null is left out.
    pub(crate) fn value(&self) -> Option<Value> {
        Some(match self {
            Self::Null => return None,
            Self::Unknown(_) => Value::Unknown,
            Self::Scalar(Pack::Boolean(flag)) => Value::Bool(*flag),
            Self::Scalar(Pack::String(text)) => text.as_str()?.into(),
            Self::Scalar(number) => match number.as_i64() {
                Some(integer) => integer.into(),
                None => Value::Number(serde_json::Number::from_f64(number.as_f64()?)?),
            },
            Self::List(items) => Value::List(items.iter().filter_map(Self::value).collect()),
            Self::Object(members) => {
                let members = members.iter();
                let members = members.filter_map(|(key, it)| Some((key.clone(), it.value()?)));
                Value::Object(members.collect())
            }
        })
    }

    /// The same for a whole resource.
    pub(crate) fn attributes(&self) -> Value {
        self.value().unwrap_or_else(Value::empty_object)
    }

    pub(crate) fn is_null(&self) -> bool {
        *self == Self::Null
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown(_))
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Scalar(pack) => pack.as_str(),
            _ => None,
        }
    }

    /// Null, zero or empty, which older providers do not tell apart.
    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::List(items) => items.is_empty(),
            _ => self.value().is_none_or(|it| it.is_zero()),
        }
    }

    /// Whether they are the same but for blanks. An unknown value is like no other.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self.is_blank() && other.is_blank() => true,
            (Self::List(ours), Self::List(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.is_like(b))
            }
            (Self::Object(ours), Self::Object(theirs)) => {
                ours.keys().eq(theirs.keys())
                    && (ours.values().zip(theirs.values())).all(|(a, b)| a.is_like(b))
            }
            (Self::Scalar(_), Self::Scalar(_)) => self == other || self.value() == other.value(),
            _ => false,
        }
    }

    pub(crate) fn member(&self, name: &str) -> &Self {
        match self {
            Self::Object(members) => members.get(name).unwrap_or(&Self::Null),
            Self::Unknown(_) => self,
            _ => &Self::Null,
        }
    }

    /// Only an attribute that the object has can be set, or it would no longer fit its type.
    pub(crate) fn set_member(&mut self, name: &str, value: Self) {
        self.set(&[Step::Name(name.to_owned())], value);
    }

    pub(crate) fn at(&self, path: &[Step]) -> &Self {
        path.iter().fold(self, |value, step| match (value, step) {
            (_, Step::Name(name)) => value.member(name),
            (Self::List(items), Step::Index(at)) => items.get(*at).unwrap_or(&Self::Null),
            (Self::Unknown(_), _) => value,
            _ => &Self::Null,
        })
    }

    pub(crate) fn set(&mut self, path: &[Step], value: Self) {
        let place = path.iter().try_fold(self, |it, step| match (it, step) {
            (Self::Object(members), Step::Name(name)) => members.get_mut(name),
            (Self::List(items), Step::Index(at)) => items.get_mut(*at),
            _ => None,
        });
        if let Some(place) = place {
            *place = value;
        }
    }

    /// The way to one of the engine's dotted paths, in which a single block has no index.
    pub(crate) fn path_to(&self, dotted: &str) -> Vec<Step> {
        let mut path = Vec::new();
        for name in dotted.split('.') {
            if matches!(self.at(&path), Self::List(_)) {
                path.push(Step::Index(0));
            }
            path.push(Step::Name(name.to_owned()));
        }
        path
    }

    /// Sets a scalar, or takes an attribute or a block away.
    pub(crate) fn put(&mut self, dotted: &str, value: Option<&Value>) {
        let path = self.path_to(dotted);
        let value = match value {
            Some(Value::Bool(flag)) => Self::Scalar((*flag).into()),
            Some(Value::String(text)) => Self::Scalar(text.as_str().into()),
            Some(other) => match other.as_i64() {
                Some(number) => Self::Scalar(number.into()),
                None => return,
            },
            None if matches!(self.at(&path), Self::List(_)) => Self::List(Vec::new()),
            None => Self::Null,
        };
        self.set(&path, value);
    }

    /// With its unknowns taken from the same places in `known`.
    pub(crate) fn completed_by(&self, known: &Self) -> Self {
        match self {
            Self::Unknown(_) => known.clone(),
            Self::List(items) => {
                let complete = |(at, it): (_, &Self)| it.completed_by(known.at(&[Step::Index(at)]));
                Self::List(items.iter().enumerate().map(complete).collect())
            }
            Self::Object(members) => {
                let members = members.iter();
                let members =
                    members.map(|(key, it)| (key.clone(), it.completed_by(known.member(key))));
                Self::Object(members.collect())
            }
            Self::Null | Self::Scalar(_) => self.clone(),
        }
    }
}
