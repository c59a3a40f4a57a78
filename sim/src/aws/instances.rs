//! A group's machines, as its Auto Scaling group has them and as Kubernetes sees them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Call, argument, arguments, cluster_of, region_of};
use super::xml::Dialect;
use crate::cloud::{Cloud, Node, Task};
use crate::http::Reply;
use crate::json::{Fields, short_hash};

const LEAVING: &str = "Terminating";

/// The oldest comes first.
fn instances(cloud: &Cloud, group: &str) -> Vec<Value> {
    let stored = cloud.get(&format!("{group}/_instances"));
    stored.map_or_else(Vec::new, |stored| stored.list("").to_vec())
}

fn store(cloud: &mut Cloud, group: &str, instances: Vec<Value>) {
    cloud.put(&format!("{group}/_instances"), instances.into());
}

pub(super) fn discard_all(cloud: &mut Cloud, group: &str) {
    store(cloud, group, Vec::new());
}

/// Each subnet is taken to be in a zone of its own.
fn zones(key: &str, group: &Value) -> Vec<String> {
    let letters = ('a'..='f').take(group.list("subnets").len().max(1));
    (letters.map(|letter| format!("{}{letter}", region_of(key)))).collect()
}

/// Gives the group its desired count. The oldest machines go first, whatever runs on them.
pub(super) fn provision(cloud: &mut Cloud, key: &str) {
    let Some(group) = cloud.get(key).filter(|it| it.has("resources")).cloned() else {
        return cloud.set_nodes(cluster_of(key), key, Vec::new());
    };
    let count = usize::try_from(group.number("scalingConfig.desiredSize")).unwrap_or_default();
    let (mut all, zones) = (instances(cloud, key), zones(key, &group));
    all.drain(..all.len().saturating_sub(count));
    while all.len() < count {
        let load = |zone: &&String| {
            all.iter()
                .filter(|it| it["AvailabilityZone"] == **zone)
                .count()
        };
        let zone = zones.iter().min_by_key(load).cloned();
        let serial = cloud.serial();
        all.push(json!({
            "InstanceId": format!("i-0{}{serial:08x}", short_hash(&serial.to_string())),
            "AvailabilityZone": zone,
            "LifecycleState": "InService",
            "HealthStatus": "Healthy",
            "ProtectedFromScaleIn": false,
        }));
    }
    let nodes = all.iter().map(|instance| node(key, &group, instance));
    cloud.set_nodes(cluster_of(key), key, nodes.collect());
    store(cloud, key, all);
}

fn node(key: &str, group: &Value, instance: &Value) -> Node {
    let (id, zone) = (
        instance.text("InstanceId"),
        instance.text("AvailabilityZone"),
    );
    let mut labels = BTreeMap::deserialize(&group["labels"]).unwrap_or_default();
    for (label, value) in [
        ("eks.amazonaws.com/nodegroup", &group["nodegroupName"]),
        ("eks.amazonaws.com/capacityType", &group["capacityType"]),
        (
            "node.kubernetes.io/instance-type",
            &group["instanceTypes"][0],
        ),
    ] {
        labels.extend(value.as_str().map(|it| (label.to_owned(), it.to_owned())));
    }
    let taint = |taint: &Value| {
        let effect = match taint.text("effect") {
            "NO_EXECUTE" => "NoExecute",
            "PREFER_NO_SCHEDULE" => "PreferNoSchedule",
            _ => "NoSchedule",
        };
        json!({ "key": taint["key"], "value": taint.text("value"), "effect": effect })
    };
    let serial = id.get(id.len().saturating_sub(6)..).unwrap_or_default();
    let [_, a, b, c] = (u32::from_str_radix(serial, 16).unwrap_or_default()).to_be_bytes();
    Node {
        name: format!("ip-10-{a}-{b}-{c}.{}.compute.internal", region_of(key)),
        provider_id: format!("aws:///{zone}/{id}"),
        labels,
        taints: group.list("taints").iter().map(taint).collect(),
        zone: zone.to_owned(),
        ready: true,
    }
}

