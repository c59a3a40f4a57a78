//! `Node` objects: what the vendor's pool says, with clients' patches on top.

use serde_json::{Value, json};

use super::cluster::{Cluster, name};
use super::status;
use crate::cloud::Node;
use crate::http::{Outcome, Reply};
use crate::json::{Fields, short_hash};

const CORDON_TAINT: &str = "node.kubernetes.io/unschedulable";
const PATCHES: &str = "node-patches";

pub(super) fn list(cluster: &Cluster) -> Vec<Value> {
    let version = cluster.version();
    let nodes = cluster.cloud.cluster_nodes(cluster.key).into_iter();
    let mut nodes: Vec<_> = nodes
        .map(|node| object(&node, &version, &cluster.note(PATCHES)[&node.name]))
        .collect();
    nodes.sort_by(|a, b| name(a).cmp(name(b)));
    nodes
}

fn object(node: &Node, version: &str, patches: &Value) -> Value {
    let patches = patches.as_array().map_or(&[][..], Vec::as_slice);
    let mut object = json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": node.name,
            "uid": short_hash(&node.name),
            "labels": {
                "kubernetes.io/hostname": node.name,
                "kubernetes.io/os": "linux",
                "kubernetes.io/arch": "amd64",
                "topology.kubernetes.io/zone": node.zone,
            },
        },
        "spec": { "taints": node.taints },
        "status": {
            "conditions": [{ "type": "Ready", "status": if node.ready { "True" } else { "False" } }],
            "nodeInfo": {
                "kubeletVersion": version, "kubeProxyVersion": "", "architecture": "amd64",
                "operatingSystem": "linux", "osImage": "", "kernelVersion": "",
                "containerRuntimeVersion": "", "bootID": "", "machineID": "", "systemUUID": "",
            },
        },
    });
    if !node.provider_id.is_empty() {
        object.set("spec.providerID", node.provider_id.as_str());
    }
    object.overlay("metadata.labels", &json!(node.labels));
    patches.iter().for_each(|patch| merge(&mut object, patch));
    object.set("metadata.resourceVersion", (patches.len() + 1).to_string());

    let mut taints = object.list("spec.taints").to_vec();
    taints.retain(|taint| taint.text("key") != CORDON_TAINT);
    if object.flag("spec.unschedulable") {
        taints.push(json!({ "key": CORDON_TAINT, "effect": "NoSchedule" }));
    }
    let spec = json!({
        "taints": (!taints.is_empty()).then_some(taints),
        "unschedulable": object.flag("spec.unschedulable").then_some(true),
    });
    merge(object.slot("spec"), &spec);
    object
}

/// A JSON merge patch. For what clients change on a node, a strategic merge patch is the same.
fn merge(target: &mut Value, patch: &Value) {
    match (target, patch) {
        (Value::Object(members), Value::Object(changes)) => {
            for (key, change) in changes {
                if change.is_null() {
                    members.remove(key);
                } else {
                    merge(members.entry(key).or_insert_with(|| json!({})), change);
                }
            }
        }
        (target, _) => *target = patch.clone(),
    }
}

pub(super) fn patch(cluster: &mut Cluster, node: &str, patch: Value, dry_run: bool) -> Outcome {
    let current = |cluster: &Cluster| {
        cluster
            .get("Node", "", node)
            .ok_or_else(|| status::not_found("nodes", node))
    };
    let mut object = current(cluster)?;
    let version = "metadata.resourceVersion";
    if patch.has(version) && patch.at(version) != object.at(version) {
        let message = format!(
            "Operation cannot be fulfilled on nodes \"{node}\": the object has been modified"
        );
        return Err(status::failure(409, "Conflict", &message));
    }
    merge(&mut object, &patch);
    if name(&object) != node {
        return Err(status::bad_request(
            "the patch must be an object that keeps the node's name",
        ));
    }
    if dry_run {
        return Ok(Reply::ok(&object));
    }
    let mut all = cluster
        .note(PATCHES)
        .as_object()
        .cloned()
        .unwrap_or_default();
    if let Value::Array(patches) = all.entry(node).or_insert_with(|| json!([])) {
        patches.push(patch);
    }
    cluster.set_note(PATCHES, all.into());
    Ok(Reply::ok(&current(cluster)?))
}

/// Forgets the patches of nodes that are gone, so that a namesake starts uncordoned.
pub(super) fn forget_missing(cluster: &mut Cluster, nodes: &[Value]) {
    let mut all = cluster
        .note(PATCHES)
        .as_object()
        .cloned()
        .unwrap_or_default();
    all.retain(|patched, _| nodes.iter().any(|node| name(node) == patched));
    cluster.set_note(PATCHES, all.into());
}

/// Holds for pods as well.
pub(super) fn is_ready(object: &Value) -> bool {
    let mut conditions = object.list("status.conditions").iter();
    conditions
        .any(|condition| condition.text("type") == "Ready" && condition.text("status") == "True")
}
