//! A pool whose zones differ in size.

use std::collections::BTreeMap;

use serde_json::json;
use trueup_core::schema::{Pool, ResourceSchema};
use trueup_core::{Diff, Ignored, Stages, Value, pool};

use super::value;

fn schema() -> ResourceSchema {
    let limits = ["min", "max", "total_min", "total_max"]
        .map(|name| json!({"name": name, "kind": "integer", "on_removal": "clear"}));
    serde_json::from_value(json!({
        "pool": {
            "count": "size", "count_per_zone": true, "zones": "zones", "zone_counts": "sizes",
            "autoscaler": "scaling", "minimum": "scaling.min", "maximum": "scaling.max",
            "total_minimum": "scaling.total_min", "total_maximum": "scaling.total_max",
        },
        "fields": {"fields": [
            {"name": "size", "kind": "integer"},
            {"name": "zones", "kind": {"list": {"of": "string", "identity": "set"}}},
            {"name": "sizes", "kind": {"map": "integer"}, "presence": "output"},
            {"name": "scaling", "block": true, "switch": true, "kind": {"object": {"fields": limits}}},
        ]},
    }))
    .unwrap()
}

fn shape() -> Pool {
    schema().pool.unwrap()
}

fn live([a, b, c]: [i64; 3]) -> Value {
    value(
        json!({"size": (a + b + c) / 3, "zones": ["a", "b", "c"], "sizes": {"a": a, "b": b, "c": c}}),
    )
}

fn diff(desired: serde_json::Value, live: &Value) -> Diff {
    let stages = Stages {
        prior: Some(&Value::empty_object()),
        hashes: &BTreeMap::new(),
        desired: &value(desired),
        live,
        ignored: &Ignored::default(),
    };
    trueup_core::diff(&schema(), stages)
}

#[test]
fn new_limits_resize_only_when_one_count_suits_every_zone() {
    // The sizes, the limits, the count that is sent, and whether there is a warning.
    for (sizes, limits, count, warns) in [
        ([5, 0, 0], json!({"min": 0, "max": 6}), None, false),
        ([5, 0, 0], json!({"min": 2, "max": 6}), None, true),
        ([5, 0, 0], json!({"max": 3}), None, true),
        ([2, 0, 1], json!({"min": 2, "max": 6}), Some(2), false),
        ([5, 4, 3], json!({"max": 3}), Some(3), false),
        (
            [1, 0, 1],
            json!({"total_min": 5, "total_max": 9}),
            Some(2),
            false,
        ),
        (
            [1, 0, 1],
            json!({"total_min": 5, "total_max": 5}),
            None,
            true,
        ),
        (
            [4, 0, 0],
            json!({"total_min": 5, "total_max": 9}),
            None,
            true,
        ),
        ([3, 3, 2], json!({"total_max": 7}), Some(2), false),
        ([1, 1, 1], json!({"total_max": 2}), None, true),
    ] {
        let diff = diff(json!({"scaling": limits}), &live(sizes));
        let resize = diff.changes.iter().find(|change| change.path == "size");
        let sent = resize.and_then(|change| change.after.as_ref()?.as_i64());
        let outcome = (sent, !diff.warnings.is_empty());
        assert_eq!(outcome, (count, warns), "{sizes:?} under {limits}");
    }
}

#[test]
fn nodes_that_one_zone_gains_do_not_make_up_for_those_that_another_loses() {
    let live = live([4, 1, 1]);
    let removed = |desired| pool::nodes_removed(&shape(), &live, &diff(desired, &live));
    assert_eq!(pool::node_total(&shape(), &live), 6);
    assert_eq!(removed(json!({"size": 2})), 2);
    assert_eq!(removed(json!({"size": 4})), 0);
    assert_eq!(removed(json!({"zones": ["b", "c", "d"]})), 4);
}

#[test]
fn a_successor_has_room_for_the_busiest_zone() {
    let count = |desired| pool::successor_count(&shape(), &live([5, 0, 1]), &value(desired));
    assert_eq!(count(json!({})), 5);
    assert_eq!(count(json!({"zones": ["a"]})), 6);
    assert_eq!(count(json!({"scaling": {"max": 3}})), 3);
    assert_eq!(count(json!({"scaling": {"total_min": 20}})), 7);
}
