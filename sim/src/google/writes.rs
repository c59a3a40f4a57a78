//! A write's two halves: accepting it, which tries the change on a copy, and completing it later.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::{Error, Result, require};
use super::names::{self, ClusterName};
use super::versions::Versions;
use super::{cluster, operations, pool};
use crate::cloud::{Cloud, Task};
use crate::json::Fields;

const STOCK_OUT: &str = "Google Compute Engine: Not all instances running in IGM. [GCE_STOCKOUT]: \
                         The zone does not have enough resources available to fulfill the request.";
const GRPC_RESOURCE_EXHAUSTED: u8 = 8;
const GRPC_ABORTED: u8 = 10;

#[derive(Serialize, Deserialize)]
enum Work {
    Create,
    Delete,
    ChangeCluster(cluster::Change),
    ChangePool(pool::Change),
}

pub(super) fn existing(cloud: &Cloud, key: &str) -> Result<Value> {
    cloud
        .get(key)
        .cloned()
        .ok_or_else(|| Error::NotFound(names::resource(key)))
}

fn check_free(cloud: &Cloud, key: &str) -> Result<()> {
    cloud
        .get(key)
        .map_or(Ok(()), |_| Err(Error::Exists(names::resource(key))))
}

/// The cluster of a pool that is to be written to.
fn standard_cluster(cloud: &Cloud, name: &ClusterName) -> Result<Value> {
    let cluster = existing(cloud, &name.key())?;
    require(
        !cluster.flag("autopilot.enabled"),
        "Autopilot node pools cannot be accessed or modified.",
    )?;
    Ok(cluster)
}

fn check_etag(object: &Value, sent: &str) -> Result<()> {
    if sent.is_empty() || sent == object.text("etag") {
        return Ok(());
    }
    Err(Error::Aborted(
        "The etag does not match the resource's current etag.".into(),
    ))
}

fn start(
    cloud: &mut Cloud,
    name: &ClusterName,
    pool: Option<&str>,
    kind: &str,
    work: &Work,
) -> Value {
    let status = match work {
        Work::Create => "PROVISIONING",
        Work::Delete => "STOPPING",
        Work::ChangeCluster(_) | Work::ChangePool(_) => "RECONCILING",
    };
    cloud.update(&name.subject(pool), |object| object.set("status", status));
    operations::start(cloud, name, pool, kind, json!(work))
}

pub(super) fn create_cluster(
    cloud: &mut Cloud,
    name: &ClusterName,
    request: Value,
) -> Result<Value> {
    let (cluster, pools) = cluster::build(cloud, name, request)?;
    check_free(cloud, &name.key())?;
    cluster::store(cloud, name, Some(cluster));
    for new in pools {
        pool::insert(cloud, name, new);
    }
    Ok(start(cloud, name, None, "CREATE_CLUSTER", &Work::Create))
}

/// Makes the cluster that a pool of the files belongs to, if the files do not declare it.
pub(super) fn supply_cluster(cloud: &mut Cloud, name: &ClusterName) {
    let declared = cloud.expected("google", "google_container_cluster");
    if !cloud.options.lenient || declared.contains(&name.name.as_str()) {
        return;
    }
    let request = json!({
        "name": name.name,
        "initialNodeCount": 1,
        // These let its pools have any settings.
        "releaseChannel": { "channel": "UNSPECIFIED" },
        "workloadIdentityConfig": { "workloadPool": format!("{}.svc.id.goog", name.project) },
    });
    cloud.supply(("google", "cluster"), &name.key(), |cloud| {
        cloud.next_id = None;
        create_cluster(cloud, name, request)?;
        cloud.finish_tasks();
        delete(cloud, name, Some("default-pool"))
    });
}

pub(super) fn create_pool(cloud: &mut Cloud, name: &ClusterName, request: Value) -> Result<Value> {
    let cluster = standard_cluster(cloud, name)?;
    let new = pool::build(
        &Versions::of(cloud),
        name,
        &cluster,
        &pool::list(cloud, name),
        request,
    )?;
    let pool = new.text("name").to_owned();
    check_free(cloud, &name.pool_key(&pool))?;
    operations::check_idle(cloud, name, Some(&pool))?;
    pool::insert(cloud, name, new);
    Ok(start(
        cloud,
        name,
        Some(&pool),
        "CREATE_NODE_POOL",
        &Work::Create,
    ))
}

pub(super) fn delete(cloud: &mut Cloud, name: &ClusterName, pool: Option<&str>) -> Result<Value> {
    existing(cloud, &name.subject(pool))?;
    if pool.is_some() {
        standard_cluster(cloud, name)?;
    }
    operations::check_idle(cloud, name, pool)?;
    let kind = if pool.is_some() {
        "DELETE_NODE_POOL"
    } else {
        "DELETE_CLUSTER"
    };
    Ok(start(cloud, name, pool, kind, &Work::Delete))
}

