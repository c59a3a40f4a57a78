//! Managed clusters.

use serde_json::{Value, json};

use super::error::{Result, invalid, require};
use super::names::ClusterName;
use super::operations::{self, STATE};
use super::pool_settings::is_stopped;
use super::{catalogue, cluster_settings, models, nodes, pools};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;

const VERSION: &str = "properties.currentKubernetesVersion";

/// The cluster as a read shows it, with every pool.
pub(super) fn view(cloud: &Cloud, name: &ClusterName) -> Result<Value> {
    let mut cluster = name.existing(cloud)?;
    let profile = |mut pool: Value| {
        let mut profile = pool.pull("properties");
        profile.set("name", pool.pull("name"));
        profile
    };
    let profiles: Value = name.pools(cloud).into_iter().map(profile).collect();
    cluster.set("properties.agentPoolProfiles", profiles);
    Ok(cluster)
}

/// The clusters whose keys start with `prefix`.
pub(super) fn list(cloud: &Cloud, prefix: &str) -> Vec<Value> {
    let keys = cloud.under(&format!("{prefix}/"));
    keys.filter_map(|(key, _)| match ClusterName::from_key(key)? {
        (name, None) => view(cloud, &name).ok(),
        _ => None,
    })
    .collect()
}

pub(super) fn put(cloud: &mut Cloud, request: &Request, name: &ClusterName) -> Outcome {
    let mut body = models::parse("ManagedCluster", request)?;
    let old = cloud.get(&name.key()).cloned();
    operations::check_conditions(request, old.as_ref())?;
    operations::check_idle(cloud, name, None)?;
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    require(
        name.name.len() <= 63 && name.name.chars().all(is_plain),
        "A cluster's name has at most 63 letters, digits, hyphens and underscores.",
    )?;
    if old
        .as_ref()
        .is_some_and(|old| is_stopped(old.at("properties")))
    {
        let message = "Only starting or deleting is allowed while the cluster is stopped.";
        return Err(invalid("OperationNotAllowed", message));
    }
    let profiles = body.pull("properties.agentPoolProfiles");
    let mut cluster = cluster_settings::accept(cloud, name, old.as_ref(), body)?;
    let written = shape_pools(cloud, name, &cluster, old.is_none(), profiles.list(""))?;
    let (status, state) = match &old {
        None => (201, "Creating"),
        Some(old) if old.at(VERSION) != cluster.at(VERSION) => (200, "Upgrading"),
        Some(_) => (200, "Updating"),
    };
    cluster.set(STATE, state);
    if old.is_none() {
        cloud.register_cluster(&name.key(), cluster.text(VERSION));
    }
    operations::store(cloud, &name.key(), cluster);
    let work: Value = written.iter().map(|pool| pool.text("name")).collect();
    for pool in written {
        pools::begin(cloud, name, pool);
    }
    let reply = Reply::json(status, &view(cloud, name)?);
    Ok(operations::start(
        cloud,
        request,
        (name, &name.key()),
        work,
        reply,
    ))
}

/// A lenient cloud makes the cluster that the files name in this field without declaring it.
pub(super) fn supply(cloud: &mut Cloud, field: &str, name: &ClusterName) {
    let declared = cloud.expected("azurerm", "azurerm_kubernetes_cluster");
    if declared
        .iter()
        .any(|it| it.eq_ignore_ascii_case(&name.name))
    {
        return;
    }
    let request = Request::post(&json!({
        "location": "westeurope",
        "identity": { "type": "SystemAssigned" },
        "properties": {
            "dnsPrefix": "stand-in",
            // No pool may be ahead of it.
            "kubernetesVersion": cloud.expected_versions("azurerm").pop(),
            "agentPoolProfiles": [{ "name": "standin", "mode": "System" }],
        },
    }));
    cloud.supply(("azurerm", field), &name.key(), |cloud| {
        cloud.next_id = None;
        put(cloud, &request, name)
    });
}

