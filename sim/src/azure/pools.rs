//! Agent pools.

use serde_json::{Value, json};

use super::error::{Result, from_service, invalid};
use super::names::ClusterName;
use super::operations::{self, STATE};
use super::pool_settings::{self, Home, is_stopped};
use super::{models, nodes};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;

pub(super) fn existing(cloud: &Cloud, cluster: &ClusterName, name: &str) -> Result<Value> {
    cluster.existing(cloud)?;
    cloud.get(&cluster.pool_key(name)).cloned().ok_or_else(|| {
        let message = format!(
            "Could not find the agentpool: {name} in subscription: {}, resourceGroup: {}, \
             resourceName: {}.",
            cluster.subscription, cluster.group, cluster.name
        );
        let body = json!({
            "code": "NotFound",
            "details": [{ "code": "Unspecified", "message": "Agent Pool not found" }],
            "message": message,
            "subcode": "GetAgentPool_NotFound",
        });
        Reply::json(404, &body)
    })
}

/// The object that these properties make of a pool, in the state that says what is being done.
/// `pools` are all that the cluster has, with or without this one.
pub(super) fn shaped(
    cloud: &Cloud,
    (cluster, pools): (&Value, &[Value]),
    name: &str,
    properties: Value,
) -> Result<Value> {
    let (own, others): (Vec<_>, Vec<_>) = pools.iter().partition(|it| it["name"] == name);
    let home = Home {
        cluster: cluster.at("properties"),
        siblings: others.iter().map(|it| it.at("properties")).collect(),
    };
    let before = own.first().map(|old| old.at("properties"));
    let mut pool = json!({
        "id": format!("{}/agentPools/{name}", cluster.text("id")),
        "name": name,
        "type": "Microsoft.ContainerService/managedClusters/agentPools",
        "properties": pool_settings::accept(cloud, &home, name, before, properties)?,
    });
    let after = pool.at("properties");
    let state = match before {
        None => "Creating",
        Some(before) if is_stopped(after) && !is_stopped(before) => "Stopping",
        Some(before) if is_stopped(before) && !is_stopped(after) => "Starting",
        Some(_) if nodes::are_reimaged(own[0], &pool) => "Upgrading",
        Some(before) if before["count"] != after["count"] => "Scaling",
        Some(_) => "Updating",
    };
    pool.set(STATE, state);
    Ok(pool)
}

pub(super) fn is_system(pool: &Value) -> bool {
    pool.text("properties.mode") == "System"
}

fn keep_a_system_pool(cloud: &Cloud, cluster: &ClusterName, without: &str) -> Result<()> {
    let remains =
        |it: &Value| it["name"] != without && is_system(it) && it.text(STATE) != "Deleting";
    if cluster.pools(cloud).iter().any(remains) {
        return Ok(());
    }
    let message = "There has to be at least one system agent pool.";
    Err(invalid("OperationNotAllowed", message))
}

/// Stores a pool whose operation has begun. A new pool's nodes appear, and are not Ready yet.
pub(super) fn begin(cloud: &mut Cloud, cluster: &ClusterName, pool: Value) {
    let (name, is_new) = (pool.text("name").to_owned(), pool.text(STATE) == "Creating");
    operations::store(cloud, &cluster.pool_key(&name), pool);
    if is_new {
        nodes::build(cloud, cluster, &name);
    }
}

pub(super) fn put(
    cloud: &mut Cloud,
    request: &Request,
    cluster: &ClusterName,
    name: &str,
) -> Outcome {
    let home = cluster.existing(cloud)?;
    let properties = models::parse("AgentPool", request)?.pull("properties");
    let key = cluster.pool_key(name);
    operations::check_conditions(request, cloud.get(&key))?;
    operations::check_idle(cloud, cluster, Some(name))?;
    if is_stopped(home.at("properties")) {
        let message = "Only starting or deleting is allowed while the cluster is stopped.";
        return Err(invalid("OperationNotAllowed", message));
    }
    let pool = shaped(cloud, (&home, &cluster.pools(cloud)), name, properties)?;
    if !is_system(&pool) {
        keep_a_system_pool(cloud, cluster, name)?;
    }
    let status = if cloud.get(&key).is_some() { 200 } else { 201 };
    begin(cloud, cluster, pool);
    let reply = Reply::json(status, &existing(cloud, cluster, name)?);
    Ok(operations::start(
        cloud,
        request,
        (cluster, &key),
        json!({}),
        reply,
    ))
}

pub(super) fn delete(
    cloud: &mut Cloud,
    request: &Request,
    cluster: &ClusterName,
    name: &str,
) -> Outcome {
    cluster.existing(cloud)?;
    let key = cluster.pool_key(name);
    let Some(mut pool) = cloud.get(&key).cloned() else {
        return Ok(Reply::empty(204));
    };
    operations::check_conditions(request, Some(&pool))?;
    operations::check_idle(cloud, cluster, Some(name))?;
    keep_a_system_pool(cloud, cluster, name)?;
    pool.set(STATE, "Deleting");
    operations::store(cloud, &key, pool);
    let reply = Reply::empty(202);
    Ok(operations::start(
        cloud,
        request,
        (cluster, &key),
        json!({}),
        reply,
    ))
}

pub(super) fn abort(
    cloud: &mut Cloud,
    request: &Request,
    cluster: &ClusterName,
    name: &str,
) -> Outcome {
    let mut pool = existing(cloud, cluster, name)?;
    if operations::is_at_rest(&pool) {
        let message = "There is no running operation to abort.";
        return Err(from_service(409, "OperationNotAllowed", message));
    }
    let key = cluster.pool_key(name);
    operations::cancel(cloud, cluster, &key);
    pool.set(STATE, "Canceling");
    operations::store(cloud, &key, pool);
    let reply = Reply::json(202, &existing(cloud, cluster, name)?);
    Ok(operations::start(
        cloud,
        request,
        (cluster, &key),
        json!({}),
        reply,
    ))
}

/// Ends a pool's operation. One that did not succeed leaves the wanted values and the old nodes.
pub(super) fn complete(cloud: &mut Cloud, cluster: &ClusterName, name: &str, state: &str) {
    let key = cluster.pool_key(name);
    let Some(mut pool) = cloud.get(&key).cloned() else {
        return;
    };
    let state = match pool.text(STATE) {
        "Canceling" => "Canceled",
        _ => state,
    };
    if state == "Succeeded" && pool.text(STATE) == "Deleting" {
        cloud.remove(&key);
    } else {
        operations::settle(&mut pool, state);
        operations::store(cloud, &key, pool);
    }
    if state == "Succeeded" {
        nodes::build(cloud, cluster, name);
    }
}
