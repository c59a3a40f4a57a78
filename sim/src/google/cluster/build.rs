//! A new cluster's defaults and first pools, and the rules that hold for a cluster at all times.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{autoscaling, endpoints, network, telemetry};
use crate::cloud::Cloud;
use crate::google::error::{Result, require};
use crate::google::names::{ClusterName, check_name};
use crate::google::{catalogue, pool, versions};
use crate::json::Fields;

/// The cluster to store, and its pools.
pub(crate) fn build(
    cloud: &mut Cloud,
    name: &ClusterName,
    mut cluster: Value,
) -> Result<(Value, Vec<Value>)> {
    check_name("Cluster name", &name.name, 40)?;
    cluster.set("id", (cloud.uuid() + &cloud.uuid()).replace('-', ""));
    cluster.set(
        "createTime",
        cloud.now().strftime("%FT%T+00:00").to_string(),
    );
    cluster.set("selfLink", name.link(&name.project, None));
    cluster.set("location", name.location.as_str());
    cluster.set("zone", name.location.as_str());
    if cluster.list("locations").is_empty() {
        let mut zones = if name.is_zonal() {
            vec![name.location.clone()]
        } else {
            catalogue::zones(name.region())
        };
        zones.truncate(3);
        cluster.set("locations", zones);
    }

    // In a lenient cloud, a cluster with no version of its own gets one that suits its pools.
    if let Some(version) = cloud.expected_versions("google").pop() {
        cluster.or_set("initialClusterVersion", version);
    }
    let offer = versions::Versions::of(cloud);
    let version = offer.for_control_plane(
        cluster.text("initialClusterVersion"),
        cluster.text("releaseChannel.channel"),
    )?;
    cluster.set("initialClusterVersion", version);
    cluster.set("currentMasterVersion", version);
    if versions::is_in_channel(version, "REGULAR") {
        cluster.or_set("releaseChannel", json!({ "channel": "REGULAR" }));
    }

    let pools = requested_pools(&mut cluster)?;
    if cluster.flag("autopilot.enabled") {
        add_autopilot_defaults(name, &mut cluster);
    }
    telemetry::add_defaults(&mut cluster)?;
    add_defaults(&mut cluster);
    add_defaults_of_version(&mut cluster);
    network::add_defaults(name, &mut cluster)?;
    endpoints::add_defaults(name, &mut cluster);
    settle(name, &mut cluster)?;
    let pools = (pools.iter())
        .map(|request| pool::build(&offer, name, &cluster, &pools, request.clone()))
        .collect::<Result<_>>()?;
    Ok((cluster, pools))
}

fn requested_pools(cluster: &mut Value) -> Result<Vec<Value>> {
    let (pools, config) = (
        cluster.list("nodePools").to_vec(),
        cluster.pull("nodeConfig"),
    );
    cluster.pull("nodePools");
    let count = cluster.number("initialNodeCount");
    if cluster.flag("autopilot.enabled") {
        require(
            pools.is_empty(),
            "Autopilot clusters cannot have node pools.",
        )?;
        let autoscaling = json!({ "enabled": true, "maxNodeCount": 1000, "autoprovisioned": true });
        return Ok(vec![
            json!({ "name": "default-pool", "initialNodeCount": 1, "autoscaling": autoscaling }),
        ]);
    }
    if pools.is_empty() {
        require(
            count > 0,
            "Cluster.initial_node_count must be greater than zero.",
        )?;
        return Ok(vec![
            json!({ "name": "default-pool", "initialNodeCount": count, "config": config }),
        ]);
    }
    require(
        count == 0 && config.is_null(),
        "It's invalid to specify both cluster.initial_node_count or cluster.node_config and a node pool. \
         Please only provide a node pool.",
    )?;
    let names: BTreeSet<_> = pools.iter().map(|pool| pool.text("name")).collect();
    require(
        names.len() == pools.len(),
        "Node pool names must be unique.",
    )?;
    Ok(pools)
}

fn add_autopilot_defaults(name: &ClusterName, cluster: &mut Value) {
    cluster.set("autoscaling.enableNodeAutoprovisioning", true);
    cluster.set("shieldedNodes.enabled", true);
    cluster.set("ipAllocationPolicy.useIpAliases", true);
    cluster.set("networkConfig.datapathProvider", "ADVANCED_DATAPATH");
    cluster.set("networkConfig.enableIntraNodeVisibility", true);
    cluster.or_set("verticalPodAutoscaling", json!({ "enabled": true }));
    cluster.or_set(
        "workloadIdentityConfig.workloadPool",
        format!("{}.svc.id.goog", name.project),
    );
    let dns = json!({ "clusterDns": "CLOUD_DNS", "clusterDnsScope": "CLUSTER_SCOPE", "clusterDnsDomain": "cluster.local" });
    cluster.or_set("networkConfig.dnsConfig", dns);
}

