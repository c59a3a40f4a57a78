use proptest::collection::{btree_map, btree_set, vec};
use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use trueup_core::declared::leaves;
use trueup_core::{Value, covers, holds};

use crate::{diff, schema, value};

/// Few enough words that two values often share some.
fn word() -> impl Strategy<Value = String> {
    prop::sample::select(&["", "a", "b", "c", "é", "sys-x"][..]).prop_map(str::to_owned)
}

fn words() -> impl Strategy<Value = Vec<String>> {
    btree_set(word(), 0..5)
        .prop_map(Vec::from_iter)
        .prop_shuffle()
}

fn resource() -> impl Strategy<Value = Value> {
    let map = || btree_map(word(), word(), 0..4);
    let taints = btree_map(word(), (maybe(word()), maybe(word())), 0..4).prop_map(|taints| {
        let taint = |(key, (value, note))| json!({"key": key, "value": value, "note": note});
        taints.into_iter().map(taint).collect::<Vec<_>>()
    });
    let policy = prop::sample::select(&["none", "static"][..]);
    let config = (
        maybe(words()),
        maybe(vec(word(), 0..4)),
        maybe(map()),
        maybe(taints),
        maybe(policy),
        maybe(any::<bool>()),
    );
    let config = config.prop_map(|(tags, steps, labels, taints, policy, quota)| {
        json!({"tags": tags, "steps": steps, "labels": labels, "taints": taints, "policy": policy, "quota": quota})
    });
    (maybe(word()), maybe(0..4_i64), maybe(words()), maybe(map()), maybe(config))
        .prop_map(|(name, size, allow, billing, config)| value(json!({"name": name, "size": size, "allow": allow, "billing": billing, "config": config})))
}

proptest! {
    #![proptest_config(Config { cases: 512, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_value_against_itself_has_no_diff(same in resource()) {
        prop_assert_eq!(diff(&same, &same, &same).changes, []);
    }

    #[test]
    fn permuting_a_set_is_no_diff(live in resource(), turn in 0..5_usize) {
        let mut desired = live.clone();
        for path in ["allow", "config.tags", "config.taints"] {
            if let Some(Value::List(items)) = live.at(path) {
                let mut items = items.clone();
                let turn = turn % items.len().max(1);
                items.rotate_left(turn);
                items.reverse();
                desired.put(path, Some(Value::List(items)));
            }
        }
        prop_assert_eq!(diff(&live, &desired, &live).changes, []);
    }

    #[test]
    fn applying_a_diff_gives_the_desired_value(prior in resource(), desired in resource(), live in resource()) {
        let fields = schema().fields;
        let after = diff(&prior, &desired, &live).applied_to(&fields, &live);
        prop_assert_eq!(diff(&prior, &desired, &after).changes, []);
        // Judged without the diff too, in the fields where no entry is someone else's.
        for leaf in leaves(&fields, &desired) {
            match (leaf.value, after.at(&leaf.path)) {
                (Value::Object(ours), all) => {
                    prop_assert!(ours.iter().all(|(key, entry)| all.and_then(Value::as_object).and_then(|all| all.get(key)) == Some(entry)));
                }
                (_, all) if leaf.field.vendor_entries.is_empty() => prop_assert!(holds(leaf.field, leaf.value, all), "{}", leaf.path),
                _ => {}
            }
        }
    }

    #[test]
    fn undeclared_fields_never_change(prior in resource(), desired in resource(), live in resource()) {
        let fields = schema().fields;
        let after = diff(&prior, &desired, &live).applied_to(&fields, &live);
        for leaf in leaves(&fields, &live) {
            let declares = |stage: &Value| leaves(&fields, stage).iter().any(|declared| covers(&declared.path, &leaf.path));
            if !declares(&prior) && !declares(&desired) {
                prop_assert_eq!(after.at(&leaf.path), Some(leaf.value));
            }
        }
    }

    #[test]
    fn the_vendors_entries_survive_every_change(prior in resource(), desired in resource(), live in resource()) {
        let after = diff(&prior, &desired, &live).applied_to(&schema().fields, &live);
        let label = |stage: &Value| stage.at("config.labels.sys-x").cloned();
        prop_assert_eq!(label(&after), label(&desired).or(label(&live)));
    }

    #[test]
    fn deleting_a_line_never_replaces(prior in resource(), live in resource()) {
        prop_assert!(!diff(&prior, &Value::empty_object(), &live).replaces());
    }
}
