//! The request that creates a cluster with its first pools.

use trueup_adapter_sdk::{
    Call, Context, Json, Lock, Map, Method, Request, Result, Table, Value, json,
};

use super::access::{IP_ENDPOINTS, finish_endpoints};
use super::calls::{api_zones, target};
use super::network::{qualify, qualify_subnetwork};
use super::normalize::ATTRIBUTION_LABEL;
use super::resource::{DEFAULT_POOL, DEFAULT_POOL_FIELDS};
use crate::ids::ClusterId;
use crate::node_config::drop_sandbox_marks;
use crate::pool::{add_default_scopes, finish_new_pool};
use crate::provider::CONTAINER;

pub(super) fn create(cx: &Context, table: &Table, declared: &Value) -> Result<Vec<Call>> {
    let id = ClusterId::of(cx, declared)?;
    let mut desired = declared.clone();
    let mut delivers = fold_default_pool(&mut desired);
    let mut cluster = table.create(&desired);
    let body = &mut cluster.body;

    // Unless it was folded, the default pool starts at the control plane's version, which is this.
    delivers.extend(desired.text("node_version").map(|_| "node_version".into()));
    if !desired["node_locations"].is_null() {
        body.put("locations", api_zones(id, &desired));
        delivers.push("node_locations".into());
    }
    delivers.extend(
        desired
            .text("networking_mode")
            .map(|_| "networking_mode".into()),
    );
    finish_network(id, &desired, body);
    finish_nodes(id, &desired, body);
    spell_services_once(body);
    if cx.settings.flag("add_terraform_attribution_label") {
        body.put(&format!("resourceLabels.{ATTRIBUTION_LABEL}"), "true");
    }

    let request = Request::new(CONTAINER, Method::Post, format!("{}/clusters", id.location))
        .body(json!({ "cluster": cluster.body }));
    let call = (Call::new(request)
        .delivering(cluster.delivers)
        .delivering(delivers))
    .locking(Lock::exclusive(id.to_string()));
    desired.put("id", id.to_string());
    let later = table.preview(&desired, &cluster.later, &target(id))?;
    Ok([call].into_iter().chain(later).collect())
}

/// The API takes the default pool's fields or a list of pools, never both. So beside `node_pool`
/// blocks they become one more, as they do when only a list can give the pool a version of its own.
/// Returns the fields that were moved.
fn fold_default_pool(cluster: &mut Value) -> Vec<String> {
    let mut pools = cluster.items("node_pool").to_vec();
    let own_version = cluster.text("node_version");
    if pools.is_empty()
        && own_version.is_none_or(|own| Some(own) == cluster.text("min_master_version"))
    {
        return Vec::new();
    }
    let (mut default, mut moved) = (Map::new(), Vec::new());
    for (own, clusters) in DEFAULT_POOL_FIELDS {
        if !cluster[clusters].is_null() {
            default.insert(own.into(), cluster.pull(clusters));
            moved.push(clusters.into());
        }
    }
    if !default.is_empty() {
        default.insert("name".into(), DEFAULT_POOL.into());
        if let Some(index) = pools.iter().position(|pool| pool["name"] == DEFAULT_POOL) {
            default.extend(pools.remove(index).as_object().cloned().unwrap_or_default());
        }
        pools.insert(0, default.into());
        cluster.put("node_pool", pools);
    }
    moved
}

fn finish_network(id: ClusterId, desired: &Value, body: &mut Value) {
    qualify(
        body,
        "network",
        &format!("projects/{}/global/networks", id.location.project),
    );
    qualify_subnetwork(id.location, body, "subnetwork");
    qualify_subnetwork(
        id.location,
        body,
        &format!("{IP_ENDPOINTS}.privateEndpointSubnetwork"),
    );

    let uses_routes = match desired.text("networking_mode") {
        Some(mode) => mode == "ROUTES",
        None => {
            desired.text("cluster_ipv4_cidr").is_some() && desired["ip_allocation_policy"].is_null()
        }
    };
    let mode = if uses_routes {
        "useRoutes"
    } else {
        "useIpAliases"
    };
    body.put(&format!("ipAllocationPolicy.{mode}"), true);

    // Saying anything about the IP endpoints must not turn them off.
    for key in ["enabled", "enablePublicEndpoint"] {
        let endpoints = body.at(IP_ENDPOINTS);
        if endpoints.is_object() && endpoints[key].is_null() && endpoints["enabled"] != false {
            body.put(&format!("{IP_ENDPOINTS}.{key}"), true);
        }
    }
    if let Some(endpoints) = body.get_mut("controlPlaneEndpointsConfig") {
        finish_endpoints(endpoints);
    }
    // With a range for the control plane, the older flag must agree with the newer one.
    if body
        .text("privateClusterConfig.masterIpv4CidrBlock")
        .is_some()
    {
        let private = desired.flag("private_cluster_config.enable_private_nodes");
        body.put("privateClusterConfig.enablePrivateNodes", private);
    }
}

fn finish_nodes(id: ClusterId, desired: &Value, body: &mut Value) {
    let zones = body.items("locations").to_vec();
    if body.flag("autopilot.enabled") {
        if body["autoscaling"].is_object() {
            body.put("autoscaling.enableNodeAutoprovisioning", true);
        }
    } else if let Some(Value::Array(pools)) = body.get_mut("nodePools")
        && !pools.is_empty()
    {
        for (pool, declared) in pools.iter_mut().zip(desired.items("node_pool")) {
            finish_new_pool(id, &zones, declared, pool);
        }
    } else {
        add_default_scopes(body, "nodeConfig");
        drop_sandbox_marks(&mut body["nodeConfig"]);
    }
}

/// GKE refuses either of the older service names beside either list of components. A service is on
/// unless its list is empty, so the lists can say it all.
fn spell_services_once(body: &mut Value) {
    if body["loggingConfig"].is_null() && body["monitoringConfig"].is_null() {
        return;
    }
    for kind in ["logging", "monitoring"] {
        if body.pull(&format!("{kind}Service")) == "none" {
            body.put(&format!("{kind}Config.componentConfig"), json!({}));
        }
    }
}
