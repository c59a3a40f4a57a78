//! A pool's machines, as OVHcloud lists them and as Kubernetes sees them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::errors::{bad_request, existing};
use super::status::timestamp;
use crate::cloud::{Cloud, Node};
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;

const PAGE_SIZE: usize = 25;

fn machines(cloud: &Cloud, pool: &str) -> Vec<Value> {
    let stored = cloud.get(&format!("{pool}/_nodes"));
    stored
        .map(|stored| stored.list(""))
        .unwrap_or_default()
        .to_vec()
}

/// A cluster's version without OVHcloud's build number.
pub(super) fn kubernetes_version(cluster: &Value) -> String {
    let version = cluster.text("version");
    version.split('-').next().unwrap_or(version).to_owned()
}

pub(super) fn surplus(pool: &Value) -> Ordering {
    (pool["currentNodes"].as_i64()).cmp(&pool["desiredNodes"].as_i64())
}

pub(super) fn size_status(pool: &Value) -> &'static str {
    match surplus(pool) {
        Ordering::Less => "UNDER_CAPACITY",
        Ordering::Equal => "CAPACITY_OK",
        Ordering::Greater => "OVER_CAPACITY",
    }
}

/// Gives the pool its desired count of nodes. The newest go first.
pub(super) fn provision(cloud: &mut Cloud, cluster: &str, key: &str) {
    let Some(mut pool) = cloud.get(key).cloned() else {
        return cloud.set_nodes(cluster, key, Vec::new());
    };
    pool["projectId"] = cluster.split('/').nth(1).into();
    let count = pool["desiredNodes"].as_u64().unwrap_or_default() as usize;
    let mut machines = machines(cloud, key);
    machines.resize_with(count, || new_machine(cloud, &pool));
    for counter in ["currentNodes", "availableNodes", "upToDateNodes"] {
        pool[counter] = count.into();
    }
    pool["sizeStatus"] = size_status(&pool).into();
    let nodes = machines.iter().map(|machine| node(&pool, machine));
    cloud.set_nodes(cluster, key, nodes.collect());
    cloud.put(&format!("{key}/_nodes"), machines.into());
    cloud.put(key, pool);
}

fn new_machine(cloud: &mut Cloud, pool: &Value) -> Value {
    let (id, now) = (cloud.uuid(), timestamp(cloud));
    json!({
        "id": id,
        "name": format!("{}-node-{}", pool.text("name"), &id[..6]),
        "nodePoolId": pool["id"],
        "projectId": pool["projectId"],
        "instanceId": cloud.uuid(),
        "flavor": pool["flavor"],
        "status": "READY",
        "isUpToDate": true,
        "createdAt": now,
        "updatedAt": now,
        "deployedAt": now,
        "deletedAt": null,
    })
}

fn node(pool: &Value, machine: &Value) -> Node {
    let template = &pool["template"];
    let mut labels = BTreeMap::deserialize(&template["metadata"]["labels"]).unwrap_or_default();
    labels.insert("nodepool".into(), pool.text("name").into());
    labels.insert(
        "node.kubernetes.io/instance-type".into(),
        pool.text("flavor").into(),
    );
    Node {
        provider_id: String::new(),
        name: machine.text("name").into(),
        labels,
        taints: template.list("spec.taints").to_vec(),
        zone: pool["availabilityZones"][0]
            .as_str()
            .unwrap_or("nova")
            .into(),
        ready: true,
    }
}

pub(super) fn list(cloud: &Cloud, cluster: &str, pool: &str, request: &Request) -> Outcome {
    existing(cloud, pool)?;
    let version = kubernetes_version(&existing(cloud, cluster)?);
    let number = |header, default: usize| {
        let parsed = request.header(header).map_or(Ok(default), str::parse);
        parsed.map_err(|_| bad_request(&format!("Invalid {header}")))
    };
    let start = number("x-pagination-cursor", 0)?;
    let size = number("x-pagination-size", PAGE_SIZE)?.max(1);
    let machines = machines(cloud, pool);
    let next = Some(start.saturating_add(size)).filter(|next| *next < machines.len());
    let page = (machines.into_iter().skip(start).take(size)).map(|mut machine| {
        machine["version"] = version.as_str().into();
        machine
    });
    let reply = Reply::ok(&page.collect());
    Ok(match next {
        Some(next) => reply.with_header("x-pagination-cursor-next", next.to_string()),
        None => reply,
    })
}
