//! Dates and times, all in RFC 3339's form.

use std::sync::LazyLock;

use bigdecimal::RoundingMode;
use jiff::civil::DateTime;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use super::signature::Shape::{Num, Str};
use super::signature::{Call, Function, function, invalid};
use crate::error::Result;
use crate::{Number, Type, Value};

pub(super) const TABLE: &[Function] = &[
    function("formatdate", &[Str, Str], Str, |call| {
        format(call.text(0)?, &parse(call.text(1)?)?)
    }),
    function("plantimestamp", &[], Str, |call| {
        clock(call.evaluator.scope.plan_timestamp())
    }),
    function("timeadd", &[Str, Str], Str, add),
    function("timecmp", &[Str, Str], Num, |call| {
        Ok((parse(call.text(0)?)?
            .instant()
            .cmp(&parse(call.text(1)?)?.instant()) as i64)
            .into())
    }),
    function("timestamp", &[], Str, |call| {
        clock(call.evaluator.scope.timestamp())
    }),
];

const RFC_3339: &str = "YYYY-MM-DD'T'hh:mm:ssZ";

/// Unlike jiff's own timestamps, this reaches the last second of 9999, which files use for "never".
struct Time {
    local: DateTime,
    offset: Offset,
}

impl Time {
    fn instant(&self) -> SignedDuration {
        self.local.duration_since(DateTime::ZERO) - self.offset.duration_since(Offset::UTC)
    }
}

fn clock(now: Option<Timestamp>) -> Result<Value> {
    now.map_or(Ok(Value::unknown(Type::String)), |now| {
        format(
            RFC_3339,
            &Time {
                local: Offset::UTC.to_datetime(now),
                offset: Offset::UTC,
            },
        )
    })
}

fn parse(text: &str) -> Result<Time> {
    // jiff reads many more forms than Terraform does.
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)^\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)$")
            .expect("the pattern is valid")
    });
    let pieces = Pieces::parse(text).ok().filter(|_| FORM.is_match(text));
    let pieces = pieces.ok_or_else(|| {
        invalid(format!(
            "{text:?} is not a time such as \"2024-01-31T08:00:00Z\""
        ))
    })?;
    Ok(Time {
        local: pieces.date().to_datetime(pieces.time().unwrap_or_default()),
        offset: pieces.to_numeric_offset().unwrap_or(Offset::UTC),
    })
}

fn add(call: &mut Call) -> Result<Value> {
    let text = call.text(1)?;
    let duration = duration(text)
        .ok_or_else(|| invalid(format!("{text:?} is not a duration such as \"1h30m\"")))?;
    let time = parse(call.text(0)?)?;
    format(
        RFC_3339,
        &Time {
            local: time.local.checked_add(duration).map_err(invalid)?,
            ..time
        },
    )
}

/// Go's form: a sign, then numbers with units from `ns` to `h`, in any order.
fn duration(text: &str) -> Option<SignedDuration> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(SignedDuration::ZERO);
    }
    let mut total = 0_i64;
    loop {
        let (amount, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let nanoseconds: i64 = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return None,
        };
        let part = amount.parse::<Number>().and_then(|amount| {
            amount
                .times(&nanoseconds.into())?
                .rounded(RoundingMode::Down)
        });
        total = total.checked_add(part.ok()?.as_i64()?)?;
        if after.is_empty() {
            return Some(SignedDuration::from_nanos(if text.starts_with('-') {
                -total
            } else {
                total
            }));
        }
        rest = after;
    }
}

fn format(layout: &str, time: &Time) -> Result<Value> {
    let mut parts = BrokenDownTime::from(time.local);
    parts.set_offset(Some(time.offset));
    let mut result = String::new();
    let mut characters = layout.chars().peekable();
    let mut is_quoted = false;
    while let Some(character) = characters.next() {
        if character == '\'' && characters.next_if_eq(&'\'').is_none() {
            is_quoted = !is_quoted;
        } else if is_quoted || !character.is_ascii_alphabetic() {
            result.push(character);
        } else {
            let mut verb = String::from(character);
            verb.extend(std::iter::from_fn(|| characters.next_if_eq(&character)));
            result += &parts
                .to_string(strftime_form(&verb, time.offset == Offset::UTC)?)
                .map_err(invalid)?;
        }
    }
    if is_quoted {
        Err(invalid("a ' in the format is not closed"))
    } else {
        Ok(result.into())
    }
}

fn strftime_form(verb: &str, is_utc: bool) -> Result<&'static str> {
    Ok(match verb {
        "YYYY" => "%Y",
        "YY" => "%y",
        "MMMM" => "%B",
        "MMM" => "%b",
        "MM" => "%m",
        "M" => "%-m",
        "DD" => "%d",
        "D" => "%-d",
        "EEEE" => "%A",
        "EEE" => "%a",
        "hh" => "%H",
        "h" => "%-H",
        "HH" => "%I",
        "H" => "%-I",
        "AA" => "%p",
        "aa" => "%P",
        "mm" => "%M",
        "m" => "%-M",
        "ss" => "%S",
        "s" => "%-S",
        "Z" if is_utc => "Z",
        "ZZZ" if is_utc => "UTC",
        "ZZZ" | "ZZZZ" => "%z",
        "Z" | "ZZZZZ" => "%:z",
        _ => {
            let help = format!("if it is meant as text, put it in single quotes: '{verb}'");
            return Err(invalid(format!("{verb:?} is not a part of a date")).with_help(help));
        }
    })
}
