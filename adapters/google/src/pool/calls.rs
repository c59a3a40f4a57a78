//! The calls that update a pool. They go in the order of the table's rows.

use trueup_adapter_sdk::{Call, Effect, Json, Method, Result, Update, Value, Via};

use super::groups::ZONE_COUNTS;

/// One key at a time: some, such as `locations`, change the meaning of the others.
pub(crate) static PUT: Via = Via::new("update", Method::Put, "").separately();

pub(super) static SET_AUTOSCALING: Via = Via::new("autoscaling", Method::Post, ":setAutoscaling")
    .finish(|update, call| {
        let kinds: [&[_]; 2] = [
            &[
                ("min_node_count", "minNodeCount"),
                ("max_node_count", "maxNodeCount"),
            ],
            &[
                ("total_min_node_count", "totalMinNodeCount"),
                ("total_max_node_count", "totalMaxNodeCount"),
            ],
        ];
        let body = call.request.body.get_or_insert_default();
        keep_declared_kind(
            update.desired.value.at("autoscaling"),
            body,
            "autoscaling",
            kinds,
        );
        Ok(())
    });

pub(super) static SET_SIZE: Via =
    Via::new("size", Method::Post, ":setSize").finish(|update, call| {
        let live = &update.live.value;
        let zones = live[ZONE_COUNTS].as_object().into_iter().flatten();
        let mut counts = zones.map(|(_, count)| count).chain([&live["node_count"]]);
        if counts.any(|count| update.planned["node_count"].as_i64() < count.as_i64()) {
            call.effect = Effect::RemovesNodes;
        }
        Ok(())
    });

pub(super) static SET_MANAGEMENT: Via = Via::new("management", Method::Post, ":setManagement");

pub(super) static SET_ZONES: Via = Via::new("zones", Method::Put, "").finish(|update, call| {
    let kept = update.planned.items("node_locations");
    if !(update.live.value.items("node_locations").iter()).all(|zone| kept.contains(zone)) {
        call.effect = Effect::RemovesNodes;
    }
    Ok(())
});

/// Before the others, so that an edit to how nodes are rolled governs the roll that comes with it.
pub(super) static SET_UPGRADE_SETTINGS: Via = Via::new("upgrade settings", Method::Put, "")
    .order(-1)
    .finish(finish_upgrade_settings);

/// The rest of a pool's network configuration is fixed, and must stay out of the request.
pub(super) static SET_NETWORK: Via = Via::new("network", Method::Put, "").carrying(&[
    (
        "networkConfig.enablePrivateNodes",
        "nodeNetworkConfig.enablePrivateNodes",
    ),
    (
        "networkConfig.networkPerformanceConfig",
        "nodeNetworkConfig.networkPerformanceConfig",
    ),
]);

fn finish_upgrade_settings(update: &Update, call: &mut Call) -> Result<()> {
    let body = call.request.body.get_or_insert_default();
    settle_blue_green(
        update.desired.value.at("upgrade_settings"),
        body,
        "upgradeSettings",
    );
    Ok(())
}

/// Drops what was carried over from the live upgrade settings at `at`, but belongs to the other
/// strategy or to the other way of sizing a batch.
pub(crate) fn settle_blue_green(declared: &Value, body: &mut Value, at: &str) {
    let others: &[_] = match body.at(at).text("strategy") {
        Some("BLUE_GREEN") => &[
            ("max_surge", "maxSurge"),
            ("max_unavailable", "maxUnavailable"),
        ],
        _ => &[("blue_green_settings", "blueGreenSettings")],
    };
    for (field, key) in others {
        if declared[field].is_null() {
            body.pull(&format!("{at}.{key}"));
        }
    }
    keep_declared_kind(
        declared.at("blue_green_settings.standard_rollout_policy"),
        body,
        &format!("{at}.blueGreenSettings.standardRolloutPolicy"),
        [
            &[("batch_node_count", "batchNodeCount")],
            &[("batch_percentage", "batchPercentage")],
        ],
    );
}

/// Of two kinds of setting that exclude each other, each given as fields with their keys, drops
/// from the object at `at` the kind that the files do not use.
fn keep_declared_kind(declared: &Value, body: &mut Value, at: &str, kinds: [&[(&str, &str)]; 2]) {
    let is_used = kinds.map(|kind| {
        kind.iter()
            .any(|(field, _)| declared[field].as_f64() > Some(0.0))
    });
    for (index, kind) in kinds.iter().enumerate() {
        if !is_used[index] && is_used[1 - index] {
            for (_, key) in *kind {
                body.pull(&format!("{at}.{key}"));
            }
        }
    }
}
