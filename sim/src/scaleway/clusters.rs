//! Kubernetes clusters.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::call::{Call, ORGANIZATION, cidr_address, items, merge, set_status, text, timestamp};
use super::errors::{ensure, invalid, unless_busy};
use super::{acls, catalogue, networks, pools, shapes};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply};
use crate::kubernetes;

pub(super) fn load(call: &Call, id: &str) -> Result<(String, Value), Reply> {
    call.load("clusters", "cluster", id)
}

/// A cluster that can take a write now.
pub(super) fn load_settled(call: &Call, id: &str) -> Result<(String, Value), Reply> {
    let (key, cluster) = load(call, id)?;
    unless_busy("cluster", &cluster, &["creating", "updating", "deleting"])?;
    Ok((key, cluster))
}

pub(super) fn create(call: &mut Call) -> Outcome {
    let mut body = call.body(&shapes::CREATE_CLUSTER)?;
    let project = call.project(&body)?;
    let inline_pools = body.as_object_mut().and_then(|body| body.remove("pools"));
    ensure(
        inline_pools.is_none_or(|pools| items(&pools).is_empty()),
        "pools",
        "not simulated",
    )?;
    if text(&body["type"]).is_empty() {
        body["type"] = "kapsule".into();
    }
    let known = catalogue::cluster_types()
        .iter()
        .any(|kind| kind["name"] == body["type"]);
    ensure(known, "type", "unknown cluster type")?;
    if let Some(network) = body["private_network_id"].as_str() {
        let kapsule = text(&body["type"]).starts_with("kapsule");
        ensure(
            kapsule,
            "private_network_id",
            "a multicloud cluster takes no private network",
        )?;
        networks::load(call, network)?;
    }

    let (id, now, region) = (call.cloud.uuid(), timestamp(call.cloud), call.region);
    let mut cluster = json!({
        "region": region, "id": id, "organization_id": ORGANIZATION, "project_id": project,
        "created_at": now, "updated_at": now, "description": "", "status": "creating", "tags": [],
        "cluster_url": format!("https://{id}.api.k8s.{region}.scw.cloud:6443"),
        "dns_wildcard": format!("*.{id}.nodes.k8s.{region}.scw.cloud"),
        "autoscaler_config": {
            "scale_down_disabled": false, "scale_down_delay_after_add": "10m",
            "estimator": "binpacking", "expander": "random", "ignore_daemonsets_utilization": false,
            "balance_similar_node_groups": false, "expendable_pods_priority_cutoff": -10,
            "scale_down_unneeded_time": "10m", "scale_down_utilization_threshold": 0.5,
            "max_graceful_termination_sec": 600, "skip_nodes_with_local_storage": true,
            "log_level": 2,
        },
        "auto_upgrade": { "enabled": false, "maintenance_window": { "start_hour": 0, "day": "any" } },
        "upgrade_available": !catalogue::is_newest(text(&body["version"])),
        "feature_gates": [], "admission_plugins": [], "apiserver_cert_sans": [],
        "open_id_connect_config": {
            "issuer_url": "", "client_id": "", "username_claim": "", "username_prefix": "",
            "groups_claim": [], "groups_prefix": "", "required_claim": [],
        },
        "private_network_id": null, "commitment_ends_at": now, "acl_available": true,
        "iam_nodes_group_id": call.cloud.uuid(), "pod_cidr": "100.64.0.0/15",
        "service_cidr": "10.32.0.0/20", "service_dns_ip": "10.32.0.10",
    });
    let offered = catalogue::version(call.cloud, region, text(&body["version"]));
    ensure(
        offered.is_some(),
        "version",
        "this version is not available",
    )?;
    configure(call.cloud, region, &mut cluster, body)?;
    for range in ["pod_cidr", "service_cidr"] {
        cidr_address(range, &cluster[range])?;
    }
    let key = call.key(&format!("clusters/{id}"));
    acls::open_cluster(call.cloud, &key);
    Ok(begin(call, &key, cluster, "creating"))
}

/// Applies a body's settings, and checks the result against the cluster's version.
fn configure(
    cloud: &Cloud,
    region: &str,
    cluster: &mut Value,
    mut body: Value,
) -> Result<(), Reply> {
    if let Some(Value::Object(upgrade)) = body.get_mut("auto_upgrade") {
        if let Some(enable) = upgrade.remove("enable") {
            upgrade.insert("enabled".into(), enable);
        }
        // The window is one value, so a member that is left out goes back to its zero.
        if let Some(Value::Object(window)) = upgrade.get_mut("maintenance_window") {
            window.entry("start_hour").or_insert(0.into());
            window.entry("day").or_insert("any".into());
        }
    }
    if let Some(threshold) = body.pointer_mut("/autoscaler_config/scale_down_utilization_threshold")
    {
        *threshold = f64::from(threshold.as_f64().unwrap_or_default() as f32).into();
    }
    merge(cluster, &body);

    ensure(
        !text(&cluster["name"]).is_empty(),
        "name",
        "value must not be empty",
    )?;
    let hour = cluster["auto_upgrade"]["maintenance_window"]["start_hour"].as_u64();
    ensure(
        hour < Some(24),
        "auto_upgrade.maintenance_window.start_hour",
        "value must be at most 23",
    )?;
    let Some(version) = catalogue::version(cloud, region, text(&cluster["version"])) else {
        return Ok(());
    };
    let cnis = items(&version["available_cnis"]);
    ensure(
        cnis.contains(&cluster["cni"]),
        "cni",
        "not available for this version",
    )?;
    for list in ["feature_gates", "admission_plugins"] {
        let offered = items(&version[format!("available_{list}")]);
        let all_offered = items(&cluster[list])
            .iter()
            .all(|item| offered.contains(item));
        ensure(all_offered, list, "not available for this version")?;
    }
    Ok(())
}

