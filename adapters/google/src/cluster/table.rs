use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Method, Row, Table, Via};

use super::calls::{Desired, cluster_update};
use super::{access, addons, features, maintenance, network, nodes};
use crate::rows::*;

/// First, since pools and features may need the newer control plane.
static UPGRADE: Via = cluster_update("upgrade").order(-1);
/// Earlier still, since the channel decides which versions there are.
static CHANGE_CHANNEL: Via = cluster_update("channel").order(-2);

static SET_LABELS: Via = Via::new("labels", Method::Post, ":setResourceLabels")
    .carrying(&[("labelFingerprint", "labelFingerprint")]);

pub(super) fn table() -> Table {
    let mut rows = vec![
        string("name", "Up to 40 lower-case letters, digits and hyphens.")
            .required()
            .replaces(),
        text("project", "Its project; by default the provider's.")
            .computed()
            .or_setting("project")
            .replaces()
            .in_path(),
        text(
            "location",
            "Its zone or region; by default the provider's region, or else its zone.",
        )
        .computed()
        .or_setting("region")
        .replaces()
        .in_path(),
        boolean(
            "deletion_protection",
            "Refuse to delete it until `false` has been applied.",
        )
        .local()
        .default(true),
        deletion_policy(),
        boolean(
            "remove_default_node_pool",
            "Delete `default-pool` once the cluster exists.",
        )
        .local(),
        features::protect_config(),
        block(
            "pod_security_policy_config",
            "Pod security policies, which must be off.",
            [beta_switch("enabled", false)],
        )
        .local(),
        block(
            "workload_alts_config",
            "ALTS for workloads, which must be off.",
            [beta_switch("enable_alts", false)],
        )
        .local(),
    ];
    rows.extend(settings());
    Table::camel_case(rows).omitted_is_default().unsupported(&[
        "ignore_node_count_changes",
        "skip_node_pool_refresh",
        // These exist only in the beta API.
        "cluster_telemetry",
        "tpu_config",
    ])
}

/// What the resource shares with the data source.
pub(crate) fn settings() -> Vec<Row> {
    let groups = [
        general(),
        nodes::rows(),
        network::rows(),
        access::rows(),
        addons::rows(),
        features::rows(),
    ];
    let mut rows: Vec<_> = groups.into_iter().flatten().collect();
    rows.push(maintenance::maintenance_policy());
    rows
}

fn general() -> Vec<Row> {
    let channel = string("channel", "`UNSPECIFIED` leaves the channels.")
        .required()
        .one_of(&["STABLE", "REGULAR", "RAPID", "EXTENDED", "UNSPECIFIED"])
        .absent("UNSPECIFIED");
    let patch_mode = stated_choice(
        "patch_mode",
        "`ACCELERATED` takes patches as soon as they are out.",
        "PATCH_MODE_UNSPECIFIED",
        &["ACCELERATED"],
    )
    .clears();
    vec![
        output("id", "Its path in the API.").by_hand(),
        text("description", "What it is for.").replaces(),
        boolean("enable_autopilot", "Let GKE manage the nodes.")
            .replaces()
            .at("autopilot.enabled"),
        boolean(
            "enable_kubernetes_alpha",
            "Make a short-lived alpha cluster.",
        )
        .replaces(),
        block(
            "release_channel",
            "The channel that it takes upgrades from.",
            [channel],
        )
        .computed()
        .whole()
        .updated_at("desiredReleaseChannel")
        .via(&CHANGE_CHANNEL),
        text(
            "min_master_version",
            "The oldest control plane to accept: `1.32` or longer, `latest`, or `-`.",
        )
        .equality(Equality::VersionFloor)
        .omitted_is_unmanaged()
        .samples("1.32", "1.33")
        .affects(&["master_version"])
        .read_at("currentMasterVersion")
        .created_at("initialClusterVersion")
        .updated_at("desiredMasterVersion")
        .via(&UPGRADE),
        output("master_version", "The control plane's version.").at("currentMasterVersion"),
        block(
            "gke_auto_upgrade_config",
            "Automatic upgrades.",
            [patch_mode],
        )
        .computed()
        .desired("gkeAutoUpgradeConfig"),
        string_map(
            "resource_labels",
            "Its labels, over the provider's `default_labels`. Other people's keys are kept.",
        )
        .clears()
        .with(|field| field.shared = true)
        .json_samples(r#"{"env": "dev", "team": "a"}"#, r#"{"env": "prod"}"#)
        .affects(&["effective_labels", "terraform_labels", "label_fingerprint"])
        .via(&SET_LABELS),
        string_map("effective_labels", "All of its labels.")
            .output()
            .at("resourceLabels"),
        string_map(
            "terraform_labels",
            "Its labels, apart from those that Google adds.",
        )
        .output()
        .by_hand(),
        output("label_fingerprint", "A hash of its labels."),
        output("self_link", "Its URL in the API."),
        operation(),
    ]
}
