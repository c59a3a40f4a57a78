//! A cluster's own pools, and its settings for all pools.

use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Json, Row, Via};

use super::calls::{Desired, UPDATE, cluster_update};
use crate::node_config::{self, node_config};
use crate::pool;
use crate::rows::*;

static SET_AUTOSCALING: Via = cluster_update("autoscaling").finish(|update, call| {
    // GKE keeps the defaults that a request leaves out, and Autopilot refuses to be sent its own.
    if !update.touches("cluster_autoscaling.auto_provisioning_defaults") {
        let body = call.request.body.get_or_insert_default();
        body.pull("update.desiredClusterAutoscaling.autoprovisioningNodePoolDefaults");
    }
    pool::settle_blue_green(
        update
            .desired
            .value
            .at("cluster_autoscaling.auto_provisioning_defaults.upgrade_settings"),
        call.request.body.get_or_insert_default(),
        "update.desiredClusterAutoscaling.autoprovisioningNodePoolDefaults.upgradeSettings",
    );
    Ok(())
});

pub(super) fn rows() -> Vec<Row> {
    let confidential = [
        enabled(),
        choice(
            "confidential_instance_type",
            "The technology used.",
            "CONFIDENTIAL_INSTANCE_TYPE_UNSPECIFIED",
            &["SEV", "SEV_SNP", "TDX"],
        )
        .absent("SEV"),
    ];
    vec![
        // The host compares these four as pools; here they serve creation and references.
        integer(
            "initial_node_count",
            "Nodes in each zone of `default-pool` at creation.",
        )
        .at_least(0)
        .create_only(),
        node_config("The machines and software of `default-pool`.").on_demand(),
        text("node_version", "The version of `default-pool`.")
            .computed()
            .equality(Equality::Version)
            .rolls_nodes()
            .by_hand(),
        blocks(
            "node_pool",
            "Pools written in the cluster, each added, changed and deleted by itself.",
            pool::own_rows(),
        )
        .computed()
        .keyed(&["name"])
        .on_demand()
        .at("nodePools")
        .via(&UPDATE),
        string_set(
            "node_locations",
            "Its nodes' zones, apart from a zonal cluster's own. Moves every pool.",
        )
        .computed()
        .set_typed()
        .json_samples(r#"["us-central1-b"]"#, r#"["us-central1-c"]"#)
        .affects_children(&[
            "node_locations",
            "instance_group_urls",
            "managed_instance_group_urls",
        ])
        .by_hand(),
        int64(
            "default_max_pods_per_node",
            "The default for pools' `max_pods_per_node`.",
        )
        .computed()
        .replaces()
        .at("defaultMaxPodsConstraint.maxPodsPerNode"),
        block(
            "confidential_nodes",
            "Confidential VMs for all nodes.",
            confidential,
        )
        .computed()
        .replaces(),
        boolean("enable_shielded_nodes", "Verify the nodes' identity.")
            .default(true)
            .computed_if(UNDER_AUTOPILOT)
            .rolls_nodes()
            .at("shieldedNodes.enabled")
            .desired("desiredShieldedNodes.enabled"),
        boolean("enable_tpu", "Use Cloud TPU nodes.").replaces(),
        output("tpu_ipv4_cidr_block", "Their addresses."),
        cluster_autoscaling(),
        node_pool_defaults(),
        node_pool_auto_config(),
    ]
}

fn cluster_autoscaling() -> Row {
    let limit = [
        string("resource_type", "`cpu`, `memory` or a GPU type.").required(),
        int64("minimum", "The least in the cluster."),
        int64("maximum", "The most in the cluster.").required(),
    ];
    const LIMITS: &str = r#"{"cluster_autoscaling.resource_limits": [
        {"resource_type": "cpu", "maximum": 8}, {"resource_type": "memory", "maximum": 32}]}"#;
    let rows = [
        boolean("enabled", "Let GKE make and delete pools.")
            .computed()
            .sample_context(LIMITS)
            .at("enableNodeAutoprovisioning"),
        choice(
            "autoscaling_profile",
            "How eagerly nodes are removed.",
            "PROFILE_UNSPECIFIED",
            &["OPTIMIZE_UTILIZATION", "BALANCED"],
        )
        .absent("BALANCED")
        .computed_if(UNDER_AUTOPILOT)
        .clears(),
        string_set("auto_provisioning_locations", "The zones of such pools.")
            .computed()
            .json_samples(r#"["us-central1-a"]"#, r#"["us-central1-b"]"#)
            .at("autoprovisioningLocations"),
        boolean(
            "default_compute_class_enabled",
            "Scale by the default compute class.",
        )
        .clears()
        .at("defaultComputeClassConfig.enabled"),
        blocks(
            "resource_limits",
            "Bounds on what the cluster may hold. GKE keeps them when a request has none.",
            limit,
        )
        .keyed(&["resource_type"])
        .omitted_is_unmanaged()
        .json_samples(
            r#"[{"resource_type": "cpu", "minimum": 1, "maximum": 8}]"#,
            r#"[{"resource_type": "memory", "maximum": 64}]"#,
        ),
        auto_provisioning_defaults(),
    ];
    block(
        "cluster_autoscaling",
        "Node auto-provisioning, and the autoscaler's profile.",
        rows,
    )
    .computed()
    .whole()
    .at("autoscaling")
    .updated_at("desiredClusterAutoscaling")
    .via(&SET_AUTOSCALING)
}

