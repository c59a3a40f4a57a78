//! A new pool's defaults, and the rules that hold for a pool at all times.

use serde_json::{Value, json};

use super::config;
use crate::google::error::{Result, require};
use crate::google::names::{ClusterName, check_name};
use crate::google::{catalogue, cluster, versions};
use crate::json::{Fields, short_hash};

const MOST_NODES_PER_ZONE: i64 = 1000;

pub(crate) fn build(name: &ClusterName, cluster: &Value, mut pool: Value) -> Result<Value> {
    let pool_name = pool.text("name").to_owned();
    check_name("Node pool name", &pool_name, 40)?;
    pool.set("selfLink", name.link(&name.project, Some(&pool_name)));
    pool.set("status", "PROVISIONING");
    pool.set(
        "version",
        versions::for_nodes(pool.text("version"), cluster.text("currentMasterVersion"))?,
    );
    if pool.list("locations").is_empty() {
        pool.set("locations", cluster.texts("locations"));
    }
    pool.or_set(
        "management",
        json!({ "autoRepair": true, "autoUpgrade": true }),
    );
    pool.or_set("upgradeSettings", json!({ "maxSurge": 1 }));
    pool.or_set(
        "maxPodsConstraint",
        cluster.at("defaultMaxPodsConstraint").clone(),
    );
    pool.set("podIpv4CidrSize", 24);

    if pool.pull("networkConfig.createPodRange") == true {
        let block = cluster::choose_range(
            pool.text("networkConfig.podIpv4CidrBlock"),
            "10.128.0.0",
            14,
        );
        pool.set("networkConfig.podIpv4CidrBlock", block);
        pool.or_set(
            "networkConfig.podRange",
            format!("gke-{pool_name}-pods-{}", short_hash(&name.key())),
        );
    }
    if cluster.flag("ipAllocationPolicy.useIpAliases") {
        pool.or_set(
            "networkConfig.podRange",
            cluster.text("ipAllocationPolicy.clusterSecondaryRangeName"),
        );
        pool.or_set(
            "networkConfig.podIpv4CidrBlock",
            cluster.text("clusterIpv4Cidr"),
        );
    }
    pool.or_set(
        "networkConfig.subnetwork",
        cluster.text("networkConfig.subnetwork"),
    );
    pool.or_set(
        "networkConfig.enablePrivateNodes",
        cluster.flag("networkConfig.defaultEnablePrivateNodes"),
    );

    config::add_defaults(pool.slot("config"), cluster)?;
    settle(name, &mut pool)?;
    Ok(pool)
}

/// Checks a pool after any change, and rewrites it as the server would return it.
pub(super) fn settle(name: &ClusterName, pool: &mut Value) -> Result<()> {
    require(
        (0..=MOST_NODES_PER_ZONE).contains(&pool.number("initialNodeCount")),
        format!("Node count must be from 0 to {MOST_NODES_PER_ZONE} for each zone."),
    )?;
    catalogue::check_zones(name.region(), &pool.texts("locations"))?;
    pool.sort_set("locations");
    if matches!(
        pool.text("upgradeSettings.strategy"),
        "" | "NODE_POOL_UPDATE_STRATEGY_UNSPECIFIED"
    ) {
        pool.set("upgradeSettings.strategy", "SURGE");
    }
    if pool.has("autoscaling") {
        let spot = pool.flag("config.spot");
        settle_autoscaling(pool.slot("autoscaling"), spot)?;
    }
    config::settle(pool.slot("config"))
}

fn settle_autoscaling(autoscaling: &mut Value, spot: bool) -> Result<()> {
    if !autoscaling.flag("enabled") {
        *autoscaling = json!({});
        return Ok(());
    }
    let per_zone = (
        autoscaling.number("minNodeCount"),
        autoscaling.number("maxNodeCount"),
    );
    let total = (
        autoscaling.number("totalMinNodeCount"),
        autoscaling.number("totalMaxNodeCount"),
    );
    require(
        per_zone == (0, 0) || total == (0, 0),
        "Per-zone and total node count limits are mutually exclusive.",
    )?;
    let (least, most) = if total == (0, 0) { per_zone } else { total };
    require(
        least >= 0 && most >= least,
        "The maximum node count must be at least the minimum, and that at least 0.",
    )?;
    if matches!(
        autoscaling.text("locationPolicy"),
        "" | "LOCATION_POLICY_UNSPECIFIED"
    ) {
        autoscaling.set("locationPolicy", if spot { "ANY" } else { "BALANCED" });
    }
    Ok(())
}
