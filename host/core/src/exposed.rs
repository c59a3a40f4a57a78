//! The value that expressions see when they refer to a resource.
//!
//! Declared fields read as they were written, before and after apply alike, so that what a plan
//! shows for a dependent is what apply finds. Everything else is the cloud's.

use crate::collection::{keep_live_part, with_foreign_entries};
use crate::compare::{absent, holds, same_entry};
use crate::declared::leaves;
use crate::diff::Diff;
use crate::schema::{
    ChangeEffect, Equality, Field, Fields, Identity, Kind, Presence, ResourceSchema,
};
use crate::{Ignored, Object, Value, overlaps, path, pool};

/// For an object that exists.
pub fn existing(
    schema: &ResourceSchema,
    written: &Value,
    live: &Value,
    ignored: &Ignored,
) -> Value {
    let scaled = schema
        .pool
        .as_ref()
        .filter(|pool| pool::autoscaler_is_on(pool, live))
        .map(|pool| &pool.count);
    let is_clouds = |path: &str| ignored.covers(path) || scaled.is_some_and(|count| count == path);
    let mut merged = merge(&schema.fields, Some(written), Some(live), "", &is_clouds);
    if ignored.paths.is_empty() {
        return merged;
    }
    for leaf in leaves(&schema.fields, written)
        .iter()
        .filter(|leaf| matches!(leaf.field.kind, Kind::Map(_)))
    {
        for entry in ignored.parts_of(&leaf.path) {
            if let Some(mut map) = merged.at(&leaf.path).cloned() {
                keep_live_part(&mut map, live.at(&leaf.path), entry);
                merged.put(&leaf.path, Some(map));
            }
        }
    }
    merged
}

/// For an object, or a data source, that apply has yet to make or read.
pub fn upcoming(fields: &Fields, written: &Value) -> Value {
    merge(fields, Some(written), None, "", &|_| false)
}

/// The paths that are unknown until the diff is applied.
pub fn affected_paths(fields: &Fields, diff: &Diff) -> Vec<String> {
    let mut affected = affected(fields, diff, |field| &field.affects);
    if !diff.changes.is_empty() {
        affected.extend(
            fields
                .iter()
                .filter(|field| field.volatile)
                .map(|field| field.name.clone()),
        );
    }
    affected.sort();
    affected.dedup();
    affected
}

/// The same, in the objects that live in this one.
pub fn affected_in_children(fields: &Fields, diff: &Diff) -> Vec<String> {
    affected(fields, diff, |field| &field.affects_children)
}

/// The paths that a change to these is said to affect, without those that any write may change.
pub fn affected_by(fields: &Fields, changed: &[String]) -> Vec<String> {
    let is_changed = |path: &str| changed.iter().any(|it| overlaps(it, path));
    listed_by_changed(fields, "", &is_changed, |field| &field.affects)
}

fn affected(fields: &Fields, diff: &Diff, listed: fn(&Field) -> &Vec<String>) -> Vec<String> {
    if diff.changes.is_empty() {
        return Vec::new();
    }
    let is_changed = |path: &str| diff.changes.iter().any(|it| overlaps(&it.path, path));
    listed_by_changed(fields, "", &is_changed, listed)
}

fn listed_by_changed(
    fields: &Fields,
    prefix: &str,
    is_changed: &dyn Fn(&str) -> bool,
    listed: fn(&Field) -> &Vec<String>,
) -> Vec<String> {
    let mut found = Vec::new();
    for field in fields.iter() {
        let path = path::child(prefix, &field.name);
        if is_changed(&path) {
            found.extend(listed(field).iter().cloned());
            if let Kind::Object(inner) = &field.kind {
                found.extend(listed_by_changed(inner, &path, is_changed, listed));
            }
        }
    }
    found
}

/// With no live value, whatever is not written is unknown.
fn merge(
    fields: &Fields,
    written: Option<&Value>,
    live: Option<&Value>,
    prefix: &str,
    is_clouds: &dyn Fn(&str) -> bool,
) -> Value {
    let mut merged = Object::new();
    for field in fields.iter() {
        let path = || path::child(prefix, &field.name);
        let member = live.map(|live| live.at(&field.name));
        let written = written
            .and_then(|written| written.at(&field.name))
            .filter(|written| {
                field.effect <= ChangeEffect::CreateOnly
                    || !(is_a_request(field, written)
                        || (is_clouds(&path()) && has_drifted(field, written, member.flatten())))
            });
        let value = match (&field.kind, written, member) {
            (_, Some(Value::Unknown), _) => Some(Value::Unknown),
            (Kind::Object(inner), Some(_), Some(None)) => Some(merge(
                inner,
                written,
                Some(&Value::empty_object()),
                &path(),
                is_clouds,
            )),
            (Kind::Object(inner), Some(_), _) | (Kind::Object(inner), None, Some(Some(_))) => {
                Some(merge(inner, written, member.flatten(), &path(), is_clouds))
            }
            (Kind::List { of, identity }, Some(Value::List(items)), _)
                if let Kind::Object(inner) = &**of =>
            {
                let live = member
                    .flatten()
                    .and_then(Value::as_list)
                    .unwrap_or_default();
                let items = items.iter().enumerate().map(|(index, item)| {
                    let partner = match identity {
                        Identity::Ordered => live.get(index),
                        Identity::Set | Identity::Keyed(_) => {
                            live.iter().find(|live| same_entry(field, item, live))
                        }
                    };
                    let nothing = Value::empty_object();
                    merge(
                        inner,
                        Some(item),
                        partner.or(member.map(|_| &nothing)),
                        &path(),
                        &|_| false,
                    )
                });
                Some(Value::List(items.collect()))
            }
            (_, Some(written), _) => Some(written.clone()),
            _ if field.effect == ChangeEffect::Local && field.presence != Presence::Output => {
                field.default.as_ref().and_then(Value::from_json)
            }
            // A floor that is not written is no floor, whatever version the cloud has.
            _ if field.equality == Equality::VersionFloor
                && field.presence == Presence::Optional
                && !is_clouds(&path()) =>
            {
                None
            }
            (_, None, None) => Some(Value::Unknown),
            (_, None, Some(live)) => live
                .cloned()
                .or_else(|| absent(field))
                .or_else(|| zero(&field.kind)),
        };
        merged.extend(value.map(|value| (field.name.clone(), value)));
    }
    Value::Object(merged)
}

/// A block has not, as long as it is there: each of its members answers for itself.
fn has_drifted(field: &Field, written: &Value, live: Option<&Value>) -> bool {
    if matches!(field.kind, Kind::Object(_)) && written.as_object().is_some() && live.is_some() {
        return false;
    }
    with_foreign_entries(field, Some(written), None, live)
        .is_none_or(|whole| !holds(field, &whole, live))
}

/// `AUTO` or `/14` asks the vendor for a value rather than being one.
fn is_a_request(field: &Field, written: &Value) -> bool {
    field
        .wildcards
        .iter()
        .any(|wildcard| Value::from_json(wildcard).as_ref() == Some(written))
        || (field.equality == Equality::PrefixLength
            && written.as_str().is_some_and(|text| text.starts_with('/')))
}

pub(crate) fn zero(kind: &Kind) -> Option<Value> {
    match kind {
        Kind::String => Some("".into()),
        Kind::Bool => Some(Value::Bool(false)),
        Kind::Integer | Kind::Number => Some(0.into()),
        Kind::List { .. } => Some(Value::List(Vec::new())),
        Kind::Map(_) => Some(Value::empty_object()),
        Kind::Object(_) => None,
    }
}
