//! Private networks. Their writes are synchronous.

use serde_json::{Value, json};

use super::call::{Call, ORGANIZATION, cidr_address, is_uuid, items, merge, text, timestamp};
use super::errors::{ensure, still_in_use};
use super::shapes;
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply};

const DEFAULT_VPC: &str = "5ca1e0a7-0000-4000-8000-00000000000e";

pub(super) fn load(call: &Call, id: &str) -> Result<(String, Value), Reply> {
    call.load("private-networks", "private_network", id)
}

pub(super) fn create(call: &mut Call) -> Outcome {
    let body = call.body(&shapes::CREATE_NETWORK)?;
    let project = call.project(&body)?;
    let vpc = body["vpc_id"].as_str().unwrap_or(DEFAULT_VPC);
    ensure(is_uuid(vpc), "vpc_id", "value must be a valid UUID")?;
    let (mut v4, mut v6) = (Vec::new(), Vec::new());
    for range in items(&body["subnets"]) {
        let family = if cidr_address("subnets", range)?.is_ipv4() {
            &mut v4
        } else {
            &mut v6
        };
        family.push(text(range).to_owned());
    }
    ensure(
        v4.len() <= 1,
        "subnets",
        "a private network has one IPv4 subnet",
    )?;
    let serial = call.cloud.serial();
    if v4.is_empty() {
        v4.push(format!(
            "172.{}.{}.0/22",
            16 + serial / 64 % 16,
            serial % 64 * 4
        ));
    }
    if v6.is_empty() {
        v6.push(format!("fd63:256c:45f7:{:x}::/64", 1 + serial % 0xffff));
    }

    let (id, now) = (call.cloud.uuid(), timestamp(call.cloud));
    let subnets = v4.iter().chain(&v6).map(|range| {
        json!({
            "id": call.cloud.uuid(), "created_at": now, "updated_at": now, "subnet": range,
            "project_id": project, "private_network_id": id, "vpc_id": vpc, "region": call.region,
        })
    });
    let subnets: Value = subnets.collect();
    let mut network = json!({
        "id": id, "tags": [], "organization_id": ORGANIZATION, "created_at": now, "updated_at": now,
        "vpc_id": vpc, "dhcp_enabled": true, "default_route_propagation_enabled": false,
        "has_s3_integration": false, "region": call.region,
    });
    merge(&mut network, &body);
    network["subnets"] = subnets;
    Ok(call.store(&call.key(&format!("private-networks/{id}")), network))
}

pub(super) fn update(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::UPDATE_NETWORK)?;
    let (key, mut network) = load(call, id)?;
    merge(&mut network, &body);
    Ok(call.store(&key, network))
}

pub(super) fn delete(call: &mut Call, id: &str) -> Outcome {
    let (key, _) = load(call, id)?;
    if is_in_use(call.cloud, &key) {
        return Err(still_in_use(
            "the private network still has resources attached",
        ));
    }
    call.cloud.remove(&key);
    Ok(Reply::empty(204))
}

pub(super) fn is_in_use(cloud: &Cloud, key: &str) -> bool {
    let Some((root, id)) = key.split_once("/private-networks/") else {
        return false;
    };
    let clusters = cloud
        .children(&format!("{root}/clusters"))
        .map(|(_, cluster)| cluster);
    let endpoints = (cloud.children(&format!("{root}/instances")))
        .flat_map(|(_, database)| items(&database["endpoints"]))
        .map(|endpoint| &endpoint["private_network"]);
    clusters
        .chain(endpoints)
        .any(|user| user["private_network_id"] == id)
}
