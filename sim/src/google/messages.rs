//! The shape of GKE's messages: what a request may hold, and what a reply leaves out.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

use super::error::{Error, Result};

/// Each message's fields and their types, spelt as `sim/tools/gke_messages.py` describes.
static MESSAGES: LazyLock<HashMap<&str, HashMap<&str, &str>>> = LazyLock::new(|| {
    let lines = include_str!("messages.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    lines
        .map(|line| {
            let (name, fields) = line.split_once(' ').unwrap_or((line, ""));
            (
                name,
                fields
                    .split(' ')
                    .filter_map(|field| field.split_once(':'))
                    .collect(),
            )
        })
        .collect()
});

/// Leaving these out means true, or once did, so false is returned.
const TRUE_BY_DEFAULT: [(&str, &str); 4] = [
    ("NodeKubeletConfig", "insecureKubeletReadonlyPortEnabled"),
    ("NodeKubeletConfig", "cpuCfsQuota"),
    ("IPEndpointsConfig", "enabled"),
    ("IPEndpointsConfig", "enablePublicEndpoint"),
];

pub(super) fn field_type(message: &str, field: &str) -> Option<&'static str> {
    MESSAGES.get(message)?.get(field).copied()
}

fn inside(kind: &str, open: char) -> Option<&str> {
    kind.strip_prefix(open).map(|rest| &rest[..rest.len() - 1])
}

/// Reads a request body, refusing unknown fields and wrong types. Nulls are dropped, and numbers and
/// durations get the spelling that replies use.
pub(super) fn parse(message: &str, body: serde_json::Result<Value>) -> Result<Value> {
    let mut body =
        body.map_err(|error| Error::Invalid(format!("Invalid JSON payload received. {error}")))?;
    check(message, "", &mut body)?;
    Ok(body)
}

fn check(kind: &str, path: &str, value: &mut Value) -> Result<()> {
    let child = |key: &str| {
        if path.is_empty() {
            key.to_owned()
        } else {
            format!("{path}.{key}")
        }
    };
    match (&mut *value, MESSAGES.get(kind)) {
        (Value::Object(members), Some(fields)) => {
            for (key, member) in members.iter_mut() {
                let kind = fields.get(key.as_str()).ok_or_else(|| {
                    Error::Invalid(format!(
                        "Invalid JSON payload received. Unknown name \"{key}\" at '{path}': Cannot find field."
                    ))
                })?;
                if !member.is_null() {
                    check(kind, &child(key), member)?;
                }
            }
            members.retain(|_, member| !member.is_null());
            Ok(())
        }
        (Value::Object(entries), None) if let Some(kind) = inside(kind, '{') => entries
            .iter_mut()
            .try_for_each(|(key, entry)| check(kind, &child(key), entry)),
        (Value::Array(items), None) if let Some(kind) = inside(kind, '[') => items
            .iter_mut()
            .try_for_each(|item| check(kind, path, item)),
        _ => {
            *value = scalar(kind, value).ok_or_else(|| {
                Error::Invalid(format!("Invalid value at '{path}' ({kind}), {value}"))
            })?;
            Ok(())
        }
    }
}

fn scalar(kind: &str, value: &Value) -> Option<Value> {
    let integer = || value.as_i64().or_else(|| value.as_str()?.parse().ok());
    match kind {
        "any" => Some(value.clone()),
        "string" => value.as_str().map(Value::from),
        "boolean" => value.as_bool().map(Value::from),
        "number" => value.is_number().then(|| value.clone()),
        "int32" => i32::try_from(integer()?).ok().map(Value::from),
        "int64" => Some(integer()?.to_string().into()),
        "duration" => {
            let seconds: f64 = value.as_str()?.strip_suffix('s')?.parse().ok()?;
            let decimals = if seconds.fract() == 0.0 { 0 } else { 3 };
            seconds
                .is_finite()
                .then(|| format!("{seconds:.decimals$}s").into())
        }
        _ => {
            let mut names = kind.strip_suffix('|')?.split('|');
            names.any(|name| value == name).then(|| value.clone())
        }
    }
}

/// Drops every field that holds its zero value. A message that is left empty stays, as `{}`.
pub(super) fn drop_defaults(kind: &str, value: &mut Value) {
    match value {
        Value::Array(items) => {
            let kind = inside(kind, '[').unwrap_or_default();
            items.iter_mut().for_each(|item| drop_defaults(kind, item));
        }
        Value::Object(members) if let Some(fields) = MESSAGES.get(kind) => {
            members.retain(|key, member| {
                let field = fields.get(key.as_str()).copied().unwrap_or_default();
                drop_defaults(field, member);
                match member {
                    Value::Null => false,
                    Value::Bool(on) => *on || TRUE_BY_DEFAULT.contains(&(kind, key)),
                    Value::Number(number) => number.as_f64() != Some(0.0),
                    Value::String(text) if field == "int64" => text != "0",
                    Value::String(text) => {
                        text != field.split_once('|').map_or("", |(first, _)| first)
                    }
                    Value::Array(items) => !items.is_empty(),
                    Value::Object(entries) => !entries.is_empty() || !field.starts_with('{'),
                }
            })
        }
        _ => {}
    }
}
