//! Values as Terraform and its providers hold them, in a schema's terms.

use crate::compare::holds;
use crate::declared::effect_within;
use crate::schema::{ChangeEffect, Equality, Field, Fields, Identity, Kind, Presence};
use crate::{Object, Value, covers, path};

/// A resource's attributes in the schema's shape. Terraform keeps a single block as a list, and
/// writes `""` for text that is unset. Outputs, and what does not fit, are left out.
pub fn in_schema_shape(fields: &Fields, attributes: &Value) -> Value {
    let mut members = Object::new();
    for field in fields.iter().filter(|it| it.presence != Presence::Output) {
        let is_set = |value: &Value| {
            let is_empty = value.as_str() == Some("")
                || (field.block && value.as_list().is_some_and(<[_]>::is_empty));
            let means_unset = value.is_known() && field.unset.contains(&value.to_json());
            !is_empty && !means_unset
        };
        let value = ([&field.name].into_iter().chain(&field.aliases))
            .filter_map(|name| attributes.as_object()?.get(name))
            .filter_map(|value| shaped(&field.kind, field.shorthand.as_deref(), value))
            .find(is_set);
        members.extend(value.map(|value| (field.name.clone(), value)));
    }
    Value::Object(members)
}

fn shaped(kind: &Kind, shorthand: Option<&str>, value: &Value) -> Option<Value> {
    let entry = |of, (key, entry): (&String, _)| Some((key.clone(), shaped(of, None, entry)?));
    match (kind, value) {
        (_, Value::Unknown) => Some(Value::Unknown),
        (Kind::Object(_), Value::List(items)) => shaped(kind, None, items.first()?),
        (Kind::Object(inner), Value::Object(_)) => Some(in_schema_shape(inner, value)),
        (Kind::Object(inner), _) => {
            let mut block = Value::empty_object();
            block.put(shorthand?, Some(value.clone()));
            Some(in_schema_shape(inner, &block))
        }
        (Kind::List { of, .. }, Value::List(items)) => {
            let items = items.iter().filter_map(|it| shaped(of, shorthand, it));
            Some(Value::List(items.collect()))
        }
        (Kind::Map(of), Value::Object(entries)) => {
            let entries = entries.iter().filter_map(|it| entry(of, it));
            Some(Value::Object(entries.collect()))
        }
        (Kind::String, Value::String(_))
        | (Kind::Bool, Value::Bool(_))
        | (Kind::Integer | Kind::Number, Value::Number(_)) => Some(value.clone()),
        // Providers type some fields as text, to tell zero and false from unset.
        (Kind::Bool, Value::String(text)) => text.parse().ok().map(Value::Bool),
        (Kind::Integer | Kind::Number, Value::String(text)) => text.parse().ok().map(Value::Number),
        (Kind::String, Value::Bool(_) | Value::Number(_)) => Some(Value::String(value.to_string())),
        _ => None,
    }
}

/// The same place in what a provider is given and what it plans.
#[derive(Clone, Copy)]
pub struct Planned<'a> {
    /// `None` at the top for a create.
    pub prior: Option<&'a Value>,
    pub config: Option<&'a Value>,
    pub planned: Option<&'a Value>,
}

/// The fields that a plan sets out to change, of those that a read can tell about.
pub fn planned_paths(fields: &Fields, values: Planned<'_>) -> Vec<String> {
    let mut found = Vec::new();
    let is_create = values.prior.is_none();
    collect(
        fields,
        "",
        (values, is_create),
        ChangeEffect::InPlace,
        &mut found,
    );
    found
}

fn collect(
    fields: &Fields,
    prefix: &str,
    (block, is_create): (Planned<'_>, bool),
    outer: ChangeEffect,
    found: &mut Vec<String>,
) {
    for field in fields.iter().filter(|it| !it.write_only) {
        let (path, effect) = (
            path::child(prefix, &field.name),
            effect_within(field, outer),
        );
        let [prior, config, planned] =
            [block.prior, block.config, block.planned].map(|it| match it {
                Some(Value::Unknown) => it,
                _ => it?.at(&field.name),
            });
        if effect <= ChangeEffect::CreateOnly
            || (config.is_none() && (is_create || planned == Some(&Value::Unknown)))
        {
            continue;
        }
        let is_whole = field.switch && (prior.is_some() != planned.is_some());
        match &field.kind {
            Kind::Object(inner) if config != Some(&Value::Unknown) && (is_create || !is_whole) => {
                let here = Planned {
                    prior,
                    config,
                    planned,
                };
                let count = found.len();
                collect(inner, &path, (here, is_create), effect, found);
                if is_create && field.switch && found.len() == count {
                    found.push(path);
                }
            }
            _ if is_create || is_whole => found.push(path),
            _ => {
                let differs = match (prior, planned) {
                    (Some(prior), Some(planned)) => !mean_the_same(field, prior, planned),
                    (None, Some(planned)) => config.is_some() || !planned.is_zero(),
                    (Some(prior), None) => !prior.is_zero(),
                    (None, None) => false,
                };
                found.extend(differs.then_some(path));
            }
        }
    }
}

/// Every field but these, in as few paths as will do.
pub fn all_but(fields: &Fields, kept: &[String]) -> Vec<String> {
    fn collect(fields: &Fields, prefix: &str, kept: &[String], found: &mut Vec<String>) {
        for field in fields.iter() {
            let path = path::child(prefix, &field.name);
            match &field.kind {
                _ if kept.contains(&path) => {}
                Kind::Object(inner) if kept.iter().any(|it| covers(&path, it)) => {
                    collect(inner, &path, kept, found);
                }
                _ => found.push(path),
            }
        }
    }
    let mut found = Vec::new();
    collect(fields, "", kept, &mut found);
    found
}

/// Whether two canonical values ask for exactly the same. A looser match, such as of a version or of
/// a name with a path, could hide a real change.
pub fn mean_the_same(field: &Field, left: &Value, right: &Value) -> bool {
    let is_exact = field.wildcards.is_empty()
        && field.satisfied_by.is_empty()
        && matches!(
            field.equality,
            Equality::Exact | Equality::IgnoreCase | Equality::Slug | Equality::Float32
        );
    match (&field.kind, left, right) {
        _ if left == right => left.is_known(),
        (Kind::List { of, identity }, Value::List(left), Value::List(right))
            if matches!(**of, Kind::Object(_)) =>
        {
            let within = |these: &[Value], those: &[Value]| {
                these.iter().all(|it| it.is_known() && those.contains(it))
            };
            *identity != Identity::Ordered && within(left, right) && within(right, left)
        }
        _ => is_exact && holds(field, left, Some(right)) && holds(field, right, Some(left)),
    }
}
