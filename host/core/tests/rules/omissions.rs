//! Fields that ask for their default when the files leave them out.

use std::collections::BTreeMap;

use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};
use trueup_core::declared::{Occasion, add_defaults};
use trueup_core::omitted::{self, Enforced};
use trueup_core::schema::{Pool, ResourceSchema};
use trueup_core::{Diff, Ignored, Stages, Value};

use crate::value;

fn cluster() -> ResourceSchema {
    let block = |fields: Json| json!({"object": {"fields": fields}});
    let rule = block(json!([
        {"name": "range", "presence": "required"},
        {"name": "note", "omitted": "default", "on_removal": "clear"},
        {"name": "port", "kind": "integer", "omitted": "default"},
        {"name": "open", "kind": "bool", "omitted": "default", "default": true},
    ]));
    serde_json::from_value(json!({"fields": {"fields": [
        {"name": "auto", "kind": "bool", "effect": "replaces"},
        {"name": "zone", "presence": "computed"},
        {"name": "fqdn", "kind": "bool", "omitted": "default", "one_way": true},
        {"name": "memory", "block": true, "omitted": "default",
         "kind": block(json!([{"name": "policy", "presence": "computed"}]))},
        {"name": "shielded", "kind": "bool", "omitted": "default", "default": true, "computed_if": ["auto"]},
        {"name": "dns", "omitted": "default", "on_removal": "clear", "computed_if": ["auto"]},
        {"name": "stack", "omitted": "default", "absent": "v4", "unset": ["any"]},
        {"name": "labels", "kind": {"map": "string"}, "omitted": "default", "on_removal": "clear",
         "vendor_entries": ["sys-*"]},
        {"name": "rules", "block": true, "kind": {"list": {"of": rule, "identity": "ordered"}}},
        {"name": "export", "block": true, "switch": true, "omitted": "default", "on_removal": "clear",
         "kind": block(json!([
            {"name": "dataset", "presence": "required"},
            {"name": "since", "presence": "output"},
            {"name": "metered", "kind": "bool", "omitted": "default", "default": true, "on_removal": "clear"},
        ]))},
        {"name": "config", "block": true, "presence": "computed", "kind": block(json!([
            {"name": "spot", "kind": "bool", "omitted": "default", "effect": "replaces"},
            {"name": "repair", "kind": "bool", "omitted": "default", "default": true},
            {"name": "swap", "kind": "bool", "omitted": "default", "on_removal": "clear"},
            {"name": "tags", "kind": {"list": {"of": "string", "identity": "set"}}, "omitted": "default", "on_removal": "clear"},
            {"name": "sandbox", "block": true, "omitted": "default", "effect": "replaces", "kind": block(json!([
                {"name": "type", "presence": "required"}, {"name": "build"},
            ]))},
        ]))},
    ]}}))
    .unwrap()
}

fn pool() -> ResourceSchema {
    ResourceSchema {
        pool: Some(Pool::default()),
        ..cluster()
    }
}

/// An object, and what the state knows of it.
struct Known {
    schema: ResourceSchema,
    prior: Option<Value>,
    enforced: Enforced,
    ignored: Ignored,
    is_implicit: bool,
}

impl Known {
    fn imported(schema: ResourceSchema, declared: Json) -> Self {
        Self {
            schema,
            prior: Some(value(declared)),
            enforced: Enforced::default(),
            ignored: Ignored::default(),
            is_implicit: false,
        }
    }

    fn created(schema: ResourceSchema, declared: Json) -> Self {
        Self {
            enforced: Enforced::created(&schema, &[]),
            ..Self::imported(schema, declared)
        }
    }

    fn diff(&self, desired: &Value, live: &Value) -> Diff {
        let stages = Stages {
            prior: self.prior.as_ref(),
            hashes: &BTreeMap::new(),
            desired,
            live,
            ignored: &self.ignored,
        };
        omitted::diff(&self.schema, stages, &self.enforced, self.is_implicit)
    }

    /// The paths that are written with their new values, and those that are left with the cloud's.
    /// `shielded` is on unless `live` says otherwise.
    fn outcome(&self, desired: Json, mut live: Json) -> Json {
        live["shielded"] = live.get("shielded").cloned().unwrap_or(true.into());
        let diff = self.diff(&value(desired), &value(live));
        assert_eq!(diff.notes, []);
        let written = diff.changes.into_iter();
        let written: Json = written.map(|it| (it.path, json!(it.after))).collect();
        let left = diff.left.into_iter();
        let left: Json = left
            .map(|it| (it.change.path, json!(it.in_cloud)))
            .collect();
        json!([written, left])
    }
}

