//! Making a stand-in suit the field that it ends up in.

use trueup_core::schema::{Field, Kind, Presence};
use trueup_lang::{Type, Value, stand_in};

/// The last words of fields that pick from what a vendor offers, where no made-up text will do.
const CHOICES: [&str; 10] = [
    "location",
    "locations",
    "project",
    "region",
    "size",
    "type",
    "types",
    "version",
    "zone",
    "zones",
];

/// Null where the field is better left to its default.
pub(super) fn suited(field: &Field, given: &Value) -> Value {
    let word = field.name.rsplit('_').next().unwrap_or_default();
    let is_choice = CHOICES.contains(&word)
        || field.name == "project_id"
        || field.setting.is_some()
        || !field.allowed.is_empty()
        || matches!(field.kind, Kind::Bool | Kind::Integer | Kind::Number);
    let is_required = field.presence == Presence::Required && field.setting.is_none();
    let example = field.samples.first().or(field.allowed.first());
    match example {
        _ if !is_choice => shaped(&field.kind, given),
        _ if !is_required => Value::null(),
        Some(example) => Value::from_json(example),
        None => shaped(&field.kind, given),
    }
}

fn shaped(kind: &Kind, given: &Value) -> Value {
    match type_of(kind) {
        Some(ty) => stand_in::fit(given, &ty),
        None => given.clone(),
    }
}

/// `None` for objects, whose members are suited one by one.
fn type_of(kind: &Kind) -> Option<Type> {
    match kind {
        Kind::String => Some(Type::String),
        Kind::Bool => Some(Type::Bool),
        Kind::Integer | Kind::Number => Some(Type::Number),
        Kind::List { of, .. } => type_of(of).map(Type::list),
        Kind::Map(of) => type_of(of).map(Type::map),
        Kind::Object(_) => None,
    }
}
