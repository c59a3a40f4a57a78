//! The declared side of a diff: defaults, leaves, and what to remember of it.

use crate::omitted::is_vendors_pick;
use crate::schema::{ChangeEffect, Field, Fields, Kind, Omitted, Presence};
use crate::{Value, path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    Creation,
    Update,
}

/// Adds the schema's defaults: all of them at creation, and later only those of local fields and,
/// inside written blocks, of fields that change in place. A field that says what omitting it means is
/// left to [`omitted::diff`](crate::omitted::diff).
pub fn add_defaults(fields: &Fields, value: &mut Value, occasion: Occasion) {
    let created = (occasion == Occasion::Creation).then(|| value.clone());
    fill(
        fields,
        value,
        created.as_ref(),
        false,
        ChangeEffect::InPlace,
    );
}

/// `created` is the whole value as it was written, if it is for a creation.
fn fill(
    fields: &Fields,
    value: &mut Value,
    created: Option<&Value>,
    in_block: bool,
    outer: ChangeEffect,
) {
    let Value::Object(members) = value else {
        return;
    };
    for field in fields.iter() {
        let effect = effect_within(field, outer);
        let outlasts_creation = effect == ChangeEffect::Local
            || (in_block
                && effect != ChangeEffect::Replaces
                && field.omitted == Omitted::Unmanaged
                && field.computed_if.is_empty());
        if !members.contains_key(&field.name)
            && let Some(default) = field.default.as_ref().and_then(Value::from_json)
            && let Some(default) = match created {
                Some(written) => unless_vendors_pick(field, written, default),
                None => outlasts_creation.then_some(default),
            }
        {
            members.insert(field.name.clone(), default);
        }
        match (&field.kind, members.get_mut(&field.name)) {
            (Kind::Object(inner), Some(block)) => fill(inner, block, created, true, effect),
            (Kind::List { of, .. }, Some(Value::List(items))) => {
                if let Kind::Object(inner) = &**of {
                    items
                        .iter_mut()
                        .for_each(|item| fill(inner, item, created, true, effect));
                }
            }
            _ => {}
        }
    }
}

fn unless_vendors_pick(field: &Field, written: &Value, default: Value) -> Option<Value> {
    let mut conditions = field.computed_if.iter();
    if conditions.any(|path| written.at(path) == Some(&Value::Unknown)) {
        return Some(Value::Unknown);
    }
    (!is_vendors_pick(field, written, None)).then_some(default)
}

/// A field's effect, given that of the block around it.
pub fn effect_within(field: &Field, outer: ChangeEffect) -> ChangeEffect {
    match (outer, field.effect) {
        (ChangeEffect::Local, _) | (_, ChangeEffect::Local) => ChangeEffect::Local,
        (ChangeEffect::CreateOnly, _) | (_, ChangeEffect::CreateOnly) => ChangeEffect::CreateOnly,
        (outer, own) => outer.max(own),
    }
}

/// A scalar, a whole collection, or a block with nothing known in it.
#[derive(Clone, Debug)]
pub struct Leaf<'a> {
    pub path: String,
    pub field: &'a Field,
    pub value: &'a Value,
    pub effect: ChangeEffect,
}

/// The leaves that `value` sets, in schema order. Outputs are left out.
pub fn leaves<'a>(fields: &'a Fields, value: &'a Value) -> Vec<Leaf<'a>> {
    fn collect<'a>(
        fields: &'a Fields,
        value: &'a Value,
        prefix: &str,
        outer: ChangeEffect,
        found: &mut Vec<Leaf<'a>>,
    ) {
        for field in fields
            .iter()
            .filter(|field| field.presence != Presence::Output)
        {
            let Some(value) = value.at(&field.name) else {
                continue;
            };
            let (path, effect) = (
                path::child(prefix, &field.name),
                effect_within(field, outer),
            );
            match (&field.kind, value) {
                (Kind::Object(inner), Value::Object(members)) if !members.is_empty() => {
                    collect(inner, value, &path, effect, found)
                }
                (Kind::Object(_), Value::Object(_)) if !field.switch => {}
                _ => found.push(Leaf {
                    path,
                    field,
                    value,
                    effect,
                }),
            }
        }
    }
    let mut found = Vec::new();
    collect(fields, value, "", ChangeEffect::InPlace, &mut found);
    found
}

/// What to remember as declared while a change is under way: everything that may be ours in the
/// cloud. Where both have a value the prior one stays, since the new one has not been seen there.
pub fn declared_meanwhile(prior: &Value, desired: &Value) -> Value {
    match (prior, desired) {
        (Value::Object(prior), Value::Object(desired)) => {
            let mut union = desired.clone();
            for (key, earlier) in prior {
                let merged = desired
                    .get(key)
                    .map_or_else(|| earlier.clone(), |now| declared_meanwhile(earlier, now));
                union.insert(key.clone(), merged);
            }
            Value::Object(union)
        }
        (Value::List(prior), Value::List(desired)) => Value::List(
            prior
                .iter()
                .chain(desired.iter().filter(|item| !prior.contains(item)))
                .cloned()
                .collect(),
        ),
        _ => prior.clone(),
    }
}

/// The paths of the `on_demand` fields for which `needed` is true.
pub fn on_demand(fields: &Fields, needed: &dyn Fn(&str) -> bool) -> Vec<String> {
    // This runs for every object, so only the few paths that count are spelled out.
    fn collect<'f>(fields: &'f Fields, above: &mut Vec<&'f str>, found: &mut Vec<String>) {
        for field in fields.iter() {
            above.push(&field.name);
            if field.on_demand {
                found.push(above.join("."));
            } else if let Kind::Object(inner) = &field.kind {
                collect(inner, above, found);
            }
            above.pop();
        }
    }
    let mut found = Vec::new();
    collect(fields, &mut Vec::new(), &mut found);
    found.retain(|path| needed(path));
    found
}
