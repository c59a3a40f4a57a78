use std::collections::BTreeMap;

use serde_json::value::RawValue;
use trueup_adapter_sdk::{
    Context, Error, Health, Json, Object, ReadOptions, Reading, Request, Response, Result, Table,
    Value, group_by,
};

use super::groups::{ZONE_COUNTS, add_sizes};
use super::likely_groups::fetch_with_groups;
use super::table::table;
use crate::ids::PoolId;
use crate::operations::health;

/// Up to this many pools are read one by one, since their cluster may have hundreds. More are read
/// through their clusters, whose replies the host shares with the clusters' own reads.
const FEW: usize = 5;

const ON_DEMAND: [&str; 3] = ["node_count", ZONE_COUNTS, "managed_instance_group_urls"];

/// A count is only the mean, so the zones' own come with it.
fn is_wanted(options: &ReadOptions, field: &str) -> bool {
    options.wants(field) || (field == ZONE_COUNTS && options.wants("node_count"))
}

pub(super) fn read(cx: &Context, ids: &[String], options: &ReadOptions) -> Result<Vec<Reading>> {
    let ids: Vec<_> = ids
        .iter()
        .map(|id| PoolId::parse(id))
        .collect::<Result<_>>()?;
    let by_cluster = ids.len() > FEW;
    let mut requests = Vec::new();
    let mut served = Vec::new();
    for (cluster, positions) in group_by(&ids, |id| id.cluster) {
        if by_cluster {
            requests.push(cluster.get());
            served.push(positions);
        } else {
            requests.extend(positions.iter().map(|&index| ids[index].get()));
            served.extend(positions.iter().map(|&index| vec![index]));
        }
    }

    let wants_sizes = ON_DEMAND.iter().any(|field| options.wants(field));
    let sized = ids.iter().filter(|_| wants_sizes);
    let homes: Vec<_> = sized.map(|id| id.cluster).collect();
    let (replies, groups) = fetch_with_groups(cx, &requests, &homes, options);

    let table = table();
    let mut readings: Vec<Reading> = vec![Ok(None); ids.len()];
    for ((request, positions), reply) in requests.iter().zip(served).zip(replies) {
        let pools = reply.and_then(|reply| pools_in(cx, request, &reply, by_cluster));
        for index in positions {
            let id = ids[index];
            readings[index] = match &pools {
                // The host asks again, for that pool alone, before it believes one to be gone.
                Ok(pools) => (pools.get(id.name))
                    .map(|raw| {
                        cx.expect_answer(&id.get(), raw)?;
                        Ok(object(&table, id, raw, options))
                    })
                    .transpose(),
                Err(error) => Err(error.clone()),
            };
        }
    }
    if wants_sizes {
        let found = readings.iter_mut().flatten().flatten();
        let mut pools: Vec<_> = found.map(|pool| &mut pool.value).collect();
        add_sizes(cx, &mut pools, groups)?;
        // They come together, but a value should not depend on what else was asked for.
        for (id, reading) in ids.iter().zip(&mut readings) {
            let Ok(Some(pool)) = reading else { continue };
            let lacks_size = pool.value["node_count"].is_null();
            for field in ON_DEMAND.iter().filter(|field| !is_wanted(options, field)) {
                pool.value.pull(field);
            }
            // Groups come and go only while GKE is at work on a pool, or when it is broken.
            if lacks_size && pool.health == Health::Ready {
                let why = "the pool is running, but its size is not known, because Compute Engine \
                           does not have one of its instance groups";
                *reading = Err(Error::inconclusive(&id.get(), 200, why));
            }
        }
    }
    Ok(readings)
}

/// By name. A cluster that is gone has none.
fn pools_in(
    cx: &Context,
    request: &Request,
    reply: &Response,
    is_cluster: bool,
) -> Result<BTreeMap<String, Value>> {
    let pools = match reply.status {
        404 => Vec::new(),
        _ if !reply.is_success() => return Err(cx.error(request, reply)),
        _ if is_cluster => {
            let members = crate::cluster::members(cx, request, reply)?;
            members
                .get("nodePools")
                .map_or(Ok(Vec::new()), |list| parse_list(list))?
        }
        _ => {
            let pool = reply.json().unwrap_or_default();
            cx.expect_answer(request, &pool)?;
            vec![pool]
        }
    };
    let named = |pool: Value| match pool.text("name") {
        Some(name) => Ok((name.to_owned(), pool)),
        None => Err(Error::internal(format!(
            "{request} gave a pool with no name"
        ))),
    };
    pools.into_iter().map(named).collect()
}

fn parse_list(list: &RawValue) -> Result<Vec<Value>> {
    serde_json::from_str(list.get()).map_err(|error| Error::internal(format!("nodePools: {error}")))
}

fn object(table: &Table, id: PoolId, raw: &Value, options: &ReadOptions) -> Object {
    let mut value = table.decode(raw);
    value.put("id", id.to_string());
    value.put("cluster", id.cluster.to_string());
    value.put("project", id.cluster.location.project);
    value.put("location", id.cluster.location.name);
    Object {
        id: id.to_string(),
        parent: Some(id.cluster.to_string()),
        value,
        health: health(raw),
        raw: if options.raw {
            raw.clone()
        } else {
            Value::Null
        },
    }
}
