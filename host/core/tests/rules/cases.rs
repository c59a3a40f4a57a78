use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use trueup_core::declared::{Occasion, add_defaults, declared_meanwhile};
use trueup_core::{Ignored, Stages, Value, exposed, leftovers, secrecy};

use crate::{diff, diff_ignoring, schema, value};

/// Each changed path with its new value; `null` is a clear.
fn changes(prior: Json, desired: Json, live: Json) -> Json {
    let found = diff(&value(prior), &value(desired), &value(live))
        .changes
        .into_iter();
    found
        .map(|change| (change.path, json!(change.after)))
        .collect()
}

#[test]
fn unset_empty_zero_and_unknown_are_four_values() {
    let live = json!({"size": 2, "allow": ["a"]});
    assert_eq!(changes(json!({}), json!({}), live.clone()), json!({}));
    assert_eq!(
        changes(json!({}), json!({"size": 0, "allow": []}), live.clone()),
        json!({"size": 0, "allow": []})
    );
    let unknown = Value::from_json_with_unknowns(&json!({"size": null}));
    assert_eq!(
        diff(&unknown, &unknown, &value(live)).changes[0].after,
        Some(Value::Unknown)
    );
}

#[test]
fn a_deleted_line_clears_or_releases_as_the_schema_says() {
    let before = value(json!({"name": "n", "size": 2, "allow": ["a"]}));
    let found = diff(&before, &Value::empty_object(), &before);
    assert_eq!(found.requests(), [("allow".to_owned(), None)]);
    assert_eq!(found.warnings[0].message, "allow: anyone may connect");
    let released: Vec<_> = found
        .notes
        .iter()
        .filter_map(|note| note.path.as_deref())
        .collect();
    assert_eq!(released, ["name", "size"]);
}

#[test]
fn absent_in_a_reply_means_the_default() {
    let config = |config| json!({"config": config});
    assert_eq!(
        changes(
            json!({}),
            config(json!({"policy": "none", "quota": true})),
            json!({})
        ),
        json!({})
    );
    assert_eq!(
        changes(json!({}), config(json!({"quota": false})), json!({})),
        json!({"config.quota": false})
    );
    assert_eq!(
        changes(
            config(json!({"policy": "static"})),
            json!({}),
            config(json!({"policy": "none"}))
        ),
        json!({})
    );
}

#[test]
fn order_matters_only_in_an_ordered_list() {
    let lists = |items: Json| json!({"config": {"tags": items, "steps": items}});
    assert_eq!(
        changes(
            json!({}),
            lists(json!(["b", "a"])),
            lists(json!(["a", "b"]))
        ),
        json!({"config.steps": ["b", "a"]})
    );
}

#[test]
fn only_our_keys_of_a_shared_map_are_ours_to_remove() {
    let billing = |billing| json!({"billing": billing});
    let found = changes(
        billing(json!({"old": "1"})),
        billing(json!({"new": "1"})),
        billing(json!({"old": "1", "theirs": "1"})),
    );
    assert_eq!(found, billing(json!({"new": "1", "theirs": "1"})));
}

#[test]
fn a_sensitive_key_is_not_remembered_and_is_still_ours_to_remove() {
    let declared =
        value(json!({"billing": {"hushed-key": "1"}, "config": {"labels": {"quiet-key": "1"}}}));
    let sensitive = ["billing", "config", "config.labels"].map(str::to_owned);
    assert_eq!(
        secrecy::secrets_in(&declared, &sensitive)[..2],
        ["hushed-key", "quiet-key"]
    );
    assert!(!secrecy::secrets_in(&declared, &sensitive).contains(&"labels".to_owned()));

    let prior =
        secrecy::masked_declaration(&schema().fields, &declared.into(), &sensitive).to_json();
    assert!(!prior.to_string().contains("-key") && prior["config"]["labels"].is_object());
    let live = json!({"billing": {"hushed-key": "1", "theirs": "1"}});
    assert_eq!(
        changes(prior, json!({"billing": {}}), live),
        json!({"billing": {"theirs": "1"}})
    );
}

#[test]
fn a_keyed_entry_keeps_the_members_that_are_the_servers() {
    let taints = |taints| json!({"config": {"taints": taints}});
    let live = taints(json!([{"key": "a", "value": "1", "note": "kept"}, {"key": "sys-gpu"}]));
    let after = json!([{"key": "a", "note": "kept"}, {"key": "sys-gpu"}]);
    assert_eq!(
        changes(json!({}), taints(json!([{"key": "a"}])), live),
        json!({"config.taints": after})
    );
}

