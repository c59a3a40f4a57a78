//! Chooses a node for a pod, by its selectors, tolerations and volumes. Resources are not counted.

use serde_json::Value;

use super::cluster::{Cluster, name, namespace};
use super::nodes::is_ready;
use super::selectors::{allows, has_labels};
use crate::json::Fields;

/// The Ready, uncordoned node with the fewest pods among those that suit `pod`.
pub(super) fn choose<'a>(cluster: &Cluster, pod: &Value, nodes: &'a [Value]) -> Option<&'a Value> {
    let volumes = volumes(cluster, pod)?;
    let pods = cluster.list("Pod");
    nodes
        .iter()
        .filter(|node| {
            is_ready(node) && !node.flag("spec.unschedulable") && suits(pod.at("spec"), node)
        })
        .filter(|node| {
            volumes
                .iter()
                .all(|volume| allows(volume.at("spec.nodeAffinity.required"), node))
        })
        .min_by_key(|node| {
            pods.iter()
                .filter(|pod| pod.text("spec.nodeName") == name(node))
                .count()
        })
}

/// `None` while one of the pod's claims has no volume.
fn volumes(cluster: &Cluster, pod: &Value) -> Option<Vec<Value>> {
    let claims = pod
        .list("spec.volumes")
        .iter()
        .map(|volume| volume.text("persistentVolumeClaim.claimName"));
    claims
        .filter(|claim| !claim.is_empty())
        .map(|claim| {
            let claim = cluster.get("PersistentVolumeClaim", namespace(pod), claim)?;
            cluster.get("PersistentVolume", "", claim.text("spec.volumeName"))
        })
        .collect()
}

pub(super) fn suits(spec: &Value, node: &Value) -> bool {
    let tolerated = |taint: &Value| {
        taint.text("effect") == "PreferNoSchedule"
            || spec
                .list("tolerations")
                .iter()
                .any(|toleration| tolerates(toleration, taint))
    };
    has_labels(node, spec.at("nodeSelector"))
        && allows(
            spec.at("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution"),
            node,
        )
        && node.list("spec.taints").iter().all(tolerated)
}

fn tolerates(toleration: &Value, taint: &Value) -> bool {
    let covers = |field| !toleration.has(field) || toleration.at(field) == taint.at(field);
    covers("key")
        && covers("effect")
        && (toleration.text("operator") == "Exists"
            || toleration.text("value") == taint.text("value"))
}
