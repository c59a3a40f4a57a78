//! Reading clusters.

use trueup_adapter_sdk::{
    Context, Error, Json, Object, ReadOptions, Reading, Result, Table, Value,
};

use super::table::table;
use super::{maintenance, wire};
use crate::arm::{self, fill};
use crate::ids::ClusterId;
use crate::{kubeconfig, pool, provisioning};

pub(super) fn read(cx: &Context, ids: &[String], options: &ReadOptions) -> Result<Vec<Reading>> {
    let ids: Vec<_> = ids
        .iter()
        .map(|id| ClusterId::parse(id))
        .collect::<Result<_>>()?;
    let requests: Vec<_> = ids.iter().map(|id| arm::get(id.read_path())).collect();
    let replies = cx.get_all(&requests);
    let found = ids
        .iter()
        .zip(&replies)
        .filter(|(_, reply)| matches!(reply, Ok(Some(_))));
    let lists = found
        .map(|(id, _)| arm::get(maintenance::list_path(*id)))
        .collect();
    let mut windows = cx.list_all(lists, "value", arm::next_page).into_iter();
    let table = table();
    let reading = |(id, reply): (&ClusterId, Result<Option<Value>>)| {
        let Some(reply) = reply? else {
            return Ok(None);
        };
        let windows = windows.next().unwrap_or(Ok(None))?;
        let mut cluster = object(cx, &table, id.in_reply(&reply), &reply, options)?;
        // The list goes with its cluster, and otherwise its absence would read as no windows.
        if windows.is_none() && reply["properties"]["provisioningState"] == "Succeeded" {
            let (list, why) = (
                arm::get(maintenance::list_path(*id)),
                "the cluster has no such list",
            );
            return Err(Error::inconclusive(&list, 404, why));
        }
        maintenance::add_to(&mut cluster.value, &windows.unwrap_or_default());
        Ok(Some(cluster))
    };
    Ok(ids.iter().zip(replies).map(reading).collect())
}

fn object(
    cx: &Context,
    table: &Table,
    id: ClusterId,
    reply: &Value,
    options: &ReadOptions,
) -> Result<Object> {
    let raw = wire::open(reply.clone());
    let mut value = fields_of(table, id, &raw);
    fill(
        &mut value,
        "default_node_pool",
        pool::read_default(raw.items("agentPoolProfiles")),
    );
    provisioning::add_to(&mut value, &raw);
    kubeconfig::add_to(cx, (id, &raw), |field| options.wants(field), &mut value)?;
    Ok(Object {
        id: id.key(),
        parent: None,
        value,
        health: provisioning::health(&raw),
        raw,
    })
}

/// What the resource and the data source both read from an [`open`](wire::open) cluster.
pub(crate) fn fields_of(table: &Table, id: ClusterId, cluster: &Value) -> Value {
    let mut value = table.decode(cluster);
    value.put("id", id.resource_id());
    value.put("name", id.name);
    value.put("resource_group_name", id.group);
    if let Some(group) = cluster.text("nodeResourceGroup") {
        let group = format!("/subscriptions/{}/resourceGroups/{group}", id.subscription);
        value.put("node_resource_group_id", group);
    }
    // The host goes by this to tell that the cleaner's interval is unused.
    fill(&mut value, "image_cleaner_enabled", false);
    value
}
