//! Members that the entries of a declared list leave out.

use super::meaning::{Position, default_of, no_value, own_part};
use crate::Value;
use crate::compare::{clears_on_removal, compared, holds, same_entry};
use crate::schema::{Field, Fields, Kind};

/// A declared list, completed in two ways. They are equal unless an omitted member differs.
pub(super) struct Completed {
    pub with_defaults: Value,
    pub as_in_cloud: Value,
}

/// What to put for an omitted member that is not at its default.
#[derive(Clone, Copy)]
enum Filling {
    Default,
    Live,
}

/// `None` unless it is a list of objects.
pub(super) fn complete(field: &Field, desired: &Value, live: Option<&Value>) -> Option<Completed> {
    Some(Completed {
        with_defaults: list(field, desired, live, Filling::Default)?,
        as_in_cloud: list(field, desired, live, Filling::Live)?,
    })
}

/// A block that the cloud does not have yet.
pub(super) fn with_defaults(members: &Fields, desired: &Value) -> Value {
    block(members, desired, None, Filling::Default)
}

/// A live value with the zeros that have to be written, since leaving them out asks for a default.
pub(super) fn with_zeros(field: &Field, live: Value) -> Value {
    match &field.kind {
        Kind::Object(members) => block(members, &live, Some(&live), Filling::Live),
        _ => list(field, &live, Some(&live), Filling::Live).unwrap_or(live),
    }
}

pub(super) fn members_of(field: &Field) -> Option<&Fields> {
    match &field.kind {
        Kind::List { of, .. } => match &**of {
            Kind::Object(members) => Some(members),
            _ => None,
        },
        _ => None,
    }
}

/// Whether `other` is this entry, whatever it has in the members that the entry omits.
pub(super) fn is_partner(field: &Field, members: &Fields, entry: &Value, other: &Value) -> bool {
    let completed = block(members, entry, Some(other), Filling::Live);
    let agrees = |member: &Field| {
        (completed.at(&member.name))
            .is_none_or(|value| holds(member, value, other.at(&member.name)))
    };
    // A key that is omitted would fit any entry, so then all that is written has to agree.
    same_entry(field, entry, other) || compared(members).all(agrees)
}

fn list(field: &Field, desired: &Value, live: Option<&Value>, filling: Filling) -> Option<Value> {
    let members = members_of(field)?;
    let mut unpaired: Vec<_> = live
        .and_then(Value::as_list)
        .into_iter()
        .flatten()
        .collect();
    let entries = desired.as_list()?.iter().map(|entry| {
        // Entries pair by content even in an ordered list, or an inserted one would take its
        // neighbour's members. Of several that fit, one that matches outright comes first.
        let matches = |live: &&Value| {
            let completed = block(members, entry, Some(live), Filling::Default);
            same_entry(field, &completed, live)
        };
        let fits = |live: &&Value| is_partner(field, members, entry, live);
        let position =
            (unpaired.iter().position(matches)).or_else(|| unpaired.iter().position(fits));
        let partner = position.map(|position| unpaired.remove(position));
        block(members, entry, partner, filling)
    });
    Some(Value::List(entries.collect()))
}

fn block(members: &Fields, desired: &Value, partner: Option<&Value>, filling: Filling) -> Value {
    let here = Position::InWrittenBlock;
    let mut completed = desired.clone();
    for member in compared(members) {
        let live = partner.and_then(|partner| partner.at(&member.name));
        let value = match (desired.at(&member.name), &member.kind) {
            (Some(written), Kind::Object(inner)) => Some(block(inner, written, live, filling)),
            (Some(written), _) => list(member, written, live, filling),
            (None, _) if !here.asks_for_default(member) => None,
            (None, _) if partner.is_none() || here.is_default(member, live) => default_of(member),
            (None, _) => match filling {
                Filling::Default => default_of(member).or_else(|| emptied(member)),
                Filling::Live => live
                    .map(|live| own_part(member, live, None, std::iter::empty()))
                    .or_else(|| no_value(member)),
            },
        };
        if value.is_some() {
            completed.put(&member.name, value);
        }
    }
    completed
}

/// What an entry has to say for the member to lose its value. One that removal clears needs no word.
fn emptied(member: &Field) -> Option<Value> {
    match &member.kind {
        _ if clears_on_removal(member) => None,
        Kind::Object(inner) if !member.switch => {
            let members = compared(inner)
                .filter(|inner| Position::InOmittedBlock.asks_for_default(inner))
                .filter_map(|inner| Some((inner.name.clone(), emptied(inner)?)));
            Some(Value::Object(members.collect()))
        }
        _ => no_value(member),
    }
}
