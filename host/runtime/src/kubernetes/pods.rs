//! What a pod is, for the purpose of a drain.

use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;

const MIRROR: &str = "kubernetes.io/config.mirror";

pub(super) fn controller(object: &impl ResourceExt) -> Option<&OwnerReference> {
    let mut owners = object.owner_references().iter();
    owners.find(|owner| owner.controller == Some(true))
}

pub(super) fn is_daemon(pod: &Pod) -> bool {
    controller(pod).is_some_and(|owner| owner.kind == "DaemonSet")
}

/// DaemonSet and mirror pods belong to their node, and a finished pod has nothing to lose.
pub(super) fn must_move(pod: &Pod) -> bool {
    let phase = pod.status.as_ref().and_then(|it| it.phase.as_deref());
    !is_daemon(pod)
        && !pod.annotations().contains_key(MIRROR)
        && !matches!(phase, Some("Succeeded" | "Failed"))
}

pub(super) fn is_leaving(pod: &Pod) -> bool {
    pod.metadata.deletion_timestamp.is_some()
}

/// Whether it is leaving, and still has time to do so.
pub(super) fn is_in_grace(pod: &Pod) -> bool {
    let deadline = pod.metadata.deletion_timestamp.as_ref();
    deadline.is_some_and(|deadline| deadline.0 > jiff::Timestamp::now())
}

pub(super) fn is_serving(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|it| &it.conditions).flatten();
    !is_leaving(pod) && conditions.any(|it| it.type_ == "Ready" && it.status == "True")
}

pub(super) fn namespace(pod: &Pod) -> Option<&str> {
    pod.metadata.namespace.as_deref()
}

pub(super) fn node_name(pod: &Pod) -> Option<&String> {
    pod.spec.as_ref()?.node_name.as_ref()
}

/// `namespace/name`.
pub(super) fn full_name(object: &impl ResourceExt) -> String {
    let namespace = object.namespace().unwrap_or_default();
    format!("{namespace}/{}", object.name_any())
}