fn add_defaults(cluster: &mut Value) {
    // It can be turned off only once the cluster exists.
    cluster.set(
        "addonsConfig.gcePersistentDiskCsiDriverConfig.enabled",
        true,
    );
    cluster.or_set(
        "addonsConfig.kubernetesDashboard",
        json!({ "disabled": true }),
    );
    cluster.or_set(
        "addonsConfig.networkPolicyConfig",
        json!({ "disabled": true }),
    );
    cluster.or_set("shieldedNodes", json!({ "enabled": true }));
    cluster.or_set("securityPostureConfig", json!({ "mode": "BASIC" }));
    cluster.or_set("notificationConfig.pubsub", json!({}));
    cluster.or_set(
        "nodePoolDefaults.nodeConfigDefaults.loggingConfig.variantConfig.variant",
        "DEFAULT",
    );
    cluster.or_set(
        "rbacBindingConfig",
        json!({
            "enableInsecureBindingSystemAuthenticated": true,
            "enableInsecureBindingSystemUnauthenticated": true,
        }),
    );
    cluster.or_set("enterpriseConfig.clusterTier", "STANDARD");
    for empty in [
        "legacyAbac",
        "userManagedKeysConfig",
        "networkConfig.defaultSnatStatus",
        "networkConfig.serviceExternalIpsConfig",
    ] {
        cluster.or_set(empty, json!({}));
    }

    for home in ["nodePoolAutoConfig", "nodePoolDefaults.nodeConfigDefaults"] {
        let kubelet = cluster.slot(home).slot("nodeKubeletConfig");
        kubelet.or_set("insecureKubeletReadonlyPortEnabled", false);
    }

    let certificate = cluster.flag("masterAuth.clientCertificateConfig.issueClientCertificate");
    cluster.set("masterAuth", json!({ "clientCertificateConfig": {} }));
    if certificate {
        // Base64 of "simulated client certificate" and "simulated client key".
        cluster.set(
            "masterAuth.clientCertificate",
            "c2ltdWxhdGVkIGNsaWVudCBjZXJ0aWZpY2F0ZQ==",
        );
        cluster.set("masterAuth.clientKey", "c2ltdWxhdGVkIGNsaWVudCBrZXk=");
    }
}

fn add_defaults_of_version(cluster: &mut Value) {
    let minor = versions::minor(cluster.text("initialClusterVersion"));
    let anonymous = if minor >= 35 { "LIMITED" } else { "ENABLED" };
    cluster.or_set("anonymousAuthenticationConfig.mode", anonymous);
    cluster.or_set("podAutoscaling", json!({}));
    if minor >= 34 {
        cluster.or_set("podAutoscaling.hpaProfile", "PERFORMANCE");
        cluster.or_set("addonsConfig.dnsCacheConfig", json!({ "enabled": true }));
    }
}

fn settle_encryption(cluster: &mut Value) {
    let encrypts_all = versions::minor(cluster.text("currentMasterVersion")) >= 35;
    let encryption = cluster.slot("databaseEncryption");
    encryption.or_set("state", "DECRYPTED");
    if encrypts_all && encryption.text("state") == "ENCRYPTED" {
        encryption.set("state", "ALL_OBJECTS_ENCRYPTION_ENABLED");
    }
    let current = format!("CURRENT_STATE_{}", encryption.text("state"));
    encryption.set("currentState", current);
}

/// Checks a cluster after any change, and rewrites it as the server would return it.
pub(super) fn settle(name: &ClusterName, cluster: &mut Value) -> Result<()> {
    let zones = cluster.texts("locations");
    catalogue::check_zones(name.region(), &zones)?;
    require(
        !name.is_zonal() || zones.contains(&name.location),
        "Locations must include the cluster's primary zone.",
    )?;
    cluster.sort_set("locations");
    telemetry::settle(cluster);
    autoscaling::settle(cluster);
    settle_encryption(cluster);
    if cluster.text("ipAllocationPolicy.stackType") == "IPV4_IPV6" {
        cluster.set("networkConfig.enableL4ilbSubsetting", true);
    }
    if !cluster.has("workloadIdentityConfig.workloadPool") {
        cluster.pull("workloadIdentityConfig");
    }
    if cluster.has("maintenancePolicy.window.dailyMaintenanceWindow") {
        let window = cluster.slot("maintenancePolicy.window.dailyMaintenanceWindow");
        let start = format!("{:0>5}", window.text("startTime"));
        require(
            jiff::civil::Time::strptime("%H:%M", &start).is_ok(),
            "The window's start time must be HH:MM.",
        )?;
        window.set("startTime", start);
        window.set("duration", "PT4H0M0S");
    }
    endpoints::settle(cluster)
}
