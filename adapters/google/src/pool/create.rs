//! The request that creates a pool.

use trueup_adapter_sdk::{Call, Context, Json, Lock, Method, Request, Result, Table, Value, json};

use crate::ids::ClusterId;
use crate::node_config::{default_scopes, drop_sandbox_marks};
use crate::provider::CONTAINER;

pub(super) fn create(cx: &Context, table: &Table, declared: &Value) -> Result<Call> {
    let id = ClusterId::of_pool(cx, declared)?;
    let mut pool = table.create(declared);
    let body = &mut pool.body;
    let depends_on_cluster = body.at("autoscaling.totalMinNodeCount").as_u64() > Some(0)
        || body.flag("networkConfig.createPodRange");
    let cluster = if depends_on_cluster {
        cx.get(&id.get())?.unwrap_or_default()
    } else {
        Value::Null
    };
    finish_new_pool(id, cluster.items("locations"), declared, body);
    share_existing_range(&cluster, body);
    let request = Request::new(CONTAINER, Method::Post, format!("{id}/nodePools"))
        .body(json!({ "nodePool": pool.body }));
    Ok((Call::new(request).delivering(pool.delivers)).locking(Lock::shared(id.to_string())))
}

/// What a pool's body needs, whether it is made alone or with its cluster.
pub(crate) fn finish_new_pool(
    cluster: ClusterId,
    cluster_zones: &[Value],
    declared: &Value,
    body: &mut Value,
) {
    add_default_scopes(body, "config");
    drop_sandbox_marks(&mut body["config"]);

    // The autoscaler adds nodes only for pods that wait, so it would leave the pool below its
    // minimum. A declared `initial_node_count` is kept, since Terraform replaces a pool over it.
    if declared["initial_node_count"].is_null() || !declared["node_count"].is_null() {
        let zones = match (body.items("locations").len(), cluster_zones.len()) {
            (0, 0) if cluster.location.is_zone() => 1,
            (0, 0) => 3,
            (0, inherited) => inherited,
            (own, _) => own,
        };
        let least = starting_count(&declared["autoscaling"], zones as u64);
        if least > body["initialNodeCount"].as_u64().unwrap_or(0) {
            body.put("initialNodeCount", least);
        }
    }
}

/// The fewest nodes in each zone that meet the minimum, unless that would pass the maximum.
fn starting_count(autoscaling: &Value, zones: u64) -> u64 {
    let bound = |name: &str| autoscaling[name].as_u64().filter(|&bound| bound > 0);
    let Some(total) = bound("total_min_node_count") else {
        return bound("min_node_count").unwrap_or(0);
    };
    let most = bound("total_max_node_count").map_or(u64::MAX, |most| (most / zones).max(1));
    total.div_ceil(zones).min(most)
}

/// For a create body whose node configuration, if it had one, would be under `key`.
pub(crate) fn add_default_scopes(body: &mut Value, key: &str) {
    if body[key].is_null() {
        body.put(&format!("{key}.oauthScopes"), default_scopes());
    }
}

/// A successor declares the range that its predecessor made, which cannot be made a second time.
fn share_existing_range(cluster: &Value, body: &mut Value) {
    const NAME: &str = "networkConfig.podRange";
    const BLOCK: &str = "networkConfig.podIpv4CidrBlock";
    let Some(key) = [NAME, BLOCK]
        .into_iter()
        .find(|key| body.text(key).is_some())
    else {
        return;
    };
    let mut pools = cluster.items("nodePools").iter();
    let holder = pools.find(|pool| pool.text(key) == body.text(key));
    if let Some(name) = holder.and_then(|pool| pool.text(NAME)) {
        body.pull("networkConfig.createPodRange");
        body.pull(BLOCK);
        body.put(NAME, name);
    }
}
