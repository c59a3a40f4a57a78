//! Making a stand-in suit the field that it ends up in.

use std::net::Ipv4Addr;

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
    if let Some((items, most)) = given.as_items().zip(field.max_items)
        && items.len() > most as usize
        && items
            .iter()
            .all(|it| it.as_str().is_some() && stand_in::is_in(it))
    {
        let fewer = Value::tuple(items[..most as usize].to_vec());
        return suited(field, &fewer.sensitive_if(given.is_sensitive()));
    }
    let word = field.name.rsplit('_').next().unwrap_or_default();
    let is_choice = CHOICES.contains(&word)
        || field.name == "project_id"
        || field.setting.is_some()
        || !field.allowed.is_empty()
        || matches!(field.kind, Kind::Bool | Kind::Integer | Kind::Number);
    let is_required = field.presence == Presence::Required && field.setting.is_none();
    let example = field.samples.first().or(field.allowed.first());
    let usual = example
        .map(|it| it.get(0).unwrap_or(it))
        .and_then(|it| it.as_str());
    let is_range = (word != "name" && field.name.contains("cidr"))
        || usual.is_some_and(|it| {
            it.split_once('/')
                .is_some_and(|(ip, _)| ip.parse::<Ipv4Addr>().is_ok())
        });
    match example {
        // With no example to go by, the vendor knows best how large the range has to be.
        None if is_range && !is_required && field.kind == Kind::String => Value::null(),
        _ if is_range => as_ranges(&shaped(&field.kind, given), usual),
        _ if matches!((word, &field.kind), ("count" | "nodes", Kind::Integer)) => 1.into(),
        _ if !is_choice => shaped(&field.kind, given),
        _ if !is_required => Value::null(),
        Some(example) => Value::from_json(example),
        None => shaped(&field.kind, given),
    }
}

/// Turns each stand-in that is not yet an address range into one, as long as the `usual` one.
fn as_ranges(value: &Value, usual: Option<&str>) -> Value {
    if let Some(items) = value.as_items() {
        let items = items.iter().map(|item| as_ranges(item, usual));
        return Value::tuple(items).sensitive_if(value.is_sensitive());
    }
    let length = usual.and_then(|it| it.split_once('/')?.1.parse::<u8>().ok());
    let is_small = length.is_some_and(|length| (25..32).contains(&length));
    let is_range = |text: &str| {
        let address = text.split('/').next().unwrap_or(text);
        address.parse::<Ipv4Addr>().is_ok() && text.contains('/')
    };
    match value.as_str().filter(|_| stand_in::is_in(value)) {
        Some(text) if !is_range(text) || (is_small && text.ends_with("/20")) => {
            let range = stand_in::range(text, length.unwrap_or(24));
            Value::from(range).sensitive_if(value.is_sensitive())
        }
        _ => value.clone(),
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
