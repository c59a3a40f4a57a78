//! JSON, with every digit of a number kept.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::signature::Shape::{Any, AnyOrNull, Str};
use super::signature::{Function, function, invalid};
use crate::error::Result;
use crate::{Kind, Number, Value, limits};

pub(super) const TABLE: &[Function] = &[
    function("jsondecode", &[Str], Any, |call| {
        decode(serde_json::from_str(call.text(0)?).map_err(invalid)?, 0)
    }),
    function("jsonencode", &[AnyOrNull], Str, |call| {
        encode(&call[0]).map(Value::from)
    }),
];

fn decode(raw: &RawValue, depth: usize) -> Result<Value> {
    limits::check_depth(depth)?;
    let text = raw.get();
    match text.as_bytes().first() {
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(invalid)?;
            items
                .into_iter()
                .map(|item| decode(item, depth + 1))
                .collect::<Result<Vec<_>>>()
                .map(Value::tuple)
        }
        Some(b'{') => {
            let fields: BTreeMap<String, &RawValue> =
                serde_json::from_str(text).map_err(invalid)?;
            let fields = fields
                .into_iter()
                .map(|(name, field)| Ok((name, decode(field, depth + 1)?)));
            fields.collect::<Result<Vec<_>>>().map(Value::object)
        }
        Some(b'-' | b'0'..=b'9') => text.parse::<Number>().map(Value::from),
        _ => Ok(Value::from_json(
            &serde_json::from_str(text).map_err(invalid)?,
        )),
    }
}

/// Byte for byte as Terraform writes it, since the text may be compared with what it once sent.
pub(super) fn encode(value: &Value) -> Result<String> {
    let mut json = String::new();
    write(value, &mut json)?;
    Ok(json)
}

fn write(value: &Value, json: &mut String) -> Result<()> {
    match value.kind() {
        Kind::Null(_) | Kind::Unknown(_) => json.push_str("null"),
        Kind::Bool(flag) => json.push_str(&flag.to_string()),
        Kind::Number(number) => json.push_str(&number.to_string()),
        Kind::String(text) => write_string(text, json),
        Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
            json.push('[');
            for (at, item) in items.iter().enumerate() {
                json.extend((at > 0).then_some(','));
                write(item, json)?;
            }
            json.push(']');
        }
        Kind::Map(fields) | Kind::Object(fields) => {
            json.push('{');
            for (at, (name, field)) in fields.iter().enumerate() {
                json.extend((at > 0).then_some(','));
                write_string(name, json);
                json.push(':');
                write(field, json)?;
            }
            json.push('}');
        }
    }
    limits::check_string(json.len())
}

fn write_string(text: &str, json: &mut String) {
    for character in serde_json::Value::from(text).to_string().chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                json.push_str(&format!("\\u{:04x}", u32::from(character)))
            }
            _ => json.push(character),
        }
    }
}
