//! When a live value satisfies a declared one.

use std::cmp::Ordering;

use crate::schema::{ChangeEffect, Equality, Field, Fields, Identity, Kind, OnRemoval, Presence};
use crate::{Value, version};

/// Whether the cloud holds `desired`.
///
/// A missing live value reads as the field's `absent` value. Collections must have the same
/// entries, in the same order only if the schema says so. Within an object, members that are not
/// declared belong to the server, unless they are of the kind that removal clears. Nothing holds an
/// unknown value.
pub fn holds(field: &Field, desired: &Value, live: Option<&Value>) -> bool {
    let absent = absent(field);
    let live = live.or(absent.as_ref());
    if field.switch && live.is_none() {
        return false;
    }
    let is_wildcard = || {
        field
            .wildcards
            .iter()
            .any(|wildcard| Value::from_json(wildcard).as_ref() == Some(desired))
    };
    let is_exceeded = || {
        let better = field.satisfied_by.get(desired.as_str()?)?;
        let live = live?.as_str()?;
        better.iter().find(|one| *one == live)
    };
    is_exceeded().is_some()
        || (is_wildcard() && live.is_some_and(|live| !live.is_zero()))
        || holds_as(field, &field.kind, desired, live)
}

/// What a reply means by leaving the field out, where the schema says.
pub(crate) fn absent(field: &Field) -> Option<Value> {
    field.absent.as_ref().and_then(Value::from_json)
}

/// Whether the live value is what clearing the field leads to.
pub(crate) fn is_cleared(field: &Field, live: Option<&Value>) -> bool {
    let Some(live) = live else { return true };
    match (&field.kind, absent(field)) {
        _ if field.switch => false,
        (_, Some(absent)) => holds(field, &absent, Some(live)) || live.as_str() == Some(""),
        (Kind::Object(members), None) => {
            compared(members).all(|member| is_cleared(member, live.at(&member.name)))
        }
        (_, None) => live.is_zero(),
    }
}

/// Whether deleting the field from the files clears it in the cloud.
pub fn clears_on_removal(field: &Field) -> bool {
    field.on_removal == OnRemoval::Clear
        && matches!(
            field.effect,
            ChangeEffect::InPlace | ChangeEffect::RollsNodes
        )
        && !field.write_only
}

pub(crate) fn compared(members: &Fields) -> impl Iterator<Item = &Field> {
    members.iter().filter(|member| {
        member.presence != Presence::Output
            && member.effect > ChangeEffect::CreateOnly
            && !member.write_only
    })
}

fn holds_as(field: &Field, kind: &Kind, desired: &Value, live: Option<&Value>) -> bool {
    match (kind, desired, live) {
        (_, Value::Unknown, _) => false,
        (Kind::Object(members), _, _) => compared(members).all(|member| {
            let live = live.and_then(|live| live.at(&member.name));
            match desired.at(&member.name) {
                Some(desired) => holds(member, desired, live),
                None => !clears_on_removal(member) || is_cleared(member, live),
            }
        }),
        (_, _, None) => desired.is_zero(),
        (Kind::Map(of), Value::Object(desired), Some(Value::Object(live))) => {
            desired.len() == live.len()
                && desired.iter().all(|(key, desired)| {
                    live.get(key)
                        .is_some_and(|live| holds_as(field, of, desired, Some(live)))
                })
        }
        (Kind::List { of, identity }, Value::List(desired), Some(Value::List(live))) => {
            let same = |desired, live| holds_as(field, of, desired, Some(live));
            match identity {
                Identity::Ordered => {
                    desired.len() == live.len() && desired.iter().zip(live).all(|(d, l)| same(d, l))
                }
                Identity::Set | Identity::Keyed(_) => {
                    desired.iter().all(|d| live.iter().any(|l| same(d, l)))
                        && live.iter().all(|l| desired.iter().any(|d| same(d, l)))
                }
            }
        }
        (_, _, Some(live)) => scalars_equal(field.equality, desired, live),
    }
}

/// Whether two elements of a list field are the same entry, whatever their other members say.
pub(crate) fn same_entry(field: &Field, desired: &Value, live: &Value) -> bool {
    let Kind::List { of, identity } = &field.kind else {
        return false;
    };
    match (identity, &**of) {
        (Identity::Keyed(keys), Kind::Object(members)) => {
            keys.iter()
                .all(|key| match (members.get(key), desired.at(key)) {
                    (Some(member), Some(desired)) => holds(member, desired, live.at(key)),
                    _ => live.at(key).is_none_or(Value::is_zero),
                })
        }
        _ => holds_as(field, of, desired, Some(live)),
    }
}

fn scalars_equal(equality: Equality, desired: &Value, live: &Value) -> bool {
    match (desired, live) {
        (Value::Number(desired), Value::Number(live)) => {
            match (equality, desired.as_f64(), live.as_f64()) {
                (Equality::Float32, Some(desired), Some(live)) => desired as f32 == live as f32,
                _ if desired.is_f64() || live.is_f64() => desired.as_f64() == live.as_f64(),
                _ => desired == live,
            }
        }
        (Value::String(desired), Value::String(live)) => {
            desired == live || texts_equal(equality, desired, live)
        }
        _ => desired == live,
    }
}

fn texts_equal(equality: Equality, desired: &str, live: &str) -> bool {
    match equality {
        Equality::Exact | Equality::Float32 => false,
        Equality::IgnoreCase => desired.eq_ignore_ascii_case(live),
        Equality::Slug => desired
            .replace('-', "_")
            .eq_ignore_ascii_case(&live.replace('-', "_")),
        Equality::PathSuffix => desired
            .rsplit('/')
            .zip(live.rsplit('/'))
            .all(|(ours, theirs)| ours == theirs),
        Equality::PrefixLength => desired.starts_with('/') && live.ends_with(desired),
        Equality::Version => version::compare(desired, live) == Some(Ordering::Equal),
        Equality::VersionFloor => version::compare(desired, live).is_some_and(Ordering::is_le),
    }
}
