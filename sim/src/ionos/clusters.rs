use serde_json::{Value, json};

use super::envelope::{drop_empty, set_state, store, wrap};
use super::errors::{at_rest, error, existing, invalid, properties, wrong_state};
use super::{addresses, catalogue, models};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;
use crate::kubernetes;
use crate::shape::{overlay, with_prefix};

pub(super) fn create(cloud: &mut Cloud, request: &Request) -> Outcome {
    let sent = properties(cloud, request, &models::NEW_CLUSTER)?;
    let mut properties = json!({
        // In a lenient cloud, a cluster with no version of its own gets one that suits its pools.
        "k8sVersion": cloud.expected_versions("ionoscloud").pop().unwrap_or_default(),
        "public": true,
        "maintenanceWindow": { "dayOfTheWeek": "Saturday", "time": "03:17:00Z" },
    });
    if sent["public"] == false {
        if !addresses::is_reserved(cloud, &sent["natGatewayIp"], &sent["location"]) {
            let problem = "A private cluster needs a location, and an address reserved there";
            return Err(invalid("natGatewayIp", problem));
        }
        properties["nodeSubnet"] = "192.168.0.0/16".into();
    }
    if (sent["nodeSubnet"].as_str()).is_some_and(|subnet| !subnet.ends_with("/16")) {
        return Err(invalid("nodeSubnet", "The prefix length must be 16"));
    }
    take_settings(&mut properties, &sent)?;
    let key = format!("ionos/k8s/{}", cloud.uuid());
    let cluster = wrap(cloud, &key, "k8s", properties);
    Ok(begin(cloud, &key, cluster, "DEPLOYING"))
}

fn take_settings(properties: &mut Value, sent: &Value) -> Result<(), Reply> {
    if sent.list("s3Buckets").len() > 1 {
        return Err(invalid("s3Buckets", "At most one bucket is supported"));
    }
    overlay(properties, sent);
    let ranges = properties.list("apiSubnetAllowList").iter();
    properties["apiSubnetAllowList"] = ranges
        .filter_map(|range| with_prefix(range.text("")))
        .collect();
    respell_window(properties);
    drop_empty(properties, &["apiSubnetAllowList", "s3Buckets"]);
    Ok(())
}

pub(super) fn respell_window(properties: &mut Value) {
    let time = &mut properties["maintenanceWindow"]["time"];
    if let Some(utc) = models::utc_time(time.text("")) {
        *time = format!("{utc}Z").into();
    }
}

/// Refuses a version that is neither the object's own nor one of its upgrades.
pub(super) fn check_upgrade(stored: &Value, sent: &Value) -> Result<(), Reply> {
    match sent.get("k8sVersion") {
        Some(version)
            if *version != stored["k8sVersion"]
                && !stored.list("availableUpgradeVersions").contains(version) =>
        {
            Err(invalid(
                "k8sVersion",
                &format!("{version} is not an available upgrade"),
            ))
        }
        _ => Ok(()),
    }
}

pub(super) fn update(cloud: &mut Cloud, key: &str, request: &Request) -> Outcome {
    let sent = properties(cloud, request, &models::CLUSTER_UPDATE)?;
    let mut cluster = at_rest(cloud, key)?;
    check_upgrade(&cluster["properties"], &sent)?;
    take_settings(&mut cluster["properties"], &sent)?;
    Ok(begin(cloud, key, cluster, "UPDATING"))
}

pub(super) fn delete(cloud: &mut Cloud, key: &str) -> Outcome {
    let cluster = at_rest(cloud, key)?;
    let state = |(_, pool): (&str, &Value)| pool["metadata"]["state"].clone();
    let states: Vec<_> = cloud
        .children(&format!("{key}/nodepools"))
        .map(state)
        .collect();
    if states.iter().any(|state| state != "DESTROYING") {
        return Err(error(
            422,
            "300",
            "[VDC-14-1826] The cluster still has node pools",
        ));
    }
    if !states.is_empty() {
        return Err(wrong_state("DESTROYING"));
    }
    Ok(begin(cloud, key, cluster, "DESTROYING"))
}

/// Accepts a write to a cluster or a pool. The reply has no status URL; clients poll the object.
pub(super) fn begin(cloud: &mut Cloud, key: &str, object: Value, state: &str) -> Reply {
    let object = store(cloud, key, object, state);
    cloud.schedule(key, state.into());
    match state {
        "DESTROYING" => Reply::empty(202),
        _ => Reply::json(202, &object),
    }
}

/// Ends what [`begin`] began.
pub(super) fn finish(cloud: &mut Cloud, task: &Task) {
    let key = &task.subject;
    match (task.action.text(""), task.fails()) {
        ("DEPLOYING", true) => set_state(cloud, key, "FAILED"),
        (state, true) => set_state(cloud, key, &format!("FAILED_{state}")),
        ("DESTROYING", false) => drop(cloud.remove(key)),
        (_, false) => set_state(cloud, key, "ACTIVE"),
    }
}

/// Brings the Kubernetes API and the upgrade paths into line with the stored version.
pub(super) fn follow(cloud: &mut Cloud, key: &str) {
    let Some(mut cluster) = cloud.get(key).cloned() else {
        return cloud.unregister_cluster(key);
    };
    let properties = &mut cluster["properties"];
    let version = match properties.text("k8sVersion") {
        "" => catalogue::DEFAULT_VERSION.to_owned(),
        version => version.to_owned(),
    };
    properties["availableUpgradeVersions"] = catalogue::upgrades(cloud, &version).into();
    properties["viableNodePoolVersions"] = catalogue::viable_for_pools(cloud, &version).into();
    cloud.register_cluster(key, &version);
    properties["k8sVersion"] = version.into();
    cloud.put(key, cluster);
}

pub(super) fn kubeconfig(cloud: &Cloud, key: &str) -> Outcome {
    let name = existing(cloud, key)?["properties"]["name"].take();
    let kubeconfig = kubernetes::kubeconfig(cloud, key, name.text(""));
    Ok(Reply::text(200, "application/yaml", kubeconfig))
}
