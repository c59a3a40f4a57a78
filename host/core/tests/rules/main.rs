//! The rules of the diff, on a small made-up resource type.

mod cases;
mod discovery;
mod omissions;
mod planned;
mod properties;
mod sizes;

use std::collections::BTreeMap;

use serde_json::json;
use trueup_core::schema::ResourceSchema;
use trueup_core::{Diff, Ignored, Stages, Value};

fn schema() -> ResourceSchema {
    let set = json!({"list": {"of": "string", "identity": "set"}});
    let taint = json!({"object": {"fields": [
        {"name": "key"}, {"name": "value", "on_removal": "clear"}, {"name": "note", "presence": "computed"},
    ]}});
    serde_json::from_value(json!({
        "identity": ["name"],
        "pool": {"count": "size", "autoscaler": "scaling", "minimum": "scaling.min", "maximum": "scaling.max"},
        "fields": {"fields": [
            {"name": "name", "effect": "replaces", "on_removal": "clear"},
            {"name": "size", "kind": "integer", "affects": ["nodes"]},
            {"name": "nodes", "kind": set, "presence": "output"},
            {"name": "version", "equality": "version", "effect": "rolls_nodes"},
            {"name": "password", "write_only": true, "sensitive": true},
            {"name": "seed", "kind": "integer", "effect": "create_only"},
            {"name": "allow", "kind": set, "on_removal": "clear", "opens_access": "anyone may connect"},
            {"name": "billing", "kind": {"map": "string"}, "on_removal": "clear", "shared": true},
            {"name": "scaling", "block": true, "switch": true, "on_removal": "clear", "kind": {"object": {"fields": [
                {"name": "min", "kind": "integer"}, {"name": "max", "kind": "integer"},
            ]}}},
            {"name": "config", "block": true, "kind": {"object": {"fields": [
                {"name": "tags", "kind": set, "on_removal": "clear"},
                {"name": "steps", "kind": {"list": {"of": "string", "identity": "ordered"}}, "on_removal": "clear"},
                {"name": "labels", "kind": {"map": "string"}, "on_removal": "clear", "vendor_entries": ["sys-*"]},
                {"name": "taints", "kind": {"list": {"of": taint, "identity": {"keyed": ["key"]}}},
                 "on_removal": "clear", "vendor_entries": ["sys-*"]},
                {"name": "policy", "absent": "none", "on_removal": "clear"},
                {"name": "quota", "kind": "bool", "absent": true},
                {"name": "image", "equality": "ignore_case"},
                {"name": "spot", "kind": "bool", "effect": "replaces", "default": false},
            ]}}},
        ]},
    }))
    .unwrap()
}

fn value(json: serde_json::Value) -> Value {
    Value::from_json(&json).unwrap()
}

fn diff_ignoring(prior: &Value, desired: &Value, live: &Value, ignored: &[&str]) -> Diff {
    let paths = ignored.iter().map(|path| path.parse().unwrap()).collect();
    let stages = Stages {
        prior: Some(prior),
        hashes: &BTreeMap::new(),
        desired,
        live,
        ignored: &Ignored { all: false, paths },
    };
    trueup_core::diff(&schema(), stages)
}

fn diff(prior: &Value, desired: &Value, live: &Value) -> Diff {
    diff_ignoring(prior, desired, live, &[])
}
