//! What a test or a console does to the cloud from outside, and the same over HTTP under `/_sim/`.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::cloud::{Cloud, is_bookkeeping};
use crate::http::{Outcome, Reply, Request};
use crate::world::World;
use crate::{kubernetes, vendor};

pub(crate) fn objects(cloud: &Cloud, prefix: &str) -> BTreeMap<String, Value> {
    let visible = cloud.under(prefix).filter(|(key, _)| !is_bookkeeping(key));
    visible
        .map(|(key, value)| (key.to_owned(), value.clone()))
        .collect()
}

/// Stores or deletes an object at once, and lets its vendor follow.
pub(crate) fn set_object(cloud: &mut Cloud, key: &str, value: Option<Value>) {
    match value {
        Some(value) => cloud.put(key, value),
        None => drop(cloud.remove(key)),
    }
    if let Some(vendor) = vendor::owner(key) {
        vendor.edited(cloud, key);
    }
}

pub(crate) fn handle(world: &mut World, request: &Request) -> Outcome {
    let segments = request.segments();
    let (topic, key) = segments.split_first().ok_or_else(not_found)?;
    let key = key.join("/");
    let cloud = &mut world.cloud;
    match (request.method.as_str(), topic.as_str()) {
        ("GET", "objects") if key.is_empty() => {
            let prefix = request.parameter("prefix").unwrap_or_default();
            return Ok(Reply::ok(&json!(objects(cloud, &prefix))));
        }
        ("GET", "objects") => return cloud.get(&key).map(Reply::ok).ok_or_else(not_found),
        ("GET", "requests") => return Ok(Reply::ok(&json!(world.log.exchanges(false)))),
        ("GET", "writes") => return Ok(Reply::ok(&json!(world.log.exchanges(true)))),
        ("GET", "request-count") => return Ok(Reply::ok(&json!(world.log.count()))),
        ("GET", "nodes") => return Ok(Reply::ok(&json!(cloud.cluster_nodes(&key)))),
        ("GET", "capacity") => return Ok(Reply::ok(&json!(cloud.capacity_history(&key)))),
        ("PUT", "objects") => set_object(cloud, &key, Some(Value::Object(body(request)?))),
        ("DELETE", "objects") => set_object(cloud, &key, None),
        ("DELETE", "requests") => world.log.clear(),
        ("DELETE", "capacity") => cloud.reset_capacity_history(),
        ("POST", "faults") => world.faults.push(body(request)?),
        ("DELETE", "faults") => world.faults.clear(),
        ("POST", "release") => cloud.release_tasks(),
        ("PUT", "manifests") => {
            if !kubernetes::Cluster::open(cloud, &key)
                .ok_or_else(not_found)?
                .apply(body(request)?)
            {
                return Err(problem(
                    400,
                    "the manifest needs a name and a kind that the simulator stores",
                ));
            }
        }
        ("PUT", "api-servers") => kubernetes::redirect(cloud, &key, &body(request)?),
        _ => return Err(not_found()),
    }
    cloud
        .save()
        .map_err(|error| problem(507, &error.to_string()))?;
    Ok(Reply::empty(204))
}

fn body<T: DeserializeOwned>(request: &Request) -> Result<T, Reply> {
    serde_json::from_str(&request.body).map_err(|error| problem(400, &error.to_string()))
}

fn not_found() -> Reply {
    problem(404, "no such control or object")
}

fn problem(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({ "error": message }))
}
