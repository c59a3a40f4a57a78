//! `format` and `formatlist`.

use std::sync::LazyLock;

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use regex::{Captures, Regex};
use unicode_segmentation::UnicodeSegmentation;

use super::json;
use super::signature::Shape::{AnyOrNull, Str, Strs};
use super::signature::{Call, Function, function, invalid, number, text};
use crate::error::Result;
use crate::{Kind, Number, Type, Value, convert, limits};

pub(super) const TABLE: &[Function] = &[
    function("format", &[Str], Str, |call| {
        format(call.text(0)?, &call.arguments[1..])
    })
    .variadic(AnyOrNull),
    function("formatlist", &[Str], Strs, format_list)
        .variadic(AnyOrNull)
        .sees_unknown(),
];

fn format_list(call: &mut Call) -> Result<Value> {
    let arguments = &call.arguments[1..];
    if call[0].is_unknown()
        || arguments
            .iter()
            .any(|value| value.has_unknown_length() && !value.ty().is_primitive())
    {
        return Ok(Value::unknown(Type::list(Type::String)));
    }
    let mut lengths = arguments
        .iter()
        .filter_map(Value::as_items)
        .map(<[Value]>::len);
    let rows = lengths.next().unwrap_or(1);
    if lengths.any(|length| length != rows) {
        return Err(invalid("the lists must all have the same length"));
    }
    let (mut lines, mut size) = (Vec::new(), 0);
    for at in 0..rows {
        let row: Vec<_> = arguments
            .iter()
            .map(|value| value.as_items().map_or(value, |items| &items[at]).clone())
            .collect();
        let line = if row.iter().any(Value::has_unknown) {
            Value::unknown(Type::String)
        } else {
            format(call.text(0)?, &row)?
        };
        size += line.size();
        limits::check_size(size)?;
        lines.push(line);
    }
    Ok(Value::list(Type::String, lines))
}

fn format(template: &str, arguments: &[Value]) -> Result<Value> {
    static VERB: LazyLock<Regex> = LazyLock::new(|| {
        let verb = r"%%|%([-+# 0]*)([0-9]*)(?:\.([0-9]*))?(?:\[([1-9][0-9]*)\])?([a-zA-Z])?";
        Regex::new(verb).expect("the pattern is valid")
    });
    let (mut result, mut copied) = (String::new(), 0);
    let (mut position, mut highest) = (0, 0);
    for captures in VERB.captures_iter(template) {
        let found = captures.get_match();
        result += &template[copied..found.start()];
        copied = found.end();
        if found.as_str() == "%%" {
            result.push('%');
            continue;
        }
        let verb = Verb::new(&captures)?;
        position = verb.position.unwrap_or(position + 1);
        highest = highest.max(position);
        let argument = arguments
            .get(position - 1)
            .ok_or_else(|| invalid("there is no argument for it"));
        let piece = argument
            .and_then(|value| verb.apply(value))
            .map_err(|error| error.context(found.as_str()))?;
        limits::push(&mut result, &piece)?;
    }
    if highest < arguments.len() {
        return Err(invalid(format!(
            "the format uses {highest} of the {} values given",
            arguments.len()
        )));
    }
    Ok((result + &template[copied..]).into())
}

struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    position: Option<usize>,
    letter: char,
}

impl<'a> Verb<'a> {
    fn new(captures: &Captures<'a>) -> Result<Self> {
        let part = |at| captures.get(at).map(|part| part.as_str());
        let count = |at| {
            part(at).map(|digits| {
                if digits.is_empty() {
                    0
                } else {
                    digits.parse().unwrap_or(usize::MAX)
                }
            })
        };
        let letter = part(5).and_then(|letter| letter.chars().next());
        let letter = letter.ok_or_else(|| {
            invalid("a % has no verb after it").with_help("write %% for a percent sign".to_owned())
        })?;
        let width = count(2).unwrap_or(0);
        limits::check_string(width)?;
        Ok(Self {
            flags: part(1).unwrap_or_default(),
            width,
            precision: count(3),
            position: count(4),
            letter,
        })
    }