#[test]
fn drift_in_an_omitted_field_is_written_only_to_an_object_that_trueup_created() {
    let live = json!({"shielded": false, "stack": "v6", "zone": "a"});
    assert_eq!(
        Known::created(cluster(), json!({})).outcome(json!({}), live.clone()),
        json!([{"shielded": true, "stack": null}, {}])
    );
    let mut known = Known::imported(cluster(), json!({}));
    let left = json!([{}, {"shielded": false, "stack": "v6"}]);
    assert_eq!(known.outcome(json!({}), live.clone()), left);
    known.prior = None;
    assert_eq!(known.outcome(json!({}), live), left);
}

#[test]
fn an_absent_unset_or_zero_value_satisfies_an_omission() {
    let known = Known::created(cluster(), json!({}));
    for stack in ["v4", "any", ""] {
        let live = json!({"stack": stack, "labels": {"sys-a": "1"},
            "config": {"spot": false, "repair": true, "sandbox": {"build": "7"}}});
        assert_eq!(known.outcome(json!({"config": {}}), live), json!([{}, {}]));
    }
}

#[test]
fn a_deleted_line_is_enforced_then_and_afterwards() {
    let mut known = Known::imported(cluster(), json!({"stack": "v6"}));
    let live = json!({"stack": "v6", "dns": "own"});
    let expected = json!([{"stack": null}, {"dns": "own"}]);
    assert_eq!(known.outcome(json!({}), live.clone()), expected);

    let (prior, now) = (known.prior.take(), Value::empty_object());
    known.enforced = (known.enforced).after_edit(&known.schema, prior.as_ref(), &now);
    known.prior = Some(now);
    assert_eq!(known.outcome(json!({}), live), expected);
}

#[test]
fn a_default_that_the_first_release_recorded_is_not_a_deleted_line() {
    let recorded = json!({"shielded": true, "config": {"repair": true},
        "export": {"dataset": "d", "metered": true}});
    let known = Known::imported(cluster(), recorded.clone());
    let files = json!({"config": {}, "export": {"dataset": "d"}});
    assert_eq!(known.outcome(files.clone(), recorded), json!([{}, {}]));
    assert_eq!(
        known.outcome(
            files,
            json!({"shielded": false, "export": {"dataset": "d"}})
        ),
        json!([{}, {"shielded": false, "export.metered": false, "config.repair": false}])
    );
}

#[test]
fn an_omission_replaces_a_pool_and_nothing_else() {
    let was = json!({"config": {"spot": true, "repair": true, "sandbox": {"type": "g"}}});
    let files = json!({"config": {}});
    assert_eq!(
        Known::imported(pool(), was.clone()).outcome(files.clone(), was.clone()),
        json!([{"config.spot": null, "config.sandbox.type": null}, {}])
    );
    let known = Known::created(cluster(), was.clone());
    assert_eq!(
        known.outcome(files.clone(), was.clone()),
        json!([{}, {"config.spot": true, "config.sandbox.type": "g"}])
    );
    // Under -replace, the new object goes without them.
    let mut live = value(was);
    live.put("shielded", Some(Value::Bool(true)));
    let (files, left) = (value(files.clone()), known.diff(&value(files), &live).left);
    assert_eq!(omitted::inherit(&files, &left), files);
    assert!(
        left[0]
            .warning(&cluster().fields, false)
            .contains("-replace")
    );
}

#[test]
fn nothing_in_an_omitted_computed_block_is_compared() {
    let live = json!({"config": {"spot": true, "repair": false}});
    assert_eq!(
        Known::created(pool(), json!({})).outcome(json!({}), live),
        json!([{}, {}])
    );
}

#[test]
fn deleting_a_computed_block_clears_only_its_lists() {
    let was = json!({"config": {"spot": true, "swap": true, "tags": ["a"]}});
    let known = Known::created(pool(), was.clone());
    let mut live = value(was);
    live.put("shielded", Some(Value::Bool(true)));
    let diff = known.diff(&Value::empty_object(), &live);
    assert_eq!(diff.requests(), [("config.tags".to_owned(), None)]);
    assert_eq!(diff.notes.len(), 2, "{:?}", diff.notes);
}

