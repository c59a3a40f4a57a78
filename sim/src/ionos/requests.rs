//! Writes to data centers, LANs and IP blocks are queued, and followed through a status URL.

use serde_json::{Value, json};

use super::envelope::{href, store};
use super::errors::existing;
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply};

fn status_key(id: &str) -> String {
    format!("ionos/_requests/{id}")
}

/// Marks the object busy, and queues `change` to its properties. `None` deletes it.
pub(super) fn queue(cloud: &mut Cloud, key: &str, object: Value, change: Option<Value>) -> Outcome {
    let id = cloud.uuid();
    let status = if cloud.tasks(key).is_empty() {
        "RUNNING"
    } else {
        "QUEUED"
    };
    set_status(cloud, &id, status, "Request is being executed");
    let object = store(cloud, key, object, "BUSY");
    let reply = match change {
        Some(_) => Reply::json(202, &object),
        None => Reply::empty(202),
    };
    cloud.schedule(key, json!({ "request": id, "change": change }));
    Ok(reply.with_header("location", href(cloud, &format!("requests/{id}/status"))))
}

fn set_status(cloud: &mut Cloud, id: &str, status: &str, message: &str) {
    let metadata = json!({ "status": status, "message": message, "targets": [] });
    cloud.put(&status_key(id), metadata);
}

pub(super) fn status(cloud: &Cloud, id: &str) -> Outcome {
    Ok(Reply::ok(&json!({
        "id": format!("{id}/status"),
        "type": "request-status",
        "href": href(cloud, &format!("requests/{id}/status")),
        "metadata": existing(cloud, &status_key(id))?,
    })))
}

pub(super) fn complete(cloud: &mut Cloud, task: &Task) {
    let key = &task.subject;
    let id = task.action["request"].as_str().unwrap_or_default();
    match task.fails() {
        true => set_status(
            cloud,
            id,
            "FAILED",
            "[VDC-2-1201] Not enough capacity in this location",
        ),
        false => set_status(cloud, id, "DONE", "Request has been successfully executed"),
    }
    let Some(mut object) = cloud.get(key).cloned() else {
        return;
    };
    let properties = &mut object["properties"];
    match task.action["change"].as_object() {
        _ if task.fails() => {}
        None => return drop(cloud.remove(key)),
        Some(change) => {
            for (name, value) in change {
                properties[name] = value.clone();
            }
            if let Some(version) = properties["version"].as_u64() {
                properties["version"] = (version + 1).into();
            }
        }
    }
    let queued = cloud.tasks(key).iter().any(|task| task.subject == *key);
    store(
        cloud,
        key,
        object,
        if queued { "BUSY" } else { "AVAILABLE" },
    );
}
