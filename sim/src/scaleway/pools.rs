//! Node pools. A write is stored at once, and the nodes follow in later steps.

use serde_json::{Value, json};

use super::call::{Call, GB, is_uuid, items, merge, set_status, text, timestamp};
use super::errors::{ensure, invalid, not_found, unless_busy};
use super::shapes::{self, Shape};
use super::{catalogue, clusters, nodes};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply};

const DEFAULT_SECURITY_GROUP: &str = "5ca1e0a7-0000-4000-8000-00000000000d";

/// Where a pool's cluster is noted, since its URL does not say.
fn index(id: &str) -> String {
    format!("scaleway/_pools/{id}")
}

pub(super) fn cluster_key(pool_key: &str) -> &str {
    pool_key
        .split_once("/pools/")
        .map_or(pool_key, |(cluster, _)| cluster)
}

pub(super) fn keys(cloud: &Cloud, cluster_key: &str) -> Vec<String> {
    let pools = cloud.children(&format!("{cluster_key}/pools"));
    pools.map(|(key, _)| key.to_owned()).collect()
}

pub(super) fn load(call: &Call, id: &str) -> Result<(String, Value), Reply> {
    let cluster = call.cloud.get(&index(id)).map_or("none", text);
    call.load(&format!("clusters/{cluster}/pools"), "pool", id)
}

/// A pool that can take a write now, which one that is scaling can, and its cluster.
fn load_writable(call: &Call, id: &str) -> Result<(String, Value, Value), Reply> {
    let (key, pool) = load(call, id)?;
    unless_busy("pool", &pool, &["upgrading", "deleting"])?;
    let cluster = call
        .cloud
        .get(cluster_key(&key))
        .ok_or_else(|| not_found("pool", id))?;
    unless_busy("cluster", cluster, &["updating", "deleting"])?;
    Ok((key, pool, cluster.clone()))
}

pub(super) fn create(call: &mut Call, cluster_id: &str) -> Outcome {
    let mut body = call.body(&shapes::CREATE_POOL)?;
    let (cluster_key, cluster) = clusters::load_settled(call, cluster_id)?;
    let name = text(&body["name"]);
    ensure(!name.is_empty(), "name", "value must not be empty")?;
    let collection = format!("{cluster_key}/pools");
    let taken = call
        .cloud
        .children(&collection)
        .any(|(_, pool)| pool["name"] == name);
    ensure(
        !taken,
        "name",
        "a pool with this name already exists in the cluster",
    )?;
    let (node_type, local_storage) = catalogue::node_type(call.cloud, text(&body["node_type"]))
        .ok_or_else(|| invalid("node_type", "constraint", "this node type is not available"))?;
    let is_multicloud = text(&cluster["type"]).starts_with("multicloud");
    ensure(
        is_multicloud || node_type != "external",
        "node_type",
        "only a multicloud cluster takes external nodes",
    )?;
    body["node_type"] = node_type.into();
    if body["root_volume_type"] == "default_volume_type" {
        body["root_volume_type"] = "sbs_5k".into();
    }

    let (id, now) = (call.cloud.uuid(), timestamp(call.cloud));
    let size = body["size"].as_u64().unwrap_or_default();
    let mut pool = json!({
        "region": call.region, "id": id, "cluster_id": cluster_id, "created_at": now,
        "updated_at": now, "status": "scaling", "version": cluster["version"], "autoscaling": false,
        "min_size": 0, "max_size": size.max(body["min_size"].as_u64().unwrap_or(1)).max(1),
        "container_runtime": "containerd", "autohealing": false, "tags": [],
        "placement_group_id": null, "kubelet_args": {},
        "upgrade_policy": { "max_unavailable": 1, "max_surge": 0 },
        "zone": format!("{}-1", call.region), "root_volume_type": "sbs_5k",
        "root_volume_size": 20 * GB, "public_ip_disabled": false,
        "security_group_id": DEFAULT_SECURITY_GROUP, "labels": {}, "taints": [],
        "startup_taints": [], "error_message": null,
    });
    configure(call.cloud, &mut pool, &body)?;
    ensure(
        is_multicloud || text(&pool["zone"]).starts_with(call.region),
        "zone",
        "must be in the cluster's region",
    )?;
    ensure(
        pool["container_runtime"] == "containerd",
        "container_runtime",
        "not available",
    )?;
    let roomy = pool["root_volume_size"].as_u64() >= Some(20 * GB);
    ensure(roomy, "root_volume_size", "value must be at least 20 GB")?;
    ensure(
        pool["root_volume_type"] != "l_ssd"
            || pool["root_volume_size"].as_u64() <= Some(local_storage),
        "root_volume_type",
        "this node type does not have that much local storage",
    )?;

    if cluster["status"] == "pool_required" {
        set_status(call.cloud, &cluster_key, "creating");
        call.cloud
            .schedule(&cluster_key, json!({ "first_pool": true }));
    }
    let key = format!("{collection}/{id}");
    call.cloud.put(&index(&id), cluster_id.into());
    call.cloud.schedule(&key, json!("order"));
    Ok(call.store(&key, pool))
}

