//! Access to the control plane. `controlPlaneEndpointsConfig` is the truth, and older fields mirror it.

use serde_json::{Value, json};

use crate::json::Fields;

pub(super) const IP: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";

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

/// Older clients create a cluster with the older fields alone.
pub(super) fn adopt_older_fields(cluster: &mut Value) {
    for (older, current) in OLDER_FIELDS {
        cluster.or_set(current, cluster.at(older).clone());
    }
    let public = !cluster.flag("privateClusterConfig.enablePrivateEndpoint");
    cluster.slot(IP).or_set("enablePublicEndpoint", public);
}

pub(super) fn settle(cluster: &mut Value) {
    // Addresses are loopback, so that a client that follows one stays on this machine.
    let host = format!("gke-{:.12}.localhost", cluster.text("id"));
    cluster.set(
        "controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint",
        host,
    );
    let ip = cluster.slot(IP);
    ip.or_set("enabled", true);
    ip.or_set("enablePublicEndpoint", true);
    ip.or_set("authorizedNetworksConfig", json!({}));
    ip.sort_set("authorizedNetworksConfig.cidrBlocks");
    let public = ip.flag("enablePublicEndpoint");
    let addresses =
        json!({ "privateEndpoint": "127.0.0.2", "publicEndpoint": public.then_some("127.0.0.1") });
    cluster.overlay(IP, &addresses);

    cluster.overlay("privateClusterConfig", &addresses);
    cluster.set("privateClusterConfig.enablePrivateEndpoint", !public);
    for (older, current) in OLDER_FIELDS {
        cluster.set(older, cluster.at(current).clone());
    }
}
