//! Edits that can have no effect. They are no change, but they get a warning, since whoever made
//! one expects something of it.

use crate::diff::Stages;
use crate::schema::{Embedded, Field, Fields, Kind, ResourceSchema};
use crate::{Remark, Value, embedded, path, secrecy};

/// Whether the field is switched off by another, so that its value means nothing.
pub(crate) fn is_unused(field: &Field, stages: Stages<'_>) -> bool {
    field.unused_unless.as_deref().is_some_and(|switch| {
        let declared = (stages.desired.at(switch)).filter(|_| !stages.ignored.covers(switch));
        declared.or(stages.live.at(switch)) == Some(&Value::Bool(false))
    })
}

/// The switch that turns off the field at `path`, or a block around it.
pub(crate) fn unused_because<'f>(
    fields: &'f Fields,
    path: &str,
    stages: Stages<'_>,
) -> Option<&'f str> {
    let outer = path.match_indices('.').map(|(end, _)| &path[..end]);
    let mut around = outer.chain([path]).filter_map(|path| fields.at(path));
    around
        .find(|it| is_unused(it, stages))?
        .unused_unless
        .as_deref()
}

/// A warning for each such edit since the last apply.
pub(crate) fn edits(schema: &ResourceSchema, stages: Stages<'_>) -> Vec<Remark> {
    let mut found = Vec::new();
    if stages.prior.is_some_and(|prior| prior != stages.desired) {
        unused_fields(&schema.fields, "", stages, &mut found);
        let embedded = schema.embedded.iter();
        found.extend(embedded.flat_map(|embedded| fields_of_removed_child(embedded, stages)));
    }
    found
}

fn unused_fields(fields: &Fields, prefix: &str, stages: Stages<'_>, found: &mut Vec<Remark>) {
    for field in fields.iter() {
        let members = match &field.kind {
            Kind::Object(members) => Some(members),
            _ if field.unused_unless.is_some() => None,
            _ => continue,
        };
        let path = path::child(prefix, &field.name);
        if stages.desired.at(&path).is_none() {
            continue;
        }
        match (&field.unused_unless, members) {
            (Some(switch), _) if is_unused(field, stages) => {
                found.extend(warning(&path, stages, &format!("{switch} is false")));
            }
            (_, Some(members)) => unused_fields(members, &path, stages, found),
            _ => {}
        }
    }
}

fn fields_of_removed_child(embedded: &Embedded, stages: Stages<'_>) -> Vec<Remark> {
    let Some(implicit) = &embedded.implicit else {
        return Vec::new();
    };
    let Some(switch) = embedded::switched_off_by(implicit, stages.desired) else {
        return Vec::new();
    };
    // An older record has none of these fields, which does not make them edits.
    let is_recorded = |path: &String| stages.prior.and_then(|prior| prior.at(path)).is_some();
    if !implicit.fields.values().any(is_recorded) {
        return Vec::new();
    }
    let name = &implicit.name;
    let why = format!("it describes {name}, which does not exist under {switch}");
    let paths = implicit.fields.values();
    (paths.filter_map(|path| warning(path, stages, &why))).collect()
}

fn warning(path: &str, stages: Stages<'_>, why: &str) -> Option<Remark> {
    let desired = stages.desired.at(path)?;
    let is_edited = differs(stages.prior?.at(path), desired) && !stages.ignored.covers(path);
    is_edited.then(|| Remark {
        path: Some(path.to_owned()),
        message: format!("the edit to {path} has no effect, because {why}"),
    })
}

/// Members that only the record has do not count, since it holds the defaults of the creation too.
/// Nor does a secret, of which it has only a mask.
fn differs(prior: Option<&Value>, desired: &Value) -> bool {
    match (prior, desired) {
        (Some(Value::String(text)), _) if text == secrecy::MASK => false,
        (Some(Value::Object(prior)), Value::Object(members)) => {
            (members.iter()).any(|(name, member)| differs(prior.get(name), member))
        }
        (Some(Value::List(prior)), Value::List(items)) if prior.len() == items.len() => {
            (prior.iter().zip(items)).any(|(prior, item)| differs(Some(prior), item))
        }
        _ => desired.is_known() && prior != Some(desired),
    }
}
