//! What AKS makes of a pool's properties: its defaults, its own entries and its rules.

use serde_json::Value;

use super::error::{Result, invalid, require};
use super::models::{drop_empty, keep, keep_fixed};
use super::{catalogue, nodes};
use crate::cloud::Cloud;
use crate::json::Fields;

const SPOT_LABEL: &str = "kubernetes.azure.com/scalesetpriority";
const SPOT_TAINT: &str = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule";

/// Only a new pool can have another value for these.
const FIXED: [&str; 27] = [
    "availabilityZones",
    "capacityReservationGroupID",
    "creationData",
    "enableEncryptionAtHost",
    "enableNodePublicIP",
    "enableUltraSSD",
    "gpuInstanceProfile",
    "gpuProfile",
    "hostGroupID",
    "kubeletConfig",
    "kubeletDiskType",
    "linuxOSConfig",
    "maxPods",
    "networkProfile.nodePublicIPTags",
    "nodePublicIPPrefixID",
    "osDiskSizeGB",
    "osDiskType",
    "osType",
    "podSubnetID",
    "proximityPlacementGroupID",
    "scaleSetEvictionPolicy",
    "scaleSetPriority",
    "spotMaxPrice",
    "type",
    "vmSize",
    "vnetSubnetID",
    "windowsProfile",
];

/// Whether an update keeps what it leaves out is not documented. Here it keeps only these.
const KEPT: [&str; 7] = [
    "count",
    "mode",
    "orchestratorVersion",
    "osSKU",
    "powerState",
    "upgradeSettings.drainTimeoutInMinutes",
    "upgradeSettings.undrainableNodeBehavior",
];

const LEFT_OUT_IF_EMPTY: [&str; 12] = [
    "availabilityZones",
    "capacityReservationGroupID",
    "hostGroupID",
    "nodeLabels",
    "nodePublicIPPrefixID",
    "nodeTaints",
    "orchestratorVersion",
    "podSubnetID",
    "proximityPlacementGroupID",
    "tags",
    "vmSize",
    "vnetSubnetID",
];

/// What a pool depends on. Each is the `properties` of its object.
pub(super) struct Home<'a> {
    pub cluster: &'a Value,
    pub siblings: Vec<&'a Value>,
}

/// The properties that a request leads to. `old` are those that the pool has now.
pub(super) fn accept(
    cloud: &Cloud,
    home: &Home<'_>,
    name: &str,
    old: Option<&Value>,
    mut pool: Value,
) -> Result<Value> {
    drop_empty(&mut pool, &LEFT_OUT_IF_EMPTY);
    drop_unset(&mut pool);
    match old {
        Some(old) => {
            keep(old, &mut pool, &KEPT);
            keep_fixed(old, &mut pool, &FIXED)?;
            check_migration(old, &pool)?;
        }
        None => {
            start(home, &mut pool);
            catalogue::check_size(cloud, pool.text("vmSize"))?;
            check_new(name, home, &pool)?;
        }
    }
    add_defaults(&mut pool);
    settle_version(cloud, home, old, &mut pool)?;
    settle_power(old, &mut pool);
    check_count(&pool)?;
    check_scheduling(&pool)?;
    if pool.text("scaleSetPriority") == "Spot" {
        pool["nodeLabels"][SPOT_LABEL] = "spot".into();
        let mut taints = pool.texts("nodeTaints");
        taints.retain(|taint| taint != SPOT_TAINT);
        taints.push(SPOT_TAINT.into());
        pool.set("nodeTaints", taints);
    }
    let image = format!("AKS{}-202601.07.0", pool.text("osSKU"));
    pool.set("nodeImageVersion", image);
    Ok(pool)
}

