//! A new cluster's network and address ranges.

use serde_json::{Value, json};

use crate::google::error::{Result, require};
use crate::google::names::ClusterName;
use crate::google::versions;
use crate::json::{Fields, short_hash};

/// A range as asked for: `wanted` is whole, only a size such as `/14`, or empty.
pub(crate) fn choose_range(wanted: &str, start: &str, default_size: u8) -> String {
    match wanted {
        "" => format!("{start}/{default_size}"),
        size if size.starts_with('/') => format!("{start}{size}"),
        whole => whole.to_owned(),
    }
}

/// A name, a relative path or a URL, as a short name and a relative path.
fn spellings(reference: &str, collection: &str) -> (String, String) {
    let name = reference.rsplit('/').next().unwrap_or_default();
    let path = reference.find("projects/").map_or_else(
        || format!("{collection}/{name}"),
        |start| reference[start..].to_owned(),
    );
    (name.to_owned(), path)
}

pub(super) fn add_defaults(name: &ClusterName, cluster: &mut Value) -> Result<()> {
    cluster.or_set("network", "default");
    let (network, path) = spellings(
        cluster.text("network"),
        &format!("projects/{}/global/networks", name.project),
    );
    cluster.set("network", network.as_str());
    cluster.set("networkConfig.network", path);
    cluster.or_set("subnetwork", network);
    let subnetworks = format!(
        "projects/{}/regions/{}/subnetworks",
        name.project,
        name.region()
    );
    let (subnetwork, path) = spellings(cluster.text("subnetwork"), &subnetworks);
    cluster.set("subnetwork", subnetwork);
    cluster.set("networkConfig.subnetwork", path);

    let is_recent = versions::minor(cluster.text("initialClusterVersion")) >= 29;
    let older_range = cluster.text("clusterIpv4Cidr").to_owned();
    let policy = cluster.slot("ipAllocationPolicy");
    require(
        !(policy.flag("useIpAliases") && policy.flag("useRoutes")),
        "use_ip_aliases and use_routes cannot both be true.",
    )?;
    let aliases =
        policy.flag("useIpAliases") || (!policy.flag("useRoutes") && older_range.is_empty());
    policy.or_set("clusterIpv4CidrBlock", older_range);
    let pods = choose_range(policy.text("clusterIpv4CidrBlock"), "10.64.0.0", 14);
    // Google's own range, which is in no subnetwork and has no name.
    let shares_services = aliases
        && is_recent
        && policy.text("servicesSecondaryRangeName").is_empty()
        && matches!(policy.text("servicesIpv4CidrBlock"), "" | "/20");
    let start = if shares_services {
        "34.118.224.0"
    } else {
        "10.96.0.0"
    };
    let services = choose_range(policy.text("servicesIpv4CidrBlock"), start, 20);
    policy.set("useIpAliases", aliases);
    policy.set("useRoutes", !aliases);
    for (field, range) in [("clusterIpv4Cidr", &pods), ("servicesIpv4Cidr", &services)] {
        policy.set(field, range.as_str());
        policy.set(&format!("{field}Block"), range.as_str());
    }
    if matches!(policy.text("stackType"), "" | "STACK_TYPE_UNSPECIFIED") {
        policy.set("stackType", "IPV4");
    }
    policy.or_set("podCidrOverprovisionConfig", json!({}));
    policy.or_set("networkTierConfig.networkTier", "NETWORK_TIER_DEFAULT");
    // Extra pod ranges can only be added once the cluster exists.
    policy.pull("additionalPodRangesConfig");
    if aliases {
        let hash = short_hash(&name.key());
        policy.or_set(
            "clusterSecondaryRangeName",
            format!("gke-{}-pods-{hash}", name.name),
        );
        if !shares_services {
            policy.or_set(
                "servicesSecondaryRangeName",
                format!("gke-{}-services-{hash}", name.name),
            );
        }
        cluster.or_set("defaultMaxPodsConstraint.maxPodsPerNode", "110");
    }
    cluster.set("clusterIpv4Cidr", pods);
    cluster.set("servicesIpv4Cidr", services);
    Ok(())
}
