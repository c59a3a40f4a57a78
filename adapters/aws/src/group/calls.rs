//! The calls that create and update a node group.

use trueup_adapter_sdk::{Call, Context, Json, Method, Result, Update, Value, Via, json};

use super::table::{TEMPLATE_VERSION, table};
use super::{shrink, template};
use crate::ids::Id;
use crate::{api, tags};

pub(super) static CONFIG: Via =
    Via::new("config", Method::Post, "/update-config").finish(as_deltas);
/// A roll comes last, so that it goes by the new `update_config` and has no spare node to roll.
pub(super) static VERSION: Via = Via::new("version", Method::Post, "/update-version")
    .order(1)
    .finish(with_whole_image);

/// Members of which EKS takes either the first or the second.
const PAIRS: [[&str; 2]; 3] = [
    [
        "updateConfig.maxUnavailable",
        "updateConfig.maxUnavailablePercentage",
    ],
    [
        "nodeRepairConfig.maxParallelNodesRepairedCount",
        "nodeRepairConfig.maxParallelNodesRepairedPercentage",
    ],
    [
        "nodeRepairConfig.maxUnhealthyNodeThresholdCount",
        "nodeRepairConfig.maxUnhealthyNodeThresholdPercentage",
    ],
];

pub(super) fn create(id: &Id, desired: &Value) -> Call {
    let mut creation = table().create(desired);
    tags::create(desired, &mut creation);
    if !creation.body["launchTemplate"].is_null() {
        creation.body["launchTemplate"] = template::specification(desired);
    }
    api::create(id, creation.body).delivering(creation.delivers)
}

pub(super) fn update(cx: &Context, update: &Update) -> Result<Vec<Call>> {
    let mut calls = Vec::new();
    match shrink::plan(cx, update)? {
        Some(shrink) => {
            calls.extend(api::updates(&table(), &shrink.before)?);
            calls.extend(shrink.terminations);
            calls.extend(api::updates(&table(), &shrink.after)?);
        }
        None => calls = api::updates(&table(), update)?,
    }
    shrink::mark_removals(update, &mut calls);
    calls.extend(tags::calls(update, "arn"));
    Ok(calls)
}

/// EKS refuses a delta with nothing in it, and so also either half when that is empty.
fn delta(halves: [(&str, Value); 2]) -> Value {
    let halves = halves.into_iter();
    halves
        .filter(|(_, it)| *it != json!([]) && *it != json!({}))
        .collect()
}

fn as_deltas(update: &Update, call: &mut Call) -> Result<()> {
    let (live, planned, body) = (&update.live.value, &update.planned, api::body(call));
    if update.touches("labels") {
        let (set, gone) = tags::delta(&live["labels"], &planned["labels"]);
        body["labels"] = delta([
            ("addOrUpdateLabels", set.into()),
            ("removeLabels", gone.into()),
        ]);
    }
    if update.touches("taint") {
        let (live, planned) = (live.items("taint"), planned.items("taint"));
        let lacks = |all: &[Value], taint: &Value, keys: &[&str]| {
            !(all.iter()).any(|it| keys.iter().all(|key| it.text(key) == taint.text(key)))
        };
        let set = planned
            .iter()
            .filter(|it| lacks(live, it, &["key", "effect", "value"]));
        let gone = live
            .iter()
            .filter(|it| lacks(planned, it, &["key", "effect"]));
        body["taints"] = delta([
            ("addOrUpdateTaints", set.cloned().collect()),
            ("removeTaints", gone.cloned().collect()),
        ]);
    }
    // These blocks start from the live ones, where the other of a pair may be set.
    let declared = table().create(&update.desired.value).body;
    for [first, second] in PAIRS {
        for (own, other) in [(first, second), (second, first)] {
            if !declared.at(own).is_null() && !body.at(own).is_null() {
                body.pull(other);
            }
        }
    }
    Ok(())
}

fn with_whole_image(update: &Update, call: &mut Call) -> Result<()> {
    let (planned, desired, body) = (&update.planned, &update.desired.value, api::body(call));
    if update.touches(TEMPLATE_VERSION) {
        body["launchTemplate"] = template::specification(planned);
    }
    if update.live.value["ami_type"] != "CUSTOM" {
        // Without a version the group may be taken to the cluster's, and without a release to the newest.
        body["version"] = planned["version"].clone();
        if !update.touches("version") && desired.text("release_version").is_some() {
            body["releaseVersion"] = planned["release_version"].clone();
        }
    }
    if desired.flag("force_update_version") {
        body.put("force", true);
    }
    Ok(())
}
