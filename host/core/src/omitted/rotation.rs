//! What a pool keeps through a change that its Terraform provider plans as an update.
//!
//! Such a provider makes the pool again from a reading of the old one, so whatever the files leave
//! to the vendor or ignore stays as it is. A successor that went back to the vendor's defaults
//! would change its image, version and labels with no word in the plan.

use super::left::Left;
use super::meaning::own_part;
use crate::compare::{compared, is_cleared};
use crate::schema::{ChangeEffect, Field, Kind, Omitted, ResourceSchema};
use crate::{Desired, Diff, FieldChange, Value, covers, holds, overlaps, path};

/// Whether a pool that is replaced for a change at this path still counts as the same pool. Its
/// name is among these, because a stopgap differs in nothing else.
pub fn survives_change(schema: &ResourceSchema, path: &str) -> bool {
    let Some(pool) = schema.pool.as_ref().filter(|it| !it.rotated.is_empty()) else {
        return false;
    };
    let name = schema.naming.iter().map(|it| &it.field);
    let always_replaces =
        |it: &Field| it.effect == ChangeEffect::Replaces && covers(&it.name, path);
    (pool.rotated.iter().chain(name)).any(|it| covers(it, path))
        || !schema.fields.iter().any(always_replaces)
}

/// The settings that the successor takes over. There are none unless `diff` is a rotation.
pub(crate) fn kept_by_rotation(desired: &Desired, live: &Value, diff: &Diff) -> Vec<Left> {
    let mut causes = (diff.changes.iter()).filter(|it| it.effect == ChangeEffect::Replaces);
    match diff.replaces() && causes.all(|it| survives_change(&desired.kind.schema, &it.path)) {
        true => undecided(desired, live, diff),
        false => Vec::new(),
    }
}

/// The values in `live` of the fields on which neither the files nor `diff` have a say.
pub(super) fn undecided(desired: &Desired, live: &Value, diff: &Diff) -> Vec<Left> {
    let schema = &desired.kind.schema;
    let Some(pool) = schema.pool.as_ref().filter(|it| !it.rotated.is_empty()) else {
        return Vec::new();
    };
    let is_decided = |field: &Field| {
        field.name == pool.count
            || field.expected.is_some()
            || desired.kind.is_identity(&field.name)
            // The members of a block may depend on each other, so an edit to one decides them all.
            || (diff.changes.iter()).any(|it| overlaps(&it.path, &field.name))
    };
    let mut kept = Vec::new();
    for field in compared(&schema.fields).filter(|it| !is_decided(it)) {
        collect(desired, live, field, field.name.clone(), &mut kept);
    }
    kept.retain(|it| !(diff.left.iter()).any(|left| overlaps(&left.change.path, &it.change.path)));
    kept
}

fn collect(desired: &Desired, live: &Value, field: &Field, path: String, kept: &mut Vec<Left>) {
    let Some(held) = live.at(&path) else { return };
    if let Kind::Object(members) = &field.kind {
        for member in compared(members) {
            let inner = path::child(&path, &member.name);
            collect(desired, live, member, inner, kept);
        }
        return;
    }
    let declared = desired.value.at(&path);
    let is_ignored = desired.ignored.covers(&path);
    let in_cloud = own_part(field, held, None, std::iter::empty());
    let is_kept = match declared {
        Some(declared) => is_ignored && !holds(field, declared, Some(held)),
        None => {
            (is_ignored || field.omitted == Omitted::Unmanaged)
                && !is_cleared(field, Some(&in_cloud))
        }
    };
    if is_kept {
        kept.push(Left {
            change: FieldChange {
                path,
                before: Some(held.clone()),
                after: Some(in_cloud.clone()),
                effect: field.effect,
                implied: false,
            },
            in_cloud,
            awaits_replacement: false,
        });
    }
}
