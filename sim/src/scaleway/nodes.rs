//! A pool's nodes: `creating` with no address at first, then `ready`.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Call, items, merge, text, timestamp};
use super::{clusters, ipam, pools};
use crate::cloud::{Cloud, Node};
use crate::http::Outcome;

pub(super) const OUT_OF_STOCK: &str = "the node type is out of stock in this zone";

fn key(pool_key: &str) -> String {
    pool_key.replace("/pools/", "/nodes/")
}

fn load(cloud: &Cloud, pool_key: &str) -> Vec<Value> {
    let stored = cloud.get(&key(pool_key));
    stored
        .map(|stored| items(&stored["nodes"]).to_vec())
        .unwrap_or_default()
}

fn store(cloud: &mut Cloud, pool_key: &str, nodes: Vec<Value>) {
    if nodes.is_empty() {
        cloud.remove(&key(pool_key));
    } else {
        cloud.put(&key(pool_key), json!({ "nodes": nodes }));
    }
    announce(cloud, pool_key);
}

pub(super) fn list(call: &Call, cluster_id: &str) -> Outcome {
    let (cluster_key, _) = clusters::load(call, cluster_id)?;
    let pool = call.request.parameter("pool_id").unwrap_or_default();
    let groups = call.cloud.under(&format!("{cluster_key}/nodes/{pool}"));
    let mut nodes: Vec<_> = groups
        .flat_map(|(_, group)| items(&group["nodes"]))
        .collect();
    nodes.sort_by_key(|node| text(&node["created_at"]));
    // The real API's default order is not documented.
    if call.request.parameter("order_by").as_deref() != Some("created_at_asc") {
        nodes.reverse();
    }
    call.page("nodes", &nodes)
}

/// Orders or removes nodes to match the pool's size. Broken ones go first, then the oldest.
pub(super) fn resize(cloud: &mut Cloud, pool_key: &str) {
    let pool = cloud.get(pool_key).cloned().unwrap_or_default();
    let size = pool["size"].as_u64().unwrap_or_default() as usize;
    let mut nodes = load(cloud, pool_key);
    nodes.retain(|node| node["status"] != "creation_error");
    nodes.drain(..nodes.len().saturating_sub(size));
    while nodes.len() < size {
        nodes.push(order(cloud, pool_key, &pool));
    }
    store(cloud, pool_key, nodes);
}

/// Replaces the nodes one at a time.
pub(super) fn roll(cloud: &mut Cloud, pool_key: &str) {
    let pool = cloud.get(pool_key).cloned().unwrap_or_default();
    for _ in 0..load(cloud, pool_key).len() {
        let mut nodes = load(cloud, pool_key).split_off(1);
        nodes.push(order(cloud, pool_key, &pool));
        store(cloud, pool_key, nodes);
        boot(cloud, pool_key, true);
    }
}

fn order(cloud: &mut Cloud, pool_key: &str, pool: &Value) -> Value {
    let (id, now) = (cloud.uuid(), timestamp(cloud));
    let short = |name: &Value| text(name).chars().take(17).collect::<String>();
    let cluster = cloud
        .get(pools::cluster_key(pool_key))
        .unwrap_or(&Value::Null);
    let mut name = format!("scw-{}-{}-", short(&cluster["name"]), short(&pool["name"]));
    let room = 46_usize.saturating_sub(name.len()).max(6);
    name.extend(id.chars().filter(|digit| *digit != '-').take(room));
    json!({
        "region": pool["region"], "id": id, "cluster_id": pool["cluster_id"], "pool_id": pool["id"],
        "created_at": now, "updated_at": now, "name": name, "status": "creating",
        "conditions": { "Creating": "True", "Ready": "False" }, "public_ip_v4": "",
        "public_ip_v6": null, "provider_id": "", "error_message": "",
    })
}

/// Ends the creation of the nodes that were ordered.
pub(super) fn boot(cloud: &mut Cloud, pool_key: &str, in_stock: bool) {
    let pool = cloud.get(pool_key).cloned().unwrap_or_default();
    let mut nodes = load(cloud, pool_key);
    for node in nodes.iter_mut().filter(|node| node["status"] == "creating") {
        if !in_stock {
            merge(
                node,
                &json!({ "status": "creation_error", "error_message": OUT_OF_STOCK }),
            );
            continue;
        }
        node["status"] = "ready".into();
        node["conditions"] = json!({
            "DiskPressure": "False", "MemoryPressure": "False", "NetworkUnavailable": "False",
            "PIDPressure": "False", "Ready": "True",
        });
        let server = format!(
            "scaleway://instance/{}/{}",
            text(&pool["zone"]),
            cloud.uuid()
        );
        node["provider_id"] = server.into();
        if pool["public_ip_disabled"] != true {
            node["public_ip_v4"] = public_address(cloud).into();
        }
        let cluster = cloud.get(pools::cluster_key(pool_key));
        if let Some(network) = cluster.and_then(|cluster| cluster["private_network_id"].as_str()) {
            let network = format!(
                "scaleway/{}/private-networks/{network}",
                text(&pool["region"])
            );
            ipam::attach(cloud, &network, "instance_private_nic", node);
        }
    }
    store(cloud, pool_key, nodes);
}

/// A new address from the range that is set aside for benchmarks, which no real host has.
pub(super) fn public_address(cloud: &mut Cloud) -> String {
    let first = Ipv4Addr::new(198, 18, 0, 0).to_bits();
    Ipv4Addr::from_bits(first + (cloud.serial() % (1 << 17)) as u32).to_string()
}

/// Tells the simulated Kubernetes of the nodes that have joined.
pub(super) fn announce(cloud: &mut Cloud, pool_key: &str) {
    let pool = cloud.get(pool_key).unwrap_or(&Value::Null);
    let mut labels = BTreeMap::<String, String>::deserialize(&pool["labels"]).unwrap_or_default();
    for (label, member) in [
        ("kapsule", "cluster_id"),
        ("pool", "id"),
        ("pool-name", "name"),
    ] {
        labels.insert(
            format!("k8s.scaleway.com/{label}"),
            text(&pool[member]).into(),
        );
    }
    let server_type = text(&pool["node_type"]).to_uppercase().replace('_', "-");
    labels.insert("node.kubernetes.io/instance-type".into(), server_type);
    let tagged = items(&pool["tags"])
        .iter()
        .filter_map(|tag| taint_in_tag(text(tag)));
    let taints: Vec<_> = items(&pool["taints"])
        .iter()
        .cloned()
        .chain(tagged)
        .collect();
    let joined = load(cloud, pool_key)
        .iter()
        .filter(|node| !matches!(text(&node["status"]), "creating" | "creation_error"))
        .map(|node| Node {
            provider_id: String::new(),
            name: text(&node["name"]).into(),
            labels: labels.clone(),
            taints: taints.clone(),
            zone: text(&pool["zone"]).into(),
            ready: node["status"] == "ready",
        })
        .collect();
    cloud.set_nodes(pools::cluster_key(pool_key), pool_key, joined);
}

/// A tag `taint=key=value:Effect` taints the nodes.
fn taint_in_tag(tag: &str) -> Option<Value> {
    let (key, rest) = tag.strip_prefix("taint=")?.split_once('=')?;
    let (value, effect) = rest.split_once(':')?;
    Some(json!({ "key": format!("k8s.scaleway.com/{key}"), "value": value, "effect": effect }))
}
