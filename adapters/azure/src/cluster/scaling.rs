//! A cluster's autoscalers.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Codec, Row, Value};

use crate::rows::*;

/// A number or a boolean that travels as a string.
pub(super) const QUOTED: Codec = Codec {
    encode: |value| value.to_string().into(),
    decode: |value| match value.as_str() {
        Some(text) => (text.to_lowercase().parse().ok())
            .filter(|it: &Value| it.is_boolean() || it.is_number())
            .unwrap_or_default(),
        None => value.clone(),
    },
};

pub(super) fn rows() -> Vec<Row> {
    let workloads = [
        boolean("keda_enabled", "Run KEDA.").at("keda.enabled"),
        boolean(
            "vertical_pod_autoscaler_enabled",
            "Run the vertical pod autoscaler.",
        )
        .at("verticalPodAutoscaler.enabled"),
    ];
    let provisioning = [
        usually_first(
            "mode",
            "Whether AKS makes nodes outside your pools.",
            &["Manual", "Auto"],
        ),
        usually_first(
            "default_node_pools",
            "Whether it brings rules of its own for that.",
            &["Auto", "None"],
        ),
    ];
    vec![
        cluster_autoscaler(),
        block(
            "workload_autoscaler_profile",
            "Autoscalers for pods.",
            workloads,
        )
        .at("workloadAutoScalerProfile"),
        block(
            "node_provisioning_profile",
            "Node auto-provisioning.",
            provisioning,
        )
        .computed(),
    ]
}

fn cluster_autoscaler() -> Row {
    let period = |name, doc, place| text(name, doc).computed().samples("7m", "12m").at(place);
    let amount = |name, doc, place| text(name, doc).computed().samples("25", "40").at(place);
    let rows = [
        usually_first(
            "expander",
            "Which pool grows.",
            &["random", "least-waste", "most-pods", "priority"],
        ),
        boolean(
            "balance_similar_node_groups",
            "Keep alike pools the same size.",
        )
        .codec(QUOTED)
        .at("balance-similar-node-groups"),
        boolean(
            "skip_nodes_with_local_storage",
            "Keep nodes whose pods have local storage.",
        )
        .default(false)
        .codec(QUOTED)
        .at("skip-nodes-with-local-storage"),
        usually_on(
            "skip_nodes_with_system_pods",
            "Keep nodes with the system's pods.",
        )
        .codec(QUOTED)
        .at("skip-nodes-with-system-pods"),
        boolean(
            "daemonset_eviction_for_empty_nodes_enabled",
            "Evict DaemonSets from empty nodes.",
        )
        .at("daemonset-eviction-for-empty-nodes"),
        usually_on(
            "daemonset_eviction_for_occupied_nodes_enabled",
            "Evict them from other nodes.",
        )
        .at("daemonset-eviction-for-occupied-nodes"),
        boolean(
            "ignore_daemonsets_utilization_enabled",
            "Leave them out of a node's usage.",
        )
        .at("ignore-daemonsets-utilization"),
        text(
            "max_node_provisioning_time",
            "How long it waits for a new node.",
        )
        .default("15m")
        .absent("15m")
        .samples("7m", "12m")
        .at("max-node-provision-time"),
        integer(
            "max_unready_nodes",
            "The unready nodes that it puts up with.",
        )
        .default(3)
        .absent(3)
        .samples(5, 8)
        .codec(QUOTED)
        .at("ok-total-unready-count"),
        number(
            "max_unready_percentage",
            "The share of them at which it stops.",
        )
        .default(45)
        .absent(45)
        .samples(25, 60)
        .codec(QUOTED)
        .at("max-total-unready-percentage"),
        amount(
            "empty_bulk_delete_max",
            "The most empty nodes to delete at once.",
            "max-empty-bulk-delete",
        ),
        amount(
            "max_graceful_termination_sec",
            "How long it waits for a pod.",
            "max-graceful-termination-sec",
        ),
        period(
            "new_pod_scale_up_delay",
            "How old a pod must be to count.",
            "new-pod-scale-up-delay",
        ),
        period("scan_interval", "How often it looks.", "scan-interval"),
        period(
            "scale_down_delay_after_add",
            "Its pause after adding a node.",
            "scale-down-delay-after-add",
        ),
        period(
            "scale_down_delay_after_delete",
            "Its pause after deleting one.",
            "scale-down-delay-after-delete",
        ),
        period(
            "scale_down_delay_after_failure",
            "Its pause after failing to.",
            "scale-down-delay-after-failure",
        ),
        period(
            "scale_down_unneeded",
            "How long a node must be unneeded.",
            "scale-down-unneeded-time",
        ),
        period(
            "scale_down_unready",
            "The same for an unready one.",
            "scale-down-unready-time",
        ),
        text(
            "scale_down_utilization_threshold",
            "The usage below which a node is unneeded.",
        )
        .computed()
        .samples("0.25", "0.75")
        .at("scale-down-utilization-threshold"),
    ];
    block(
        "auto_scaler_profile",
        "The cluster autoscaler's settings.",
        rows,
    )
    .computed()
}
