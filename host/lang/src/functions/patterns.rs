//! Regular expressions, in the RE2 syntax that Terraform uses.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::signature::Shape::{Any, Str};
use super::signature::{Call, Function, function, invalid};
use super::strings::joined;
use crate::error::{Error, Result};
use crate::{Type, Value, limits};

pub(super) const TABLE: &[Function] = &[
    function("regex", &[Str, Str], Any, first_match),
    function("regexall", &[Str, Str], Any, all_matches),
    function("replace", &[Str, Str, Str], Str, replace),
];

const CACHED_PATTERNS: usize = 64;

thread_local! {
    /// A pattern in a loop is compiled once.
    static COMPILED: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default();
}

fn compile(pattern: &str) -> Result<Rc<Regex>> {
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(regex) = compiled.get(pattern) {
            return Ok(regex.clone());
        }
        let regex = Rc::new(
            Regex::new(&translate(pattern)).map_err(|error| match error {
                regex::Error::CompiledTooBig(_) => Error::fatal("the pattern is too large"),
                _ => {
                    let report = error.to_string();
                    invalid(report.rsplit("error: ").next().unwrap_or_default())
                        .context("invalid pattern")
                }
            })?,
        );
        if compiled.len() == CACHED_PATTERNS {
            compiled.clear();
        }
        compiled.insert(pattern.into(), regex.clone());
        Ok(regex)
    })
}

/// Rewrites what RE2 and the regex crate read differently. In RE2, `\d`, `\s`, `\w` and `\b` are
/// ASCII, a stray `{` is a literal, and classes have no nesting or set operators.
fn translate(pattern: &str) -> String {
    static UNIT: LazyLock<Regex> = LazyLock::new(|| {
        let unit = r"(?s)^(?:\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\.|\[:\^?[a-z]+:\]|\{[0-9]+(?:,[0-9]*)?\}|.)";
        Regex::new(unit).expect("the pattern is valid")
    });
    let (mut translated, mut rest) = (String::new(), pattern);
    // Where the members of the open class start in `translated`.
    let mut class: Option<usize> = None;
    while let Some(found) = UNIT.find(rest) {
        let unit = found.as_str();
        rest = &rest[unit.len()..];
        let is_first = class.is_some_and(|start| matches!(&translated[start..], "" | "^"));
        if let Some(quoted) = unit.strip_prefix(r"\Q") {
            translated += &regex::escape(quoted.strip_suffix(r"\E").unwrap_or(quoted));
            continue;
        }
        translated += match (unit, class.is_some()) {
            (r"\d", _) => "[0-9]",
            (r"\D", _) => "[^0-9]",
            (r"\w", _) => "[[:word:]]",
            (r"\W", _) => "[[:^word:]]",
            (r"\s", _) => r"[\t\n\f\r ]",
            (r"\S", _) => r"[^\t\n\f\r ]",
            (r"\b", false) => r"(?-u:\b)",
            (r"\B", false) => r"(?-u:\B)",
            (r"\<", _) => "<",
            (r"\>", _) => ">",
            ("{", false) => r"\{",
            ("[", true) => r"\[",
            ("&", true) => r"\&",
            ("~", true) => r"\~",
            ("-", true) if translated.ends_with('-') && !translated.ends_with(r"\-") => r"\-",
            _ => unit,
        };
        match unit {
            "[" if class.is_none() => class = Some(translated.len()),
            "]" if !is_first => class = None,
            _ => {}
        }
    }
    translated
}

/// One match: its text, a tuple of its groups, or an object of its named groups.
fn describe<'a>(regex: &Regex, group: impl Fn(usize) -> Option<&'a str>) -> Result<Value> {
    let value = |at| group(at).map_or(Value::null_of(Type::String), Value::from);
    let named: Vec<_> = regex
        .capture_names()
        .enumerate()
        .filter_map(|(at, name)| Some((name?, value(at))))
        .collect();
    match (regex.captures_len() - 1, named.len()) {
        (0, _) => Ok(value(0)),
        (groups, 0) => Ok(Value::tuple((1..=groups).map(value))),
        (groups, names) if groups == names => Ok(Value::object(named)),
        _ => Err(invalid("a pattern cannot mix named and unnamed groups")),
    }
}

fn describe_match(regex: &Regex, captures: &Captures) -> Result<Value> {
    describe(regex, |at| captures.get(at).map(|group| group.as_str()))
}

fn first_match(call: &mut Call) -> Result<Value> {
    let regex = compile(call.text(0)?)?;
    let captures = regex
        .captures(call.text(1)?)
        .ok_or_else(|| invalid("the pattern does not match the string"))?;
    describe_match(&regex, &captures)
}

fn all_matches(call: &mut Call) -> Result<Value> {
    let regex = compile(call.text(0)?)?;
    let matches = regex
        .captures_iter(call.text(1)?)
        .take(limits::ELEMENTS + 1);
    let matches: Vec<_> = matches
        .map(|captures| describe_match(&regex, &captures))
        .collect::<Result<_>>()?;
    Ok(Value::list(describe(&regex, |_| None)?.ty(), matches))
}

fn replace(call: &mut Call) -> Result<Value> {
    let (whole, search, replacement) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let Some(pattern) = search
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'))
    else {
        return joined(whole.split(search), replacement);
    };
    let (mut result, mut copied) = (String::new(), 0);
    let groups_used = replacement.matches('$').count();
    for captures in compile(pattern)?.captures_iter(whole) {
        let found = captures.get_match();
        limits::check_size(found.len().saturating_mul(groups_used))?;
        limits::push(&mut result, &whole[copied..found.start()])?;
        captures.expand(replacement, &mut result);
        copied = found.end();
    }
    Ok((result + &whole[copied..]).into())
}
