//! Access to the control plane. `controlPlaneEndpointsConfig` is the truth, and older fields mirror it.

use serde_json::{Value, json};

use crate::google::error::{Result, require};
use crate::google::names::ClusterName;
use crate::json::Fields;

pub(super) const IP: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";

/// An update that leaves it out keeps it.
pub(super) const ENFORCEMENT: &str = "authorizedNetworksConfig.privateEndpointEnforcementEnabled";

const GOOGLE_ADDRESSES: &str = "authorizedNetworksConfig.gcpPublicCidrsAccessEnabled";

/// Each older field, and where it lives now.
const OLDER_FIELDS: [(&str, &str); 4] = [
    (
        "masterAuthorizedNetworksConfig",
        "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig",
    ),
    (
        "privateClusterConfig.masterGlobalAccessConfig.enabled",
        "controlPlaneEndpointsConfig.ipEndpointsConfig.globalAccess",
    ),
    (
        "privateClusterConfig.privateEndpointSubnetwork",
        "controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork",
    ),
    (
        "privateClusterConfig.enablePrivateNodes",
        "networkConfig.defaultEnablePrivateNodes",
    ),
];

pub(super) fn add_defaults(name: &ClusterName, cluster: &mut Value) {
    // Older clients create a cluster with the older fields alone.
    for (older, current) in OLDER_FIELDS {
        cluster.or_set(current, cluster.at(older).clone());
    }
    let public = !cluster.flag("privateClusterConfig.enablePrivateEndpoint");
    let has_own_range = cluster.has("privateClusterConfig.masterIpv4CidrBlock");
    let ip = cluster.slot(IP);
    ip.or_set("enablePublicEndpoint", public);
    if has_own_range {
        let (project, region) = (&name.project, name.region());
        let subnetwork = format!("gke-{}-pe-subnet", name.name);
        ip.or_set(
            "privateEndpointSubnetwork",
            format!("projects/{project}/regions/{region}/subnetworks/{subnetwork}"),
        );
        ip.or_set(ENFORCEMENT, true);
    } else if ip.flag("enablePublicEndpoint") && !ip.flag("authorizedNetworksConfig.enabled") {
        ip.or_set(GOOGLE_ADDRESSES, true);
    }
}

/// Whether only the DNS endpoint can be reached from outside the cluster's network.
pub(super) fn is_reached_by_name(cluster: &Value) -> bool {
    cluster.flag("controlPlaneEndpointsConfig.dnsEndpointConfig.allowExternalTraffic")
        && !cluster.at(IP).flag("enablePublicEndpoint")
}

pub(super) fn settle(cluster: &mut Value) -> Result<()> {
    // Addresses are loopback, so that a client that follows one stays on this machine.
    let host = format!("gke-{:.12}.localhost", cluster.text("id"));
    cluster.set(
        "controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint",
        host,
    );
    let ip = cluster.slot(IP);
    ip.or_set("enabled", true);
    let (is_on, public) = (ip.flag("enabled"), ip.at("enablePublicEndpoint") != false);
    let addresses =
        json!({ "privateEndpoint": "127.0.0.2", "publicEndpoint": public.then_some("127.0.0.1") });
    if is_on {
        require(
            public || !ip.flag(GOOGLE_ADDRESSES),
            "gcp_public_cidrs_access_enabled cannot be enabled if private endpoint is enabled.",
        )?;
        ip.set("enablePublicEndpoint", public);
        ip.or_set("authorizedNetworksConfig", json!({}));
        ip.sort_set("authorizedNetworksConfig.cidrBlocks");
        cluster.overlay(IP, &addresses);
        cluster.overlay("privateClusterConfig", &addresses);
    } else {
        *ip = json!({ "enabled": false });
        cluster.pull("privateClusterConfig.privateEndpoint");
    }
    cluster.set(
        "privateClusterConfig.enablePrivateEndpoint",
        is_on && !public,
    );
    for (older, current) in OLDER_FIELDS {
        cluster.set(older, cluster.at(current).clone());
    }
    Ok(())
}
