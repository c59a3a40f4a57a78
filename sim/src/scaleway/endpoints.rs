//! A database's endpoints: public behind a load balancer, or in a private network.

use serde_json::{Value, json};

use super::call::{Call, cidr_address, items, text};
use super::errors::{ensure, not_found};
use super::{databases, ipam, networks, nodes, shapes};
use crate::http::{Outcome, Reply};

/// Makes the endpoint that `spec` describes for `database`.
pub(super) fn build(call: &mut Call, database: &Value, spec: &Value) -> Result<Value, Reply> {
    let public = spec.get("load_balancer").is_some();
    let one = public != spec.get("private_network").is_some();
    ensure(
        one,
        "endpoint_spec",
        "exactly one kind of endpoint must be given",
    )?;
    if public {
        return Ok(json!({
            "id": call.cloud.uuid(), "ip": nodes::public_address(call.cloud), "name": null,
            "port": databases::PUBLIC_PORT, "load_balancer": {},
        }));
    }
    let spec = &spec["private_network"];
    let (network_key, _) = networks::load(call, text(&spec["private_network_id"]))?;
    let managed = spec.get("ipam_config").is_some();
    let one = managed != spec.get("service_ip").is_some();
    ensure(
        one,
        "private_network",
        "exactly one of service_ip and ipam_config must be given",
    )?;
    let range = if managed {
        let addresses = ipam::attach(call.cloud, &network_key, "rdb_instance", database);
        let v4 = addresses.iter().find(|address| address["is_ipv6"] == false);
        v4.map(|address| address["address"].clone())
            .unwrap_or_default()
    } else {
        spec["service_ip"].clone()
    };
    Ok(json!({
        "id": call.cloud.uuid(), "ip": cidr_address("service_ip", &range)?.to_string(),
        "name": null, "port": 5432,
        "private_network": {
            "private_network_id": spec["private_network_id"], "service_ip": range,
            "zone": format!("{}-1", call.region),
            "provisioning_mode": if managed { "ipam" } else { "static" },
        },
    }))
}

/// Sets the list, and the deprecated member that repeats the public one.
pub(super) fn assign(database: &mut Value, endpoints: Vec<Value>) {
    let public = endpoints.iter().find(|endpoint| is_public(endpoint));
    database["endpoint"] = public.cloned().unwrap_or_default();
    database["endpoints"] = endpoints.into();
}

fn is_public(endpoint: &Value) -> bool {
    endpoint.get("load_balancer").is_some()
}

pub(super) fn create(call: &mut Call, id: &str) -> Outcome {
    let spec = &call.body(&shapes::CREATE_ENDPOINT)?["endpoint_spec"];
    let (key, mut database) = databases::load_settled(call, id)?;
    let mut endpoints = items(&database["endpoints"]).to_vec();
    let is_new = endpoints
        .iter()
        .all(|endpoint| is_public(endpoint) != is_public(spec));
    ensure(
        is_new,
        "endpoint_spec",
        "the instance already has an endpoint of this kind",
    )?;
    let endpoint = build(call, &database, spec)?;
    endpoints.push(endpoint.clone());
    assign(&mut database, endpoints);
    call.cloud.put(&key, database);
    databases::reconfigure(call.cloud, &key);
    Ok(Reply::ok(&endpoint))
}

pub(super) fn delete(call: &mut Call, id: &str) -> Outcome {
    let owner = (call.cloud.children(&call.key("instances")))
        .find(|(_, database)| {
            items(&database["endpoints"])
                .iter()
                .any(|end| end["id"] == id)
        })
        .ok_or_else(|| not_found("endpoint", id))?;
    let (key, mut database) = databases::load_settled(call, text(&owner.1["id"]))?;
    let mut endpoints = items(&database["endpoints"]).to_vec();
    endpoints.retain(|endpoint| endpoint["id"] != id);
    if endpoints.iter().all(is_public) {
        ipam::detach(call.cloud, &database);
    }
    assign(&mut database, endpoints);
    call.cloud.put(&key, database);
    databases::reconfigure(call.cloud, &key);
    Ok(Reply::empty(204))
}
