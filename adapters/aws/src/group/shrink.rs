//! Making a group smaller. Given a lower `desiredSize`, EKS ends nodes of its own choice whatever
//! their disruption budgets say. So this picks the instances, the host drains those that the calls
//! name, and Auto Scaling terminates exactly them.

use std::collections::BTreeMap;

use trueup_adapter_sdk::{
    Call, Context, Effect, Error, FieldChange, Json, Result, Update, Value, json,
};

use super::table::{DESIRED, MAXIMUM, MINIMUM};
use crate::api;
use crate::ids::Id;
use crate::query::{self, AUTO_SCALING};

/// An update in three parts. Terminations need the lower minimum before them, and a lower maximum
/// would itself end nodes if it came first.
pub(super) struct Shrink {
    pub before: Update,
    pub terminations: Vec<Call>,
    pub after: Update,
}

struct ScalingGroup {
    desired: i64,
    /// Those that are not on their way out already.
    instances: Vec<Value>,
}

/// `None` if it has none, or the caller may not look at it.
fn scaling_group(cx: &Context, id: &Id, raw: &Value) -> Result<Option<ScalingGroup>> {
    let [group] = raw.items("resources.autoScalingGroups") else {
        return Ok(None);
    };
    let arguments = json!({ "AutoScalingGroupNames.member.1": group["name"] });
    let request = AUTO_SCALING.request(id.region(), "DescribeAutoScalingGroups", arguments);
    let reply = match query::read(cx, &request) {
        Err(Error::Vendor(error)) if error.message.starts_with("AccessDenied") => return Ok(None),
        reply => reply?,
    };
    let mut all = reply.items("AutoScalingGroups").iter();
    let found = all.find(|it| it["AutoScalingGroupName"] == group["name"]);
    Ok(found.and_then(|found| {
        let is_leaving = |it: &&Value| {
            (it.text("LifecycleState"))
                .is_some_and(|it| it.starts_with("Terminat") || it == "Standby")
        };
        let staying = found.items("Instances").iter().filter(|it| !is_leaving(it));
        Some(ScalingGroup {
            desired: found.text("DesiredCapacity")?.parse().ok()?,
            instances: staying.cloned().collect(),
        })
    }))
}

/// The new size, if the update makes the group smaller.
pub(super) fn target(update: &Update) -> Option<i64> {
    let target = update.planned.at(DESIRED).as_i64()?;
    (target < update.live.value.at(DESIRED).as_i64()?).then_some(target)
}

pub(super) fn can_choose_nodes(cx: &Context, update: &Update) -> Result<bool> {
    Ok(scaling_group(cx, &Id::new(&update.live.id), &update.live.raw)?.is_some())
}

/// `None` if EKS's own call will do, or has to.
pub(super) fn plan(cx: &Context, update: &Update) -> Result<Option<Shrink>> {
    let id = Id::new(&update.live.id);
    let Some(target) = target(update) else {
        return Ok(None);
    };
    let Some(group) = scaling_group(cx, &id, &update.live.raw)? else {
        return Ok(None);
    };
    let running = group.desired.min(group.instances.len() as i64);
    if running <= target {
        return Ok(None);
    }
    let part = |changes| Update {
        changes,
        ..update.clone()
    };
    let (mut before, mut after): (Vec<_>, Vec<_>) =
        (update.changes.iter().cloned()).partition(|change| change.path == MINIMUM);
    after.retain(|change| change.path != DESIRED);
    if running < group.desired {
        // Machines that never came up are given up first, or each terminated one would be replaced.
        before.push(FieldChange::set(DESIRED, running));
    }
    let terminate = |instance| {
        let arguments = json!({ "InstanceId": instance, "ShouldDecrementDesiredCapacity": "true" });
        let action = "TerminateInstanceInAutoScalingGroup";
        Call::new(AUTO_SCALING.request(id.region(), action, arguments))
            .delivering([DESIRED])
            .locking(api::lock(&id))
            .with_effect(Effect::RemovesNodes)
    };
    let chosen = choose(&group.instances).take((running - target) as usize);
    Ok(Some(Shrink {
        before: part(before),
        terminations: chosen.map(terminate).collect(),
        after: part(after),
    }))
}

/// The ids in the order in which they go: those out of service, and then from the fullest zone, so
/// that Auto Scaling has nothing to rebalance. The order of the rest holds once the first are gone.
fn choose(instances: &[Value]) -> impl Iterator<Item = &str> {
    let mut sorted: Vec<_> = instances.iter().collect();
    sorted.sort_by_key(|it| it.text("InstanceId"));
    let mut in_zone = BTreeMap::new();
    let mut ranked = Vec::new();
    for instance in sorted {
        let is_broken =
            instance["LifecycleState"] != "InService" || instance["HealthStatus"] == "Unhealthy";
        let zone = instance.text("AvailabilityZone");
        let place: &mut u32 = in_zone.entry((zone, is_broken)).or_default();
        *place += 1;
        let is_free = instance["ProtectedFromScaleIn"] != "true";
        ranked.push((
            is_free,
            is_broken,
            *place,
            zone,
            instance.text("InstanceId"),
        ));
    }
    ranked.sort();
    ranked.into_iter().rev().filter_map(|(.., id)| id)
}

/// Says so of a call that leaves the choice of nodes to EKS.
pub(super) fn mark_removals(update: &Update, calls: &mut [Call]) {
    if target(update).is_some() && !calls.iter().any(|it| it.effect == Effect::RemovesNodes) {
        let resizes = |call: &&mut Call| {
            call.delivers
                .iter()
                .any(|it| it == DESIRED || it == MAXIMUM)
        };
        for call in calls.iter_mut().filter(resizes) {
            call.effect = Effect::RemovesNodes;
        }
    }
}

/// Whether the instance is on its way out, and EKS has caught up with the Auto Scaling group.
pub(crate) fn has_lost(cx: &Context, id: &Id, instance: &str) -> Result<bool> {
    let Some(reply) = api::read(cx, api::get(id, ""))? else {
        return Ok(true);
    };
    let raw = &reply["nodegroup"];
    Ok(scaling_group(cx, id, raw)?.is_none_or(|group| {
        raw.at("scalingConfig.desiredSize").as_i64() == Some(group.desired)
            && !group
                .instances
                .iter()
                .any(|it| it["InstanceId"] == instance)
    }))
}
