//! The names that trueup makes up: for an object that the files leave unnamed, and for a stopgap.

use crate::Value;
use crate::schema::{Naming, ResourceSchema};

/// Stands in, in the calls that a plan shows, for the part of a name that apply will invent.
pub(crate) const SUFFIX_TO_COME: &str = "{..}";

/// How many letters and digits end the name of an object that the files leave unnamed.
pub fn generated_suffix_length(schema: &ResourceSchema) -> usize {
    (schema.name_suffix.as_ref()).map_or(8, |it| match it.hex_digits {
        0 => it.length as usize,
        digits => digits.into(),
    })
}

/// How many end a stopgap's.
pub fn stopgap_suffix_length(schema: &ResourceSchema) -> usize {
    (schema.name_suffix.as_ref()).map_or(4, |it| it.length as usize)
}

/// The user's prefix or the type's, and then `suffix`.
pub fn generated(schema: &ResourceSchema, naming: &Naming, value: &Value, suffix: &str) -> String {
    let own = (naming.prefix_field.as_deref()).and_then(|field| value.at(field)?.as_str());
    let prefix = own.unwrap_or(&naming.default_prefix);
    let taken = width(suffix, generated_suffix_length(schema));
    let room = max_length(schema, naming, value).saturating_sub(taken);
    let is_hex = (schema.name_suffix.iter()).any(|it| it.hex_digits > 0);
    let suffix = suffix.chars().map(|letter| match letter.to_digit(36) {
        Some(digit) if is_hex => char::from_digit(digit % 16, 16).unwrap_or(letter),
        _ => letter,
    });
    prefix.chars().take(room).chain(suffix).collect()
}

/// The name of the pool that serves while the pool with this value is made again. `None` if that has
/// no name, or if the vendor's limit leaves no room for any of it.
pub fn stopgap(schema: &ResourceSchema, value: &Value, suffix: &str) -> Option<String> {
    let naming = schema.naming.as_ref()?;
    let own = value.at(&naming.field)?.as_str()?;
    let separator = (schema.name_suffix.as_ref()).map_or("-", |it| &it.separator);
    let taken = separator.len() + width(suffix, stopgap_suffix_length(schema));
    let room = max_length(schema, naming, value).saturating_sub(taken);
    let stem: String = own.chars().take(room).collect();
    (!stem.is_empty()).then(|| format!("{stem}{separator}{suffix}"))
}

/// A plan cuts a name where apply will.
fn width(suffix: &str, to_come: usize) -> usize {
    match suffix {
        SUFFIX_TO_COME => to_come,
        _ => suffix.len(),
    }
}

fn max_length(schema: &ResourceSchema, naming: &Naming, value: &Value) -> usize {
    let limits = schema.name_suffix.iter().flat_map(|it| &it.shorter);
    let holding = limits.filter(|limit| {
        let field = value.at(&limit.field);
        field.is_some_and(|it| !it.is_known() || it.to_json() == limit.when)
    });
    (holding.map(|it| it.max_length)).fold(naming.max_length, Ord::min) as usize
}
