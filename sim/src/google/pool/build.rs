//! A new pool's defaults, and the rules that hold for a pool at all times.

use serde_json::{Value, json};

use super::config;
use crate::google::error::{Result, require};
use crate::google::names::{ClusterName, check_name};
use crate::google::{catalogue, cluster, versions};
use crate::json::{Fields, short_hash};

const MOST_NODES_PER_ZONE: i64 = 1000;

/// `others` are the pools that the cluster has, or is being made with.
pub(crate) fn build(
    offer: &versions::Versions,
    name: &ClusterName,
    cluster: &Value,
    others: &[Value],
    mut pool: Value,
) -> Result<Value> {
    let pool_name = pool.text("name").to_owned();
    check_name("Node pool name", &pool_name, 40)?;
    pool.set("selfLink", name.link(&name.project, Some(&pool_name)));
    pool.set("status", "PROVISIONING");
    pool.set(
        "version",
        offer.for_nodes(pool.text("version"), cluster.text("currentMasterVersion"))?,
    );
    if pool.list("locations").is_empty() {
        pool.set("locations", cluster.texts("locations"));
    }
    pool.or_set(
        "management",
        json!({ "autoRepair": true, "autoUpgrade": true }),
    );
    check_management(cluster, pool.at("management"))?;
    let is_queued = pool.flag("queuedProvisioning.enabled");
    if is_queued {
        require(
            pool.text("config.reservationAffinity.consumeReservationType") == "NO_RESERVATION",
            "Queued_provisioning requires reservation affinity to be set to none.",
        )?;
        pool.or_set("upgradeSettings", json!({ "strategy": "SHORT_LIVED" }));
    }
    pool.or_set("upgradeSettings", json!({ "maxSurge": 1 }));
    pool.or_set(
        "maxPodsConstraint",
        cluster.at("defaultMaxPodsConstraint").clone(),
    );
    pool.set("podIpv4CidrSize", 24);

    if pool.pull("networkConfig.createPodRange") == true {
        for key in ["networkConfig.podRange", "networkConfig.podIpv4CidrBlock"] {
            let is_taken = |other: &Value| other.has("selfLink") && other.at(key) == pool.at(key);
            require(
                !(pool.has(key) && others.iter().any(is_taken)),
                format!("The pod range {} already exists.", pool.text(key)),
            )?;
        }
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
    let range = pool.text("networkConfig.podRange");
    let holder = (others.iter()).find(|other| other.at("networkConfig.podRange") == range);
    if let Some(holder) = holder {
        let block = holder.at("networkConfig.podIpv4CidrBlock").clone();
        pool.or_set("networkConfig.podIpv4CidrBlock", block);
    }
    pool.or_set(
        "networkConfig.networkTierConfig",
        cluster.at("ipAllocationPolicy.networkTierConfig").clone(),
    );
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
    config::add_taints(pool.slot("config"), others, is_queued);
    settle(offer, name, &mut pool)?;
    Ok(pool)
}

pub(super) fn check_management(cluster: &Value, management: &Value) -> Result<()> {
    let channel = cluster.text("releaseChannel.channel");
    require(
        management.flag("autoUpgrade") || matches!(channel, "" | "UNSPECIFIED"),
        format!("Auto_upgrade must be true when release_channel {channel} is set."),
    )
}

/// Checks a pool after any change, and rewrites it as the server would return it.
pub(super) fn settle(
    offer: &versions::Versions,
    name: &ClusterName,
    pool: &mut Value,
) -> Result<()> {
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
    require(
        !pool.flag("queuedProvisioning.enabled")
            || (pool.flag("autoscaling.enabled") && pool.number("initialNodeCount") == 0),
        "Queued_provisioning requires autoscaling, and takes no node count.",
    )?;
    if pool.has("autoscaling") {
        let spot = pool.flag("config.spot");
        settle_autoscaling(pool.slot("autoscaling"), spot)?;
    }
    config::settle(pool.slot("config"))?;
    offer.check_image(pool.text("config.imageType"))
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
