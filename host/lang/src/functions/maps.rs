//! Functions over maps and objects.

use std::collections::BTreeMap;

use super::lists::like;
use super::signature::Shape::{Any, AnyOrNull, Str, Strs, StrsMap};
use super::signature::{Call, Function, fields, function, invalid, items, required, strings, text};
use crate::error::Result;
use crate::{Kind, Type, Value, convert};

pub(super) const TABLE: &[Function] = &[
    function("keys", &[Any], Any, keys).structural(),
    function("lookup", &[Any, Str], Any, lookup)
        .optional(AnyOrNull, 1)
        .sees_unknown()
        .sees_marks(),
    function("merge", &[], Any, merge)
        .variadic(AnyOrNull)
        .structural(),
    function("transpose", &[StrsMap], StrsMap, transpose),
    function("values", &[Any], Any, |call| {
        Ok(like(&call[0], call.fields(0)?.values().cloned()))
    })
    .structural(),
    function("zipmap", &[Strs, Any], Any, zip).structural(),
];

fn keys(call: &mut Call) -> Result<Value> {
    let names = call.fields(0)?.keys();
    Ok(if matches!(call[0].kind(), Kind::Map(_)) {
        strings(names)
    } else {
        Value::tuple(names.map(Value::string))
    })
}

fn lookup(call: &mut Call) -> Result<Value> {
    let (map, key) = (&call[0], &call[1]);
    if map.is_unknown() || key.is_unknown() {
        let ty = map.ty().element().cloned().unwrap_or(Type::Any);
        return Ok(Value::unknown(ty).sensitive_if(call.arguments.iter().any(Value::has_sensitive)));
    }
    let default = call.arguments.get(2).map(|default| match map.kind() {
        Kind::Map(_) => convert(default, map.ty().element().unwrap_or(&Type::Any)),
        _ => Ok(default.clone()),
    });
    let default = default
        .transpose()
        .map_err(|error| error.context("the default must have the type of the map's elements"))?;
    match fields(map)?.get(text(key)?).cloned().or(default) {
        Some(found) => Ok(found.sensitive_if(map.is_sensitive() || key.is_sensitive())),
        None => map.index(key),
    }
}

fn merge(call: &mut Call) -> Result<Value> {
    let mut merged = BTreeMap::new();
    for argument in call.arguments.iter().filter(|argument| !argument.is_null()) {
        merged.extend(fields(argument)?.clone());
    }
    let mut types = call.arguments.iter().map(Value::ty);
    Ok(match types.next() {
        Some(Type::Map(element)) if types.all(|ty| ty == Type::Map(element.clone())) => {
            Value::map(Type::clone(&element), merged)
        }
        _ => Value::object(merged),
    })
}

fn transpose(call: &mut Call) -> Result<Value> {
    let mut transposed: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (key, list) in call.fields(0)? {
        for item in items(list)? {
            transposed.entry(text(item)?).or_default().push(key);
        }
    }
    Ok(Value::map(
        Type::list(Type::String),
        transposed
            .into_iter()
            .map(|(key, list)| (key, strings(list))),
    ))
}

fn zip(call: &mut Call) -> Result<Value> {
    let (Kind::List(values) | Kind::Tuple(values)) = call[1].kind() else {
        return Err(required("a list or tuple of values", &call[1]));
    };
    let keys = call.items(0)?;
    if keys.len() != values.len() {
        return Err(invalid(format!(
            "there are {} keys but {} values",
            keys.len(),
            values.len()
        )));
    }
    if call[0].has_unknown() {
        return Ok(
            Value::unknown(Type::Any).sensitive_if(call.arguments.iter().any(Value::has_sensitive))
        );
    }
    let entries = keys
        .iter()
        .map(text)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .zip(values.iter().cloned());
    let zipped = match call[1].ty().element() {
        Some(element) => Value::map(element.clone(), entries),
        None => Value::object(entries),
    };
    Ok(zipped.sensitive_if(call[0].has_sensitive()))
}
