//! What every write to a cluster or a pool shares: its conditions, and the operation that it starts.

use serde_json::{Value, json};

use super::auth;
use super::error::{Result, busy, from_manager, from_service};
use super::names::{ClusterName, PROVIDER, subscription_key};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::json::{Fields, short_hash};

pub(super) const STATE: &str = "properties.provisioningState";
const RUNNING: &str = "InProgress";
const SIGNATURE: [&str; 4] = ["t", "c", "s", "h"];

fn key(subscription: &str, name: &str) -> String {
    format!("{}/_operations/{name}", subscription_key(subscription))
}

fn signature(name: &str, part: &str) -> String {
    format!("signed{}", short_hash(&format!("{name}{part}")).repeat(4))
}

pub(super) fn is_at_rest(object: &Value) -> bool {
    matches!(object.text(STATE), "Succeeded" | "Failed" | "Canceled")
}

/// A cluster keeps its tag at the top, and a pool among its properties.
fn tag_path(object: &Value) -> &'static str {
    match object.has("location") {
        true => "eTag",
        false => "properties.eTag",
    }
}

/// Stores an object under a new entity tag.
pub(super) fn store(cloud: &mut Cloud, key: &str, mut object: Value) {
    let tag = cloud.uuid();
    object.set(tag_path(&object), tag);
    super::models::drop_nulls(&mut object);
    cloud.put(key, object);
}

pub(super) fn check_conditions(request: &Request, old: Option<&Value>) -> Result<()> {
    let tag = old.map(|old| old.text(tag_path(old)));
    let matches = |header: &str| tag.is_some_and(|tag| ["*", tag].contains(&header));
    let header = |name| request.header(name).map(|text| text.trim_matches('"'));
    if header("if-match").is_none_or(matches) && !header("if-none-match").is_some_and(matches) {
        return Ok(());
    }
    let message = "The entity tag does not meet the request's condition.";
    Err(from_service(412, "PreconditionFailed", message))
}

/// A cluster's operation excludes its pools', and the reverse. Two pools may change at once.
pub(super) fn check_idle(cloud: &Cloud, cluster: &ClusterName, pool: Option<&str>) -> Result<()> {
    let refuse = |code, it: &Value| Err(busy(code, it.text(STATE), it.text("name")));
    if let Some(it) = cloud.get(&cluster.key()).filter(|it| !is_at_rest(it)) {
        return refuse("OperationNotAllowed", it);
    }
    let is_in_the_way = |it: &&Value| {
        !is_at_rest(it) && pool.is_none_or(|pool| it.text("name").eq_ignore_ascii_case(pool))
    };
    match (cluster.pools(cloud).iter().find(is_in_the_way), pool) {
        (Some(it), Some(_)) => refuse("OperationNotAllowed", it),
        (Some(it), None) => refuse("EtagMismatch", it),
        (None, _) => Ok(()),
    }
}

/// Starts an operation on the object at `subject`, and adds its links to the reply. `work` comes
/// back in the task.
pub(super) fn start(
    cloud: &mut Cloud,
    request: &Request,
    (cluster, subject): (&ClusterName, &str),
    work: Value,
    reply: Reply,
) -> Reply {
    let name = cloud.uuid();
    // A status is free text until the end.
    let status = match cloud.get(subject).map(|it| it.text(STATE)) {
        Some("Creating") => "CreatingAgentPool: 0/1 nodes completed",
        _ => RUNNING,
    };
    let operation = json!({ "name": name, "status": status, "startTime": cloud.now().to_string() });
    cloud.put(&key(&cluster.subscription, &name), operation);
    cloud.schedule(subject, json!({ "operation": name, "work": work }));

    let location = cloud.get(&cluster.key()).map(|it| it.text("location"));
    let signed = SIGNATURE.map(|part| format!("&{part}={}", signature(&name, part)));
    let link = |collection| {
        format!(
            "{}/subscriptions/{}/{PROVIDER}/locations/{}/{collection}/{name}?api-version=2016-03-30{}",
            auth::base(request),
            cluster.subscription,
            location.unwrap_or_default(),
            signed.concat()
        )
    };
    let reply = reply.with_header("azure-asyncoperation", link("operations"));
    match reply.status {
        202 => reply.with_header("location", link("operationresults")),
        _ => reply,
    }
}

/// Whether Azure answers a poll without its signature is not documented, so this one does not.
fn signed(cloud: &Cloud, request: &Request, subscription: &str, name: &str) -> Result<Value> {
    let is_signed = |part: &&str| request.parameter(part) == Some(signature(name, part));
    if !SIGNATURE.iter().all(is_signed) {
        let message = "The operation's URL does not carry its signature.";
        return Err(from_manager(400, "InvalidAsyncOperationUri", message));
    }
    let operation = cloud.get(&key(subscription, name)).cloned();
    operation.ok_or_else(|| from_service(404, "NotFound", "The operation was not found."))
}

pub(super) fn status(cloud: &Cloud, request: &Request, subscription: &str, name: &str) -> Outcome {
    Ok(Reply::ok(&signed(cloud, request, subscription, name)?))
}

pub(super) fn result(cloud: &Cloud, request: &Request, subscription: &str, name: &str) -> Outcome {
    let has_ended = signed(cloud, request, subscription, name)?.has("endTime");
    Ok(Reply::empty(if has_ended { 204 } else { 202 }))
}

/// Ends the task's operation, and returns the state that it leaves its object in. `None` if the
/// operation was aborted.
pub(super) fn finish(
    cloud: &mut Cloud,
    cluster: &ClusterName,
    task: &Task,
) -> Option<&'static str> {
    let state = if task.fails() { "Failed" } else { "Succeeded" };
    end(cloud, cluster, task, state).then_some(state)
}

/// Aborts what runs on the object at `subject`. Nothing is undone.
pub(super) fn cancel(cloud: &mut Cloud, cluster: &ClusterName, subject: &str) {
    for task in cloud.tasks(subject) {
        end(cloud, cluster, &task, "Canceled");
    }
}

fn end(cloud: &mut Cloud, cluster: &ClusterName, task: &Task, state: &str) -> bool {
    let key = key(&cluster.subscription, task.action.text("operation"));
    if cloud.get(&key).is_none_or(|it| it.has("endTime")) {
        return false;
    }
    let now = cloud.now().to_string();
    cloud.update(&key, |operation| {
        operation.set("status", state);
        operation.set("endTime", now);
        if state == "Failed" {
            operation.set("error", stock_out());
        }
    })
}

/// Puts an object at rest.
pub(super) fn settle(object: &mut Value, state: &str) {
    object.set(STATE, state);
    object.pull("properties.status");
    if state == "Failed" {
        object.set("properties.status.provisioningError", stock_out());
    }
}

fn stock_out() -> Value {
    json!({
        "code": "AllocationFailed",
        "message": "Allocation failed. There is not enough capacity for the requested VM size in this region.",
    })
}