/// Values that ask for nothing, which replies leave out.
fn drop_unset(pool: &mut Value) {
    let zeros = [
        "osDiskSizeGB",
        "maxPods",
        "upgradeSettings.drainTimeoutInMinutes",
    ];
    for path in zeros {
        if pool.number(path) == 0 {
            pool.pull(path);
        }
    }
    if pool.text("scaleSetPriority") != "Spot" {
        for path in ["scaleSetPriority", "scaleSetEvictionPolicy", "spotMaxPrice"] {
            pool.pull(path);
        }
    }
    pool.sort_set("availabilityZones");
}

fn start(home: &Home<'_>, pool: &mut Value) {
    let network = home.cluster.at("networkProfile");
    let pods = match (
        network.text("networkPlugin"),
        network.has("networkPluginMode"),
    ) {
        ("azure", false) => 30,
        ("kubenet", _) => 110,
        _ => 250,
    };
    let is_windows = pool.text("osType") == "Windows";
    pool.or_set("osSKU", if is_windows { "Windows2022" } else { "Ubuntu" });
    pool.or_set("count", pool.at("minCount").as_i64().unwrap_or(1));
    pool.or_set("maxPods", pods);
    pool.or_set("osDiskSizeGB", 128);
    pool.or_set("enableNodePublicIP", false);
    for (path, value) in [
        ("vmSize", "Standard_D4ds_v5"),
        ("osDiskType", "Managed"),
        ("kubeletDiskType", "OS"),
        ("type", "VirtualMachineScaleSets"),
        ("mode", "User"),
        ("osType", "Linux"),
    ] {
        pool.or_set(path, value);
    }
    if let Some(sibling) = home.siblings.iter().find(|it| it.has("vnetSubnetID")) {
        pool.or_set("vnetSubnetID", sibling.text("vnetSubnetID"));
    }
    if pool.text("scaleSetPriority") == "Spot" {
        pool.or_set("scaleSetEvictionPolicy", "Delete");
        pool.or_set("spotMaxPrice", -1);
    }
}

fn add_defaults(pool: &mut Value) {
    pool.or_set("scaleDownMode", "Delete");
    pool.or_set("powerState.code", "Running");
    pool.or_set("securityProfile.sshAccess", "LocalUser");
    for path in [
        "enableAutoScaling",
        "enableFIPS",
        "securityProfile.enableVTPM",
        "securityProfile.enableSecureBoot",
    ] {
        pool.or_set(path, false);
    }
    if pool.text("scaleSetPriority") == "Spot" {
        pool.or_set("upgradeSettings", serde_json::json!({}));
    } else {
        pool.or_set("upgradeSettings.maxSurge", "10%");
        pool.or_set("upgradeSettings.maxUnavailable", "0");
    }
}

fn check_new(name: &str, home: &Home<'_>, pool: &Value) -> Result<()> {
    let is_windows = pool.text("osType") == "Windows";
    let is_named_well = name.starts_with(|first: char| first.is_ascii_lowercase())
        && (name.bytes()).all(|it| it.is_ascii_lowercase() || it.is_ascii_digit())
        && name.len() <= if is_windows { 6 } else { 12 };
    require(
        is_named_well,
        "An agent pool's name must start with a lower-case letter and have at most 12 lower-case \
         letters and digits, or 6 on Windows.",
    )?;
    require(
        !is_windows || home.cluster.text("networkProfile.networkPlugin") != "kubenet",
        "Windows agent pools need the azure network plugin.",
    )?;
    require(
        home.siblings.len() < 100,
        "A cluster can have at most 100 agent pools.",
    )
}

fn check_migration(old: &Value, new: &Value) -> Result<()> {
    let can_move = |sku: &str| sku.starts_with("Ubuntu") || sku.starts_with("AzureLinux");
    let (from, to) = (old.text("osSKU"), new.text("osSKU"));
    match from == to || (can_move(from) && can_move(to)) {
        true => Ok(()),
        false => Err(super::error::unchangeable("osSKU")),
    }
}