fn auto_provisioning_defaults() -> Row {
    let upgrade = [
        output("auto_upgrade_start_time", "When it starts."),
        output("description", "What it is."),
    ];
    let management = [
        boolean("auto_repair", "Repair unhealthy nodes.").computed(),
        boolean("auto_upgrade", "Upgrade the nodes.").computed(),
        block("upgrade_options", "The coming upgrade.", upgrade).output(),
    ];
    let rows = [
        text("service_account", "The account that the nodes run as.")
            .absent("default")
            .samples("a@p.iam.gserviceaccount.com", "b@p.iam.gserviceaccount.com"),
        node_config::oauth_scopes().json_samples(r#"["cloud-platform"]"#, r#"["storage-ro"]"#),
        text(
            "boot_disk_kms_key",
            "The Cloud KMS key that encrypts the boot disks.",
        )
        .samples(
            "projects/p/locations/us/keyRings/r/cryptoKeys/a",
            "projects/p/locations/us/keyRings/r/cryptoKeys/b",
        ),
        integer("disk_size", "The boot disk's size in GB.")
            .default(100)
            .computed_if(UNDER_AUTOPILOT)
            .samples(50, 80)
            .at("diskSizeGb"),
        text("disk_type", "The boot disk's type.")
            .default("pd-standard")
            .absent("pd-standard")
            .computed_if(UNDER_AUTOPILOT)
            .samples("pd-ssd", "pd-balanced"),
        text("image_type", "The node image, in any case.")
            .equality(Equality::IgnoreCase)
            .default("COS_CONTAINERD")
            .computed_if(UNDER_AUTOPILOT)
            .samples("UBUNTU_CONTAINERD", "COS_CONTAINERD"),
        text("min_cpu_platform", "The oldest CPU platform to accept.")
            .absent("automatic")
            .samples("Intel Skylake", "Intel Ice Lake"),
        block("management", "Automatic upkeep.", management).computed(),
        node_config::shielded_instance_config(),
        pool::upgrade_settings(pool::Upgraded::AutoProvisioned),
    ];
    block(
        "auto_provisioning_defaults",
        "The settings of pools that GKE makes.",
        rows,
    )
    .computed()
    .at("autoprovisioningNodePoolDefaults")
}

fn node_pool_defaults() -> Row {
    let rows = [
        node_config::logging_variant()
            .desired("/desiredNodePoolLoggingConfig.variantConfig.variant"),
        node_config::readonly_port()
            .at("nodeKubeletConfig.insecureKubeletReadonlyPortEnabled")
            .desired("/desiredNodeKubeletConfig.insecureKubeletReadonlyPortEnabled"),
        feature("gcfs_config", "Image streaming.")
            .computed()
            .desired("/desiredGcfsConfig"),
        node_config::containerd_config().desired("/desiredContainerdConfig"),
    ];
    let defaults = block("node_config_defaults", "Defaults for `node_config`.", rows).computed();
    block("node_pool_defaults", "Defaults for new pools.", [defaults]).computed()
}

fn node_pool_auto_config() -> Row {
    let tags = network_tags("The tags.").json_samples(r#"["web", "db"]"#, r#"["cache"]"#);
    let linux = [
        node_config::cgroup_mode(),
        node_config::kernel_module_loading(),
    ];
    let rows = [
        block("network_tags", "Network tags.", [tags])
            .desired("/desiredNodePoolAutoConfigNetworkTags"),
        string_map("resource_manager_tags", "Resource Manager tags.")
            .clears()
            .json_samples(
                r#"{"tagKeys/1": "tagValues/1"}"#,
                r#"{"tagKeys/2": "tagValues/2"}"#,
            )
            .at("resourceManagerTags.tags")
            .desired("/desiredNodePoolAutoConfigResourceManagerTags.tags"),
        block(
            "node_kubelet_config",
            "The kubelet's settings.",
            [node_config::readonly_port()],
        )
        .computed()
        .desired("/desiredNodePoolAutoConfigKubeletConfig"),
        block("linux_node_config", "The kernel's settings.", linux)
            .desired("/desiredNodePoolAutoConfigLinuxNodeConfig"),
    ];
    block(
        "node_pool_auto_config",
        "Settings for the pools that GKE makes, as under Autopilot.",
        rows,
    )
    .computed()
}