fn begin(call: &mut Call, key: &str, mut cluster: Value, status: &str) -> Reply {
    cluster["status"] = status.into();
    call.cloud.schedule(key, json!({}));
    call.store(key, cluster)
}

pub(super) fn update(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::UPDATE_CLUSTER)?;
    let (key, mut cluster) = load_settled(call, id)?;
    configure(call.cloud, call.region, &mut cluster, body)?;
    Ok(begin(call, &key, cluster, "updating"))
}

pub(super) fn upgrade(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::UPGRADE_CLUSTER)?;
    let (key, mut cluster) = load_settled(call, id)?;
    let version = text(&body["version"]);
    let offered = catalogue::version(call.cloud, call.region, version).is_some();
    ensure(offered, "version", "this version is not available")?;
    let reachable = catalogue::is_next_version(text(&cluster["version"]), version);
    ensure(
        reachable,
        "version",
        "must be a higher patch or the next minor version",
    )?;
    cluster["version"] = version.into();
    cluster["upgrade_available"] = (!catalogue::is_newest(version)).into();
    cluster["status"] = "updating".into();
    call.cloud
        .schedule(&key, json!({ "upgrade_pools": body["upgrade_pools"] }));
    Ok(call.store(&key, cluster))
}

/// A cluster can move to any other type of its own family.
fn types_for(cluster: &Value) -> Vec<Value> {
    let family = |name: &Value| text(name).split('-').next().map(str::to_owned);
    let mut types = catalogue::cluster_types();
    types.retain(|kind| {
        kind["name"] != cluster["type"] && family(&kind["name"]) == family(&cluster["type"])
    });
    types
}

pub(super) fn available_types(call: &Call, id: &str) -> Outcome {
    call.page("cluster_types", &types_for(&load(call, id)?.1))
}

pub(super) fn set_type(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::SET_CLUSTER_TYPE)?;
    let (key, mut cluster) = load_settled(call, id)?;
    let available = types_for(&cluster)
        .iter()
        .any(|kind| kind["name"] == body["type"]);
    ensure(
        available,
        "type",
        "the cluster cannot be migrated to this type",
    )?;
    merge(&mut cluster, &body);
    Ok(begin(call, &key, cluster, "updating"))
}

pub(super) fn delete(call: &mut Call, id: &str) -> Outcome {
    const FLAG: &str = "with_additional_resources";
    let additional = call
        .request
        .parameter(FLAG)
        .and_then(|flag| flag.parse::<bool>().ok());
    let additional = additional.ok_or_else(|| invalid(FLAG, "required", "value is required"))?;
    let (key, mut cluster) = load_settled(call, id)?;
    let network = cluster["private_network_id"]
        .as_str()
        .filter(|_| additional);
    let network = network.map(|id| call.key(&format!("private-networks/{id}")));
    cluster["status"] = "deleting".into();
    call.cloud.schedule(&key, json!({ "network": network }));
    Ok(call.store(&key, cluster))
}

pub(super) fn kubeconfig(call: &Call, id: &str) -> Outcome {
    let (key, cluster) = load(call, id)?;
    let content = kubernetes::kubeconfig(call.cloud, &key, text(&cluster["name"]));
    Ok(Reply::ok(&json!({
        "name": "kubeconfig", "content_type": "application/octet-stream",
        "content": STANDARD.encode(content),
    })))
}

pub(super) fn complete(cloud: &mut Cloud, task: &Task) {
    let key = &task.subject;
    let Some(cluster) = cloud.get(key).cloned() else {
        return;
    };
    if task.fails() && task.action["first_pool"] != true {
        return set_status(cloud, key, "locked");
    }
    if cluster["status"] == "deleting" {
        cloud.remove(key);
        if let Some(network) = task.action["network"].as_str()
            && !networks::is_in_use(cloud, network)
        {
            cloud.remove(network);
        }
    } else {
        if task.action["upgrade_pools"] == true {
            for pool in pools::keys(cloud, key) {
                pools::start_upgrade(cloud, &pool, &cluster["version"]);
            }
        }
        set_status(cloud, key, resting_status(cloud, key));
    }
    announce(cloud, key);
}

fn resting_status(cloud: &Cloud, key: &str) -> &'static str {
    match cloud.children(&format!("{key}/pools")).next() {
        Some(_) => "ready",
        None => "pool_required",
    }
}

/// Moves a cluster that is at rest between `ready` and `pool_required`.
pub(super) fn pools_changed(cloud: &mut Cloud, key: &str) {
    let resting = resting_status(cloud, key);
    let status = cloud.get(key).map(|cluster| text(&cluster["status"]));
    if matches!(status, Some("ready" | "pool_required")) && status != Some(resting) {
        set_status(cloud, key, resting);
    }
}

/// Tells the simulated Kubernetes of the cluster's version, or that it is gone.
pub(super) fn announce(cloud: &mut Cloud, key: &str) {
    match cloud.get(key).map(|cluster| cluster["version"].clone()) {
        Some(version) => cloud.register_cluster(key, text(&version)),
        None => cloud.unregister_cluster(key),
    }
}
