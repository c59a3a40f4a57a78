//! The `Operation` that every write returns, and the limits on how many run at once.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::names::{self, ClusterName, location_key};
use crate::cloud::Cloud;
use crate::json::Fields;

const POOL_OPERATIONS_AT_ONCE: usize = 5;

fn key(project: &str, location: &str, name: &str) -> String {
    format!("google/projects/{project}/_operations/{location}/{name}")
}

pub(super) fn new_name(cloud: &mut Cloud) -> String {
    format!(
        "operation-{}-{}",
        cloud.now().as_millisecond(),
        cloud.uuid()
    )
}

pub(super) fn get(cloud: &Cloud, project: &str, location: &str, name: &str) -> Result<Value> {
    let operation = cloud.get(&key(project, location, name)).cloned();
    operation.ok_or_else(|| {
        Error::NotFound(names::resource(&format!(
            "{}/operations/{name}",
            location_key(project, location)
        )))
    })
}

pub(super) fn list(cloud: &Cloud, project: &str, location: &str) -> Vec<Value> {
    let prefix = key(project, location, "");
    let prefix = prefix.strip_suffix("-/").unwrap_or(&prefix);
    cloud
        .under(prefix)
        .map(|(_, operation)| operation.clone())
        .collect()
}

/// A cluster's own operation excludes all others; its pools' exclude only those on the same pool.
pub(super) fn check_idle(cloud: &Cloud, cluster: &ClusterName, pool: Option<&str>) -> Result<()> {
    let (cluster_key, subject) = (cluster.key(), cluster.subject(pool));
    let running = cloud.tasks(&cluster_key);
    let clash = running
        .iter()
        .find(|task| pool.is_none() || task.subject == cluster_key || task.subject == subject);
    if let Some(task) = clash {
        return Err(Error::Busy(task.action.text("operation").to_owned()));
    }
    if running.len() >= POOL_OPERATIONS_AT_ONCE {
        return Err(Error::Exhausted(format!(
            "Too many operations: cluster \"{}\" hits the concurrent operations quota \
             {POOL_OPERATIONS_AT_ONCE}, please try again later.",
            cluster.name
        )));
    }
    Ok(())
}

/// Starts an operation that will carry out `work`, and returns it.
pub(super) fn start(
    cloud: &mut Cloud,
    cluster: &ClusterName,
    pool: Option<&str>,
    kind: &str,
    work: Value,
) -> Value {
    let name = new_name(cloud);
    let number = names::project_number(cloud, &cluster.project);
    let operation = json!({
        "name": name,
        "zone": cluster.location,
        "operationType": kind,
        "status": "RUNNING",
        "selfLink": format!("{}/operations/{name}", cluster.location_link(&number)),
        "targetLink": cluster.link(&number, pool),
        "startTime": cloud.now().to_string(),
    });
    cloud.put(
        &key(&cluster.project, &cluster.location, &name),
        operation.clone(),
    );
    cloud.schedule(
        &cluster.subject(pool),
        json!({ "operation": name, "work": work }),
    );
    operation
}

/// `failure` is a gRPC code and a message.
pub(super) fn finish(
    cloud: &mut Cloud,
    cluster: &ClusterName,
    name: &str,
    failure: Option<(u8, &str)>,
) {
    let now = cloud.now().to_string();
    cloud.update(
        &key(&cluster.project, &cluster.location, name),
        |operation| {
            operation.set("status", "DONE");
            operation.set("endTime", now);
            if let Some((code, message)) = failure {
                operation.set("statusMessage", message);
                operation.set("error", json!({ "code": code, "message": message }));
            }
        },
    );
}
