use trueup_adapter_sdk::Row;
use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::*;

use super::sandbox::SET_MARKS;
use super::{containerd_config, kubelet, linux, machine, oauth_scopes};
use crate::pool::PUT;
use crate::rows::{choice, enabled, feature, network_tags, stated_choice, text};

/// GKE adds these once, to a new pool, and users also write them on other pools.
const HARDWARE_TAINTS: [&str; 4] = [
    "nvidia.com/gpu",
    "google.com/tpu",
    "kubernetes.io/arch",
    "node.kubernetes.io/os",
];
/// These belong to a feature of GKE's, and stay for as long as that is on.
const FEATURE_TAINTS: [&str; 3] = [
    "sandbox.gke.io/runtime",
    "cloud.google.com/gke-queued",
    "cloud.google.com/gke-quick-remove",
];

/// Its fields are updated by keys at the top of the request.
pub(crate) fn node_config(doc: &'static str) -> Row {
    let mut rows = machine::resizable();
    rows.extend(labels());
    rows.extend(software());
    rows.extend(identity());
    rows.extend(machine::fixed());
    block("node_config", doc, rows)
        .computed()
        .updated_at("")
        .unsupported(&[
            // The first exists only in the beta API.
            "host_maintenance_policy",
            "node_image_config",
            "taint_config",
        ])
}

fn labels() -> Vec<Row> {
    let taint = || {
        [
            string("key", "Its key.").required(),
            string("value", "Its value, which may be empty.").required(),
            string("effect", "What it does to pods that do not tolerate it.")
                .required()
                .one_of(&["NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"]),
        ]
    };
    vec![
        network_tags("Network tags. Their order means nothing.")
            .json_samples(r#"["web", "db"]"#, r#"["web", "cache"]"#)
            .updated_at("tags.tags")
            .via(&PUT),
        string_map("labels", "Kubernetes labels of the nodes.")
            .omitted_is_unmanaged()
            .clears()
            .vendor_entries(&["sandbox.gke.io/*"])
            .json_samples(r#"{"team": "a", "tier": "1"}"#, r#"{"team": "b"}"#)
            .updated_at("labels.labels")
            .via(&SET_MARKS),
        string_map("resource_labels", "Compute Engine labels of the nodes.")
            .clears()
            .vendor_entries(&["goog-gke*"])
            .json_samples(r#"{"cost": "a", "env": "dev"}"#, r#"{"cost": "b"}"#)
            .updated_at("resourceLabels.labels")
            .via(&PUT),
        blocks("taint", "Kubernetes taints of the nodes.", taint())
            .keyed(&["key", "effect"])
            .clears()
            .vendor_entries(&[&HARDWARE_TAINTS[..], &FEATURE_TAINTS].concat())
            .removable_entries(&HARDWARE_TAINTS)
            .json_samples(
                r#"[{"key": "a", "value": "1", "effect": "NO_SCHEDULE"}]"#,
                r#"[{"key": "b", "value": "2", "effect": "NO_EXECUTE"}]"#,
            )
            .at("taints")
            .updated_at("taints.taints")
            .affects(&["node_config.effective_taints"])
            .via(&SET_MARKS),
        objects(
            "effective_taints",
            "All taints, GKE's own included.",
            taint(),
        )
        .output()
        .at("taints"),
        string_map(
            "resource_manager_tags",
            "Resource Manager tags of the nodes; five at most.",
        )
        .clears()
        .json_samples(
            r#"{"tagKeys/1": "tagValues/1"}"#,
            r#"{"tagKeys/2": "tagValues/2"}"#,
        )
        .at("resourceManagerTags.tags")
        .via(&PUT),
    ]
}

fn software() -> Vec<Row> {
    let metadata_mode = stated_choice(
        "mode",
        "Which metadata server pods see.",
        "MODE_UNSPECIFIED",
        &["GCE_METADATA", "GKE_METADATA"],
    );
    let windows_version = choice(
        "osversion",
        "The Windows Server release.",
        "OS_VERSION_UNSPECIFIED",
        &["OS_VERSION_LTSC2019", "OS_VERSION_LTSC2022"],
    )
    .at("osVersion");
    let confidential_type = choice(
        "confidential_instance_type",
        "The technology used.",
        "CONFIDENTIAL_INSTANCE_TYPE_UNSPECIFIED",
        &["SEV", "SEV_SNP", "TDX"],
    )
    .absent("SEV")
    .replaces();
    let blocks = [
        kubelet::kubelet_config(),
        linux::linux_node_config(),
        containerd_config(),
        block(
            "workload_metadata_config",
            "Workload Identity on the nodes.",
            [metadata_mode],
        )
        .computed(),
        block("windows_node_config", "Windows nodes.", [windows_version])
            .computed()
            .clears(),
        block(
            "confidential_nodes",
            "Confidential VMs.",
            [enabled(), confidential_type],
        )
        .computed(),
        feature("gcfs_config", "Image streaming.").computed(),
        feature("gvnic", "The Google Virtual NIC.").clears(),
        feature("fast_socket", "NCCL Fast Socket.").clears(),
    ];
    let scalars = [
        text("image_type", "The node image, in any case.")
            .computed()
            .equality(Equality::IgnoreCase)
            .samples("UBUNTU_CONTAINERD", "cos_containerd"),
        logging_variant(),
    ];
    (scalars.into_iter().chain(blocks.map(Row::whole)))
        .map(|row| row.rolls_nodes().via(&PUT))
        .collect()
}

pub(crate) fn logging_variant() -> Row {
    choice(
        "logging_variant",
        "The logging agent.",
        "VARIANT_UNSPECIFIED",
        &["MAX_THROUGHPUT", "DEFAULT"],
    )
    .computed()
    .absent("DEFAULT")
    .at("loggingConfig.variantConfig.variant")
}

fn identity() -> [Row; 3] {
    [
        text("service_account", "The account that the nodes run as.")
            .computed()
            .absent("default"),
        oauth_scopes().set_typed(),
        string_map("metadata", "Compute Engine metadata of the nodes.")
            .computed()
            .vendor_entries(&["disable-legacy-endpoints"]),
    ]
    .map(Row::replaces)
}
