use std::cmp::Ordering;

use serde_json::{Value, json};

use super::errors::{bad_request, body, conflict, existing};
use super::status::{at_rest, begin, finish, timestamp, void};
use super::{catalogue, models, nodes};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;
use crate::shape::overlay;

fn collection(cluster: &str) -> String {
    format!("{cluster}/nodepool")
}

pub(super) fn list(cloud: &Cloud, cluster: &str) -> Outcome {
    existing(cloud, cluster)?;
    let pools = cloud.children(&collection(cluster));
    Ok(Reply::ok(&pools.map(|(_, pool)| pool.clone()).collect()))
}

pub(super) fn create(cloud: &mut Cloud, cluster: &str, request: &Request) -> Outcome {
    let mut sent = body(cloud, request, &models::NEW_POOL)?;
    let region = at_rest(cloud, cluster)?["region"].take();
    // A region that is not in the catalogue may have any zones.
    if !cloud.options.lenient || catalogue::REGIONS.contains(&region.text("")) {
        check_zones(region.text(""), sent.list("availabilityZones"))?;
    }
    if (cloud.children(&collection(cluster))).any(|(_, pool)| pool["name"] == sent["name"]) {
        return Err(conflict(&format!(
            "A node pool named {} already exists",
            sent["name"]
        )));
    }
    let id = cloud.uuid();
    let mut pool = json!({
        "id": id,
        "projectId": "",
        "name": format!("nodepool-{id}"),
        "flavor": sent["flavorName"].take(),
        "desiredNodes": 1,
        "minNodes": 0,
        "maxNodes": largest_size(&sent),
        "currentNodes": 0,
        "availableNodes": 0,
        "upToDateNodes": 0,
        "autoscale": false,
        "antiAffinity": false,
        "monthlyBilled": false,
        "availabilityZones": null,
        "attachFloatingIps": null,
        "autoscaling": default_autoscaling(),
        "template": {
            "metadata": { "labels": {}, "annotations": {}, "finalizers": [] },
            "spec": { "unschedulable": false, "taints": [] },
        },
        "createdAt": timestamp(cloud),
    });
    take_settings(&mut pool, &sent)?;
    let key = format!("{}/{id}", collection(cluster));
    begin(cloud, &key, pool, "INSTALLING", "settle");
    Ok(Reply::ok(&existing(cloud, &key)?))
}

fn check_zones(region: &str, chosen: &[Value]) -> Result<(), Reply> {
    match (catalogue::zones(region), chosen) {
        ([], []) => Ok(()),
        ([], _) => Err(bad_request(&format!(
            "Region {region} has no availability zones"
        ))),
        (zones, [zone]) if zones.contains(&zone.text("")) => Ok(()),
        (zones, _) => Err(bad_request(&format!(
            "[availabilityZones] must hold exactly one of {}",
            zones.join(", ")
        ))),
    }
}

fn largest_size(pool: &Value) -> i64 {
    if pool["antiAffinity"] == true { 5 } else { 100 }
}

fn default_autoscaling() -> Value {
    json!({
        "scaleDownUnneededTimeSeconds": 600,
        "scaleDownUnreadyTimeSeconds": 1200,
        "scaleDownUtilizationThreshold": 0.5,
    })
}

/// Partial at the top level only: what an `autoscaling` object leaves out goes back to its default.
fn take_settings(pool: &mut Value, sent: &Value) -> Result<(), Reply> {
    overlay(pool, sent);
    if sent["autoscaling"].is_object() {
        pool["autoscaling"] = default_autoscaling();
        overlay(&mut pool["autoscaling"], &sent["autoscaling"]);
    }
    let [minimum, desired, maximum] =
        ["minNodes", "desiredNodes", "maxNodes"].map(|key| pool[key].as_i64().unwrap_or_default());
    let largest = largest_size(pool);
    if ![0, minimum, desired, maximum, largest].is_sorted() {
        return Err(bad_request(&format!(
            "Expected 0 <= minNodes ({minimum}) <= desiredNodes ({desired}) <= maxNodes ({maximum}) <= {largest}"
        )));
    }
    pool["sizeStatus"] = nodes::size_status(pool).into();
    Ok(())
}

pub(super) fn update(cloud: &mut Cloud, cluster: &str, key: &str, request: &Request) -> Outcome {
    let sent = body(cloud, request, &models::POOL_UPDATE)?;
    let mut pool = at_rest(cloud, key)?;
    at_rest(cloud, cluster)?;
    take_settings(&mut pool, &sent)?;
    let status = match nodes::surplus(&pool) {
        Ordering::Less => "UPSCALING",
        Ordering::Equal => "UPDATING",
        Ordering::Greater => "DOWNSCALING",
    };
    begin(cloud, key, pool, status, "settle");
    void()
}

pub(super) fn delete(cloud: &mut Cloud, cluster: &str, key: &str) -> Outcome {
    let pool = at_rest(cloud, key)?;
    at_rest(cloud, cluster)?;
    begin(cloud, key, pool, "DELETING", "delete");
    void()
}

pub(super) fn complete(cloud: &mut Cloud, cluster: &str, task: &Task) {
    let key = &task.subject;
    if task.fails() {
        return finish(cloud, key, "ERROR");
    }
    if task.action == "delete" {
        cloud.remove(key);
    }
    finish(cloud, key, "READY");
    nodes::provision(cloud, cluster, key);
}
