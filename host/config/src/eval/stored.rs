//! The values in Terraform's state of a block that has no adapter, and so no schema.

use serde_json::Value as Json;
use trueup_lang::{Type, Value};

use super::ForeignInstance;

/// Terraform's own types. Every attribute of theirs that is an object is dynamically typed.
const BUILT_IN: [&str; 2] = ["terraform_data", "terraform_remote_state"];

pub(super) fn attributes(instance: &ForeignInstance) -> Value {
    let is_built_in = BUILT_IN.contains(&instance.address.type_name.as_str());
    let is_marked = |name: &str| instance.sensitive.iter().any(|it| it == name);
    let attributes = instance.attributes.as_object().into_iter().flatten();
    Value::object(attributes.map(|(name, json)| {
        // `terraform_data` copies its input to its output without the mark.
        let is_sensitive =
            is_marked(name) || (is_built_in && name == "output" && is_marked("input"));
        let value = typed(json, is_built_in).unwrap_or_else(|| untyped(json));
        (name.as_str(), value.sensitive_if(is_sensitive))
    }))
}

/// One of a state's outputs. Terraform drops the mark of a sensitive one here, and trueup keeps it.
pub(super) fn output(json: &Json) -> Value {
    let value = Value::from_json(&json["value"]);
    let converted = type_of(&json["type"]).and_then(|ty| trueup_lang::convert(&value, &ty).ok());
    (converted.unwrap_or(value)).sensitive_if(json["sensitive"] == true)
}

/// A dynamically typed attribute is stored as `{"value": …, "type": …}`. Where a simple type is
/// named, that could as well be a map of two strings, so it counts only if `is_dynamic` says so.
fn typed(json: &Json, is_dynamic: bool) -> Option<Value> {
    let members = json.as_object().filter(|members| members.len() == 2)?;
    let (value, written) = (members.get("value")?, members.get("type")?);
    let ty = type_of(written).filter(|_| is_dynamic || written.is_array())?;
    trueup_lang::convert(&Value::from_json(value), &ty).ok()
}

fn untyped(json: &Json) -> Value {
    let inner = |json| typed(json, false).unwrap_or_else(|| untyped(json));
    match json {
        Json::Array(items) => Value::tuple(items.iter().map(inner)),
        Json::Object(members) => {
            Value::object(members.iter().map(|(name, it)| (name.as_str(), inner(it))))
        }
        scalar => Value::from_json(scalar),
    }
}

/// From the notation of `terraform output -json`.
fn type_of(json: &Json) -> Option<Type> {
    let Some([kind, of, ..]) = json.as_array().map(Vec::as_slice) else {
        return match json.as_str()? {
            "string" => Some(Type::String),
            "number" => Some(Type::Number),
            "bool" => Some(Type::Bool),
            "dynamic" => Some(Type::Any),
            _ => None,
        };
    };
    match kind.as_str()? {
        "list" => type_of(of).map(Type::list),
        "set" => type_of(of).map(Type::set),
        "map" => type_of(of).map(Type::map),
        "tuple" => {
            let elements: Option<Vec<_>> = of.as_array()?.iter().map(type_of).collect();
            elements.map(Type::tuple)
        }
        "object" => {
            let members = of.as_object()?.iter();
            let members = members.map(|(name, ty)| Some((name.as_str(), type_of(ty)?)));
            members.collect::<Option<Vec<_>>>().map(Type::object)
        }
        _ => None,
    }
}
