//! `yamldecode`. It works from the parser's events, because Terraform has its own rules for what
//! an unquoted word means, a mix of YAML 1.1 and 1.2.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::signature::Shape::{Any, Str};
use super::signature::{Call, Function, fields, function, invalid, text};
use crate::error::{Error, Result};
use crate::{Name, Number, Type, Value, convert, limits};

pub(super) const TABLE: &[Function] = &[function("yamldecode", &[Str], Any, decode)];

const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

fn decode(call: &mut Call) -> Result<Value> {
    let mut reader = Reader {
        parser: Parser::new_from_str(call.text(0)?),
        anchors: HashMap::new(),
        unterminated_end: (!call.text(0)?.trim_end_matches(' ').ends_with('\n'))
            .then_some(call.text(0)?.chars().count()),
    };
    let document = reader
        .node(0)?
        .ok_or_else(|| invalid("there is no YAML document"))?;
    match reader.node(0)? {
        None => Ok(document),
        Some(_) => Err(invalid("only one YAML document is allowed")),
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Value>,
    /// Where the text ends, if it has no final newline. The parser makes one up for a block
    /// scalar that ends there, and Terraform does not.
    unterminated_end: Option<usize>,
}

impl Reader<'_> {
    /// The next value, or `None` at the end of the enclosing collection or stream.
    fn node(&mut self, depth: usize) -> Result<Option<Value>> {
        limits::check_depth(depth)?;
        while let Some((event, span)) = self.parser.next().transpose().map_err(invalid)? {
            if let Some(tag) = event
                .tag()
                .filter(|tag| tag.suffix_in_namespace(STANDARD_TAGS).is_none())
            {
                return Err(invalid(format!(
                    "the tag {} is not supported",
                    tag.original()
                )));
            }
            let value = match &event {
                Event::Scalar {
                    value,
                    style: ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. },
                    ..
                } if Some(span.end.index()) == self.unterminated_end => {
                    value.strip_suffix('\n').unwrap_or(value).into()
                }
                Event::Scalar {
                    value, style, tag, ..
                } => scalar(value, *style, tag.as_deref())?,
                Event::SequenceStart { .. } => Value::tuple(
                    std::iter::from_fn(|| self.node(depth + 1).transpose())
                        .collect::<Result<Vec<_>>>()?,
                ),
                Event::MappingStart { .. } => self.mapping(depth + 1)?,
                Event::Alias { anchor_id, .. } => self
                    .anchors
                    .get(anchor_id)
                    .cloned()
                    .ok_or_else(|| invalid("an alias is inside its own anchor"))?,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ => continue,
            };
            self.anchors
                .extend(event.anchor_id().map(|id| (id, value.clone())));
            return value.within_limits().map(Some);
        }
        Ok(None)
    }

    fn mapping(&mut self, depth: usize) -> Result<Value> {
        let mut entries = BTreeMap::new();
        while let Some(key) = self.node(depth)? {
            let value = self.node(depth)?.unwrap_or_else(Value::null);
            match text(&convert(&key, &Type::String)?)
                .map_err(|error| error.context("invalid key"))?
            {
                "<<" => entries.extend(
                    fields(&value)
                        .map_err(|error| error.context("invalid merge"))?
                        .clone(),
                ),
                name => entries.extend([(Name::from(name), value)]),
            }
        }
        Ok(Value::object(entries))
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value> {
    match tag
        .and_then(|tag| tag.suffix_in_namespace(STANDARD_TAGS))
        .as_deref()
    {
        _ if !matches!(style, ScalarStyle::Plain { .. }) => Ok(text.into()),
        None => plain(text),
        Some("str" | "binary") => Ok(text.into()),
        Some("null") => Ok(Value::null()),
        Some("bool") => convert(&plain(text)?, &Type::Bool),
        Some("int" | "float") => convert(&plain(text)?, &Type::Number),
        Some("timestamp") => {
            timestamp(text).ok_or_else(|| invalid(format!("{text:?} is not a timestamp")))
        }
        Some(other) => Err(invalid(format!("the tag !!{other} is not supported"))),
    }
}

fn plain(text: &str) -> Result<Value> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::null(),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            false.into()
        }
        _ if matches!(
            text.trim_start_matches(['-', '+']),
            ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN"
        ) =>
        {
            return Err(Error::fatal(format!(
                "{text} is not supported, as it is not a finite number"
            )));
        }
        _ => number(text)
            .map(Value::from)
            .or_else(|| timestamp(text))
            .unwrap_or_else(|| text.into()),
    })
}

fn number(text: &str) -> Option<Number> {
    let in_base = |(prefix, base)| i64::from_str_radix(text.strip_prefix(prefix)?, base).ok();
    [("0x", 16), ("0o", 8)]
        .into_iter()
        .find_map(in_base)
        .map(Number::from)
        .or_else(|| text.parse().ok())
}

/// A date, with or without a time, respelt in RFC 3339's form.
fn timestamp(text: &str) -> Option<Value> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        let form = r"(?-u)^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt ])(\d\d?):(\d\d?):(\d\d?)(?:\.\d+)?(Z|[+-]\d\d:\d\d)?)?$";
        Regex::new(form).expect("the pattern is valid")
    });
    let captures = FORM.captures(text)?;
    let part = |at| captures.get(at).map(|part| part.as_str());
    if matches!(part(4), Some("T" | "t")) != part(8).is_some() {
        return None;
    }
    let [year, month, day, hour, minute, second] =
        [1, 2, 3, 5, 6, 7].map(|at| part(at).unwrap_or("0"));
    let zone = part(8)
        .filter(|zone| !zone.ends_with("00:00"))
        .unwrap_or("Z");
    let spelt = format!("{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{minute:0>2}:{second:0>2}{zone}");
    spelt
        .parse::<jiff::Timestamp>()
        .is_ok()
        .then(|| spelt.into())
}
