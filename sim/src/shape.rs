//! Checks a request body against the vendor's model of it, and refuses fields that it lacks.

use std::net::IpAddr;

use serde_json::Value;

use crate::json::Fields;

pub(crate) enum Shape {
    Text,
    /// Text that passes a test, and what to call such text.
    Format(&'static str, fn(&str) -> bool),
    Choice(&'static [&'static str]),
    Flag,
    Integer,
    Number,
    /// Any keys, with text values.
    Map,
    List(&'static Shape),
    Object(&'static [(&'static str, Shape)]),
    /// For a member of an object, which is otherwise optional.
    Required(&'static Shape),
    Nullable(&'static Shape),
    /// Text from the catalogue, or any text in a lenient cloud.
    Offered(&'static Shape),
}

pub(crate) const UUID: Shape = Shape::Format("a UUID", |text| uuid::Uuid::try_parse(text).is_ok());
pub(crate) const ADDRESS: Shape =
    Shape::Format("an IP address", |text| text.parse::<IpAddr>().is_ok());
pub(crate) const RANGE: Shape = Shape::Format("an IP range", |text| with_prefix(text).is_some());

/// Where a body departs from its shape.
#[derive(Debug, PartialEq)]
pub(crate) struct Misfit {
    /// Each key with a dot before it, and each index in brackets.
    pub path: String,
    pub problem: String,
}

impl Shape {
    pub(crate) fn check(&self, value: &Value) -> Result<(), Misfit> {
        self.check_as(value, false)
    }

    pub(crate) fn check_as(&self, value: &Value, lenient: bool) -> Result<(), Misfit> {
        let expect = |fits: bool, wanted: &str| match fits {
            true => Ok(()),
            false => Err(Misfit::new(format!("{value} is not {wanted}"))),
        };
        match self {
            Self::Text => expect(value.is_string(), "a string"),
            Self::Format(name, fits) => expect(value.as_str().is_some_and(fits), name),
            Self::Choice(choices) => expect(
                choices.iter().any(|choice| value == choice),
                &format!("one of {}", choices.join(", ")),
            ),
            Self::Flag => expect(value.is_boolean(), "a boolean"),
            Self::Integer => expect(value.is_i64(), "an integer"),
            Self::Number => expect(value.is_number(), "a number"),
            Self::Map => expect(
                (value.as_object()).is_some_and(|map| map.values().all(Value::is_string)),
                "a map of strings",
            ),
            Self::List(element) => {
                expect(value.is_array(), "an array")?;
                let mut items = value.list("").iter().enumerate();
                items.try_for_each(|(index, item)| {
                    (element.check_as(item, lenient))
                        .map_err(|misfit| misfit.under(format!("[{index}]")))
                })
            }
            Self::Object(members) => {
                expect(value.is_object(), "an object")?;
                check_members(members, value, lenient)
            }
            Self::Nullable(_) if value.is_null() => Ok(()),
            Self::Offered(_) if lenient && value != "" => Self::Text.check(value),
            Self::Required(inner) | Self::Nullable(inner) | Self::Offered(inner) => {
                inner.check_as(value, lenient)
            }
        }
    }
}

fn check_members(members: &[(&str, Shape)], object: &Value, lenient: bool) -> Result<(), Misfit> {
    for (key, value) in object.as_object().into_iter().flatten() {
        match members.iter().find(|(name, _)| name == key) {
            Some((_, shape)) => shape.check_as(value, lenient),
            None => Err(Misfit::new("unknown property")),
        }
        .map_err(|misfit| misfit.under(format!(".{key}")))?;
    }
    let mut members = members.iter();
    members
        .find(|(name, shape)| matches!(shape, Shape::Required(_)) && object.get(name).is_none())
        .map_or(Ok(()), |(name, _)| {
            Err(Misfit::new("property is mandatory").under(format!(".{name}")))
        })
}

impl Misfit {
    fn new(problem: impl Into<String>) -> Self {
        Self {
            path: String::new(),
            problem: problem.into(),
        }
    }

    fn under(self, step: String) -> Self {
        Self {
            path: step + &self.path,
            ..self
        }
    }
}

/// A range in CIDR form, where a bare address stands for itself alone.
pub(crate) fn with_prefix(range: &str) -> Option<String> {
    let (address, length) = range.split_once('/').unzip();
    let address: IpAddr = address.unwrap_or(range).parse().ok()?;
    let bits = if address.is_ipv4() { 32 } else { 128 };
    let length: u8 = length.map_or(Ok(bits), str::parse).ok()?;
    (length <= bits).then(|| format!("{address}/{length}"))
}

/// Copies the members of `source` that are not null over those of `target`.
pub(crate) fn overlay(target: &mut Value, source: &Value) {
    for (key, value) in source.as_object().into_iter().flatten() {
        if !value.is_null() {
            target[key] = value.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Shape::*, *};
    use serde_json::json;

    const POOL: Shape = Object(&[
        ("size", Required(&Integer)),
        ("lans", Nullable(&List(&Object(&[("range", RANGE)])))),
    ]);

    fn fault(body: Value) -> Option<String> {
        POOL.check(&body).err().map(|misfit| misfit.path)
    }

    #[test]
    fn a_misfit_names_its_place() {
        assert_eq!(fault(json!({"size": 1, "lans": null})), None);
        assert_eq!(fault(json!({})).unwrap(), ".size");
        assert_eq!(fault(json!({"size": null})).unwrap(), ".size");
        assert_eq!(fault(json!({"size": 1, "sise": 1})).unwrap(), ".sise");
        let lans = json!([{"range": "10.0.0.1"}, {"range": "10.0.0.0/33"}]);
        let body = json!({"size": 1, "lans": lans});
        assert_eq!(fault(body).unwrap(), ".lans[1].range");
    }
}