/// Applies a body's settings, and checks the result.
fn configure(cloud: &Cloud, pool: &mut Value, body: &Value) -> Result<(), Reply> {
    merge(pool, body);
    for list in ["taints", "startup_taints"] {
        let mut taints = items(&pool[list]).to_vec();
        for taint in &mut taints {
            let mut whole = json!({ "value": "", "effect": "NoSchedule" });
            merge(&mut whole, taint);
            *taint = whole;
        }
        taints.sort_by_key(|taint| text(&taint["key"]).to_owned());
        pool[list] = taints.into();
    }
    for id in ["security_group_id", "placement_group_id"] {
        if pool[id].as_str().is_some_and(|id| !is_uuid(id)) {
            return Err(invalid(id, "format", "value must be a valid UUID"));
        }
    }
    if let Some(version) = catalogue::version(cloud, "", text(&pool["version"])) {
        let mut arguments = pool["kubelet_args"].as_object().into_iter().flatten();
        let known =
            arguments.all(|(name, _)| version["available_kubelet_args"].get(name).is_some());
        ensure(known, "kubelet_args", "not available for this version")?;
    }
    let [size, least, most] =
        ["size", "min_size", "max_size"].map(|name| pool[name].as_u64().unwrap_or_default());
    ensure(most >= 1, "max_size", "value must be at least 1")?;
    ensure(
        size.max(least) <= 500,
        "size",
        "a cluster holds at most 500 nodes",
    )?;
    if pool["autoscaling"] == true {
        ensure(
            least <= most,
            "min_size",
            "value must not be above max_size",
        )?;
        pool["size"] = size.clamp(least, most).into();
    }
    Ok(())
}

pub(super) fn update(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::UPDATE_POOL)?;
    let (key, mut pool, _) = load_writable(call, id)?;
    let size = pool["size"].clone();
    configure(call.cloud, &mut pool, &body)?;
    let scaled_by_hand = body.get("size").is_some() && pool["autoscaling"] == true;
    ensure(
        !scaled_by_hand,
        "size",
        "cannot be set while autoscaling is on",
    )?;
    if pool["size"] != size || pool["status"] == "warning" {
        pool["status"] = "scaling".into();
        call.cloud.schedule(&key, json!("order"));
    }
    Ok(store(call, &key, pool))
}

/// Replaces the labels or a list of taints. A body without the member clears it.
pub(super) fn set(call: &mut Call, id: &str, member: &str, shape: &Shape) -> Outcome {
    let body = call.body(shape)?;
    let (key, mut pool, _) = load_writable(call, id)?;
    pool[member] = if pool[member].is_array() {
        json!([])
    } else {
        json!({})
    };
    configure(call.cloud, &mut pool, &body)?;
    Ok(store(call, &key, pool))
}

fn store(call: &mut Call, key: &str, pool: Value) -> Reply {
    let reply = call.store(key, pool);
    nodes::announce(call.cloud, key);
    reply
}

pub(super) fn upgrade(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::UPGRADE_POOL)?;
    let (key, pool, cluster) = load_writable(call, id)?;
    unless_busy("pool", &pool, &["scaling"])?;
    ensure(
        body["version"] == cluster["version"],
        "version",
        "must be the cluster's version",
    )?;
    start_upgrade(call.cloud, &key, &body["version"]);
    Ok(Reply::ok(&load(call, id)?.1))
}

pub(super) fn start_upgrade(cloud: &mut Cloud, key: &str, version: &Value) {
    if cloud
        .get(key)
        .is_some_and(|pool| pool["status"] != "deleting")
    {
        let upgrading = json!({ "version": version, "status": "upgrading" });
        cloud.update(key, |pool| merge(pool, &upgrading));
        cloud.schedule(key, json!("roll"));
    }
}

pub(super) fn delete(call: &mut Call, id: &str) -> Outcome {
    let (key, mut pool, _) = load_writable(call, id)?;
    pool["status"] = "deleting".into();
    call.cloud.schedule(&key, json!("delete"));
    Ok(call.store(&key, pool))
}

pub(super) fn complete(cloud: &mut Cloud, task: &Task) {
    let (key, step) = (&task.subject, text(&task.action));
    let Some(pool) = cloud.get(key) else {
        return;
    };
    if pool["status"] == "deleting" && step != "delete" {
        return;
    }
    match step {
        "order" => {
            nodes::resize(cloud, key);
            cloud.schedule(key, json!("boot"));
        }
        _ if task.fails() => {
            nodes::boot(cloud, key, false);
            let failed = json!({ "status": "warning", "error_message": nodes::OUT_OF_STOCK });
            cloud.update(key, |pool| merge(pool, &failed));
        }
        "delete" => {
            cloud.remove(key);
            edited(cloud, key);
        }
        _ => {
            if step == "roll" {
                nodes::roll(cloud, key);
            }
            nodes::boot(cloud, key, true);
            if cloud.tasks(key).is_empty() {
                let ready = json!({ "status": "ready", "error_message": null });
                cloud.update(key, |pool| merge(pool, &ready));
            }
        }
    }
}

/// Brings the nodes and the cluster's status into line with the pool, at once.
pub(super) fn edited(cloud: &mut Cloud, key: &str) {
    if let Some(pool) = cloud.get(key).cloned() {
        cloud.put(&index(text(&pool["id"])), pool["cluster_id"].clone());
    }
    nodes::resize(cloud, key);
    nodes::boot(cloud, key, true);
    clusters::pools_changed(cloud, cluster_key(key));
}
