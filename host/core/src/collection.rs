//! What a map or list should become, given that some of its entries are not ours.

use crate::compare::{clears_on_removal, same_entry};
use crate::schema::{Field, Identity, Kind, Presence};
use crate::{Step, Value, secrecy};

/// The declared entries, plus the live ones that are the vendor's or another writer's. With nothing
/// declared, only those. A scalar is just what is declared.
pub(crate) fn with_foreign_entries(
    field: &Field,
    desired: Option<&Value>,
    prior: Option<&Value>,
    live: Option<&Value>,
) -> Option<Value> {
    match (&field.kind, desired, live) {
        (_, Some(Value::Unknown), _) => Some(Value::Unknown),
        (Kind::Map(_), _, Some(Value::Object(live))) => {
            let mut entries = desired
                .and_then(Value::as_object)
                .cloned()
                .unwrap_or_default();
            let was_ours = |key: &str| prior.is_some_and(|prior| secrecy::had_key(prior, key));
            for (key, value) in live {
                if is_foreign(field, Some(key), was_ours(key)) {
                    entries.entry(key.clone()).or_insert_with(|| value.clone());
                }
            }
            Some(Value::Object(entries))
        }
        (Kind::List { .. }, _, Some(Value::List(live))) => {
            let ours = desired.and_then(Value::as_list).unwrap_or_default();
            let were_ours = prior.and_then(Value::as_list).unwrap_or_default();
            let among = |entries: &[Value], live| {
                entries.iter().any(|entry| same_entry(field, entry, live))
            };
            let foreign = live.iter().filter(|entry| {
                is_foreign(field, entry_key(field, entry), among(were_ours, entry))
                    && !among(ours, entry)
            });
            let ours = ours
                .iter()
                .map(|entry| with_released_members(field, entry, live));
            Some(Value::List(ours.chain(foreign.cloned()).collect()))
        }
        _ => desired.cloned(),
    }
}

/// Whether a live entry that the files do not declare now is someone else's. One that they once
/// declared is the user's, unless the vendor would put it back.
fn is_foreign(field: &Field, key: Option<&str>, was_declared: bool) -> bool {
    let is_among = |patterns: &[String]| {
        key.is_some_and(|key| patterns.iter().any(|pattern| matches_pattern(pattern, key)))
    };
    if was_declared {
        is_among(&field.vendor_entries) && !is_among(&field.removable_entries)
    } else {
        is_among(&field.vendor_entries) || field.shared
    }
}

/// A final `*` matches any ending.
pub(crate) fn matches_pattern(pattern: &str, text: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => text.starts_with(prefix),
        None => text == pattern,
    }
}

pub(crate) fn entry_key<'a>(field: &Field, entry: &'a Value) -> Option<&'a str> {
    match &field.kind {
        Kind::List {
            identity: Identity::Keyed(keys),
            ..
        } => entry.at(keys.first()?)?.as_str(),
        _ => entry.as_str(),
    }
}

/// A list is written whole, so an entry that stays must take along the members that are the server's.
fn with_released_members(field: &Field, entry: &Value, live: &[Value]) -> Value {
    let mut entry = entry.clone();
    if let Kind::List {
        of,
        identity: Identity::Keyed(_),
    } = &field.kind
        && let Kind::Object(members) = &**of
        && let Some(partner) = live.iter().find(|live| same_entry(field, &entry, live))
    {
        for member in members.iter() {
            if member.presence != Presence::Output
                && !clears_on_removal(member)
                && entry.at(&member.name).is_none()
            {
                entry.put(&member.name, partner.at(&member.name).cloned());
            }
        }
    }
    entry
}

/// Makes the part of `wanted` at `steps` whatever it is in `live`, for an ignored entry.
pub(crate) fn keep_live_part(wanted: &mut Value, live: Option<&Value>, steps: &[Step]) {
    match (wanted, steps) {
        (Value::Object(members), [Step::Field(key) | Step::Key(key), rest @ ..]) => {
            let live = live
                .and_then(Value::as_object)
                .and_then(|live| live.get(key));
            match (members.get_mut(key), live) {
                (Some(inner), _) if !rest.is_empty() => keep_live_part(inner, live, rest),
                (_, Some(live)) if rest.is_empty() => {
                    drop(members.insert(key.clone(), live.clone()))
                }
                _ => drop(members.remove(key)),
            }
        }
        (Value::List(items), [Step::Index(index), rest @ ..]) => {
            let live = live
                .and_then(Value::as_list)
                .and_then(|live| live.get(*index));
            match (items.get_mut(*index), live) {
                (Some(item), Some(live)) if rest.is_empty() => *item = live.clone(),
                (Some(item), _) => keep_live_part(item, live, rest),
                (None, _) => {}
            }
        }
        _ => {}
    }
}
