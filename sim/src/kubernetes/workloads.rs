//! Manifests: those that every cluster starts with, and the same for tests to adapt.

use serde_json::{Value, json};

use crate::json::Fields;

fn pod_spec(name: &str) -> Value {
    json!({ "containers": [{ "name": name, "image": name }], "terminationGracePeriodSeconds": 30 })
}

/// A Deployment in the namespace `default`, whose pods have the label `app={name}`.
pub fn deployment(name: &str, replicas: u32) -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": { "name": name, "namespace": "default" },
        "spec": {
            "replicas": replicas,
            "selector": { "matchLabels": { "app": name } },
            "template": { "metadata": { "labels": { "app": name } }, "spec": pod_spec(name) },
        },
    })
}

/// A PodDisruptionBudget for the pods of [`deployment`]. With zero, it blocks every eviction.
pub fn budget(name: &str, max_unavailable: u32) -> Value {
    json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": { "name": name, "namespace": "default" },
        "spec": { "maxUnavailable": max_unavailable, "selector": { "matchLabels": { "app": name } } },
    })
}

pub(super) fn initial() -> [Value; 3] {
    let mut agent = deployment("node-agent", 0);
    agent.set("kind", "DaemonSet");
    agent.set("metadata.namespace", "kube-system");
    agent.set(
        "spec.template.spec.tolerations",
        json!([{ "operator": "Exists" }]),
    );
    agent
        .slot("spec")
        .as_object_mut()
        .map(|spec| spec.remove("replicas"));
    [agent, deployment("web", 2), budget("web", 1)]
}

/// What the API shows of a pod that each node's kubelet runs by itself.
pub(super) fn mirror_template() -> Value {
    json!({
        "metadata": { "labels": { "component": "kube-proxy" }, "annotations": { "kubernetes.io/config.mirror": "static" } },
        "spec": pod_spec("kube-proxy"),
    })
}
