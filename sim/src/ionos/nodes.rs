//! A pool's machines, as IONOS lists them and as Kubernetes sees them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::envelope::{collection, href};
use super::errors::existing;
use super::{addresses, catalogue};
use crate::cloud::{Cloud, Node};
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;

fn machines<'a>(cloud: &'a Cloud, pool: &str) -> &'a [Value] {
    let stored = cloud.get(&format!("{pool}/_nodes"));
    stored.map(|stored| stored.list("")).unwrap_or_default()
}

pub(super) fn list(cloud: &Cloud, pool: &str, request: &Request) -> Outcome {
    existing(cloud, pool)?;
    let machines = machines(cloud, pool).iter();
    Ok(Reply::ok(&collection(
        cloud,
        &format!("{pool}/nodes"),
        machines,
        request,
    )?))
}

/// Gives the pool its count of nodes, on its version and its addresses.
pub(super) fn provision(cloud: &mut Cloud, cluster: &str, key: &str) {
    let last = |key: &str| key.rsplit('/').next().unwrap_or_default().to_owned();
    let Some(mut pool) = cloud.get(key).cloned() else {
        addresses::set_consumers(cloud, &last(key), &[]);
        return cloud.set_nodes(cluster, key, Vec::new());
    };
    let properties = &mut pool["properties"];
    properties["availableUpgradeVersions"] =
        catalogue::upgrades(cloud, properties.text("k8sVersion")).into();

    let mut machines = machines(cloud, key).to_vec();
    machines.retain(|machine| machine["properties"]["k8sVersion"] == properties["k8sVersion"]);
    let count = properties["nodeCount"].as_u64().unwrap_or_default() as usize;
    machines.resize_with(count, || new_machine(cloud, key, properties));

    let mut consumers = Vec::new();
    let mut reserved = properties.list("publicIps").iter();
    for machine in &mut machines {
        let address = reserved.next();
        if let Some(address) = address {
            consumers.push(json!({
                "ip": address,
                "serverId": machine["id"],
                "serverName": machine["properties"]["name"],
                "datacenterId": properties["datacenterId"],
                "k8sNodePoolUuid": last(key),
                "k8sClusterUuid": last(cluster),
            }));
        }
        machine["properties"]["publicIP"] =
            (address.cloned()).unwrap_or_else(|| own_address(cloud, key, machine));
    }
    addresses::set_consumers(cloud, &last(key), &consumers);
    let nodes = machines.iter().map(|machine| node(properties, machine));
    cloud.set_nodes(cluster, key, nodes.collect());
    cloud.put(&format!("{key}/_nodes"), machines.into());
    cloud.put(key, pool);
}

/// The address that a machine has while its pool reserves none.
fn own_address(cloud: &mut Cloud, pool: &str, machine: &Value) -> Value {
    let key = format!("{pool}/_addresses/{}", machine.text("id"));
    cloud.get(&key).cloned().unwrap_or_else(|| {
        let address = Value::from(addresses::fresh(cloud));
        cloud.put(&key, address.clone());
        address
    })
}

fn new_machine(cloud: &mut Cloud, pool: &str, properties: &Value) -> Value {
    let id = cloud.uuid();
    json!({
        "id": id,
        "type": "node",
        "href": href(cloud, &format!("{pool}/nodes/{id}")),
        "metadata": { "state": "READY", "createdDate": format!("{:.0}", cloud.now()) },
        "properties": {
            "name": format!("{}-{}", properties.text("name"), &id[..8]).to_lowercase(),
            "k8sVersion": properties["k8sVersion"],
        },
    })
}

fn node(pool: &Value, machine: &Value) -> Node {
    let mut labels = BTreeMap::deserialize(&pool["labels"]).unwrap_or_default();
    labels.insert(
        "cloud.ionos.com/nodepool-name".into(),
        pool.text("name").into(),
    );
    Node {
        provider_id: String::new(),
        name: machine.text("properties.name").into(),
        labels,
        taints: pool.list("taints").to_vec(),
        zone: pool.text("availabilityZone").into(),
        ready: true,
    }
}
