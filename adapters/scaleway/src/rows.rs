//! Rows and calls that several types have.

use trueup_adapter_sdk::manifest::Naming;
use trueup_adapter_sdk::row::{string, string_set};
use trueup_adapter_sdk::{Map, Method, Row, Value, Via};

/// Takes only the members that change, inside blocks too.
pub(crate) static PATCH: Via = Via::new("patch", Method::Patch, "");

pub(crate) fn id() -> Row {
    string("id", "`REGION/UUID`, which is also what an import takes.")
        .output()
        .by_hand()
}

/// The provider's region only applies at creation, so that changing it never replaces anything.
pub(crate) fn region() -> Row {
    string("region", "By default the parent's, or else the provider's.")
        .computed()
        .unset_if("")
        .replaces()
        .in_path()
}

pub(crate) fn project_id() -> Row {
    string("project_id", "By default the provider's.")
        .computed()
        .unset_if("")
        .replaces()
}

pub(crate) fn organization_id() -> Row {
    string("organization_id", "The organization that owns it.").output()
}

pub(crate) fn tags(doc: &'static str) -> Row {
    string_set("tags", doc)
        .clears()
        .json_samples(r#"["blue"]"#, r#"["web", "green"]"#)
        .via(&PATCH)
}

pub(crate) fn created_at() -> Row {
    string("created_at", "When it was created.").output()
}

pub(crate) fn updated_at() -> Row {
    string("updated_at", "When it last changed.").volatile()
}

pub(crate) fn srn() -> Row {
    string(
        "srn",
        "Its Scaleway resource name, where the API gives one.",
    )
    .output()
}

/// How an object whose `name` is left out gets one. It may end up in a Kubernetes label's value.
pub(crate) fn naming(prefix: &str) -> Option<Naming> {
    Some(Naming {
        field: "name".into(),
        prefix_field: None,
        default_prefix: prefix.into(),
        max_length: 63,
    })
}

pub(crate) fn members(object: Value) -> Map<String, Value> {
    match object {
        Value::Object(members) => members,
        _ => Map::new(),
    }
}

pub(crate) fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}
