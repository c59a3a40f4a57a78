//! What a Terraform provider's plan sets out to change.

use serde_json::{Value as Json, json};
use trueup_core::terraform::{Planned, all_but, in_schema_shape, planned_paths};

use crate::{schema, value};

fn paths(prior: Option<Json>, config: Json, planned: Json) -> Vec<String> {
    let fields = schema().fields;
    let shaped = |json| in_schema_shape(&fields, &value(json));
    let (prior, config, planned) = (prior.map(shaped), shaped(config), shaped(planned));
    let values = Planned {
        prior: prior.as_ref(),
        config: Some(&config),
        planned: Some(&planned),
    };
    planned_paths(&fields, values)
}

#[test]
fn an_update_changes_only_what_differs_in_meaning() {
    let prior = json!({"version": "1.30", "allow": ["a"], "password": "old",
        "config": [{"tags": ["a", "b"], "steps": ["a", "b"], "image": "COS"}]});
    let planned = json!({"version": "1.30.5", "allow": [], "password": "new", "size": 0,
        "config": [{"tags": ["b", "a"], "steps": ["b", "a"], "image": "cos"}]});
    let mut config = planned.clone();
    config["size"] = Json::Null;
    let changed = paths(Some(prior), config, planned);
    assert_eq!(changed, ["version", "allow", "config.steps"]);

    let ignored = all_but(&schema().fields, &changed);
    let is_ignored = |path: &str| ignored.iter().any(|it| it == path);
    assert!(is_ignored("config.tags") && is_ignored("size"));
    assert!(!is_ignored("config") && !is_ignored("config.steps"));
}

#[test]
fn a_create_changes_what_is_declared_even_if_that_is_zero() {
    let config = json!({"seed": 1, "scaling": [{}], "config": [{"quota": false}]});
    let mut planned = config.clone();
    planned["size"] = json!(3);
    assert_eq!(paths(None, config, planned), ["scaling", "config.quota"]);
}
