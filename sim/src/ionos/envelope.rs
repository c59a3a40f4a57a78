//! The `{id, type, href, metadata, properties}` wrapper, and lists of it.

use serde_json::{Value, json};

use super::auth::USER;
use super::errors::error;
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};

pub(super) fn href(cloud: &Cloud, key: &str) -> String {
    let path = key.trim_start_matches("ionos/");
    format!("{}/ionos/cloudapi/v6/{path}", cloud.url())
}

pub(super) fn wrap(cloud: &Cloud, key: &str, kind: &str, properties: Value) -> Value {
    json!({
        "id": key.rsplit('/').next(),
        "type": kind,
        "href": href(cloud, key),
        "metadata": { "createdDate": format!("{:.0}", cloud.now()), "createdBy": USER },
        "properties": properties,
    })
}

/// Stores an object in a new state, and returns it.
pub(super) fn store(cloud: &mut Cloud, key: &str, mut object: Value, state: &str) -> Value {
    let metadata = &mut object["metadata"];
    metadata["state"] = state.into();
    metadata["etag"] = format!("{:032x}", cloud.serial()).into();
    metadata["lastModifiedDate"] = format!("{:.0}", cloud.now()).into();
    metadata["lastModifiedBy"] = USER.into();
    cloud.put(key, object.clone());
    object
}

pub(super) fn set_state(cloud: &mut Cloud, key: &str, state: &str) {
    cloud.update(key, |object| object["metadata"]["state"] = state.into());
}

/// Empty lists and maps are left out of replies.
pub(super) fn drop_empty(properties: &mut Value, keys: &[&str]) {
    if let Some(members) = properties.as_object_mut() {
        let empty = |value: &Value| *value == json!([]) || *value == json!({});
        members.retain(|key, value| !(keys.contains(&key.as_str()) && empty(value)));
    }
}

fn number(request: &Request, name: &str, default: usize, most: usize) -> Result<usize, Reply> {
    let parsed = (request.parameter(name)).map_or(Some(default), |text| text.parse().ok());
    let in_range = parsed.filter(|number| *number <= most);
    in_range.ok_or_else(|| error(400, "110", &format!("[{name}] Value out of range")))
}

/// A whole collection. Its items are bare references unless the request asks for depth.
pub(super) fn collection<'a>(
    cloud: &Cloud,
    key: &str,
    items: impl Iterator<Item = &'a Value>,
    request: &Request,
) -> Result<Value, Reply> {
    let depth = number(request, "depth", 0, 10)?;
    let items = items.map(|item| match depth {
        0 => json!({ "id": item["id"], "type": item["type"], "href": item["href"] }),
        _ => item.clone(),
    });
    let mut list = json!({
        "id": key.trim_start_matches("ionos/"),
        "type": "collection",
        "href": href(cloud, key),
    });
    list["items"] = items.collect();
    Ok(list)
}

pub(super) fn list(cloud: &Cloud, key: &str, request: &Request) -> Outcome {
    let items = cloud.children(key).map(|(_, item)| item);
    Ok(Reply::ok(&collection(cloud, key, items, request)?))
}

/// One page of a collection, whose largest allowed `limit` is ten times its default.
pub(super) fn page(cloud: &Cloud, key: &str, default_limit: usize, request: &Request) -> Outcome {
    let offset = number(request, "offset", 0, u32::MAX as usize)?;
    let limit = number(request, "limit", default_limit, default_limit * 10)?;
    let mut rest = cloud.children(key).map(|(_, item)| item).skip(offset);
    let mut list = collection(cloud, key, rest.by_ref().take(limit), request)?;
    let link = |offset| format!("{}?offset={offset}&limit={limit}", href(cloud, key));
    list["offset"] = offset.into();
    list["limit"] = limit.into();
    list["_links"] = json!({ "self": link(offset) });
    if rest.next().is_some() {
        list["_links"]["next"] = link(offset + limit).into();
    }
    Ok(Reply::ok(&list))
}
