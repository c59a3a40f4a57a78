//! Functions over lists and tuples.

use std::collections::BTreeSet;

use unicode_segmentation::UnicodeSegmentation;

use super::signature::Shape::{Any, AnyOrNull, Bool, Bools, List, Num, Strs};
use super::signature::{Call, Function, function, invalid, required, strings, text};
use crate::error::Result;
use crate::{Kind, Type, Value, convert, limits, unify};

pub(super) const TABLE: &[Function] = &[
    function("alltrue", &[Bools], Bool, |call| quantify(call, false)).sees_unknown_elements(),
    function("anytrue", &[Bools], Bool, |call| quantify(call, true)).sees_unknown_elements(),
    function("chunklist", &[List, Num], Any, chunks).structural(),
    function("coalesce", &[AnyOrNull], Any, coalesce)
        .variadic(AnyOrNull)
        .sees_unknown(),
    function("coalescelist", &[AnyOrNull], Any, coalesce_lists)
        .variadic(AnyOrNull)
        .sees_unknown(),
    function("compact", &[Strs], Strs, |call| {
        Ok(strings(
            call.items(0)?
                .iter()
                .filter_map(Value::as_str)
                .filter(|text| !text.is_empty()),
        ))
    }),
    function("concat", &[Any], Any, concat)
        .variadic(Any)
        .structural(),
    function("contains", &[Any, Any], Bool, contains).sees_unknown_elements(),
    function("distinct", &[List], Any, distinct),
    function("element", &[Any, Num], Any, element).structural(),
    function("flatten", &[Any], Any, flatten).structural(),
    function("index", &[Any, Any], Num, position).sees_unknown_elements(),
    function("length", &[Any], Num, length)
        .structural()
        .sees_unknown(),
    function("matchkeys", &[List, List, List], Any, match_keys),
    function("one", &[Any], Any, one).sees_unknown_elements(),
    function("reverse", &[Any], Any, |call| {
        Ok(like(&call[0], call.items(0)?.iter().rev().cloned()))
    })
    .structural(),
    function("slice", &[Any, Num, Num], Any, slice).structural(),
    function("sort", &[Strs], Strs, sort).sees_unknown_elements(),
];

/// The elements of a list or tuple. A set has no order to work with.
fn ordered(value: &Value) -> Result<&[Value]> {
    match value.kind() {
        Kind::List(items) | Kind::Tuple(items) => Ok(items),
        Kind::Set(_) => {
            Err(required("a list or tuple", value).with_help("convert it with tolist()".to_owned()))
        }
        _ => Err(required("a list or tuple", value)),
    }
}

/// A tuple if `model` is one, and otherwise a list of its element type.
pub(super) fn like(model: &Value, items: impl IntoIterator<Item = Value>) -> Value {
    match model.ty().element() {
        Some(element) => Value::list(element.clone(), items),
        None => Value::tuple(items),
    }
}

/// One element equal to `decisive` settles the answer. Null counts as false.
fn quantify(call: &Call, decisive: bool) -> Result<Value> {
    let settles = |item: &Value| !item.is_unknown() && item.as_bool().unwrap_or(false) == decisive;
    Ok(if call.items(0)?.iter().any(settles) {
        decisive.into()
    } else {
        unless_unknown(call, !decisive)
    })
}

fn unless_unknown(call: &Call, answer: bool) -> Value {
    if call.arguments.iter().any(Value::has_unknown) {
        Value::unknown(Type::Bool)
    } else {
        answer.into()
    }
}

fn chunks(call: &mut Call) -> Result<Value> {
    let size = if call.size(1)? == 0 {
        usize::MAX
    } else {
        call.size(1)?
    };
    Ok(Value::list(
        call[0].ty(),
        call.items(0)?
            .chunks(size)
            .map(|chunk| like(&call[0], chunk.to_vec())),
    ))
}

fn coalesce(call: &mut Call) -> Result<Value> {
    let types: Vec<_> = call.arguments.iter().map(Value::ty).collect();
    let ty = unify(&types).ok_or_else(|| invalid("all arguments must have the same type"))?;
    for argument in &call.arguments {
        let value = convert(argument, &ty)?;
        if !value.is_null() && value.as_str() != Some("") {
            return Ok(value);
        }
    }
    Err(invalid("every argument is null or an empty string"))
}

fn coalesce_lists(call: &mut Call) -> Result<Value> {
    let mut found = None;
    for argument in &call.arguments {
        let is_null_list = argument.is_null() && argument.ty().is_sequence();
        if argument.is_unknown() {
            found.get_or_insert(Value::unknown(Type::Any));
        } else if !is_null_list && !ordered(argument)?.is_empty() {
            found.get_or_insert(argument.clone());
        }
    }
    found.ok_or_else(|| invalid("every list is empty"))
}

