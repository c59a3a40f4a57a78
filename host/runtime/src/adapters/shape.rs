//! Values on their way to and from an adapter, held against its own schema.

use serde_json::Value as Json;
use trueup_core::Value;
use trueup_core::schema::{Fields, INLINE_IN, Kind};

/// The first thing about `value` that the schema does not allow. It never quotes the value.
pub(super) fn misfit(fields: &Fields, value: &Value) -> Option<String> {
    let (path, fault) = object_misfit(fields, value)?;
    Some(format!(
        "a value whose `{}` {fault}",
        path.trim_start_matches('.')
    ))
}

fn object_misfit(fields: &Fields, value: &Value) -> Option<(String, &'static str)> {
    let Some(members) = value.as_object() else {
        return Some((String::new(), "is not an object"));
    };
    members.iter().find_map(|(name, member)| {
        let (below, fault) = match fields.get(name) {
            Some(field) => kind_misfit(&field.kind, member)?,
            None => (String::new(), "is not in its schema"),
        };
        Some((format!(".{name}{below}"), fault))
    })
}

fn kind_misfit(kind: &Kind, value: &Value) -> Option<(String, &'static str)> {
    match (kind, value) {
        (_, Value::Unknown)
        | (Kind::String, Value::String(_))
        | (Kind::Bool, Value::Bool(_))
        | (Kind::Number, Value::Number(_)) => None,
        (Kind::Integer, Value::Number(number)) if !number.is_f64() => None,
        (Kind::List { of, .. }, Value::List(items)) => {
            items.iter().find_map(|item| kind_misfit(of, item))
        }
        (Kind::Map(of), Value::Object(entries)) => {
            entries.values().find_map(|entry| kind_misfit(of, entry))
        }
        (Kind::Object(fields), _) => object_misfit(fields, value),
        _ => Some((String::new(), "has the wrong type")),
    }
}

/// The fields that hold or contain an unknown, as far down as single blocks go.
pub(crate) fn unknown_paths(fields: &Fields, value: &Value) -> Vec<String> {
    let members = value.as_object().into_iter().flatten();
    let mut paths = Vec::new();
    for (name, member) in members.filter(|(_, member)| !member.is_known()) {
        match (fields.get(name).map(|field| &field.kind), member) {
            (Some(Kind::Object(inner)), Value::Object(_)) => {
                let below = unknown_paths(inner, member);
                paths.extend(below.iter().map(|path| format!("{name}.{path}")));
            }
            _ => paths.push(name.clone()),
        }
    }
    paths
}

/// A normalized value, in which `null` is unset. A field that had an unknown in it stays as it was:
/// the adapter may have moved or dropped the `null`, and it is normalized again once it is known.
pub(super) fn with_unknowns_of(fields: &Fields, input: &Value, normalized: &Json) -> Option<Value> {
    let mut value = Value::from_json(normalized)?;
    value.put(INLINE_IN, None);
    for path in unknown_paths(fields, input) {
        // What only a single block has is not the child's, known or not.
        let own = input.at(&path).filter(|_| fields.at(&path).is_some());
        value.put(&path, own.cloned());
    }
    Some(value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fields() -> Fields {
        let block = json!({"fields": [
            {"name": "size", "kind": "integer"},
            {"name": "labels", "kind": {"map": "string"}},
        ]});
        let fields = json!([{"name": "name"}, {"name": "config", "kind": {"object": block}}]);
        serde_json::from_value(json!({"fields": fields})).unwrap()
    }

    #[test]
    fn a_misfit_is_named_by_its_path() {
        let misfit = |json| misfit(&fields(), &Value::from_json(&json).unwrap());
        assert_eq!(misfit(json!({"config": {"labels": {"a": "b"}}})), None);
        assert_eq!(
            misfit(json!({"config": {"size": 1.5}})).unwrap(),
            "a value whose `config.size` has the wrong type"
        );
        assert_eq!(
            misfit(json!({"colour": "red"})).unwrap(),
            "a value whose `colour` is not in its schema"
        );
    }

    #[test]
    fn normalizing_can_neither_make_nor_lose_an_unknown() {
        let input = json!({"name": "A", "config": {"size": 1, "labels": {"a.b": null}}});
        let input = Value::from_json_with_unknowns(&input);
        assert_eq!(unknown_paths(&fields(), &input), ["config.labels"]);
        let reply = json!({"name": "a", "config": {"size": null, "labels": {}}});
        let expected = json!({"name": "a", "config": {"labels": {"a.b": null}}});
        assert_eq!(
            with_unknowns_of(&fields(), &input, &reply),
            Some(Value::from_json_with_unknowns(&expected))
        );
    }
}