/// The pools that a cluster's PUT writes. Those that it leaves out stay as they are.
fn shape_pools(
    cloud: &Cloud,
    name: &ClusterName,
    cluster: &Value,
    is_new: bool,
    profiles: &[Value],
) -> Result<Vec<Value>> {
    let versioned = profiles.iter().filter(|it| it.has("orchestratorVersion"));
    if ![0, profiles.len()].contains(&versioned.count()) {
        let message = "Either every agent pool or none must have an orchestratorVersion.";
        return Err(invalid(
            "NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged",
            message,
        ));
    }
    let (mut all, mut written) = (name.pools(cloud), Vec::new());
    for profile in profiles {
        let mut properties = profile.clone();
        let pool_name = properties.pull("name");
        require(
            is_new || all.iter().any(|pool| pool["name"] == pool_name),
            "A new agent pool was introduced. Use the agent pool operations to add one.",
        )?;
        let pool = pools::shaped(cloud, (cluster, &all), pool_name.text(""), properties)?;
        all.retain(|other| other["name"] != pool_name);
        all.push(pool.clone());
        written.push(pool);
    }
    if !all.iter().any(pools::is_system) {
        let message = "Must define at least one system pool.";
        return Err(invalid("MustDefineAtLeastOneSystemPool", message));
    }
    let keeps_up = |pool: &Value| {
        let version = pool.text("properties.currentOrchestratorVersion");
        catalogue::minor(version) + 3 >= catalogue::minor(cluster.text(VERSION))
    };
    if !all.iter().all(keeps_up) {
        let message = "A node pool would be more than 3 minor versions behind the control plane.";
        return Err(invalid("NodePoolMcVersionIncompatible", message));
    }
    Ok(written)
}

/// The only PATCH, which replaces the tags.
pub(super) fn set_tags(cloud: &mut Cloud, request: &Request, name: &ClusterName) -> Outcome {
    let mut cluster = name.existing(cloud)?;
    cluster.set(
        "tags",
        models::parse("ManagedCluster", request)?.pull("tags"),
    );
    models::drop_empty(&mut cluster, &["tags"]);
    rewrite(cloud, request, name, cluster, "Updating")
}

pub(super) fn reset_service_principal(
    cloud: &mut Cloud,
    request: &Request,
    name: &ClusterName,
) -> Outcome {
    let mut cluster = name.existing(cloud)?;
    let profile = models::parse("ManagedClusterServicePrincipalProfile", request)?;
    require(
        !cluster.has("identity") && profile.has("clientId") && profile.has("secret"),
        "A cluster with a service principal takes a new clientId and secret.",
    )?;
    cluster.set(
        "properties.servicePrincipalProfile.clientId",
        profile.text("clientId"),
    );
    rewrite(
        cloud,
        request,
        name,
        cluster,
        "RefreshingServicePrincipalProfile",
    )
}

pub(super) fn delete(cloud: &mut Cloud, request: &Request, name: &ClusterName) -> Outcome {
    match cloud.get(&name.key()).cloned() {
        Some(cluster) => rewrite(cloud, request, name, cluster, "Deleting"),
        None => Ok(Reply::empty(204)),
    }
}

fn rewrite(
    cloud: &mut Cloud,
    request: &Request,
    name: &ClusterName,
    mut cluster: Value,
    state: &str,
) -> Outcome {
    operations::check_conditions(request, Some(&cluster))?;
    operations::check_idle(cloud, name, None)?;
    cluster.set(STATE, state);
    operations::store(cloud, &name.key(), cluster);
    let reply = match request.method.as_str() {
        "PATCH" => Reply::ok(&view(cloud, name)?),
        _ => Reply::empty(202),
    };
    Ok(operations::start(
        cloud,
        request,
        (name, &name.key()),
        json!([]),
        reply,
    ))
}

/// Ends a cluster's operation, with that of the pools that it wrote.
pub(super) fn complete(cloud: &mut Cloud, name: &ClusterName, pools: &[String], state: &str) {
    let key = name.key();
    let Some(mut cluster) = cloud.get(&key).cloned() else {
        return;
    };
    if state == "Succeeded" && cluster.text(STATE) == "Deleting" {
        cloud.remove(&key);
        cloud.unregister_cluster(&key);
        return;
    }
    if state == "Succeeded" {
        cloud.register_cluster(&key, cluster.text(VERSION));
    }
    operations::settle(&mut cluster, state);
    operations::store(cloud, &key, cluster);
    for pool in pools {
        pools::complete(cloud, name, pool, state);
    }
}

/// After an edit from outside, the object has a new entity tag and its nodes follow it.
pub(super) fn edited(cloud: &mut Cloud, key: &str) {
    let Some((name, pool)) = ClusterName::from_key(key) else {
        return;
    };
    let object = cloud.get(key).cloned();
    if let Some(object) = &object {
        operations::store(cloud, key, object.clone());
    }
    match (pool, object) {
        (Some(pool), _) => nodes::build(cloud, &name, pool),
        (None, Some(cluster)) => cloud.register_cluster(key, cluster.text(VERSION)),
        (None, None) => cloud.unregister_cluster(key),
    }
}
