//! Keeping sensitive values out of what is shown and stored.

use std::cmp::Reverse;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::schema::{ChangeEffect, Fields, Kind, Presence, ResourceSchema};
use crate::state::Record;
use crate::{Value, covers, embedded, path};

/// Stands in for sensitive text.
pub const MASK: &str = "(sensitive)";
/// Stands in a recording for the hash of a write-only value that had not changed.
pub const HASH_OF_ANYTHING: &str = "(unchanged)";
/// Most keys of a sensitive map are no secret, and masking one such as `env` would garble a message.
const SHORTEST_SECRET_KEY: usize = 6;

/// The paths in `value` that the schema calls sensitive, or that hold a mask already.
pub fn sensitive_paths(fields: &Fields, value: &Value) -> Vec<String> {
    fn has_secret(kind: &Kind, value: &Value) -> bool {
        match (kind, value) {
            (Kind::Object(inner), _) => !sensitive_paths(inner, value).is_empty(),
            (Kind::List { of, .. }, Value::List(items)) => {
                items.iter().any(|item| has_secret(of, item))
            }
            (Kind::Map(of), Value::Object(entries)) => {
                (entries.iter()).any(|(key, entry)| key.starts_with(MASK) || has_secret(of, entry))
            }
            _ => value.as_str() == Some(MASK),
        }
    }
    let mut found = Vec::new();
    for (name, value) in value.as_object().into_iter().flatten() {
        match fields.get(name) {
            Some(field) if field.sensitive => found.push(name.clone()),
            Some(field) => match &field.kind {
                Kind::Object(inner) => found.extend(
                    sensitive_paths(inner, value)
                        .iter()
                        .map(|inner| path::child(name, inner)),
                ),
                kind if has_secret(kind, value) => found.push(name.clone()),
                _ => {}
            },
            None => {}
        }
    }
    found
}

/// The paths at which an object got a secret from the files, and may still have it.
pub(crate) fn sensitive_in_record(fields: &Fields, record: &Record) -> Vec<String> {
    let mut found = sensitive_paths(fields, &record.declared);
    found.extend(record.secrets_left.iter().cloned());
    found.sort();
    found.dedup();
    found
}

/// For showing: each sensitive field becomes a mask as a whole, unless it is unknown.
pub fn masked(value: &Arc<Value>, sensitive: &[String]) -> Arc<Value> {
    let mut value = value.clone();
    for path in sensitive {
        if value.at(path).is_some_and(|found| *found != Value::Unknown) {
            Arc::make_mut(&mut value).put(path, Some(MASK.into()));
        }
    }
    value
}

/// For showing or storing an object as it was read. Outputs that follow from a sensitive field may
/// repeat it, so they are masked too. Its children's blocks are left out: their secrets are known
/// only to the children.
pub fn masked_reading(
    schema: &ResourceSchema,
    live: &Arc<Value>,
    sensitive: &[String],
) -> Arc<Value> {
    let fields = &schema.fields;
    let echoes = sensitive
        .iter()
        .filter_map(|path| fields.at(path))
        .flat_map(|field| &field.affects)
        .filter(|path| {
            fields
                .at(path)
                .is_some_and(|field| field.presence == Presence::Output)
        });
    let hidden: Vec<_> = sensitive.iter().chain(echoes).cloned().collect();
    let mut value = masked(live, &hidden);
    for field in embedded::child_blocks(schema).filter(|field| live.at(&field.name).is_some()) {
        Arc::make_mut(&mut value).put(&field.name, None);
    }
    value
}

