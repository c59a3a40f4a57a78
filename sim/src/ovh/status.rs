//! There are no operation objects: a write moves its object's `status`, and reads of it lag.

use std::time::Duration;

use serde_json::{Value, json};

use super::errors::{conflict, existing, not_found};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply};
use crate::json::Fields;

const LONGEST_LAG: Duration = Duration::from_millis(100);

/// The object, if it can take a write now.
pub(super) fn at_rest(cloud: &Cloud, key: &str) -> Result<Value, Reply> {
    let object = existing(cloud, key)?;
    match object.text("status") {
        status if status == "READY" || status.ends_with("ERROR") => Ok(object),
        status => Err(busy(status)),
    }
}

pub(super) fn busy(status: &str) -> Reply {
    conflict(&format!(
        "Action not allowed while the resource is {status}, retry later"
    ))
}

/// Stores an accepted write, and schedules `action`. For a moment, a read still sees what was
/// there before: nothing after a create, and `READY` after an update or a delete.
pub(super) fn begin(cloud: &mut Cloud, key: &str, mut object: Value, status: &str, action: &str) {
    let lag = (cloud.options.operation_duration / 3).min(LONGEST_LAG);
    let until = cloud.now().as_duration().as_secs_f64() + lag.as_secs_f64();
    let earlier = json!({ "until": until, "object": cloud.get(key) });
    cloud.put(&format!("{key}/_earlier"), earlier);
    object["status"] = status.into();
    object["updatedAt"] = timestamp(cloud);
    cloud.put(key, object);
    cloud.schedule(key, action.into());
}

pub(super) fn finish(cloud: &mut Cloud, key: &str, status: &str) {
    cloud.remove(&format!("{key}/_earlier"));
    cloud.update(key, |object| object["status"] = status.into());
}

pub(super) fn read(cloud: &Cloud, key: &str) -> Outcome {
    let now = cloud.now().as_duration().as_secs_f64();
    let earlier = cloud.get(&format!("{key}/_earlier"));
    let lagging = earlier.filter(|earlier| earlier["until"].as_f64() > Some(now));
    let object = lagging.map_or_else(|| cloud.get(key), |earlier| earlier.get("object"));
    let found = object.filter(|object| !object.is_null());
    found.map(Reply::ok).ok_or_else(|| not_found(key))
}

pub(super) fn timestamp(cloud: &Cloud) -> Value {
    format!("{:.0}", cloud.now()).into()
}

/// The reply of a call that returns nothing.
pub(super) fn void() -> Outcome {
    Ok(Reply::ok(&Value::Null))
}
