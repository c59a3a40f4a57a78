//! What `trueup discover` lists, and what it leaves to GKE. The usual values are those of recorded
//! clusters whose requests did not set them.

use trueup_adapter_sdk::manifest::Discovery;
use trueup_adapter_sdk::{Context, Error, Json, Listing, Request, Result, Value, json};

use crate::ids::{self, ClusterId};
use crate::node_config::default_scopes;
use crate::provider::CONTAINER;

/// The provider's project, in all locations. GKE does not page this list.
pub(crate) fn clusters(cx: &Context) -> Result<Listing> {
    let project = ids::project(cx, &Value::Null)?;
    let request = Request::get(
        CONTAINER,
        format!("projects/{project}/locations/-/clusters"),
    )
    .query("fields", "clusters(name,location),missingZones");
    let reply = cx.require(&request)?;
    let mut members = reply.as_object().into_iter().flatten();
    if !members.all(|(key, list)| matches!(&**key, "clusters" | "missingZones") && list.is_array())
    {
        let why = "the reply is not a list of clusters";
        return Err(Error::inconclusive(&request, 200, why));
    }
    let id = |cluster: &Value| {
        let [location, name] =
            ["location", "name"].map(|key| cluster.text(key).unwrap_or_default());
        let id = format!("projects/{project}/locations/{location}/clusters/{name}");
        Ok(ClusterId::parse(&id)?.to_string())
    };
    let zones = reply.items("missingZones").iter().filter_map(Value::as_str);
    Ok(Listing {
        ids: (reply.items("clusters").iter().map(id)).collect::<Result<_>>()?,
        gaps: (zones.map(|zone| format!("GKE could not reach {zone}"))).collect(),
    })
}

/// The provider refuses these beside `enable_autopilot`, or GKE sets them for every such cluster.
const AUTOPILOTS: &[&str] = &[
    "addons_config.dns_cache_config",
    "addons_config.gcp_filestore_csi_driver_config",
    "addons_config.gcs_fuse_csi_driver_config",
    "addons_config.network_policy_config",
    "addons_config.parallelstore_csi_driver_config",
    "addons_config.stateful_ha_config",
    "cluster_autoscaling.auto_provisioning_defaults.upgrade_settings",
    "cluster_autoscaling.enabled",
    "cluster_autoscaling.resource_limits",
    "datapath_provider",
    "default_max_pods_per_node",
    "enable_intranode_visibility",
    "monitoring_config.advanced_datapath_observability_config",
    "network_policy",
    "node_pool_defaults.node_config_defaults.gcfs_config",
    "vertical_pod_autoscaling",
    "workload_identity_config",
];

pub(crate) fn of_cluster() -> Discovery {
    let provisioned = |rest: &str| format!("cluster_autoscaling.auto_provisioning_defaults.{rest}");
    let mut hints = Discovery::default()
        .deriving(&[
            "cluster_ipv4_cidr",
            "control_plane_endpoints_config.dns_endpoint_config.endpoint",
            "ip_allocation_policy.cluster_ipv4_cidr_block",
            "ip_allocation_policy.services_ipv4_cidr_block",
            "logging_service",
            "min_master_version",
            "monitoring_service",
        ])
        .deriving_if("enable_autopilot", AUTOPILOTS)
        .stating(&[
            &provisioned("disk_type"),
            &provisioned("oauth_scopes"),
            &provisioned("shielded_instance_config"),
            &provisioned("shielded_instance_config.enable_integrity_monitoring"),
            "private_cluster_config.enable_private_endpoint",
        ])
        .without_entries("resource_labels", &["goog-*"])
        .not_imported("resource_labels")
        .usually("addons_config.dns_cache_config.enabled", true)
        .usually("addons_config.dns_cache_config.enabled", false)
        .usually(
            "addons_config.gce_persistent_disk_csi_driver_config.enabled",
            true,
        )
        .usually("addons_config.network_policy_config.disabled", true)
        .usually("anonymous_authentication_config.mode", "ENABLED")
        .usually("anonymous_authentication_config.mode", "LIMITED")
        .usually("autopilot_privileged_admission", json!(["gke://*"]))
        .usually("autopilot_privileged_admission", json!([]))
        .usually(&provisioned("management.auto_repair"), true)
        .usually(&provisioned("management.auto_upgrade"), true)
        .usually(&provisioned("oauth_scopes"), default_scopes())
        .usually("default_max_pods_per_node", 110)
        .usually("ip_allocation_policy.cluster_secondary_range_name", "gke-*")
        .usually(
            "ip_allocation_policy.services_secondary_range_name",
            "gke-*",
        )
        .usually(
            "logging_config.enable_components",
            json!(["SYSTEM_COMPONENTS", "WORKLOADS"]),
        )
        .usually("monitoring_config.managed_prometheus.enabled", true)
        .usually("networking_mode", "VPC_NATIVE")
        .usually("pod_autoscaling.hpa_profile", "PERFORMANCE")
        .usually(
            "rbac_binding_config.enable_insecure_binding_system_authenticated",
            true,
        )
        .usually(
            "rbac_binding_config.enable_insecure_binding_system_unauthenticated",
            true,
        )
        .usually("release_channel.channel", "REGULAR")
        .usually("security_posture_config.mode", "BASIC")
        .usually("subnetwork", "default");
    // Newer control planes monitor more.
    let components = [
        "SYSTEM_COMPONENTS",
        "STORAGE",
        "HPA",
        "POD",
        "DAEMONSET",
        "DEPLOYMENT",
        "STATEFULSET",
        "CADVISOR",
        "KUBELET",
        "DCGM",
        "JOBSET",
    ];
    for count in 9..=components.len() {
        hints = hints.usually("monitoring_config.enable_components", &components[..count]);
    }
    hints
}

pub(crate) fn of_pool() -> Discovery {
    Discovery::default()
        .referring("cluster", "name")
        .referring("location", "location")
        .referring("project", "project")
        .deriving(&[
            "initial_node_count",
            "network_config.pod_ipv4_cidr_block",
            "node_config.boot_disk.disk_type",
            "node_config.boot_disk.size_gb",
            "node_config.ephemeral_storage_config",
        ])
        .deriving_if("management.auto_upgrade", &["version"])
        .inheriting("max_pods_per_node", &["default_max_pods_per_node"])
        .inheriting(
            "network_config.enable_private_nodes",
            &["private_cluster_config.enable_private_nodes"],
        )
        .inheriting(
            "network_config.pod_range",
            &["ip_allocation_policy.cluster_secondary_range_name"],
        )
        .inheriting("network_config.subnetwork", &["subnetwork"])
        .inheriting("node_locations", &["location", "node_locations"])
        .stating(&[
            "node_config.kubelet_config.cpu_manager_policy",
            "node_config.linux_node_config.swap_config",
            "queued_provisioning",
        ])
        .not_imported("node_config.taint")
        .usually("autoscaling.location_policy", "BALANCED")
        .usually("node_config.disk_size_gb", 100)
        .usually("node_config.disk_type", "pd-balanced")
        .usually("node_config.image_type", "COS_CONTAINERD")
        .usually("node_config.kubelet_config.max_parallel_image_pulls", 2)
        .usually("node_config.machine_type", "e2-medium")
        .usually("node_config.oauth_scopes", default_scopes())
        .usually("upgrade_settings.max_surge", 1)
}