/// For remembering as declared. The next diff needs to know which fields and map keys were ours, and
/// a delete needs the local fields. So text and numbers go, and each key leaves only a digest.
pub fn masked_declaration(fields: &Fields, value: &Arc<Value>, sensitive: &[String]) -> Arc<Value> {
    fn blank(kind: Option<&Kind>, value: &Value) -> Value {
        let inner = |name: &str| match kind? {
            Kind::List { of, .. } | Kind::Map(of) => Some(&**of),
            Kind::Object(members) => Some(&members.get(name)?.kind),
            _ => None,
        };
        match value {
            Value::String(_) | Value::Number(_) => MASK.into(),
            Value::List(items) => {
                Value::List(items.iter().map(|item| blank(inner(""), item)).collect())
            }
            Value::Object(members) => {
                let members = members.iter().map(|(key, member)| match kind {
                    Some(Kind::Map(_)) => (masked_key(key), blank(inner(key), member)),
                    _ => (key.clone(), blank(inner(key), member)),
                });
                Value::Object(members.collect())
            }
            Value::Bool(_) | Value::Unknown => value.clone(),
        }
    }
    let mut value = value.clone();
    for path in sensitive {
        let field = fields.at(path);
        if !field.is_some_and(|field| field.effect == ChangeEffect::Local && !field.sensitive) {
            let kind = field.map(|field| &field.kind);
            let blanked = value.at(path).map(|found| blank(kind, found));
            Arc::make_mut(&mut value).put(path, blanked);
        }
    }
    value
}

/// A map can lie under two sensitive paths, so a key that is masked already stays as it is.
pub fn masked_key(key: &str) -> String {
    match key.starts_with(MASK) {
        true => key.to_owned(),
        false => format!("{MASK} {}", &digest("map key", &key.into())[..32]),
    }
}

/// Whether a map that was remembered as declared had this key, masked or not.
pub(crate) fn had_key(declared: &Value, key: &str) -> bool {
    declared.as_object().is_some_and(|entries| {
        entries.contains_key(key)
            || (entries.keys().any(|key| key.starts_with(MASK))
                && entries.contains_key(&masked_key(key)))
    })
}

/// The sensitive texts in `value`, to take out of messages that may quote them.
pub fn secrets_in(value: &Value, sensitive: &[String]) -> Vec<String> {
    fn collect(value: &Value, found: &mut Vec<String>) {
        match value {
            Value::String(text) if !text.is_empty() => found.push(text.clone()),
            Value::List(items) => items.iter().for_each(|item| collect(item, found)),
            Value::Object(members) => members.values().for_each(|member| collect(member, found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    for (path, value) in sensitive
        .iter()
        .filter_map(|path| Some((path, value.at(path)?)))
    {
        collect(value, &mut found);
        // A block has its members listed as well, and their names are the schema's.
        if !sensitive
            .iter()
            .any(|inner| inner != path && covers(path, inner))
        {
            let keys = value
                .as_object()
                .into_iter()
                .flat_map(|entries| entries.keys());
            found.extend(keys.filter(|key| key.len() >= SHORTEST_SECRET_KEY).cloned());
        }
    }
    // The longest go first, so that none is left half masked.
    found.sort_by_key(|secret| Reverse(secret.len()));
    found
}

/// Masks a value that only may be a secret. Such values are often ordinary words or parts of a
/// field's path, so it goes only where it stands alone, and not if it is too short to be one.
pub(crate) fn without_word(text: &str, word: &str) -> String {
    const SHORTEST: usize = 4;
    let joins = |it: char| it.is_alphanumeric() || it == '_';
    let (mut masked, mut end) = (String::new(), 0);
    for (at, _) in text.match_indices(word).filter(|_| word.len() >= SHORTEST) {
        if !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins) {
            masked.extend([&text[end..at], MASK]);
            end = at + word.len();
        }
    }
    masked + &text[end..]
}

/// Whether showing the field at `path` would show something sensitive.
pub fn reveals(sensitive: &[String], path: &str) -> bool {
    sensitive
        .iter()
        .any(|secret| covers(secret, path) || covers(path, secret))
}

pub fn digest(salt: &str, value: &Value) -> String {
    hex::encode(
        Sha256::new()
            .chain_update(salt)
            .chain_update([0])
            .chain_update(value.to_json().to_string())
            .finalize(),
    )
}

/// A hash that carries its salt, for a write-only field.
pub fn salted_hash(salt: &str, value: &Value) -> String {
    format!("{salt}${}", digest(salt, value))
}

pub fn hash_matches(hash: &str, value: &Value) -> bool {
    hash == HASH_OF_ANYTHING
        || hash
            .split_once('$')
            .is_some_and(|(salt, expected)| digest(salt, value) == expected)
}
