//! Toy controllers that keep each workload's pods in being. A changed template rolls nothing.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::cluster::{Cluster, name, namespace};
use super::nodes::{self, is_ready};
use super::{budgets, scheduler, workloads};
use crate::cloud::{Cloud, Task};
use crate::json::{Fields, short_hash};

/// When the pods that are placed now become Ready.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    AtOnce,
    /// After one operation's duration, as the replacements of evicted pods do.
    Later,
}

pub(super) const REMOVE: &str = "remove";
const READY: &str = "ready";

pub(super) fn complete(cloud: &mut Cloud, task: &Task) {
    let action = &task.action;
    let mut cluster = Cluster {
        cloud,
        key: action.text("cluster"),
    };
    let Some(mut pod) = cluster.get("Pod", action.text("namespace"), action.text("name")) else {
        return;
    };
    if action.text("step") == REMOVE {
        cluster.remove("Pod", namespace(&pod), name(&pod));
    } else if !task.fails() {
        set_phase(&mut pod, "Running", true);
        cluster.put(pod);
    }
    reconcile(&mut cluster, Start::Later);
}

pub(super) fn reconcile(cluster: &mut Cluster, start: Start) {
    let nodes = nodes::list(cluster);
    nodes::forget_missing(cluster, &nodes);
    remove_orphans(cluster, &nodes);
    for deployment in cluster.list("Deployment") {
        keep_replica_set(cluster, &deployment);
    }
    for set in cluster
        .list("ReplicaSet")
        .into_iter()
        .chain(cluster.list("StatefulSet"))
    {
        keep_replicas(cluster, &set);
    }
    keep_node_pods(cluster, &nodes);
    for pod in cluster.list("Pod") {
        place(cluster, pod, &nodes, start);
    }
    for kind in ["ReplicaSet", "StatefulSet", "DaemonSet", "Deployment"] {
        cluster
            .list(kind)
            .into_iter()
            .for_each(|workload| report(cluster, workload));
    }
    budgets::report(cluster);
}

pub(super) fn is_leaving(pod: &Value) -> bool {
    pod.has("metadata.deletionTimestamp")
}

fn owner(object: &Value) -> &Value {
    object
        .list("metadata.ownerReferences")
        .first()
        .unwrap_or(&Value::Null)
}

fn owned(cluster: &Cluster, kind: &str, by: &Value) -> Vec<Value> {
    let mut objects = cluster.list(kind);
    objects.retain(|object| owner(object).at("uid") == by.at("metadata.uid"));
    objects
}

/// The workload that a pod belongs to, if it is of a kind that is served.
pub(super) fn controller(cluster: &Cluster, pod: &Value) -> Option<Value> {
    cluster.get(
        owner(pod).text("kind"),
        namespace(pod),
        owner(pod).text("name"),
    )
}

pub(super) fn replicas(workload: &Value) -> i64 {
    workload.at("spec.replicas").as_i64().unwrap_or(1)
}

fn remove_orphans(cluster: &mut Cluster, nodes: &[Value]) {
    let names: BTreeSet<_> = nodes.iter().map(name).collect();
    let mut lost = cluster.lost_pods();
    for kind in ["ReplicaSet", "Pod"] {
        for object in cluster.list(kind) {
            let owner_kind = owner(&object).text("kind");
            let disowned = matches!(
                owner_kind,
                "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet"
            ) && controller(cluster, &object).is_none();
            let homeless =
                object.has("spec.nodeName") && !names.contains(object.text("spec.nodeName"));
            if homeless
                && !disowned
                && !is_leaving(&object)
                && !matches!(owner_kind, "DaemonSet" | "Node")
            {
                lost.push(format!("{}/{}", namespace(&object), name(&object)));
            }
            if disowned || homeless {
                cluster.remove(kind, namespace(&object), name(&object));
            }
        }
    }
    cluster.set_note("lost", json!({ "pods": lost }));
}

fn child(kind: &str, child_name: &str, parent: &Value, template: &Value) -> Value {
    let mut child =
        json!({ "kind": kind, "metadata": template.at("metadata"), "spec": template.at("spec") });
    child.set("metadata.name", child_name);
    child.set("metadata.namespace", namespace(parent));
    let reference = json!({
        "apiVersion": parent.at("apiVersion"), "kind": parent.at("kind"), "name": name(parent),
        "uid": parent.at("metadata.uid"), "controller": true,
    });
    child.set("metadata.ownerReferences", vec![reference]);
    child
}

fn keep_replica_set(cluster: &mut Cluster, deployment: &Value) {
    let set_name = format!(
        "{}-{}",
        name(deployment),
        short_hash(deployment.text("metadata.uid"))
    );
    let existing = cluster.get("ReplicaSet", namespace(deployment), &set_name);
    let mut set =
        existing.unwrap_or_else(|| child("ReplicaSet", &set_name, deployment, &Value::Null));
    for field in ["spec.selector", "spec.template"] {
        set.set(field, deployment.at(field).clone());
    }
    set.set("spec.replicas", replicas(deployment));
    cluster.put(set);
}

