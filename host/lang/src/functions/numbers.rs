//! Numeric functions.

use bigdecimal::num_bigint::{BigInt, Sign};
use bigdecimal::{BigDecimal, RoundingMode};

use super::signature::Shape::{Any, Num};
use super::signature::{Call, Function, function, invalid, number};
use crate::error::Result;
use crate::{Number, Type, Value, convert, limits};

pub(super) const TABLE: &[Function] = &[
    function("abs", &[Num], Num, |call| {
        Ok(call
            .number(0)?
            .negated()?
            .max(call.number(0)?.clone())
            .into())
    }),
    function("ceil", &[Num], Num, |call| {
        call.number(0)?
            .rounded(RoundingMode::Ceiling)
            .map(Value::from)
    }),
    function("floor", &[Num], Num, |call| {
        call.number(0)?
            .rounded(RoundingMode::Floor)
            .map(Value::from)
    }),
    function("log", &[Num, Num], Num, |call| in_floats(call, f64::log)),
    function("max", &[Num], Num, |call| extreme(call, Ord::max)).variadic(Num),
    function("min", &[Num], Num, |call| extreme(call, Ord::min)).variadic(Num),
    function("parseint", &[Any, Num], Num, parse_integer),
    function("pow", &[Num, Num], Num, |call| in_floats(call, f64::powf)),
    function("range", &[Num], Any, range).optional(Num, 2),
    function("signum", &[Num], Num, |call| {
        Ok(call.integer(0)?.signum().into())
    }),
    function("sum", &[Any], Num, sum),
];

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

fn in_floats(call: &Call, operation: fn(f64, f64) -> f64) -> Result<Value> {
    Number::from_f64(operation(
        call.number(0)?.to_f64(),
        call.number(1)?.to_f64(),
    ))
    .map(Value::from)
}

fn extreme(call: &Call, pick: fn(Number, Number) -> Number) -> Result<Value> {
    let numbers = call.arguments.iter().filter_map(Value::as_number).cloned();
    Ok(numbers.fold(call.number(0)?.clone(), pick).into())
}

fn parse_integer(call: &mut Call) -> Result<Value> {
    let text = call.text(0)?;
    limits::check(
        text.len(),
        4 * limits::EXPONENT as usize,
        "characters in a number",
    )?;
    let base = u32::try_from(call.integer(1)?)
        .ok()
        .filter(|base| (2..=62).contains(base));
    let base = base.ok_or_else(|| invalid("the base must be from 2 to 62"))?;
    let sign = if text.starts_with('-') {
        Sign::Minus
    } else {
        Sign::Plus
    };
    // Past base 36, capitals are digits of their own.
    let digit = |c: char| {
        Some(
            c.to_digit(36)? as u8
                + if base > 36 && c.is_ascii_uppercase() {
                    26
                } else {
                    0
                },
        )
    };
    let digits: Option<Vec<u8>> = text
        .strip_prefix(['-', '+'])
        .unwrap_or(text)
        .chars()
        .map(digit)
        .collect();
    let parsed = digits
        .filter(|digits| !digits.is_empty())
        .and_then(|digits| BigInt::from_radix_be(sign, &digits, base));
    let parsed =
        parsed.ok_or_else(|| invalid(format!("{text:?} is not a whole number in base {base}")))?;
    Number::from_decimal(BigDecimal::from(parsed)).map(Value::from)
}

fn range(call: &mut Call) -> Result<Value> {
    let (mut next, end) = match call.arguments.len() {
        1 => (Number::from(0), call.number(0)?),
        _ => (call.number(0)?.clone(), call.number(1)?),
    };
    let step = match call.arguments.get(2) {
        Some(step) => number(step)?.clone(),
        None => Number::from(if *end < next { -1 } else { 1 }),
    };
    if step.sign().is_eq() || end.cmp(&next) == step.sign().reverse() {
        return Err(invalid("the step must lead from the start towards the end"));
    }
    let mut numbers = Vec::new();
    while end.cmp(&next) == step.sign() {
        if numbers.len() == LONGEST_RANGE {
            return Err(invalid(format!(
                "a range has at most {LONGEST_RANGE} numbers"
            )));
        }
        numbers.push(next.clone().into());
        next = next.plus(&step)?;
    }
    Ok(Value::list(Type::Number, numbers))
}

fn sum(call: &mut Call) -> Result<Value> {
    if call.items(0)?.is_empty() {
        return Err(invalid("there is nothing to sum"));
    }
    let add = |total: Number, item| total.plus(number(&convert(item, &Type::Number)?)?);
    call.items(0)?
        .iter()
        .try_fold(Number::from(0), add)
        .map(Value::from)
}