fn settle_version(
    cloud: &Cloud,
    home: &Home<'_>,
    old: Option<&Value>,
    pool: &mut Value,
) -> Result<()> {
    let control_plane = home.cluster.text("currentKubernetesVersion");
    pool.or_set(
        "orchestratorVersion",
        home.cluster.text("kubernetesVersion"),
    );
    let wanted = pool.text("orchestratorVersion");
    let running = old.map_or("", |old| old.text("currentOrchestratorVersion"));
    let stays = catalogue::parts(running).starts_with(&catalogue::parts(wanted));
    let version = catalogue::resolve(cloud, wanted, if stays { running } else { control_plane })?;
    let refuse = |why: &str| {
        let message = format!("Node pool version {version} {why} (control plane {control_plane}).");
        Err(invalid("NodePoolMcVersionIncompatible", message))
    };
    if catalogue::parts(&version) > catalogue::parts(control_plane) {
        return refuse("is above the control plane's");
    }
    if catalogue::minor(&version) + 3 < catalogue::minor(control_plane) {
        return refuse("is more than 3 minor versions behind the control plane's");
    }
    if catalogue::parts(&version) < catalogue::parts(running) {
        return refuse("would be a downgrade");
    }
    pool.set("currentOrchestratorVersion", version);
    Ok(())
}

/// A stopped pool has no nodes, and one that starts again has at least one.
fn settle_power(old: Option<&Value>, pool: &mut Value) {
    if is_stopped(pool) {
        pool.set("count", 0);
    } else if old.is_some_and(is_stopped) {
        pool.set(
            "count",
            pool.number("count").max(pool.number("minCount")).max(1),
        );
    }
}

pub(super) fn is_stopped(pool: &Value) -> bool {
    pool.text("powerState.code") == "Stopped"
}

fn check_count(pool: &Value) -> Result<()> {
    let count = pool.number("count");
    let least = i64::from(pool.text("mode") == "System");
    require(
        (least..=1000).contains(&count),
        "count must be from 0 to 1000, and at least 1 in a System pool.",
    )?;
    let bounds = ["minCount", "maxCount"].map(|path| pool.at(path).as_i64());
    match (pool.flag("enableAutoScaling"), bounds) {
        (true, [Some(min), Some(max)]) => require(
            least <= min && min <= max && ((min..=max).contains(&count) || is_stopped(pool)),
            "count must be from minCount to maxCount, and minCount at least 1 in a System pool.",
        ),
        (true, _) => require(false, "The autoscaler needs minCount and maxCount."),
        (false, bounds) => require(
            bounds == [None, None],
            "minCount and maxCount must be null while the autoscaler is off.",
        ),
    }
}

fn check_scheduling(pool: &Value) -> Result<()> {
    let is_spot = pool.text("scaleSetPriority") == "Spot";
    require(
        pool.text("mode") != "System" || (!is_spot && pool.text("osType") == "Linux"),
        "A System pool must run Linux on regular machines.",
    )?;
    let limits = ["upgradeSettings.maxSurge", "upgradeSettings.maxUnavailable"];
    let above_zero = (limits.iter()).filter(|path| !matches!(pool.text(path), "" | "0" | "0%"));
    match is_spot {
        true => require(
            !limits.iter().any(|path| pool.has(path)),
            "Spot pools can set neither maxSurge nor maxUnavailable.",
        )?,
        false => require(
            above_zero.count() == 1,
            "Exactly one of maxSurge and maxUnavailable must be above zero.",
        )?,
    }
    let mut labels = pool["nodeLabels"].as_object().into_iter().flatten();
    require(
        labels.all(|(key, _)| {
            !key.starts_with("kubernetes.azure.com/") || (is_spot && key == SPOT_LABEL)
        }),
        "The label prefix kubernetes.azure.com is reserved.",
    )?;
    require(
        (pool.texts("nodeTaints").iter()).all(|text| nodes::taint(text).is_some()),
        "A taint must have the form key=value:Effect.",
    )
}
