//! Functions over sets.

use std::collections::BTreeSet;

use super::signature::Shape::{Any, Set};
use super::signature::{Call, Function, function, invalid, items};
use crate::error::Result;
use crate::{Kind, Type, Value, convert, limits, unify};

pub(super) const TABLE: &[Function] = &[
    function("setintersection", &[Set], Any, |call| filter(call, true)).variadic(Set),
    function("setproduct", &[Any, Any], Any, product)
        .variadic(Any)
        .structural(),
    function("setsubtract", &[Set, Set], Any, |call| filter(call, false)),
    function("setunion", &[Set], Any, union)
        .variadic(Set)
        .sees_unknown_elements(),
];

/// The elements of each argument, converted to one type.
fn unified(call: &Call) -> Result<(Type, Vec<Vec<Value>>)> {
    let is_untyped = |set: &Value| {
        set.as_items().is_some_and(<[Value]>::is_empty) && set.ty() == Type::set(Type::Any)
    };
    let typed = call.arguments.iter().filter(|set| !is_untyped(set));
    let types: Vec<_> = typed
        .filter_map(|set| set.ty().element().cloned())
        .collect();
    let element = if types.is_empty() {
        Some(Type::Any)
    } else {
        unify(&types)
    };
    let element = element.ok_or_else(|| invalid("the sets' elements differ in type"))?;
    let sets = call.arguments.iter().map(|set| {
        items(set)?
            .iter()
            .map(|item| convert(item, &element))
            .collect()
    });
    let sets = sets.collect::<Result<_>>()?;
    Ok((element, sets))
}

fn union(call: &mut Call) -> Result<Value> {
    let (element, sets) = unified(call)?;
    Ok(Value::set(element, sets.concat()))
}

/// The elements of the first set that are, or are not, in each of the others.
fn filter(call: &Call, shared: bool) -> Result<Value> {
    let (element, mut sets) = unified(call)?;
    let mut kept = sets.remove(0);
    for other in sets {
        let keys: BTreeSet<_> = other.iter().map(Value::set_key).collect();
        kept.retain(|item| keys.contains(&item.set_key()) == shared);
    }
    Ok(Value::set(element, kept))
}

fn product(call: &mut Call) -> Result<Value> {
    let lists = call.arguments.iter().map(|argument| match argument.kind() {
        Kind::Set(_) => Ok(argument.clone()),
        _ => convert(argument, &Type::list(Type::Any)),
    });
    let lists: Vec<_> = lists.collect::<Result<_>>()?;
    let factors: Vec<_> = lists.iter().map(items).collect::<Result<_>>()?;
    let count = factors
        .iter()
        .map(|factor| factor.len())
        .fold(1, usize::saturating_mul);
    limits::check_elements(count)?;
    limits::check_size(count * factors.len() * size_of::<Value>())?;
    let rows = (0..count).map(|row| {
        let mut stride = count;
        Value::tuple(factors.iter().map(|factor| {
            stride /= factor.len();
            factor[row / stride % factor.len()].clone()
        }))
    });
    let row_type = Type::tuple(lists.iter().filter_map(|list| list.ty().element().cloned()));
    let rows = Value::list(row_type.clone(), rows).within_limits()?;
    let has_set = lists.iter().any(|list| matches!(list.kind(), Kind::Set(_)));
    Ok(if has_set {
        Value::set(row_type, items(&rows)?.to_vec())
    } else {
        rows
    })
}