#[test]
fn a_computed_member_goes_with_its_block_and_stays_without_its_line() {
    let live = json!({"memory": {"policy": "static"}});
    let known = Known::created(pool(), json!({}));
    assert_eq!(
        known.outcome(json!({}), live.clone()),
        json!([{"memory.policy": null}, {}])
    );
    assert_eq!(known.outcome(json!({"memory": {}}), live), json!([{}, {}]));
}

#[test]
fn what_cannot_be_turned_off_in_place_counts_as_replacing() {
    let on = json!({"fqdn": true, "shielded": true});
    assert_eq!(
        Known::created(cluster(), on.clone()).outcome(json!({}), on.clone()),
        json!([{}, {"fqdn": true}])
    );
    let diff = Known::created(pool(), on.clone()).diff(&Value::empty_object(), &value(on));
    assert!(diff.replaces());
}

#[test]
fn a_successor_inherits_what_is_left_and_is_not_replaced_for_it() {
    let files = value(json!({"config": {}}));
    let live = value(json!({"shielded": true, "labels": {"a": "1", "sys-a": "1"},
        "export": {"dataset": "d", "since": "today"}, "config": {"spot": true, "repair": true}}));
    let mut known = Known::imported(pool(), files.to_json());
    let left = known.diff(&files, &live).left;
    assert_eq!(
        omitted::inherit(&files, &left).to_json(),
        json!({"labels": {"a": "1"}, "export": {"dataset": "d", "metered": false},
            "config": {"spot": true}})
    );

    known.enforced = Enforced::created(&known.schema, &left);
    assert_eq!(known.diff(&files, &live).changes, []);
    // Writing the line and deleting it again ends the exception.
    known.prior = Some(value(json!({"config": {"spot": true}})));
    let changes = known.diff(&files, &live).requests();
    assert_eq!(changes, [("config.spot".to_owned(), None)]);
}

#[test]
fn an_object_that_was_created_before_its_adapter_opted_in_enforces_nothing() {
    assert!(Enforced::created(&crate::schema(), &[]).is_nothing());
}

#[test]
fn a_field_that_the_vendor_picks_is_not_compared_cleared_or_sent() {
    let live = json!({"auto": true, "dns": "own", "shielded": false});
    let known = Known::created(cluster(), json!({"auto": true, "dns": "own"}));
    assert_eq!(known.outcome(json!({"auto": true}), live), json!([{}, {}]));

    let created_with = |auto: Json| {
        let mut written = Value::from_json_with_unknowns(&json!({"auto": auto}));
        add_defaults(&cluster().fields, &mut written, Occasion::Creation);
        written.at("shielded").cloned()
    };
    assert_eq!(created_with(true.into()), None);
    assert_eq!(created_with(false.into()), Some(Value::Bool(true)));
    assert_eq!(created_with(Json::Null), Some(Value::Unknown));
}

