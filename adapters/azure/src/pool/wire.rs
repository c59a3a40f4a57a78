//! Between a pool's JSON and the shape that its table reads and writes.

use trueup_adapter_sdk::{Json, Value};

use crate::arm::fill;

/// One string on the wire, and two numbers in the files.
const PORT_RANGE: &str = "linuxOSConfig.sysctls.netIpv4IpLocalPortRange";
const PORT_ENDS: [&str; 2] = [
    "linuxOSConfig.sysctls.netIpv4IpLocalPortRangeMin",
    "linuxOSConfig.sysctls.netIpv4IpLocalPortRangeMax",
];

const READ_ONLY: [&str; 6] = [
    "currentOrchestratorVersion",
    "eTag",
    "nodeImageVersion",
    "provisioningState",
    "status",
    "virtualMachineNodesStatus",
];

/// From an element of a cluster's `agentPoolProfiles`, which is a pool's properties and its name.
pub(super) fn open(mut pool: Value) -> Value {
    fill(&mut pool, "enableAutoScaling", false);
    let asked = pool["orchestratorVersion"].clone();
    fill(&mut pool, "currentOrchestratorVersion", asked);
    let range = pool.at(PORT_RANGE).as_str().unwrap_or_default().to_owned();
    for (path, port) in PORT_ENDS.into_iter().zip(range.split_whitespace()) {
        fill(&mut pool, path, port.parse::<u32>().ok());
    }
    pool
}

/// Back to a profile that AKS takes. `declared` is what the files say of the pool.
pub(super) fn close(mut pool: Value, declared: &Value) -> Value {
    for path in READ_ONLY {
        pool.pull(path);
    }
    if let [Some(first), Some(last)] = PORT_ENDS.map(|path| pool.pull(path).as_u64()) {
        pool.put(PORT_RANGE, format!("{first} {last}"));
    }
    if !pool.at("linuxOSConfig.swapFileSizeMB").is_null() {
        // The kubelet would refuse to start on a node that has swap.
        fill(&mut pool, "kubeletConfig.failSwapOn", false);
    }
    if pool.text("scaleSetPriority") != Some("Spot") {
        pool.pull("scaleSetEvictionPolicy");
        pool.pull("spotMaxPrice");
    }
    settle_count(&mut pool);
    settle_upgrade_limits(&mut pool, &declared["upgrade_settings"]);
    pool
}

/// AKS takes bounds only while the autoscaler is on, and then only with a count between them.
fn settle_count(pool: &mut Value) {
    if !pool.flag("enableAutoScaling") {
        pool.pull("minCount");
        pool.pull("maxCount");
        return;
    }
    fill(pool, "minCount", 0);
    let [least, most, count] = ["minCount", "maxCount", "count"].map(|key| pool[key].as_i64());
    if !crate::provisioning::is_stopped(pool) {
        let count = count.max(least).unwrap_or_default();
        pool.put("count", most.map_or(count, |most| count.min(most)));
    }
}

pub(super) fn is_above_zero(limit: Option<&str>) -> bool {
    !matches!(limit, None | Some("0" | "0%"))
}

/// Only one of the two may be above zero, so declaring one puts the other at zero.
fn settle_upgrade_limits(pool: &mut Value, declared: &Value) {
    for (own, other) in [
        ("max_surge", "maxUnavailable"),
        ("max_unavailable", "maxSurge"),
    ] {
        if is_above_zero(declared.text(own)) {
            pool.put(&format!("upgradeSettings.{other}"), "0");
        }
    }
}