fn keep_replicas(cluster: &mut Cluster, set: &Value) {
    let stateful = set.text("kind") == "StatefulSet";
    let wanted = usize::try_from(replicas(set)).unwrap_or_default();
    let mut pods = owned(cluster, "Pod", set);
    // A StatefulSet's pod keeps its name, so its successor waits until it is gone.
    pods.retain(|pod| stateful || !is_leaving(pod));
    for surplus in pods.iter().skip(wanted) {
        cluster.remove("Pod", namespace(surplus), name(surplus));
    }
    for index in if stateful { 0 } else { pods.len() }..wanted {
        let suffix = if stateful {
            index.to_string()
        } else {
            format!("{:05x}", cluster.cloud.serial())
        };
        let pod_name = format!("{}-{suffix}", name(set));
        if pods.iter().any(|pod| name(pod) == pod_name) {
            continue;
        }
        let mut pod = child("Pod", &pod_name, set, set.at("spec.template"));
        let claims = set.list("spec.volumeClaimTemplates").iter().map(|claim| {
            json!({ "name": name(claim), "persistentVolumeClaim": { "claimName": format!("{}-{pod_name}", name(claim)) } })
        });
        let volumes: Vec<_> = pod
            .list("spec.volumes")
            .iter()
            .cloned()
            .chain(claims)
            .collect();
        if !volumes.is_empty() {
            pod.set("spec.volumes", volumes);
        }
        cluster.put(pod);
    }
}

/// Each node's mirror pod, and one pod of each DaemonSet that suits it, cordoned or not.
fn keep_node_pods(cluster: &mut Cluster, nodes: &[Value]) {
    let (sets, mirror) = (cluster.list("DaemonSet"), workloads::mirror_template());
    for node in nodes {
        let mut pods = vec![child(
            "Pod",
            &format!("kube-proxy-{}", name(node)),
            node,
            &mirror,
        )];
        pods[0].set("metadata.namespace", "kube-system");
        for set in sets
            .iter()
            .filter(|set| scheduler::suits(set.at("spec.template.spec"), node))
        {
            pods.push(child(
                "Pod",
                &format!("{}-{}", name(set), short_hash(name(node))),
                set,
                set.at("spec.template"),
            ));
        }
        for mut pod in pods {
            if cluster.get("Pod", namespace(&pod), name(&pod)).is_none() {
                pod.set("spec.nodeName", name(node));
                cluster.put(pod);
            }
        }
    }
}

fn place(cluster: &mut Cluster, mut pod: Value, nodes: &[Value], start: Start) {
    if pod.has("spec.nodeName") && pod.has("status.phase") {
        return;
    }
    if !pod.has("spec.nodeName")
        && let Some(node) = scheduler::choose(cluster, &pod, nodes)
    {
        pod.set("spec.nodeName", name(node));
    }
    match (pod.has("spec.nodeName"), start) {
        (false, _) => set_phase(&mut pod, "Pending", false),
        (true, Start::AtOnce) => set_phase(&mut pod, "Running", true),
        (true, Start::Later) => {
            set_phase(&mut pod, "Pending", false);
            cluster.later(&pod, READY);
        }
    }
    cluster.put(pod);
}

fn set_phase(pod: &mut Value, phase: &str, ready: bool) {
    let condition =
        |kind, holds| json!({ "type": kind, "status": if holds { "True" } else { "False" } });
    let conditions = [
        condition("PodScheduled", pod.has("spec.nodeName")),
        condition("Ready", ready),
    ];
    pod.set(
        "status",
        json!({ "phase": phase, "conditions": conditions }),
    );
}

fn report(cluster: &mut Cluster, mut workload: Value) {
    let owners = match workload.text("kind") {
        "Deployment" => owned(cluster, "ReplicaSet", &workload),
        _ => vec![workload.clone()],
    };
    let pods = owners.iter().flat_map(|owner| owned(cluster, "Pod", owner));
    let pods: Vec<_> = pods.filter(|pod| !is_leaving(pod)).collect();
    let (all, ready) = (pods.len(), pods.iter().filter(|pod| is_ready(pod)).count());
    let status = match workload.text("kind") {
        "DaemonSet" => json!({
            "desiredNumberScheduled": all, "currentNumberScheduled": all, "numberMisscheduled": 0, "numberReady": ready,
        }),
        _ => json!({ "replicas": all, "readyReplicas": ready, "availableReplicas": ready }),
    };
    workload.set("status", status);
    workload.set(
        "status.observedGeneration",
        workload.number("metadata.generation"),
    );
    cluster.put(workload);
}