#[test]
fn the_vendors_and_ignored_entries_of_an_omitted_map_stay() {
    let mut known = Known::created(cluster(), json!({}));
    known.ignored.paths = vec![r#"labels["x"]"#.parse().unwrap(), "stack".parse().unwrap()];
    let live = |labels| json!({"labels": labels, "stack": "v6"});
    let theirs = json!({"sys-a": "1", "x": "1"});
    assert_eq!(
        known.outcome(json!({}), live(theirs.clone())),
        json!([{}, {}])
    );
    assert_eq!(
        known.outcome(json!({}), live(json!({"sys-a": "1", "x": "1", "y": "1"}))),
        json!([{"labels": theirs}, {}])
    );
}

#[test]
fn a_switch_is_turned_on_with_its_defaults_and_off_as_a_whole() {
    let on = json!({"export": {"dataset": "d"}});
    assert_eq!(
        Known::imported(cluster(), json!({})).outcome(on.clone(), json!({})),
        json!([{"export": {"dataset": "d", "metered": true}}, {}])
    );
    assert_eq!(
        Known::created(cluster(), json!({})).outcome(json!({}), on),
        json!([{"export": null}, {}])
    );
}

#[test]
fn what_a_lists_entries_omit_follows_the_same_rules() {
    let rules = |rules: Json| json!({"rules": rules});
    let in_cloud = json!([{"range": "a", "note": "n", "port": 1, "open": false}]);
    let (files, live) = (rules(json!([{"range": "a"}])), rules(in_cloud.clone()));
    let imported = Known::imported(cluster(), files.clone());
    assert_eq!(
        imported.outcome(files.clone(), live.clone()),
        json!([{}, {"rules": in_cloud}])
    );
    let reset = json!([{"rules": [{"range": "a", "port": 0, "open": true}]}, {}]);
    for known in [
        Known::created(cluster(), files.clone()),
        Known::imported(cluster(), live.clone()),
    ] {
        assert_eq!(known.outcome(files.clone(), live.clone()), reset);
    }
    // An entry that is put in front takes nothing from the one that was there.
    let longer = rules(json!([{"range": "b"}, {"range": "a"}]));
    assert_eq!(
        imported.outcome(longer, live)[0],
        rules(json!([{"range": "b", "open": true}, in_cloud[0]]))
    );
}

#[test]
fn a_child_without_a_block_omits_things_only_in_the_blocks_that_its_parent_writes() {
    let mut known = Known::created(pool(), json!({}));
    known.is_implicit = true;
    assert_eq!(
        known.outcome(
            json!({"config": {}}),
            json!({"dns": "own", "config": {"repair": false}})
        ),
        json!([{"config.repair": true}, {}])
    );
}

#[test]
fn the_warning_names_the_line_and_keeps_a_secret() {
    let live = value(json!({"shielded": true, "config": {"spot": true, "repair": true}}));
    let known = Known::imported(pool(), json!({}));
    let left = known.diff(&value(json!({"config": {}})), &live).left;
    let warning = |is_sensitive| left[0].warning(&known.schema.fields, is_sensitive);
    assert!(warning(false).ends_with("write `spot = true` in config"));
    assert!(!warning(true).contains("true"));
}

fn object() -> impl Strategy<Value = Value> {
    let word = || maybe(prop::sample::select(&["", "a", "v4"][..]));
    let flag = || maybe(any::<bool>());
    let rule = (word(), maybe(0..2_i64), flag());
    let rules = prop::collection::btree_map("[ab]", rule, 0..3).prop_map(|rules| {
        let rule = |(range, (note, port, open))| {
            json!({"range": range, "note": note, "port": port, "open": open})
        };
        rules.into_iter().map(rule).collect::<Json>()
    });
    let export = flag().prop_map(|metered| json!({"dataset": "d", "metered": metered}));
    let config = (flag(), flag(), word()).prop_map(|(spot, repair, kind)| {
        json!({"spot": spot, "repair": repair, "sandbox": kind.map(|kind| json!({"type": kind}))})
    });
    (
        flag(),
        word(),
        word(),
        maybe(rules),
        maybe(export),
        maybe(config),
    )
        .prop_map(|(shielded, dns, stack, rules, export, config)| {
            value(
                json!({"shielded": shielded, "dns": dns, "stack": stack, "rules": rules,
                "export": export, "config": config}),
            )
        })
}

/// `whole` without the members that the bits of `mask` pick.
fn thinned(whole: &Value, mask: &mut u64) -> Value {
    match whole {
        Value::Object(members) => {
            let kept = members.iter().filter_map(|(name, member)| {
                *mask = mask.rotate_left(1);
                let is_required = ["range", "dataset", "type"].contains(&name.as_str());
                (is_required || *mask & 1 == 0).then(|| (name.clone(), thinned(member, mask)))
            });
            Value::Object(kept.collect())
        }
        Value::List(items) => Value::List(items.iter().map(|it| thinned(it, mask)).collect()),
        scalar => scalar.clone(),
    }
}

proptest! {
    #![proptest_config(Config { cases: 512, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_import_is_never_written_and_the_lines_that_it_names_make_it_match(live in object(), mut mask in any::<u64>()) {
        let files = thinned(&live, &mut mask);
        let known = Known::imported(pool(), files.to_json());
        let diff = known.diff(&files, &live);
        prop_assert_eq!(&diff.changes, &[]);
        prop_assert_eq!(known.diff(&omitted::inherit(&files, &diff.left), &live), Diff::default());
    }

    #[test]
    fn enforcing_omissions_settles(prior in object(), desired in object(), live in object()) {
        let known = Known::created(pool(), prior.to_json());
        let after = known.diff(&desired, &live).applied_to(&known.schema.fields, &live);
        let again = known.diff(&desired, &after);
        prop_assert_eq!((again.changes, again.left), (vec![], vec![]));
    }

    #[test]
    fn no_omission_replaces_a_cluster(live in object(), mut mask in any::<u64>()) {
        let known = Known::created(cluster(), live.to_json());
        prop_assert!(!known.diff(&thinned(&live, &mut mask), &live).replaces());
    }
}
