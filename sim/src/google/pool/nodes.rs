//! A pool's machines as Kubernetes sees them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::cloud::Node;
use crate::json::{Fields, short_hash};

/// A change to one of these rebuilds the nodes, which then have new names.
const REBUILT_BY: [&str; 7] = [
    "version",
    "config.machineType",
    "config.imageType",
    "config.diskType",
    "config.diskSizeGb",
    "config.kubeletConfig",
    "config.linuxNodeConfig",
];

pub(super) fn of_group(pool: &Value, zone: &str, group: &Value) -> Vec<Node> {
    let mut labels =
        BTreeMap::<String, String>::deserialize(pool.at("config.labels")).unwrap_or_default();
    labels.insert(
        "cloud.google.com/gke-nodepool".into(),
        pool.text("name").into(),
    );
    labels.insert(
        "node.kubernetes.io/instance-type".into(),
        pool.text("config.machineType").into(),
    );
    for kind in ["spot", "preemptible"] {
        if pool.at("config").flag(kind) {
            labels.insert(format!("cloud.google.com/gke-{kind}"), "true".into());
        }
    }
    let taints: Vec<_> = pool.list("config.taints").iter().map(taint).collect();
    let build = short_hash(&REBUILT_BY.map(|path| pool.at(path).to_string()).concat());
    (0..group.number("targetSize"))
        .map(|index| Node {
            provider_id: String::new(),
            name: format!("{}-{build:.3}{index:x}", group.text("baseInstanceName")),
            labels: labels.clone(),
            taints: taints.clone(),
            zone: zone.to_owned(),
            ready: !matches!(pool.text("status"), "PROVISIONING" | "ERROR"),
        })
        .collect()
}

fn taint(taint: &Value) -> Value {
    let effect = match taint.text("effect") {
        "PREFER_NO_SCHEDULE" => "PreferNoSchedule",
        "NO_EXECUTE" => "NoExecute",
        _ => "NoSchedule",
    };
    json!({ "key": taint.text("key"), "value": taint.text("value"), "effect": effect })
}
