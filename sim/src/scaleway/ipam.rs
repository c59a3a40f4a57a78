//! The private addresses of nodes and databases, which are listed by their holder's name or id.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde_json::{Value, json};

use super::call::{Call, items, text, timestamp};
use super::errors::invalid;
use crate::cloud::Cloud;
use crate::http::Outcome;

fn key(holder: &str) -> String {
    format!("scaleway/_ips/{holder}")
}

/// Gives `holder` an address in each subnet of a network, and returns them, newest first.
pub(super) fn attach(
    cloud: &mut Cloud,
    network_key: &str,
    kind: &str,
    holder: &Value,
) -> Vec<Value> {
    let network = cloud.get(network_key).cloned().unwrap_or_default();
    let counter = format!("{network_key}/_attached");
    let offset = cloud.get(&counter).and_then(Value::as_u64).unwrap_or(1) + 1;
    cloud.put(&counter, offset.into());
    let mut addresses = Vec::new();
    for subnet in items(&network["subnets"]).iter().rev() {
        let Some(address) = nth_address(text(&subnet["subnet"]), offset as u32) else {
            continue;
        };
        addresses.push(json!({
            "id": cloud.uuid(), "is_ipv6": address.contains(':'), "address": address,
            "project_id": network["project_id"], "created_at": timestamp(cloud),
            "updated_at": timestamp(cloud), "source": { "subnet_id": subnet["id"] },
            "resource": {
                "type": kind, "id": holder["id"], "name": holder["name"],
                "mac_address": "02:00:00:00:00:01",
            },
            "tags": [], "reverses": [], "region": network["region"], "zone": null,
        }));
    }
    for member in ["id", "name"] {
        cloud.put(&key(text(&holder[member])), addresses.clone().into());
    }
    addresses
}

pub(super) fn detach(cloud: &mut Cloud, holder: &Value) {
    for member in ["id", "name"] {
        cloud.remove(&key(text(&holder[member])));
    }
}

fn nth_address(subnet: &str, offset: u32) -> Option<String> {
    let (base, length) = subnet.split_once('/')?;
    let address: IpAddr = match base.parse().ok()? {
        IpAddr::V4(base) => Ipv4Addr::from_bits(base.to_bits().checked_add(offset)?).into(),
        IpAddr::V6(base) => Ipv6Addr::from_bits(base.to_bits().checked_add(offset.into())?).into(),
    };
    Some(format!("{address}/{length}"))
}

pub(super) fn list(call: &Call) -> Outcome {
    let holder = ["resource_id", "resource_name"]
        .iter()
        .find_map(|name| call.request.parameter(name))
        .ok_or_else(|| {
            invalid(
                "resource_name",
                "required",
                "other filters are not simulated",
            )
        })?;
    call.page("ips", call.cloud.get(&key(&holder)).map_or(&[][..], items))
}
