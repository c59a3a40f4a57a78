//! `Update` objects. An update's subject reads `UPDATING` only after a while, and is back at its
//! earlier status afterwards whether the update worked or not.

use serde_json::{Value, json};

use super::call::{Call, name_of, timestamp};
use super::errors::{existing, in_use, missing};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply};
use crate::json::Fields;

pub(super) fn busy(key: &str) -> Reply {
    in_use(&format!(
        "Cannot update {} because it currently has an update in progress",
        name_of(key)
    ))
}

/// The object, if it can take an update now.
pub(super) fn at_rest(cloud: &Cloud, key: &str) -> Result<Value, Reply> {
    let object = existing(cloud, key)?;
    if !matches!(
        object.text("status"),
        "ACTIVE" | "DEGRADED" | "UPDATE_FAILED" | "UPDATING"
    ) {
        let name = name_of(key);
        return Err(in_use(&format!(
            "{name} cannot be updated as it is currently not in Active State"
        )));
    }
    match is_updating(cloud, key) || object["status"] == "UPDATING" {
        true => Err(busy(key)),
        false => Ok(object),
    }
}

pub(super) fn is_updating(cloud: &Cloud, key: &str) -> bool {
    let mut updates = cloud.children(&format!("{key}/_updates"));
    updates.any(|(_, update)| update["status"] == "InProgress")
}

/// Accepts an update that is to give the object these top-level members. `null` removes one.
pub(super) fn begin(cloud: &mut Cloud, key: &str, kind: &str, members: &Value) -> Outcome {
    let id = cloud.uuid();
    let update = json!({
        "id": id,
        "status": "InProgress",
        "type": kind,
        "params": [],
        "createdAt": timestamp(cloud),
        "errors": [],
    });
    cloud.put(&format!("{key}/_updates/{id}"), update.clone());
    let status = existing(cloud, key)?["status"].take();
    let delay = cloud.options.operation_duration / 3;
    cloud.schedule_after(delay, key, json!({ "step": "show" }));
    let action = json!({ "step": "update", "id": id, "status": status, "members": members });
    cloud.schedule(key, action);
    Ok(Reply::ok(&json!({ "update": update })))
}

pub(super) fn show(cloud: &mut Cloud, key: &str) {
    if is_updating(cloud, key) {
        cloud.update(key, |object| object.set("status", "UPDATING"));
    }
}

/// `failure` is the code and the message that a failed update of this object has.
pub(super) fn finish(cloud: &mut Cloud, task: &Task, (code, message): (&str, &str)) {
    let (key, action, now) = (&task.subject, &task.action, timestamp(cloud));
    cloud.update(&format!("{key}/_updates/{}", action.text("id")), |update| {
        update.set("status", if task.fails() { "Failed" } else { "Successful" });
        if task.fails() {
            let error = json!({ "errorCode": code, "errorMessage": message, "resourceIds": [] });
            update["errors"] = json!([error]);
        }
    });
    cloud.update(key, |object| {
        object["status"] = action["status"].clone();
        if task.fails() {
            return;
        }
        if object.has("modifiedAt") {
            object["modifiedAt"] = now;
        }
        for (name, member) in action["members"].as_object().into_iter().flatten() {
            object[name] = member.clone();
        }
        drop_nulls(object);
    });
}

pub(super) fn drop_nulls(object: &mut Value) {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, member| !member.is_null());
    }
}

/// The updates of a group or an add-on are found only under its name.
fn collection(cloud: &Cloud, call: &Call, cluster: &str) -> Result<String, Reply> {
    let named = |parameter, kind| {
        let name = call.request.parameter(parameter)?;
        Some(format!("{cluster}/{kind}/{name}"))
    };
    let subject = named("nodegroupName", "node-groups").or_else(|| named("addonName", "addons"));
    let subject = subject.unwrap_or_else(|| cluster.to_owned());
    existing(cloud, &subject).map(|_| format!("{subject}/_updates"))
}

pub(super) fn describe(cloud: &Cloud, call: &Call, cluster: &str, id: &str) -> Outcome {
    let update = cloud.get(&format!("{}/{id}", collection(cloud, call, cluster)?));
    let update = update.ok_or_else(|| missing(&format!("No update found for ID: {id}")))?;
    Ok(Reply::ok(&json!({ "update": update })))
}

pub(super) fn list(cloud: &Cloud, call: &Call, cluster: &str) -> Outcome {
    call.names(cloud, &collection(cloud, call, cluster)?, "updateIds", "id")
}
