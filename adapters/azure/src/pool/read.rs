//! Reading pools.

use trueup_adapter_sdk::{Context, Json, Object, Reading, Result, Table, Value, group_by};

use super::{table, wire};
use crate::ids::{ClusterId, PoolId};
use crate::{arm, provisioning};

/// One read of a cluster serves all of its pools, and counts against that cluster's limit rather
/// than the subscription's. Only a read of a pool itself can show that it is gone.
pub(super) fn read(cx: &Context, ids: &[String]) -> Result<Vec<Reading>> {
    let pools: Vec<_> = ids
        .iter()
        .map(|id| PoolId::parse(id))
        .collect::<Result<_>>()?;
    let families = group_by(&pools, |pool| pool.cluster.read_path());
    let requests: Vec<_> = families.keys().map(arm::get).collect();
    let (table, mut readings) = (table(), vec![Ok(None); ids.len()]);
    for (members, cluster) in families.values().zip(cx.get_all(&requests)) {
        for &index in members {
            let id = pools[index];
            readings[index] = match &cluster {
                Err(error) => Err(error.clone()),
                Ok(Some(cluster)) if id.within(cluster).is_some() => {
                    let spelt = id.cluster.in_reply(cluster).pool(id.name);
                    Ok(id
                        .within(cluster)
                        .map(|it| object(&table, spelt, it.clone())))
                }
                Ok(_) => read_alone(cx, &table, id),
            };
        }
    }
    Ok(readings)
}

fn read_alone(cx: &Context, table: &Table, id: PoolId) -> Reading {
    let Some(pool) = cx.get(&arm::get(id.read_path()))? else {
        return Ok(None);
    };
    let mut profile = pool["properties"].clone();
    profile.put("name", id.name);
    let spelt = pool.text("id").and_then(|it| PoolId::parse(it).ok());
    Ok(Some(object(table, spelt.unwrap_or(id), profile)))
}

fn object(table: &Table, id: PoolId, profile: Value) -> Object {
    let raw = wire::open(profile);
    let mut value = table.decode(&raw);
    value.put("id", id.resource_id());
    value.put("kubernetes_cluster_id", id.cluster.resource_id());
    provisioning::add_to(&mut value, &raw);
    Object {
        id: id.key(),
        parent: Some(id.cluster.key()),
        value,
        health: provisioning::health(&raw),
        raw,
    }
}

/// The ids of a cluster's pools. The machines of node auto-provisioning are in none.
pub(super) fn list(cx: &Context, id: ClusterId) -> Result<Vec<String>> {
    let cluster = cx.get(&arm::get(id.read_path()))?.unwrap_or_default();
    let pools = cluster.items("properties.agentPoolProfiles").iter();
    Ok(pools
        .filter_map(|pool| Some(id.pool(pool.text("name")?).key()))
        .collect())
}
