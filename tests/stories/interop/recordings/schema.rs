//! Holding what an adapter read to its own schema.

use trueup_adapter_sdk::Value;
use trueup_adapter_sdk::manifest::{Field, Kind};

/// Why `value` is not one that the field can have, if it is not.
pub(super) fn misfit(field: &Field, kind: &Kind, value: &Value) -> Option<String> {
    let fits = match (kind, value) {
        (Kind::Object(members), Value::Object(values)) => {
            return values.iter().find_map(|(name, value)| {
                let Some(member) = members.get(name) else {
                    return Some(format!("{name} is no field"));
                };
                misfit(member, &member.kind, value)
            });
        }
        (Kind::List { of, .. }, Value::Array(items)) => {
            return items.iter().find_map(|item| misfit(field, of, item));
        }
        (Kind::Map(of), Value::Object(entries)) => {
            return entries.values().find_map(|entry| misfit(field, of, entry));
        }
        (Kind::String, _) => value.is_string(),
        (Kind::Bool, _) => value.is_boolean(),
        (Kind::Integer, _) => value.is_i64(),
        (Kind::Number, _) => value.is_number(),
        _ => false,
    };
    (!fits).then(|| format!("{} cannot be {value}", field.name))
}
