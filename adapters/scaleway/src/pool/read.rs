//! Pools, and their nodes when something refers to them.

use trueup_adapter_sdk::{
    Context, Health, Json, Object, ReadOptions, Reading, Result, Value, group_by,
};

use super::table::table;
use crate::api::{self, CLUSTERS, POOLS};
use crate::ids;

/// The id of the cluster in a pool's id.
pub(super) fn cluster_of(id: &str) -> &str {
    id.rsplit_once('/').map_or(id, |(cluster, _)| cluster)
}

pub(super) fn read(cx: &Context, ids: &[String], options: &ReadOptions) -> Vec<Reading> {
    let mut found = POOLS.get_many(cx, ids, |id| CLUSTERS.under(cluster_of(id), "pools"));
    if options.wants("nodes") {
        for (cluster, positions) in group_by(ids, |id| cluster_of(id)) {
            let pools = positions
                .iter()
                .filter_map(|&at| Some((at, found[at].clone().ok()??)));
            let (positions, mut pools): (Vec<_>, Vec<_>) = pools.unzip();
            let added = add_nodes(cx, cluster, &mut pools);
            for (at, pool) in positions.into_iter().zip(pools) {
                found[at] = added.clone().map(|()| Some(pool));
            }
        }
    }
    let table = table();
    let object = |id: &String, raw: Value| {
        let mut value = table.decode(&raw);
        if let Some(Value::Array(nodes)) = value.get_mut("nodes") {
            nodes.retain(has_server);
        }
        value.put("id", ids::of(&raw));
        value.put("cluster_id", cluster_of(id));
        value.put("region", raw["region"].clone());
        value.put("version", raw["version"].clone());
        Object {
            id: id.clone(),
            parent: Some(cluster_of(id).into()),
            value,
            health: health(&raw),
            raw,
        }
    };
    (ids.iter().zip(found))
        .map(|(id, raw)| Ok(raw?.map(|raw| object(id, raw))))
        .collect()
}

/// A node that is only ordered has no address, and a rule built from it would fail the whole plan.
fn has_server(node: &Value) -> bool {
    !matches!(node.text("status"), Some("creating" | "creation_error"))
        || node.text("public_ip").is_some()
}

/// Gives each of one cluster's pools a member `nodes`.
fn add_nodes(cx: &Context, cluster: &str, pools: &mut [Value]) -> Result<()> {
    let all = api::get(CLUSTERS.under(cluster, "nodes")).query("order_by", "created_at_asc");
    let request = match &*pools {
        [] => return Ok(()),
        [pool] => all.query("pool_id", pool.text("id").unwrap_or_default()),
        _ => all,
    };
    let mut nodes = api::list(cx, request, "nodes")?;
    nodes.retain(|node| {
        node["status"] != "deleted" && pools.iter().any(|pool| pool["id"] == node["pool_id"])
    });
    // While the host waits for a pool, nobody looks at its addresses.
    if pools
        .iter()
        .any(|pool| !matches!(api::health(pool), Health::Settling(_)))
    {
        add_private_addresses(cx, cluster, &mut nodes)?;
    }
    for pool in pools {
        pool["nodes"] = nodes
            .iter()
            .filter(|node| node["pool_id"] == pool["id"])
            .cloned()
            .collect();
    }
    Ok(())
}

fn add_private_addresses(cx: &Context, cluster: &str, nodes: &mut [Value]) -> Result<()> {
    let cluster = cx
        .get(&api::get(CLUSTERS.one(cluster)))?
        .unwrap_or_default();
    if cluster.text("private_network_id").is_some() {
        let names = nodes
            .iter()
            .map(|node| ("resource_name", node.text("name").unwrap_or_default()));
        let addresses = api::private_addresses(cx, &cluster, &names.collect::<Vec<_>>())?;
        for (node, addresses) in nodes.iter_mut().zip(addresses) {
            node["private_ips"] = addresses;
        }
    }
    Ok(())
}

/// Access lists are built from `nodes`, so a pool is not ready while that list is about to change.
fn health(pool: &Value) -> Health {
    let (Health::Ready, Some(nodes)) = (api::health(pool), pool["nodes"].as_array()) else {
        return api::health(pool);
    };
    // Kosmos pools get their nodes from their owner, whatever their size.
    if pool["node_type"] == "external" {
        return Health::Ready;
    }
    if let Some(broken) = nodes.iter().find(|node| node["status"] == "creation_error") {
        let [name, cause] =
            ["name", "error_message"].map(|member| broken.text(member).unwrap_or_default());
        return Health::Failed(format!("node {name} could not be created: {cause}"));
    }
    let is_passing = |node: &&Value| {
        matches!(
            node.text("status"),
            Some("creating" | "starting" | "registering" | "deleting")
        )
    };
    let passing = nodes.iter().filter(is_passing).count();
    match passing == 0 && pool["size"] == nodes.len() {
        true => Health::Ready,
        false => Health::Settling(format!(
            "{} of {} nodes",
            nodes.len() - passing,
            pool["size"]
        )),
    }
}
