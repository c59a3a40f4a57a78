use trueup_adapter_sdk::manifest::{self, ResourceSchema};
use trueup_adapter_sdk::{
    Call, Change, ClusterAccess, Context, Document, Effect, IdSource, Json, Lock, Method,
    NodeGroup, Object, Progress, ReadOptions, Reading, Resource, Result, Step, Table, Target,
    Update, Value, Verdict, json,
};

use super::read::cluster_of;
use super::table::table;
use crate::api::{self, CLUSTERS, POOLS, SERVICE};
use crate::versions::{self, Catalogue};
use crate::{cluster, discovery, ids, rows};

const ID_LABEL: &str = "k8s.scaleway.com/pool";
const NAME_LABEL: &str = "k8s.scaleway.com/pool-name";

pub(crate) struct Pool;

impl Resource for Pool {
    fn name(&self) -> &'static str {
        "scaleway_k8s_pool"
    }

    fn table(&self) -> Table {
        table()
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "A pool of identical nodes in a cluster.".into(),
            parent: Some(cluster::Cluster.name().into()),
            listable: true,
            discovery: Some(discovery::of_pool()),
            identity: rows::names(&["cluster_id", "name"]),
            unique: true,
            naming: rows::naming("tf-pool-"),
            // No bounds: the API takes no size while the autoscaler is on.
            pool: Some(manifest::Pool {
                count: "size".into(),
                autoscaler: Some("autoscaling".into()),
                zones: Some("zone".into()),
                node_labels: Some("labels".into()),
                node_outputs: rows::names(&["nodes"]),
                ..manifest::Pool::default()
            }),
            sample: rows::members(json!({
                "cluster_id": "${scaleway_k8s_cluster.id}", "name": "sample", "node_type": "DEV1-M", "size": 1,
            })),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], options: &ReadOptions) -> Result<Vec<Reading>> {
        Ok(super::read::read(cx, ids, options))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let all = api::get(CLUSTERS.under(&ids::parent(cx, desired, "cluster_id")?, "pools"));
        Ok(POOLS
            .named(cx, all, desired)?
            .iter()
            .filter_map(id_of)
            .collect())
    }

    fn list(&self, cx: &Context, cluster: &str) -> Result<Vec<String>> {
        let pools = api::counted_list(cx, &api::get(CLUSTERS.under(cluster, "pools")), "pools")?;
        Ok(pools.iter().flatten().filter_map(id_of).collect())
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        let id = ids::parse(cx, source)?;
        let pool = match source {
            IdSource::Terraform(attributes) if attributes.text("cluster_id").is_some() => {
                attributes.clone()
            }
            _ => cx.require(&api::get(POOLS.one(&id)))?,
        };
        Ok(format!(
            "{}/{}",
            ids::parent(cx, &pool, "cluster_id")?,
            ids::bare(&id)
        ))
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        ids::qualify(cx, &mut document.value, "cluster_id");
        Ok(())
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        super::check::check(cx, change)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(desired) => Ok(vec![create(cx, &desired.value)?]),
            Change::Update(update) => {
                let id = &update.live.id;
                let target = Target {
                    service: SERVICE,
                    path: POOLS.one(id),
                    lock: Some(lock(id)),
                };
                let mut calls = table().update(update, &target)?;
                if update.touches("version") {
                    calls.push(upgrade(cx, update)?);
                }
                Ok(calls)
            }
            Change::Delete { live, .. } => {
                let call = Call::new(api::delete(POOLS.one(&live.id))).locking(lock(&live.id));
                Ok(vec![call.with_effect(Effect::RemovesNodes)])
            }
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        api::follow(cx, step, id_of)
    }

    fn locate_nodes(&self, cx: &Context, pool: &Object) -> Result<NodeGroup> {
        Ok(NodeGroup {
            access: ClusterAccess::Kubeconfig(cluster::kubeconfig(cx, cluster_of(&pool.id))?),
            selector: vec![(ID_LABEL.into(), ids::bare(&pool.id).into())],
            identity_labels: rows::names(&[ID_LABEL, NAME_LABEL]),
        })
    }
}

fn id_of(raw: &Value) -> Option<String> {
    Some(format!(
        "{}/{}/{}",
        raw.text("region")?,
        raw.text("cluster_id")?,
        raw.text("id")?
    ))
}

fn lock(id: &str) -> Lock {
    Lock::shared(cluster_of(id))
}

fn create(cx: &Context, desired: &Value) -> Result<Call> {
    let cluster = ids::parent(cx, desired, "cluster_id")?;
    let mut creation = table().create(desired);
    creation.body.put("zone", ids::zone(cx, desired));
    start_within_bounds(&mut creation.body);
    let request = api::write(
        Method::Post,
        CLUSTERS.under(&cluster, "pools"),
        creation.body,
    );
    Ok(Call::new(request)
        .delivering(creation.delivers)
        // A new pool has its cluster's version, and reading it back shows whether that is the one.
        .delivering(desired.text("version").map(|_| "version"))
        .locking(Lock::shared(cluster)))
}

/// Scaleway's provider gives a pool that has nodes a minimum of one, where the API's own default
/// would let the autoscaler empty it. The autoscaler adds nodes only for pods that wait, so a pool
/// has to start within its bounds.
fn start_within_bounds(body: &mut Value) {
    let size = body["size"].as_u64().unwrap_or_default();
    let least = body["min_size"].as_u64().unwrap_or(size.min(1));
    body.put("min_size", least);
    if body.flag("autoscaling") {
        let most = body["max_size"].as_u64().unwrap_or(u64::MAX);
        body.put("size", size.min(most).max(least));
    }
}

fn upgrade(cx: &Context, update: &Update) -> Result<Call> {
    let (id, wanted) = (
        &update.live.id,
        update.planned.text("version").unwrap_or_default(),
    );
    let cluster = cx.require(&api::get(CLUSTERS.one(cluster_of(id))))?;
    let version = match cluster
        .text("version")
        .filter(|version| versions::satisfies(version, wanted))
    {
        Some(version) => version.to_owned(),
        // The same apply may be about to upgrade the cluster.
        None => versions::name(Catalogue::fetch(cx, id)?.resolve(wanted)?).to_owned(),
    };
    let request = api::write(
        Method::Post,
        POOLS.under(id, "upgrade"),
        json!({ "version": version }),
    );
    Ok(Call::new(request)
        .delivering(["version"])
        .locking(lock(id))
        .with_effect(Effect::RollsNodes))
}
