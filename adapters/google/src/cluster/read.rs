use std::collections::BTreeMap;

use serde_json::value::RawValue;
use trueup_adapter_sdk::{
    Context, Error, Json, Object, ReadOptions, Reading, Request, Response, Result, Table, Value,
};

use super::access::{IP_ENDPOINTS, move_older_endpoints};
use super::normalize::ATTRIBUTION_LABEL;
use super::resource::DEFAULT_POOL;
use crate::evidence::SUBSTANCE;
use crate::ids::ClusterId;
use crate::operations::health;
use crate::pool::{add_sizes, fetch_with_groups};

pub(crate) fn read_with(
    cx: &Context,
    table: &Table,
    ids: &[String],
    options: &ReadOptions,
) -> Result<Vec<Reading>> {
    let ids: Vec<_> = ids
        .iter()
        .map(|id| ClusterId::parse(id))
        .collect::<Result<_>>()?;
    let requests: Vec<_> = ids.iter().map(ClusterId::get).collect();
    let reading = |((id, request), reply): ((&ClusterId, &Request), Result<Response>)| match reply?
    {
        reply if reply.status == 404 => Ok(None),
        reply if reply.is_success() => object(cx, table, *id, &reply, options).map(Some),
        reply => Err(cx.error(request, &reply)),
    };
    let homes = if options.wants("node_pool") {
        &ids[..]
    } else {
        &[]
    };
    let (replies, groups) = fetch_with_groups(cx, &requests, homes, options);
    let replies = ids.iter().zip(&requests).zip(replies);
    let mut readings: Vec<_> = replies.map(reading).collect();

    let clusters = readings.iter_mut().flatten().flatten();
    let lists = clusters.filter_map(|one| one.value.get_mut("node_pool")?.as_array_mut());
    add_sizes(cx, &mut lists.flatten().collect::<Vec<_>>(), groups)?;
    Ok(readings)
}

/// A cluster's members, unparsed. Its pools are most of it, and a reader wants them or the rest.
pub(crate) fn members<'a>(
    cx: &Context,
    request: &Request,
    reply: &'a Response,
) -> Result<BTreeMap<&'a str, &'a RawValue>> {
    let members: BTreeMap<&str, &RawValue> = serde_json::from_str(&reply.body)
        .map_err(|_| Error::inconclusive(request, reply.status, "the reply is not a cluster"))?;
    let keys = ["name", "status"].into_iter().chain(SUBSTANCE);
    let parsed = |key| {
        Some((
            key,
            serde_json::from_str::<Value>(members.get(key)?.get()).ok()?,
        ))
    };
    cx.expect_answer(request, &keys.filter_map(parsed).collect())?;
    Ok(members)
}

fn not_a_cluster(error: serde_json::Error) -> Error {
    Error::internal(format!("the reply is not a cluster: {error}"))
}

fn object(
    cx: &Context,
    table: &Table,
    id: ClusterId,
    reply: &Response,
    options: &ReadOptions,
) -> Result<Object> {
    let mut members = members(cx, &id.get(), reply)?;
    // This mirrors whichever pool comes first, which need not be the default one.
    members.remove("nodeConfig");
    if !options.wants("node_pool") && !options.wants("node_config") {
        members.remove("nodePools");
    }
    let parse = |(key, text): (&str, &RawValue)| {
        Ok((key.to_owned(), serde_json::from_str::<Value>(text.get())?))
    };
    let mut raw: Value = (members
        .into_iter()
        .map(parse)
        .collect::<serde_json::Result<_>>())
    .map_err(not_a_cluster)?;

    let mut pools = raw.items("nodePools").iter();
    if let Some(default) = pools.find(|pool| pool["name"] == DEFAULT_POOL) {
        raw.put("nodeConfig", default["config"].clone());
    }
    if !options.wants("node_pool") {
        raw.pull("nodePools");
    }
    move_older_endpoints(&mut raw);
    spell_out_falses(&mut raw);
    let mut value = table.decode(&raw);
    add_derived(id, &raw, &mut value);
    raw.pull("nodePools");
    Ok(Object {
        id: id.to_string(),
        parent: None,
        value,
        health: health(&raw),
        raw,
    })
}

/// A reply drops `false`, but these mean something else when their object is missing too, or when
/// a request leaves them out.
fn spell_out_falses(raw: &mut Value) {
    let flags = [
        (IP_ENDPOINTS, "enabled"),
        (IP_ENDPOINTS, "enablePublicEndpoint"),
        ("addonsConfig.cloudRunConfig", "disabled"),
    ];
    for (object, key) in flags {
        if raw.at(object).is_object() && raw.at(object)[key].is_null() {
            raw.put(&format!("{object}.{key}"), false);
        }
    }
}

fn add_derived(id: ClusterId, raw: &Value, value: &mut Value) {
    value.put("id", id.to_string());
    value.put("project", id.location.project);
    value.put("location", id.location.name);
    value.put(
        "node_version",
        raw.text("currentNodeVersion").unwrap_or_default(),
    );

    let zones = raw
        .items("locations")
        .iter()
        .filter(|zone| *zone != id.location.name);
    value.put("node_locations", zones.cloned().collect::<Value>());
    let has_aliases = raw.flag("ipAllocationPolicy.useIpAliases");
    value.put(
        "networking_mode",
        if has_aliases { "VPC_NATIVE" } else { "ROUTES" },
    );

    let mut labels = raw["resourceLabels"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    labels.retain(|key, _| !key.starts_with("goog-") || key == ATTRIBUTION_LABEL);
    value.put("terraform_labels", labels);

    let membership = raw.text("fleet.membership").unwrap_or_default();
    if let [.., "locations", location, "memberships", name] =
        *membership.split('/').collect::<Vec<_>>()
    {
        value.put("fleet.membership_location", location);
        value.put("fleet.membership_id", name);
    }
}
