//! A cluster as it is stored, and as a read shows it.

use serde_json::Value;

use super::endpoints;
use crate::cloud::Cloud;
use crate::google::error::Result;
use crate::google::names::{ClusterName, location_key};
use crate::google::{messages, pool, versions, writes};
use crate::json::{Fields, short_hash};
use crate::kubernetes;

/// Stores a cluster with fresh fingerprints, or deletes it with its pools.
pub(crate) fn store(cloud: &mut Cloud, name: &ClusterName, cluster: Option<Value>) {
    let key = name.key();
    let Some(mut cluster) = cluster else {
        pool::forget_all(cloud, name);
        cloud.remove(&key);
        return cloud.unregister_cluster(&key);
    };
    cluster.pull("etag");
    messages::drop_defaults("Cluster", &mut cluster);
    let labels = short_hash(&cluster.at("resourceLabels").to_string());
    let policy = short_hash(&cluster.at("maintenancePolicy.window").to_string());
    cluster.set("labelFingerprint", labels);
    cluster.set("maintenancePolicy.resourceVersion", policy);
    cluster.set("etag", short_hash(&cluster.to_string()));
    cloud.register_cluster(&key, cluster.text("currentMasterVersion"));
    cloud.put(&key, cluster);
}

pub(crate) fn view(cloud: &Cloud, name: &ClusterName) -> Result<Value> {
    let mut cluster = writes::existing(cloud, &name.key())?;
    let server = kubernetes::api_server(cloud, &name.key());
    if let Some(certificate) = server.certificate_data() {
        cluster.set("masterAuth.clusterCaCertificate", certificate);
    }
    if endpoints::is_reached_by_name(&cluster) {
        let endpoints = cluster.slot("controlPlaneEndpointsConfig");
        endpoints.set("dnsEndpointConfig.endpoint", server.url.as_str());
    }
    // A path that nothing is served under stands for an address inside the cluster's network.
    let is_internal =
        endpoints::is_reached_by_name(&cluster) && cluster.at(endpoints::IP).flag("enabled");
    let suffix = if is_internal { "/internal" } else { "" };
    cluster.set("endpoint", server.url + suffix);

    let pools = pool::list(cloud, name);
    let oldest = pools
        .iter()
        .map(|pool| pool.text("version"))
        .min_by_key(|version| versions::components(version));
    cluster.set(
        "currentNodeVersion",
        oldest
            .unwrap_or(cluster.text("currentMasterVersion"))
            .to_owned(),
    );
    let nodes: i64 = pools
        .iter()
        .map(|pool| pool::node_count(cloud, name, pool.text("name")))
        .sum();
    if nodes > 0 {
        cluster.set("currentNodeCount", nodes);
    }
    // `nodeConfig` mirrors the first pool, which need not be the default one.
    if let Some(first) = pools.first() {
        cluster.set("nodeConfig", first.at("config").clone());
        cluster.set(
            "instanceGroupUrls",
            pools
                .iter()
                .flat_map(|pool| pool.texts("instanceGroupUrls"))
                .collect::<Value>(),
        );
        cluster.set("nodePools", pools);
    }
    Ok(cluster)
}

/// The location `-` stands for all.
pub(crate) fn list(cloud: &Cloud, project: &str, location: &str) -> Vec<Value> {
    let prefix = location_key(project, location) + "/";
    let keys = cloud.under(prefix.strip_suffix("-/").unwrap_or(&prefix));
    let clusters = keys
        .filter_map(|(key, _)| ClusterName::from_key(key))
        .filter(|(_, pool)| pool.is_none());
    clusters
        .filter_map(|(name, _)| view(cloud, &name).ok())
        .collect()
}
