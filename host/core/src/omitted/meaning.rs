//! The values that satisfy one omitted field.

use sha2::{Digest, Sha256};

use super::entries::members_of;
use crate::collection::{keep_live_part, with_foreign_entries};
use crate::compare::{absent, compared, holds, is_cleared};
use crate::exposed::zero;
use crate::schema::{Field, Fields, Kind, Omitted, Presence};
use crate::{Step, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    /// The top of the resource counts as one.
    InWrittenBlock,
    /// In a block that is left out, and thereby asks to be empty.
    InOmittedBlock,
}

impl Position {
    /// Terraform takes an omitted block away whole, so its computed members go with it.
    pub(super) fn asks_for_default(self, field: &Field) -> bool {
        field.omitted == Omitted::Default
            || (self == Self::InOmittedBlock
                && matches!(field.presence, Presence::Required | Presence::Computed))
    }

    /// Whether `live` is what leaving the field out here asks for.
    pub(super) fn is_default(self, field: &Field, live: Option<&Value>) -> bool {
        if let Kind::Object(members) = &field.kind
            && !field.switch
        {
            let inside = Self::InOmittedBlock;
            return compared(members)
                .filter(|member| inside.asks_for_default(member))
                .all(|member| {
                    inside.is_default(member, live.and_then(|live| live.at(&member.name)))
                });
        }
        let is_empty = || {
            is_cleared(field, live)
                || (field.unset.iter()).any(|unset| Value::from_json(unset).as_ref() == live)
        };
        match default_of(field) {
            Some(default) => {
                holds(field, &default, live) || (self == Self::InOmittedBlock && is_empty())
            }
            None => is_empty(),
        }
    }
}

pub(super) fn default_of(field: &Field) -> Option<Value> {
    Value::from_json(field.default.as_ref()?)
}

/// How the files would say that the field has no value. A block has no such spelling.
pub(super) fn no_value(field: &Field) -> Option<Value> {
    absent(field).or_else(|| zero(&field.kind))
}

/// Whether any field says what omitting it means. Those of a released adapter do not.
pub fn gives_omissions_a_meaning(fields: &Fields) -> bool {
    fields.iter().any(|field| {
        let inner = match &field.kind {
            Kind::Object(members) => Some(members),
            _ => members_of(field),
        };
        field.omitted == Omitted::Default || inner.is_some_and(gives_omissions_a_meaning)
    })
}

/// It changes when another field is compared while it is omitted, or is compared with another value.
pub(super) fn digest_of_meanings(fields: &Fields) -> String {
    fn add(fields: &Fields, position: Position, digest: &mut Sha256) {
        for field in compared(fields) {
            let counts = position.asks_for_default(field);
            let inner = match &field.kind {
                Kind::Object(members) => Some(members),
                _ => members_of(field),
            };
            if counts || inner.is_some() {
                digest.update(&field.name);
                for value in field.default.iter().chain(&field.absent) {
                    digest.update(value.to_string());
                }
                digest.update([u8::from(counts)]);
            }
            if let Some(inner) = inner {
                let position = match counts {
                    true => Position::InOmittedBlock,
                    false => Position::InWrittenBlock,
                };
                add(inner, position, digest);
                digest.update("}");
            }
        }
    }
    let mut digest = Sha256::new();
    add(fields, Position::InWrittenBlock, &mut digest);
    hex::encode(&digest.finalize()[..8])
}

/// Whether one of the field's `computed_if` paths is set, or none of its `computed_unless` paths.
/// Where the files are silent the cloud decides, since such a path may be an output. That is not so
/// for a field that conflicts with this one: it is another spelling, and the cloud reports both.
pub(crate) fn is_vendors_pick(field: &Field, desired: &Value, live: Option<&Value>) -> bool {
    let is_set = |path: &String| {
        let name = path.rsplit('.').next();
        let is_other_spelling = field.conflicts.iter().any(|it| Some(it.as_str()) == name);
        let live = live.filter(|_| !is_other_spelling);
        let value = desired.at(path).or_else(|| live?.at(path));
        value.is_some_and(|value| !value.is_zero())
    };
    field.computed_if.iter().any(is_set)
        || !(field.computed_unless.is_empty() || field.computed_unless.iter().any(is_set))
}

/// A live value as the files would declare it: without outputs, and without the entries that are
/// the vendor's, another writer's or ignored.
pub(super) fn own_part<'a>(
    field: &Field,
    live: &Value,
    prior: Option<&Value>,
    ignored: impl Iterator<Item = &'a [Step]>,
) -> Value {
    let mut own = live.clone();
    if let Some(mut foreign) = with_foreign_entries(field, None, prior, Some(live)) {
        ignored.for_each(|steps| keep_live_part(&mut foreign, Some(live), steps));
        match (&mut own, &foreign) {
            (Value::List(own), Value::List(foreign)) => {
                own.retain(|entry| !foreign.contains(entry));
            }
            (Value::Object(own), Value::Object(foreign)) => {
                own.retain(|key, _| !foreign.contains_key(key));
            }
            _ => {}
        }
    }
    drop_outputs(&field.kind, &mut own);
    own
}

fn drop_outputs(kind: &Kind, value: &mut Value) {
    match (kind, value) {
        (Kind::Object(fields), Value::Object(members)) => {
            for field in fields.iter() {
                if field.presence == Presence::Output {
                    members.remove(&field.name);
                } else if let Some(member) = members.get_mut(&field.name) {
                    drop_outputs(&field.kind, member);
                }
            }
        }
        (Kind::List { of, .. }, Value::List(items)) => {
            items.iter_mut().for_each(|item| drop_outputs(of, item));
        }
        _ => {}
    }
}
