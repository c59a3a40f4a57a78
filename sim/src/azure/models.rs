//! What a request's body may hold.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

use super::error::{Result, invalid, unchangeable};
use crate::http::{Reply, Request};
use crate::json::Fields;

/// Each model's fields and their types, spelt as `sim/tools/aks_models.py` describes.
static MODELS: LazyLock<HashMap<&str, HashMap<&str, &str>>> = LazyLock::new(|| {
    let lines = include_str!("models.txt").lines();
    (lines.filter(|line| !line.starts_with('#')))
        .map(|line| {
            let (name, fields) = line.split_once(' ').unwrap_or((line, ""));
            let fields = fields.split(' ').filter_map(|field| field.split_once(':'));
            (name, fields.collect())
        })
        .collect()
});

const READ_ONLY: &str = "-";

/// Refuses unknown fields and wrong types, and drops nulls, empty names of enums and read-only
/// fields. Preview versions have fields that the table lacks, so theirs are dropped too.
pub(super) fn parse(model: &str, request: &Request) -> Result<Value> {
    let mut body = (request.json()).map_err(|error| malformed(&error.to_string()))?;
    let version = request.parameter("api-version").unwrap_or_default();
    check(model, "", &mut body, version.ends_with("-preview"))?;
    Ok(body)
}

fn malformed(detail: &str) -> Reply {
    invalid("UnmarshalError", format!("Invalid request body: {detail}"))
}

fn inside(kind: &str, open: char) -> Option<&str> {
    kind.strip_prefix(open).map(|rest| &rest[..rest.len() - 1])
}

fn check(kind: &str, path: &str, value: &mut Value, is_preview: bool) -> Result<()> {
    match (&mut *value, MODELS.get(kind)) {
        (Value::Object(members), Some(fields)) => {
            for (key, member) in members.iter_mut() {
                match fields.get(key.as_str()) {
                    None if !is_preview => {
                        return Err(malformed(&format!("unknown field \"{path}{key}\"")));
                    }
                    None | Some(&READ_ONLY) => *member = Value::Null,
                    Some(_) if member.is_null() => {}
                    Some(kind) => check(kind, &format!("{path}{key}."), member, is_preview)?,
                }
            }
            members.retain(|_, member| !member.is_null());
            Ok(())
        }
        (Value::Object(entries), None) if let Some(kind) = inside(kind, '{') => {
            (entries.values_mut()).try_for_each(|entry| check(kind, path, entry, is_preview))
        }
        (Value::Array(items), None) if let Some(kind) = inside(kind, '[') => {
            (items.iter_mut()).try_for_each(|item| check(kind, path, item, is_preview))
        }
        _ => {
            let place = path.trim_end_matches('.');
            let misfit = || malformed(&format!("{value} is no {kind} for \"{place}\""));
            *value = scalar(kind, value).ok_or_else(misfit)?;
            Ok(())
        }
    }
}

fn scalar(kind: &str, value: &Value) -> Option<Value> {
    let fits = match kind {
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64(),
        "number" => value.is_number(),
        _ => {
            let (mut names, text) = (kind.strip_suffix('|')?.split('|'), value.as_str()?);
            let name = names.find(|name| name.eq_ignore_ascii_case(text));
            return (name.map(Value::from)).or(text.is_empty().then_some(Value::Null));
        }
    };
    fits.then(|| value.clone())
}

/// Takes out the nulls that edits have left, at any depth.
pub(super) fn drop_nulls(value: &mut Value) {
    if let Value::Object(members) = value {
        members.retain(|_, member| !member.is_null());
        members.values_mut().for_each(drop_nulls);
    }
}

/// Takes out the empty strings, lists and maps at these paths, as replies do.
pub(super) fn drop_empty(value: &mut Value, paths: &[&str]) {
    for path in paths {
        let is_empty = match value.at(path) {
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(members) => members.is_empty(),
            _ => false,
        };
        if is_empty {
            value.pull(path);
        }
    }
    drop_nulls(value);
}

/// Gives `new` what `old` has at those of these paths that it leaves out.
pub(super) fn keep(old: &Value, new: &mut Value, paths: &[&str]) {
    for path in paths.iter().filter(|path| old.has(path)) {
        new.or_set(path, old.at(path).clone());
    }
}

/// The same, and refuses any other value there.
pub(super) fn keep_fixed(old: &Value, new: &mut Value, paths: &[&str]) -> Result<()> {
    keep(old, new, paths);
    let spelling = |value: &Value| match value {
        Value::Null | Value::Bool(false) => String::new(),
        Value::String(text) => text.to_lowercase(),
        Value::Array(items) if items.is_empty() => String::new(),
        Value::Object(members) if members.is_empty() => String::new(),
        other => other.to_string(),
    };
    let mut paths = paths.iter();
    match paths.find(|path| spelling(old.at(path)) != spelling(new.at(path))) {
        Some(path) => Err(unchangeable(path)),
        None => Ok(()),
    }
}
