//! Blocks of reserved addresses, and who holds them.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::envelope::wrap;
use super::errors::{error, existing, invalid, properties};
use super::requests::queue;
use super::{models, pools};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;

const BLOCKS: &str = "ionos/ipblocks";

/// An address that this cloud has not given before, from the range that is set aside for tests.
pub(super) fn fresh(cloud: &mut Cloud) -> String {
    const COUNTER: &str = "ionos/_addresses";
    let given = cloud
        .get(COUNTER)
        .and_then(Value::as_u64)
        .unwrap_or_default()
        + 1;
    cloud.put(COUNTER, given.into());
    let first = Ipv4Addr::new(198, 18, 0, 0).to_bits();
    Ipv4Addr::from_bits(first + (given % (1 << 17)) as u32).to_string()
}

pub(super) fn create_block(cloud: &mut Cloud, request: &Request) -> Outcome {
    let mut properties = properties(cloud, request, &models::NEW_BLOCK)?;
    let size = (properties["size"].as_u64())
        .filter(|size| (1..=256).contains(size))
        .ok_or_else(|| invalid("size", "Value out of range"))?;
    properties["ips"] = (0..size).map(|_| fresh(cloud)).collect();
    properties["ipConsumers"] = json!([]);
    let key = format!("{BLOCKS}/{}", cloud.uuid());
    let block = wrap(cloud, &key, "ipblock", properties);
    queue(cloud, &key, block, Some(json!({})))
}

pub(super) fn delete_block(cloud: &mut Cloud, key: &str) -> Outcome {
    let block = existing(cloud, key)?;
    check_free(cloud, block.list("properties.ips"), &Value::Null)?;
    queue(cloud, key, block, None)
}

pub(super) fn is_reserved(cloud: &Cloud, address: &Value, location: &Value) -> bool {
    cloud.options.lenient
        || cloud.children(BLOCKS).any(|(_, block)| {
            let block = &block["properties"];
            block["location"] == *location && block.list("ips").contains(address)
        })
}

/// Refuses addresses that any pool but `owner` holds.
pub(super) fn check_free(cloud: &Cloud, addresses: &[Value], owner: &Value) -> Result<(), Reply> {
    for address in addresses {
        let holds = |pool: &&Value| pool.list("properties.publicIps").contains(address);
        if let Some(pool) = pools::all(cloud)
            .filter(holds)
            .find(|pool| pool["id"] != *owner)
        {
            let (address, pool) = (address.text(""), pool.text("id"));
            let message = format!("[VDC-14-1860] IP {address} is in use by node pool {pool}");
            return Err(error(422, "410", &message));
        }
    }
    Ok(())
}

/// Replaces a pool's entries in the blocks' `ipConsumers`.
pub(super) fn set_consumers(cloud: &mut Cloud, pool: &str, consumers: &[Value]) {
    let mut changed = Vec::new();
    for (key, block) in cloud.children(BLOCKS) {
        let before = block.list("properties.ipConsumers");
        let in_block = |entry: &&Value| block.list("properties.ips").contains(&entry["ip"]);
        let others = before
            .iter()
            .filter(|entry| entry["k8sNodePoolUuid"] != pool);
        let after: Vec<_> = others
            .chain(consumers.iter().filter(in_block))
            .cloned()
            .collect();
        if after != before {
            changed.push((key.to_owned(), after));
        }
    }
    for (key, after) in changed {
        cloud.update(&key, |block| {
            block["properties"]["ipConsumers"] = after.into()
        });
    }
}