#[test]
fn versions_compare_by_component_and_by_direction() {
    let outcome = |prior: &str, desired: &str, live: &str| {
        let [prior, desired, live] =
            [prior, desired, live].map(|version| value(json!({"version": version})));
        let found = diff(&prior, &desired, &live);
        (found.changes.len(), found.notes.len(), found.refusals.len())
    };
    assert_eq!(outcome("1.30", "1.30", "1.30.5-gke.1"), (0, 0, 0));
    assert_eq!(outcome("1.24.6", "1.24.8", "1.24.6"), (1, 0, 0));
    assert_eq!(outcome("1.24.6", "1.24.6", "1.24.10"), (0, 1, 0));
    assert_eq!(outcome("1.30", "1.3", "1.30.5"), (0, 0, 1));
}

#[test]
fn an_autoscaler_owns_the_count_and_new_bounds_clamp_it() {
    let pool = |size: i64, min: i64| json!({"size": size, "scaling": {"min": min, "max": 8}});
    assert_eq!(changes(pool(3, 1), pool(3, 1), pool(8, 1)), json!({}));
    assert_eq!(
        changes(pool(3, 2), pool(3, 3), pool(2, 2)),
        json!({"scaling.min": 3, "size": 3})
    );
    assert_eq!(
        changes(pool(3, 2), pool(3, 3), pool(4, 2)),
        json!({"scaling.min": 3})
    );
    assert_eq!(
        changes(pool(3, 2), pool(3, 3), pool(2, 3)),
        json!({"size": 3}),
        "the bounds came in an earlier call"
    );
    assert_eq!(
        changes(pool(3, 1), json!({"size": 3}), pool(8, 1)),
        json!({"scaling": null, "size": 3})
    );
}

#[test]
fn ignore_changes_reaches_a_single_key() {
    let labels = |labels| value(json!({"config": {"labels": labels}}));
    let (desired, live) = (
        labels(json!({"a": "1", "x": "ours"})),
        labels(json!({"x": "theirs"})),
    );
    let found = diff_ignoring(&desired, &desired, &live, &[r#"config[0].labels["x"]"#]);
    assert_eq!(
        found.changes[0].after,
        Some(value(json!({"a": "1", "x": "theirs"})))
    );
    assert_eq!(
        diff_ignoring(&desired, &desired, &live, &["config"]).changes,
        []
    );
}

#[test]
fn a_write_only_field_compares_by_its_hash() {
    let hash = secrecy::salted_hash("salt", &"old".into());
    let hashes = BTreeMap::from([("password".to_owned(), hash)]);
    let count = |password: &str| {
        let (desired, live) = (value(json!({"password": password})), Value::empty_object());
        let stages = Stages {
            prior: Some(&live),
            hashes: &hashes,
            desired: &desired,
            live: &live,
            ignored: &Ignored::default(),
        };
        trueup_core::diff(&schema(), stages).changes.len()
    };
    assert_eq!((count("old"), count("new")), (0, 1));
}

#[test]
fn a_default_that_would_replace_applies_only_at_creation() {
    let filled = |occasion| {
        let mut written = value(json!({"config": {}}));
        add_defaults(&schema().fields, &mut written, occasion);
        written.at("config.spot").cloned()
    };
    assert_eq!(
        (filled(Occasion::Creation), filled(Occasion::Update)),
        (Some(Value::Bool(false)), None)
    );
}

#[test]
fn an_unfinished_change_leaves_both_old_and_new_fields_ours() {
    let meanwhile = declared_meanwhile(
        &value(json!({"allow": ["a"]})),
        &value(json!({"config": {"tags": ["t"]}})),
    );
    let live = value(json!({"allow": ["a"], "config": {"tags": ["t"]}}));
    assert_eq!(
        diff(&meanwhile, &Value::empty_object(), &live)
            .changes
            .len(),
        2
    );
}

#[test]
fn a_change_makes_the_outputs_that_it_affects_unknown() {
    let (before, after) = (value(json!({"size": 1})), value(json!({"size": 2})));
    assert_eq!(
        exposed::affected_paths(&schema().fields, &diff(&before, &after, &before)),
        ["nodes"]
    );
}

#[test]
fn leftovers_are_clearable_fields_that_the_files_leave_out() {
    let live = value(
        json!({"size": 2, "allow": ["a"], "billing": {"x": "1"}, "config": {"labels": {"sys-x": "1"}}}),
    );
    let found = leftovers(
        &schema(),
        &Value::empty_object(),
        &live,
        &Ignored::default(),
    );
    assert_eq!(found, [("allow".to_owned(), value(json!(["a"])))]);
}
