//! `yamlencode`, byte for byte as Terraform writes it: block style, with every string quoted.

use super::signature::Shape::{AnyOrNull, Str};
use super::signature::{Call, Function, function};
use crate::error::Result;
use crate::{Kind, Value, limits};

pub(super) const TABLE: &[Function] = &[function("yamlencode", &[AnyOrNull], Str, encode)];

/// A quoted string is folded at its first space past this column.
const WIDTH: usize = 80;
/// A longer key takes the explicit `? key` form.
const LONGEST_SIMPLE_KEY: usize = 128;

fn encode(call: &mut Call) -> Result<Value> {
    let mut writer = Writer::default();
    writer.node(&call[0], 0)?;
    writer.new_line(0);
    if matches!(
        call[0].kind(),
        Kind::Null(_) | Kind::Bool(_) | Kind::Number(_)
    ) {
        writer.push("...\n");
    }
    Ok(writer.text.into())
}

#[derive(Default)]
struct Writer {
    text: String,
    column: usize,
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != '\u{feff}'
}

fn has_entries(value: &Value) -> bool {
    value.as_items().is_some_and(|items| !items.is_empty())
        || value.as_fields().is_some_and(|fields| !fields.is_empty())
}

impl Writer {
    fn push(&mut self, text: &str) {
        self.text += text;
        self.column += text.chars().count();
    }

    fn line_break(&mut self) {
        self.text.push('\n');
        self.column = 0;
    }

    fn new_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.line_break();
        }
        self.push(&" ".repeat(indent));
    }

    /// Writes from the current position. Further lines start at `indent`.
    fn node(&mut self, value: &Value, indent: usize) -> Result<()> {
        match value.kind() {
            Kind::Null(_) | Kind::Unknown(_) => self.push("null"),
            Kind::Bool(_) | Kind::Number(_) => self.push(&value.to_string()),
            Kind::String(text) => self.string(text, indent.max(2)),
            Kind::Map(_) | Kind::Object(_) if !has_entries(value) => self.push("{}"),
            _ if !has_entries(value) => self.push("[]"),
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
                for (at, item) in items.iter().enumerate() {
                    if at > 0 {
                        self.new_line(indent);
                    }
                    self.push("- ");
                    self.node(item, indent + 2)?;
                }
            }
            Kind::Map(fields) | Kind::Object(fields) => {
                for (at, (key, field)) in fields.iter().enumerate() {
                    if at > 0 {
                        self.new_line(indent);
                    }
                    self.entry(key, field, indent)?;
                }
            }
        }
        limits::check_string(self.text.len())
    }

    fn entry(&mut self, key: &str, value: &Value, indent: usize) -> Result<()> {
        if key.len() > LONGEST_SIMPLE_KEY || key.contains(['\n', '\r']) {
            self.push("? ");
            self.string(key, indent + 2);
            self.new_line(indent);
            self.push(": ");
            return self.node(value, indent + 2);
        }
        self.quoted(key, None);
        self.push(":");
        if !has_entries(value) {
            self.push(" ");
            return self.node(value, indent + 2);
        }
        let inner = if value.as_items().is_some() {
            indent
        } else {
            indent + 2
        };
        self.new_line(inner);
        self.node(value, inner)
    }

    fn string(&mut self, text: &str, indent: usize) {
        let suits_block =
            text.chars().all(is_printable) && !text.ends_with(' ') && !text.contains(" \n");
        if !(suits_block && text.contains('\n')) {
            return self.quoted(text, Some(indent));
        }
        self.push(if text.starts_with([' ', '\n']) {
            "|2"
        } else {
            "|"
        });
        self.push(match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
            Some(_) => "",
        });
        for line in text.split('\n') {
            self.line_break();
            if !line.is_empty() {
                self.new_line(indent);
                self.push(line);
            }
        }
    }

    fn quoted(&mut self, text: &str, fold_to: Option<usize>) {
        self.push("\"");
        for (at, character) in text.char_indices() {
            let may_fold = character == ' '
                && self.column > WIDTH
                && at > 0
                && at + 1 < text.len()
                && !text[..at].ends_with(' ');
            match fold_to.filter(|_| may_fold) {
                Some(indent) => {
                    self.new_line(indent);
                    self.push(if text[at + 1..].starts_with(' ') {
                        "\\"
                    } else {
                        ""
                    });
                }
                None => self.push(&escape(character)),
            }
        }
        self.push("\"");
    }
}

fn escape(character: char) -> String {
    const NAMED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
    const NAMES: &str = "0abtnvfre\"\\NLP";
    if let Some((_, name)) = NAMED
        .chars()
        .zip(NAMES.chars())
        .find(|(named, _)| *named == character)
    {
        return format!("\\{name}");
    }
    match u32::from(character) {
        _ if is_printable(character) => character.into(),
        code @ ..=0xff => format!("\\x{code:02X}"),
        code @ ..=0xffff => format!("\\u{code:04X}"),
        code => format!("\\U{code:08X}"),
    }
}
