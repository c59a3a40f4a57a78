//! Values printed as Terraform's console and `output` print them.

use std::fmt::{self, Write};

use super::{Kind, Value};
use crate::Type;

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        render(self, 0, f)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        render(self, 0, f)
    }
}

/// A quoted string with no control characters in it, so that it is safe on a terminal.
pub(crate) fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(character.escape_default()),
            _ if character.is_control() => quoted += &format!("\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

fn render(value: &Value, indent: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if value.is_sensitive() {
        return f.write_str("(sensitive value)");
    }
    match value.kind() {
        Kind::Unknown(_) => f.write_str("(known after apply)"),
        Kind::Null(Type::Any) => f.write_str("null"),
        Kind::Null(ty @ (Type::Bool | Type::Number | Type::String)) => write!(f, "to{ty}(null)"),
        Kind::Null(Type::List(element)) => write!(f, "tolist(null) /* of {} */", element.name()),
        Kind::Null(Type::Set(element)) => write!(f, "toset(null) /* of {} */", element.name()),
        Kind::Null(Type::Map(element)) => write!(f, "tomap(null) /* of {} */", element.name()),
        Kind::Null(ty) => write!(f, "null /* {} */", ty.name()),
        Kind::Bool(flag) => write!(f, "{flag}"),
        Kind::Number(number) => write!(f, "{number}"),
        Kind::String(text) => string(text, indent, f),
        Kind::Tuple(_) => collection(value, "[", "]", indent, f),
        Kind::List(_) => collection(value, "tolist([", "])", indent, f),
        Kind::Set(_) => collection(value, "toset([", "])", indent, f),
        Kind::Object(_) => collection(value, "{", "}", indent, f),
        Kind::Map(_) => collection(value, "tomap({", "})", indent, f),
    }
}

fn collection(
    value: &Value,
    open: &str,
    close: &str,
    indent: usize,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    f.write_str(open)?;
    let inner = indent + 2;
    let mut is_empty = true;
    for item in value.as_items().into_iter().flatten() {
        write!(f, "\n{:inner$}", "")?;
        render(item, inner, f)?;
        f.write_char(',')?;
        is_empty = false;
    }
    for (key, field) in value.as_fields().into_iter().flatten() {
        write!(f, "\n{:inner$}{} = ", "", quote(key))?;
        render(field, inner, f)?;
        is_empty = false;
    }
    if !is_empty {
        write!(f, "\n{:indent$}", "")?;
    }
    f.write_str(close)
}

fn string(text: &str, indent: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let is_plain = !text
        .chars()
        .any(|c| c.is_control() && c != '\n' && c != '\t');
    if !is_plain || !text.contains('\n') {
        return f.write_str(&quote(text));
    }
    let mut delimiter = String::from("EOT");
    while text.lines().any(|line| line.trim() == delimiter) {
        delimiter.push('_');
    }
    write!(f, "{}{delimiter}", if indent > 0 { "<<-" } else { "<<" })?;
    text.split('\n')
        .chain([delimiter.as_str()])
        .try_for_each(|line| write!(f, "\n{:indent$}{line}", ""))
}