    fn apply(&self, value: &Value) -> Result<String> {
        if value.is_null() && self.letter != 'v' {
            return Err(invalid("null cannot be formatted"));
        }
        match self.letter {
            'v' => Ok(self.pad(&match value.kind() {
                Kind::String(text) if !self.flags.contains('#') => text.to_string(),
                Kind::Number(number) if !self.flags.contains('#') => {
                    general(&number.decimal(), None)
                }
                _ => json::encode(value)?,
            })),
            't' => Ok(convert(value, &Type::Bool)?.to_string()),
            's' | 'q' => {
                let length = self
                    .precision
                    .filter(|length| *length > 0)
                    .unwrap_or(usize::MAX);
                let cut: String = text(&convert(value, &Type::String)?)?
                    .graphemes(true)
                    .take(length)
                    .collect();
                Ok(self.pad(&if self.letter == 'q' {
                    json::encode(&cut.into())?
                } else {
                    cut
                }))
            }
            'b' | 'd' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G' => {
                self.numeric(number(&convert(value, &Type::Number)?)?)
            }
            _ => Err(invalid("there is no such verb")),
        }
    }

    fn pad(&self, text: &str) -> String {
        let filler = if self.flags.contains('0') { "0" } else { " " };
        let padding = filler.repeat(self.width.saturating_sub(text.graphemes(true).count()));
        if self.flags.contains('-') {
            format!("{text}{padding}")
        } else {
            padding + text
        }
    }

    fn numeric(&self, number: &Number) -> Result<String> {
        limits::check(
            self.precision.unwrap_or(0),
            limits::EXPONENT as usize,
            "digits of precision",
        )?;
        let magnitude = number.decimal().abs();
        let precision = self.precision.unwrap_or(6);
        let (prefix, digits) = match self.letter {
            'f' => ("", fixed(&magnitude, precision)),
            'e' | 'E' => ("", scientific(&magnitude, precision)),
            'g' | 'G' => ("", general(&magnitude, self.precision)),
            _ => self.whole(number)?,
        };
        let plus = ["+", " "]
            .into_iter()
            .find(|flag| self.flags.contains(flag))
            .unwrap_or_default();
        let lead = format!("{}{prefix}", if number.sign().is_lt() { "-" } else { plus });
        let gap = self.width.saturating_sub(lead.len() + digits.len());
        let precision_pads = self.precision.is_some() && "bdoxX".contains(self.letter);
        let padded = if self.flags.contains('-') {
            lead + &digits + &" ".repeat(gap)
        } else if self.flags.contains('0') && !precision_pads {
            lead + &"0".repeat(gap) + &digits
        } else {
            " ".repeat(gap) + &lead + &digits
        };
        Ok(if self.letter.is_ascii_uppercase() {
            padded.to_uppercase()
        } else {
            padded
        })
    }

    fn whole(&self, number: &Number) -> Result<(&'static str, String)> {
        let (base, prefix) = match self.letter {
            'b' => (2, "0b"),
            'o' => (8, "0"),
            'd' => (10, ""),
            _ => (16, "0x"),
        };
        let digits = number
            .as_integer()
            .ok_or_else(|| invalid("a whole number is required"))?
            .magnitude()
            .to_str_radix(base);
        let width = self.precision.unwrap_or(0);
        Ok((
            if self.flags.contains('#') { prefix } else { "" },
            format!("{digits:0>width$}"),
        ))
    }
}

fn fixed(decimal: &BigDecimal, places: usize) -> String {
    decimal
        .with_scale_round(places as i64, RoundingMode::HalfEven)
        .to_plain_string()
}

fn exponent(decimal: &BigDecimal) -> i64 {
    if decimal.is_zero() {
        0
    } else {
        decimal.digits() as i64 - 1 - decimal.fractional_digit_count()
    }
}

fn significant(decimal: &BigDecimal, digits: usize) -> BigDecimal {
    decimal
        .with_scale_round(
            digits as i64 - 1 - exponent(decimal),
            RoundingMode::HalfEven,
        )
        .normalized()
}

fn scientific(decimal: &BigDecimal, places: usize) -> String {
    let rounded = significant(decimal, places + 1);
    let power = exponent(&rounded);
    format!(
        "{}e{power:+03}",
        fixed(&(rounded * BigDecimal::new(1.into(), power)), places)
    )
}

/// The shorter of the plain and scientific forms, as Go chooses between them.
fn general(decimal: &BigDecimal, precision: Option<usize>) -> String {
    let precision = precision.map(|digits| digits.max(1));
    let rounded = precision.map_or_else(
        || decimal.normalized(),
        |digits| significant(decimal, digits),
    );
    if (-4..precision.unwrap_or(6) as i64).contains(&exponent(&rounded)) {
        rounded.to_plain_string()
    } else {
        scientific(&rounded, rounded.digits() as usize - 1)
    }
}
