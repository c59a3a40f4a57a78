//! Label, field and node selectors.

use serde_json::{Value, json};

use crate::json::Fields;

/// Whether labels meet a `{key, operator, values}` requirement.
fn meets(labels: &Value, requirement: &Value) -> bool {
    let label = labels.get(requirement.text("key"));
    let listed = label.is_some_and(|label| requirement.list("values").contains(label));
    match requirement.text("operator") {
        "In" => listed,
        "NotIn" => !listed,
        "Exists" => label.is_some(),
        "DoesNotExist" => label.is_none(),
        _ => false,
    }
}

pub(super) fn has_labels(object: &Value, wanted: &Value) -> bool {
    let labels = object.at("metadata.labels");
    wanted
        .as_object()
        .into_iter()
        .flatten()
        .all(|(key, value)| labels[key] == *value)
}

/// A `LabelSelector`, or a term of a `NodeSelector`. A missing one selects nothing.
pub(super) fn selects(selector: &Value, object: &Value) -> bool {
    !selector.is_null()
        && has_labels(object, selector.at("matchLabels"))
        && selector
            .list("matchExpressions")
            .iter()
            .all(|rule| meets(object.at("metadata.labels"), rule))
}

/// A `NodeSelector`. A missing one allows any node.
pub(super) fn allows(selector: &Value, node: &Value) -> bool {
    selector.is_null()
        || selector
            .list("nodeSelectorTerms")
            .iter()
            .any(|term| selects(term, node))
}

/// Turns the `labelSelector` of a query into a `LabelSelector`.
pub(super) fn parse_labels(query: &str) -> Value {
    let mut in_set = false;
    let terms = query.split(|letter| {
        in_set = (in_set || letter == '(') && letter != ')';
        letter == ',' && !in_set
    });
    let rules: Vec<_> = terms
        .map(str::trim)
        .filter(|term| !term.is_empty())
        .map(requirement)
        .collect();
    json!({ "matchExpressions": rules })
}

fn requirement(term: &str) -> Value {
    let operators = [
        (" notin ", "NotIn"),
        (" in ", "In"),
        ("!=", "NotIn"),
        ("==", "In"),
        ("=", "In"),
    ];
    let binary = operators
        .iter()
        .find_map(|(sign, operator)| Some((term.split_once(sign)?, operator)));
    match (binary, term.strip_prefix('!')) {
        (Some(((key, values), operator)), _) => {
            let values: Vec<_> = values
                .trim_matches([' ', '(', ')'])
                .split(',')
                .map(str::trim)
                .collect();
            json!({ "key": key.trim(), "operator": operator, "values": values })
        }
        (None, Some(key)) => json!({ "key": key, "operator": "DoesNotExist" }),
        (None, None) => json!({ "key": term, "operator": "Exists" }),
    }
}

/// The `fieldSelector` of a query, such as `spec.nodeName=a,status.phase!=Failed`.
pub(super) fn has_fields(object: &Value, query: &str) -> bool {
    query
        .split(',')
        .filter(|term| !term.is_empty())
        .map(requirement)
        .all(|rule| {
            let path = rule.text("key");
            meets(&json!({ path: object.text(path) }), &rule)
        })
}
