//! String functions. Lengths and positions count characters as a reader sees them.

use unicode_segmentation::UnicodeSegmentation;

use super::signature::Shape::{Bool, Num, Str, Strs};
use super::signature::{Call, Function, function, strings, text};
use crate::error::Result;
use crate::{Value, limits};

pub(super) const TABLE: &[Function] = &[
    function("chomp", &[Str], Str, |call| {
        Ok(call.text(0)?.trim_end_matches(['\r', '\n']).into())
    }),
    function("endswith", &[Str, Str], Bool, |call| {
        Ok(call.text(0)?.ends_with(call.text(1)?).into())
    }),
    function("indent", &[Num, Str], Str, indent),
    function("join", &[Str, Strs], Str, join).variadic(Strs),
    function("lower", &[Str], Str, |call| {
        Ok(call.text(0)?.chars().map(lower).collect::<String>().into())
    }),
    function("split", &[Str, Str], Strs, split),
    function("startswith", &[Str, Str], Bool, |call| {
        Ok(call.text(0)?.starts_with(call.text(1)?).into())
    }),
    function("strcontains", &[Str, Str], Bool, |call| {
        Ok(call.text(0)?.contains(call.text(1)?).into())
    }),
    function("strrev", &[Str], Str, |call| {
        Ok(call
            .text(0)?
            .graphemes(true)
            .rev()
            .collect::<String>()
            .into())
    }),
    function("substr", &[Str, Num, Num], Str, substring),
    function("title", &[Str], Str, title),
    function("trim", &[Str, Str], Str, |call| {
        Ok(call
            .text(0)?
            .trim_matches(&call.text(1)?.chars().collect::<Vec<_>>()[..])
            .into())
    }),
    function("trimprefix", &[Str, Str], Str, |call| {
        Ok(call
            .text(0)?
            .strip_prefix(call.text(1)?)
            .unwrap_or(call.text(0)?)
            .into())
    }),
    function("trimspace", &[Str], Str, |call| {
        Ok(call.text(0)?.trim().into())
    }),
    function("trimsuffix", &[Str, Str], Str, |call| {
        Ok(call
            .text(0)?
            .strip_suffix(call.text(1)?)
            .unwrap_or(call.text(0)?)
            .into())
    }),
    function("upper", &[Str], Str, |call| {
        Ok(call.text(0)?.chars().map(upper).collect::<String>().into())
    }),
];

/// Terraform maps one character to one, so `ß` stays as it is.
fn upper(character: char) -> char {
    let mut mapped = character.to_uppercase();
    if mapped.len() == 1 {
        mapped.next().unwrap_or(character)
    } else {
        character
    }
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn title(call: &mut Call) -> Result<Value> {
    let mut starts_word = true;
    let titled = call.text(0)?.chars().map(|c| {
        let separates = if c.is_ascii() {
            !c.is_ascii_alphanumeric() && c != '_'
        } else {
            c.is_whitespace()
        };
        if std::mem::replace(&mut starts_word, separates) {
            upper(c)
        } else {
            c
        }
    });
    Ok(titled.collect::<String>().into())
}

pub(super) fn joined<'a>(
    parts: impl IntoIterator<Item = &'a str>,
    separator: &str,
) -> Result<Value> {
    let mut result = String::new();
    for (at, part) in parts.into_iter().enumerate() {
        limits::push(&mut result, if at == 0 { "" } else { separator })?;
        limits::push(&mut result, part)?;
    }
    Ok(result.into())
}

fn indent(call: &mut Call) -> Result<Value> {
    limits::check_string(call.size(0)?)?;
    joined(
        call.text(1)?.split('\n'),
        &format!("\n{}", " ".repeat(call.size(0)?)),
    )
}

fn join(call: &mut Call) -> Result<Value> {
    let parts = call.arguments[1..]
        .iter()
        .filter_map(Value::as_items)
        .flatten()
        .map(text);
    joined(parts.collect::<Result<Vec<_>>>()?, call.text(0)?)
}

fn split(call: &mut Call) -> Result<Value> {
    let (separator, whole) = (call.text(0)?, call.text(1)?);
    let parts = whole
        .split(separator)
        .filter(|part| !separator.is_empty() || !part.is_empty());
    limits::check_elements(parts.clone().count())?;
    Ok(strings(parts))
}

fn substring(call: &mut Call) -> Result<Value> {
    let characters = call.text(0)?.graphemes(true);
    let offset = call.integer(1)?;
    let start = if offset < 0 {
        offset + characters.clone().count() as i64
    } else {
        offset
    };
    // Counting from the end, Terraform reads a length of zero as "the rest".
    let length = usize::try_from(call.integer(2)?)
        .ok()
        .filter(|length| *length > 0 || offset >= 0)
        .unwrap_or(usize::MAX);
    Ok(characters
        .skip(usize::try_from(start).unwrap_or(0))
        .take(length)
        .collect::<String>()
        .into())
}