fn concat(call: &mut Call) -> Result<Value> {
    let mut lists = call.arguments.clone();
    let types: Vec<_> = lists.iter().map(Value::ty).collect();
    let common = types
        .iter()
        .all(|ty| matches!(ty, Type::List(_)))
        .then(|| unify(&types))
        .flatten();
    if let Some(ty) = &common {
        lists = lists
            .iter()
            .map(|list| convert(list, ty))
            .collect::<Result<_>>()?;
    }
    let mut items = Vec::new();
    for list in &lists {
        items.extend_from_slice(ordered(list)?);
        limits::check_elements(items.len())?;
    }
    convert(&Value::tuple(items), &common.unwrap_or(Type::Any))
}

fn contains(call: &mut Call) -> Result<Value> {
    let found = call
        .items(0)?
        .iter()
        .any(|item| item.equals(&call[1]) == Some(true));
    Ok(if found {
        true.into()
    } else {
        unless_unknown(call, false)
    })
}

fn distinct(call: &mut Call) -> Result<Value> {
    let mut seen = BTreeSet::new();
    Ok(like(
        &call[0],
        call.items(0)?
            .iter()
            .filter(|item| seen.insert(item.set_key()))
            .cloned(),
    ))
}

fn element(call: &mut Call) -> Result<Value> {
    let items = ordered(&call[0])?;
    let at = call
        .integer(1)?
        .checked_rem_euclid(items.len() as i64)
        .ok_or_else(|| invalid("the list is empty"))?;
    Ok(items[at as usize].clone())
}

fn flatten(call: &mut Call) -> Result<Value> {
    /// Returns whether the number of leaves is known.
    fn gather(items: &[Value], leaves: &mut Vec<Value>, sensitive: &mut bool) -> bool {
        items.iter().fold(true, |known, item| {
            let may_nest =
                item.has_unknown_length() && (item.ty().is_sequence() || item.ty() == Type::Any);
            *sensitive |= item.is_sensitive() && (may_nest || item.as_items().is_some());
            match item.as_items() {
                Some(inner) => gather(inner, leaves, sensitive) && known && !may_nest,
                None => {
                    leaves.push(item.clone());
                    known && !may_nest
                }
            }
        })
    }
    let (mut leaves, mut sensitive) = (Vec::new(), false);
    Ok(if gather(call.items(0)?, &mut leaves, &mut sensitive) {
        Value::tuple(leaves).sensitive_if(sensitive)
    } else {
        Value::unknown(Type::Any).sensitive_if(call[0].has_sensitive())
    })
}

fn position(call: &mut Call) -> Result<Value> {
    for (at, item) in (0_i64..).zip(ordered(&call[0])?) {
        match item.equals(&call[1]) {
            Some(true) => return Ok(at.into()),
            Some(false) => {}
            None => return Ok(Value::unknown(Type::Number)),
        }
    }
    Err(invalid("the list does not hold that value"))
}

fn length(call: &mut Call) -> Result<Value> {
    let count = match call[0].kind() {
        Kind::Unknown(ty @ (Type::Tuple(_) | Type::Object(_))) => ty.members().len(),
        _ if call[0].has_unknown_length() => return Ok(Value::unknown(Type::Number)),
        Kind::String(text) => text.graphemes(true).count(),
        Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => items.len(),
        Kind::Map(fields) | Kind::Object(fields) => fields.len(),
        _ => return Err(required("a string or a collection", &call[0])),
    };
    Ok((count as i64).into())
}

fn match_keys(call: &mut Call) -> Result<Value> {
    let ty = unify(&[call[1].ty(), call[2].ty()])
        .ok_or_else(|| invalid("the keys and the search set differ in type"))?;
    let (keys, wanted) = (convert(&call[1], &ty)?, convert(&call[2], &ty)?);
    let (values, keys) = (call.items(0)?, ordered(&keys)?);
    if values.len() != keys.len() {
        return Err(invalid("there must be as many keys as values"));
    }
    let wanted: BTreeSet<_> = ordered(&wanted)?.iter().map(Value::set_key).collect();
    let matching = values
        .iter()
        .zip(keys)
        .filter(|(_, key)| wanted.contains(&key.set_key()));
    Ok(like(&call[0], matching.map(|(value, _)| value.clone())))
}

fn one(call: &mut Call) -> Result<Value> {
    match call.items(0)? {
        [] => Ok(Value::null_of(
            call[0].ty().element().cloned().unwrap_or(Type::Any),
        )),
        [only] => Ok(only.clone()),
        many => Err(invalid(format!(
            "at most one element is allowed, but there are {}",
            many.len()
        ))),
    }
}

fn slice(call: &mut Call) -> Result<Value> {
    let (items, start, end) = (ordered(&call[0])?, call.size(1)?, call.size(2)?);
    let part = items.get(start..end).ok_or_else(|| {
        invalid(format!(
            "{start} to {end} is not a part of {} elements",
            items.len()
        ))
    })?;
    Ok(like(&call[0], part.to_vec()))
}

fn sort(call: &mut Call) -> Result<Value> {
    if call[0].has_unknown() {
        return Ok(like(
            &call[0],
            call.items(0)?.iter().map(|_| Value::unknown(Type::String)),
        ));
    }
    let mut texts: Vec<_> = call.items(0)?.iter().map(text).collect::<Result<_>>()?;
    texts.sort_unstable();
    Ok(strings(texts))
}