/// `PUT` on a cluster, which also carries some changes to one of its pools.
pub(super) fn put_cluster(cloud: &mut Cloud, name: &ClusterName, update: Value) -> Result<Value> {
    check_etag(&existing(cloud, &name.key())?, update.text("etag"))?;
    cluster::check_single_update(&update)?;
    let Some(change) = pool::Change::from_cluster_update(&update) else {
        return change_cluster(cloud, name, cluster::Change::Update(update));
    };
    let pools = pool::list(cloud, name);
    let pool = match (update.text("desiredNodePoolId"), &pools[..]) {
        ("", [only]) => only.text("name"),
        (named, _) => named,
    };
    require(!pool.is_empty(), "Node_pool_id must be specified.")?;
    change_pool(cloud, name, pool, change)
}

pub(super) fn change_cluster(
    cloud: &mut Cloud,
    name: &ClusterName,
    change: cluster::Change,
) -> Result<Value> {
    let mut copy = existing(cloud, &name.key())?;
    operations::check_idle(cloud, name, None)?;
    change.apply(
        &Versions::of(cloud),
        name,
        &mut copy,
        &pool::list(cloud, name),
    )?;
    Ok(start(
        cloud,
        name,
        None,
        change.operation_type(),
        &Work::ChangeCluster(change),
    ))
}

pub(super) fn change_pool(
    cloud: &mut Cloud,
    name: &ClusterName,
    pool: &str,
    change: pool::Change,
) -> Result<Value> {
    let mut copy = existing(cloud, &name.pool_key(pool))?;
    let cluster = standard_cluster(cloud, name)?;
    operations::check_idle(cloud, name, Some(pool))?;
    check_etag(&copy, change.etag())?;
    change.apply(&Versions::of(cloud), name, &cluster, &mut copy)?;
    Ok(start(
        cloud,
        name,
        Some(pool),
        change.operation_type(),
        &Work::ChangePool(change),
    ))
}

pub(super) fn complete(cloud: &mut Cloud, task: &Task) {
    let (Some((name, pool)), Ok(work)) = (
        ClusterName::from_key(&task.subject),
        Work::deserialize(&task.action["work"]),
    ) else {
        return;
    };
    let failure = if task.fails() {
        let status = match work {
            Work::Create | Work::Delete => "ERROR",
            Work::ChangeCluster(_) => "DEGRADED",
            Work::ChangePool(_) => "RUNNING_WITH_ERROR",
        };
        cloud.update(&task.subject, |object| mark_stock_out(object, status));
        if matches!((work, pool), (Work::Create, None)) {
            change_every_pool(cloud, &name, |pool| mark_stock_out(pool, "ERROR"));
        }
        Some((GRPC_RESOURCE_EXHAUSTED, STOCK_OUT))
    } else if carry_out(cloud, &name, pool, &work).is_err() {
        cloud.update(&task.subject, |object| object.set("status", "RUNNING"));
        Some((
            GRPC_ABORTED,
            "The resource was changed or deleted while the operation ran.",
        ))
    } else {
        None
    };
    operations::finish(cloud, &name, task.action.text("operation"), failure);
}

fn carry_out(cloud: &mut Cloud, name: &ClusterName, pool: Option<&str>, work: &Work) -> Result<()> {
    let mut object = existing(cloud, &name.subject(pool))?;
    mark_running(&mut object);
    match (work, pool) {
        (Work::Delete, None) => cluster::store(cloud, name, None),
        (Work::Delete, Some(pool)) => pool::store(cloud, name, pool, None, None),
        (Work::ChangePool(change), Some(pool)) => {
            change.apply(
                &Versions::of(cloud),
                name,
                &existing(cloud, &name.key())?,
                &mut object,
            )?;
            pool::store(cloud, name, pool, Some(object), change.size());
        }
        (_, Some(pool)) => pool::store(cloud, name, pool, Some(object), None),
        (Work::ChangeCluster(change), None) => {
            let before = object.texts("locations");
            change.apply(
                &Versions::of(cloud),
                name,
                &mut object,
                &pool::list(cloud, name),
            )?;
            cluster::store(cloud, name, Some(object));
            let after = existing(cloud, &name.key())?.texts("locations");
            if after != before {
                change_every_pool(cloud, name, |pool| pool.set("locations", after.clone()));
            }
        }
        (_, None) => {
            cluster::store(cloud, name, Some(object));
            change_every_pool(cloud, name, mark_running);
        }
    }
    Ok(())
}

fn change_every_pool(cloud: &mut Cloud, name: &ClusterName, change: impl Fn(&mut Value)) {
    for mut object in pool::list(cloud, name) {
        change(&mut object);
        let pool = object.text("name").to_owned();
        pool::store(cloud, name, &pool, Some(object), None);
    }
}

fn mark_running(object: &mut Value) {
    object.set("status", "RUNNING");
    object.pull("statusMessage");
    object.pull("conditions");
}

fn mark_stock_out(object: &mut Value, status: &str) {
    object.set("status", status);
    object.set("statusMessage", STOCK_OUT);
    let condition = json!({ "code": "GCE_STOCKOUT", "canonicalCode": "RESOURCE_EXHAUSTED", "message": STOCK_OUT });
    object.set("conditions", vec![condition]);
}
