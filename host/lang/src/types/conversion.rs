//! Converting a value to a type.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::recent::Recent;
use super::unification::converted_type;
use super::{Type, unify};
use crate::error::{Error, Result, did_you_mean};
use crate::value::quote;
use crate::{Kind, Name, Number, Value};

thread_local! {
    static CONVERTED: RefCell<Recent<Type>> = const { RefCell::new(Recent::new()) };
}

/// Converts as Terraform does, keeping unknown parts unknown and sensitive parts sensitive.
/// An error names the part at fault, and has no span.
pub fn convert(value: &Value, to: &Type) -> Result<Value> {
    if *to == Type::Any || value.ty() == *to {
        return Ok(value.clone());
    }
    let is_large = Recent::<Type>::is_for(value);
    if is_large && let Some(converted) = CONVERTED.with_borrow_mut(|it| it.get(value, to)) {
        return Ok(converted);
    }
    match convert_unmarked(value, to) {
        Ok(converted) => {
            let converted = converted.sensitive_if(value.is_sensitive());
            if is_large {
                CONVERTED.with_borrow_mut(|it| it.insert(value, to.clone(), &converted));
            }
            Ok(converted)
        }
        // The path to the fault would show the value's keys.
        Err(_) if value.is_sensitive() => Err(Error::invalid(format!(
            "{} is required, and this sensitive value does not convert to one",
            to.describe()
        ))),
        Err(error) => Err(error),
    }
}

fn convert_unmarked(value: &Value, to: &Type) -> Result<Value> {
    let mismatch = || {
        Error::invalid(format!(
            "{} is required, but this is {}",
            to.describe(),
            value.ty().describe()
        ))
    };
    let retyped = |from: &Type| converted_type(from, to).ok_or_else(mismatch);
    let unsuitable = |text: &str| {
        let start: String = text.chars().take(40).collect();
        Error::invalid(format!(
            "{} is required, but this is the string {}",
            to.describe(),
            quote(&start)
        ))
    };
    match (value.kind(), to) {
        (Kind::Null(from), _) => retyped(from).map(Value::null_of),
        (Kind::Unknown(from), _) => retyped(from).map(Value::unknown),
        (Kind::Bool(flag), Type::String) => Ok(flag.to_string().into()),
        (Kind::Number(number), Type::String) => Ok(number.to_string().into()),
        (Kind::String(text), Type::Number) => {
            text.parse::<Number>().map(Value::from).map_err(|error| {
                if error.is_catchable() {
                    unsuitable(text)
                } else {
                    error
                }
            })
        }
        (Kind::String(text), Type::Bool) => match &**text {
            "true" | "1" => Ok(true.into()),
            "false" | "0" => Ok(false.into()),
            _ => Err(unsuitable(text).with_help("write true or false, in lower case".to_owned())),
        },
        (Kind::Set(_), Type::List(_)) if value.has_unknown_length() => {
            retyped(&value.ty()).map(Value::unknown)
        }
        (
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items),
            Type::List(element) | Type::Set(element),
        ) => {
            let (element, items) = to_one_type(value, items.iter().enumerate(), element)?;
            Ok(if matches!(to, Type::Set(_)) {
                Value::set(element, items)
            } else {
                Value::list(element, items)
            })
        }
        (Kind::Map(fields) | Kind::Object(fields), Type::Map(element)) => {
            let (element, values) = to_one_type(value, fields.iter(), element)?;
            Ok(Value::map(element, fields.keys().cloned().zip(values)))
        }
        (Kind::Tuple(items) | Kind::List(items), Type::Tuple(types))
            if items.len() != types.len() =>
        {
            Err(Error::invalid(format!(
                "a tuple of {} elements is required, but this has {}",
                types.len(),
                items.len()
            )))
        }
        (Kind::Tuple(items), Type::Tuple(types)) => {
            let items = items
                .iter()
                .zip(types.iter())
                .enumerate()
                .map(|(at, (item, ty))| convert_element(at, item, ty));
            items.collect::<Result<Vec<_>>>().map(Value::tuple)
        }
        (Kind::Map(fields) | Kind::Object(fields), Type::Object(attributes)) => {
            to_object(fields, attributes)
        }
        _ => Err(mismatch()),
    }
}

fn convert_element(key: impl std::fmt::Debug, value: &Value, to: &Type) -> Result<Value> {
    convert(value, to).map_err(|error| error.context(format_args!("element {key:?}")))
}

/// Converts each element to `wanted`, and then settles whatever `any` left open for all of them.
fn to_one_type<'a, K: std::fmt::Debug>(
    collection: &Value,
    elements: impl Iterator<Item = (K, &'a Value)>,
    wanted: &Type,
) -> Result<(Type, Vec<Value>)> {
    let mut values: Vec<_> = elements
        .map(|(key, value)| convert_element(key, value, wanted))
        .collect::<Result<_>>()?;
    let mixed = || Error::invalid("all elements must have the same type");
    if values.is_empty() {
        let ty = collection.ty();
        let element = ty.element().and_then(|from| converted_type(from, wanted));
        return Ok((element.unwrap_or_else(|| wanted.clone()), values));
    }
    if !wanted.has_any() {
        return Ok((wanted.clone(), values));
    }
    // Nulls and unknowns with no type of their own take that of their neighbours.
    let types: Vec<_> = values
        .iter()
        .map(Value::ty)
        .filter(|ty| *ty != Type::Any)
        .collect();
    let common = if types.is_empty() {
        Type::Any
    } else {
        unify(&types).ok_or_else(mixed)?
    };
    // Terraform allows that for a bare null beside collections only in a map.
    let has_stray_null = types.len() < values.len()
        && collection.as_items().is_some()
        && !types.iter().all(Type::is_primitive);
    values = values
        .iter()
        .map(|value| convert(value, &common))
        .collect::<Result<_>>()?;
    let settled = values[0].ty();
    if !has_stray_null && values.iter().all(|value| value.ty() == settled) {
        Ok((settled, values))
    } else if collection.has_unknown() {
        // The types may yet agree, once all is known.
        Ok((common, values))
    } else {
        Err(mixed())
    }
}

fn to_object(fields: &BTreeMap<Name, Value>, attributes: &BTreeMap<Name, Type>) -> Result<Value> {
    let converted = attributes.iter().map(|(name, ty)| {
        let field = fields.get(name).ok_or_else(|| {
            let is_misspelt = |key: &&Name| {
                !attributes.contains_key(*key) && did_you_mean(key, [&**name]).is_some()
            };
            let help = fields
                .keys()
                .find(is_misspelt)
                .map(|key| format!("rename {key:?} to {name:?}"));
            Error::invalid(format!("attribute {name:?} is required")).with_help(help)
        })?;
        let field = convert(field, ty)
            .map_err(|error| error.context(format_args!("attribute {name:?}")))?;
        Ok((name.clone(), field))
    });
    converted.collect::<Result<Vec<_>>>().map(Value::object)
}