/// The node groups of the caller's region that have an Auto Scaling group.
fn scaled_groups(cloud: &Cloud, call: &Call) -> Vec<(String, Value)> {
    let all = cloud.under(&format!("{}/", call.clusters()));
    let groups = all.filter(|(_, it)| it.has("resources.autoScalingGroups"));
    (groups.map(|(key, group)| (key.to_owned(), group.clone()))).collect()
}

fn scaling_name(group: &Value) -> &str {
    group["resources"]["autoScalingGroups"][0].text("name")
}

/// The Auto Scaling group knows of a termination before EKS does.
fn capacity(group: &Value, instances: &[Value]) -> i64 {
    let leaving = instances.iter().filter(|it| it.flag("decrements")).count();
    group.number("scalingConfig.desiredSize") - leaving as i64
}

pub(super) fn describe_scaling_groups(cloud: &Cloud, call: &Call) -> Value {
    let names = arguments(call.request, "AutoScalingGroupNames.member");
    let mut groups = scaled_groups(cloud, call);
    groups.retain(|(_, it)| names.is_empty() || names.iter().any(|name| name == scaling_name(it)));
    let described = groups.iter().map(|(key, group)| {
        let mut all = instances(cloud, key);
        let desired = capacity(group, &all);
        all.iter_mut().for_each(|it| drop(it.pull("decrements")));
        json!({
            "AutoScalingGroupName": scaling_name(group),
            "MinSize": group.at("scalingConfig.minSize"),
            "MaxSize": group.at("scalingConfig.maxSize"),
            "DesiredCapacity": desired,
            "AvailabilityZones": zones(key, group),
            "Instances": all,
        })
    });
    json!({ "AutoScalingGroups": described.collect::<Value>() })
}

pub(super) fn terminate(cloud: &mut Cloud, call: &Call) -> Result<Value, Reply> {
    let refuse = |message| Err(Dialect::Query.error(400, "ValidationError", message));
    let id = argument(call.request, "InstanceId").unwrap_or_default();
    let Some(decrements) = argument(call.request, "ShouldDecrementDesiredCapacity") else {
        return refuse("ShouldDecrementDesiredCapacity must not be null");
    };
    let decrements = decrements == "true";
    for (key, group) in scaled_groups(cloud, call) {
        let mut all = instances(cloud, &key);
        let is_at_minimum = capacity(&group, &all) <= group.number("scalingConfig.minSize");
        let is_it = |it: &&mut Value| it["InstanceId"] == id && it["LifecycleState"] != LEAVING;
        let Some(instance) = all.iter_mut().find(is_it) else {
            continue;
        };
        if decrements && is_at_minimum {
            return refuse(
                "Currently, desiredSize equals minSize. Terminating instance without replacement \
                 will violate group's min size constraint.",
            );
        }
        instance["LifecycleState"] = LEAVING.into();
        instance["decrements"] = decrements.into();
        store(cloud, &key, all);
        let action = json!({ "step": "terminate", "id": id, "decrements": decrements });
        cloud.schedule(&key, action);
        return Ok(json!({
            "Activity": {
                "ActivityId": cloud.uuid(),
                "AutoScalingGroupName": scaling_name(&group),
                "Description": format!("Terminating EC2 instance: {id}"),
                "Cause": "A user asked for it.",
                "StartTime": format!("{:.0}", cloud.now()),
                "StatusCode": "InProgress",
            },
        }));
    }
    refuse("Instance Id not found - No managed instance found for instance ID")
}

pub(super) fn terminated(cloud: &mut Cloud, task: &Task) {
    let key = &task.subject;
    let mut all = instances(cloud, key);
    let before = all.len();
    all.retain(|it| it["InstanceId"] != task.action["id"]);
    if all.len() < before && task.action.flag("decrements") {
        cloud.update(key, |group| {
            let size = "scalingConfig.desiredSize";
            group.set(size, group.number(size) - 1);
        });
    }
    store(cloud, key, all);
}
