use trueup_adapter_sdk::manifest::{Naming, Pool, ResourceSchema, Timeouts};
use trueup_adapter_sdk::{
    Call, Change, ClusterAccess, Context, Document, Effect, Health, IdSource, Json, Lock, Method,
    NodeGroup, Object, Progress, ReadOptions, Reading, Resource, Result, Step, Table, Target,
    Value, Verdict, json, segment,
};

use super::{check, fields};
use crate::{api, cluster, discovery, waiting};

/// Kubernetes nodes carry their pool's name in this label.
const POOL_LABEL: &str = "nodepool";

pub(crate) struct NodePool;

fn cluster_of(pool: &str) -> &str {
    pool.rsplit_once('/').unwrap_or_default().0
}

/// The ids of the pools with the value's `name`, in the cluster that it names.
pub(crate) fn named(cx: &Context, value: &Value) -> Result<Vec<String>> {
    ids_in(cx, &api::cluster_id(value)?, |pool| {
        pool["name"] == value["name"]
    })
}

fn ids_in(cx: &Context, cluster: &str, is_wanted: impl Fn(&Value) -> bool) -> Result<Vec<String>> {
    let listed = cx
        .get(&api::get(format!("{}/nodepool", api::path(cluster))))?
        .unwrap_or_default();
    let pools = listed
        .items("")
        .iter()
        .filter(|pool| api::exists(pool) && is_wanted(pool));
    Ok(pools
        .filter_map(|pool| Some(format!("{cluster}/{}", segment(pool.text("id")?))))
        .collect())
}

/// A resize is accepted before the status leaves `READY`.
fn health(raw: &Value) -> Health {
    match (api::health(raw), raw.text("sizeStatus")) {
        (Health::Ready, Some(size)) if size != "CAPACITY_OK" => Health::Settling(size.into()),
        (health, _) => health,
    }
}

impl Resource for NodePool {
    fn name(&self) -> &'static str {
        "ovh_cloud_project_kube_nodepool"
    }

    fn table(&self) -> Table {
        fields::table()
    }

    fn schema(&self) -> ResourceSchema {
        let sample = [
            ("kube_id", json!("${ovh_cloud_project_kube.id}")),
            ("name", json!("sample")),
            ("flavor_name", json!("b3-8")),
        ];
        ResourceSchema {
            doc: "A node pool of a Managed Kubernetes cluster.".into(),
            parent: Some(cluster::NAME.into()),
            listable: true,
            discovery: Some(discovery::of_pool()),
            identity: vec!["service_name".into(), "kube_id".into(), "name".into()],
            unique: true,
            naming: Some(Naming {
                field: "name".into(),
                prefix_field: None,
                default_prefix: "nodepool-".into(),
                max_length: check::LONGEST_NAME as u32,
            }),
            import_id: Some("{service_name}/{kube_id}/{id}".into()),
            timeouts: Timeouts {
                create: 60,
                update: 60,
                delete: 60,
            },
            pool: Some(Pool {
                count: "desired_nodes".into(),
                autoscaler: Some("autoscale".into()),
                minimum: Some("min_nodes".into()),
                maximum: Some("max_nodes".into()),
                zones: Some("availability_zones".into()),
                node_labels: Some("template.metadata.labels".into()),
                commitments: vec!["monthly_billed".into()],
                ..Pool::default()
            }),
            sample: sample
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = self.table();
        let object = |id: &String, raw: Value| {
            let mut value = table.decode(&raw);
            api::put_id_fields(&mut value, id, &["service_name", "kube_id"]);
            let parent = Some(cluster_of(id).into());
            Object {
                id: id.clone(),
                parent,
                value,
                health: health(&raw),
                raw,
            }
        };
        let paths: Vec<_> = ids.iter().map(|id| api::path(id)).collect();
        let replies = ids
            .iter()
            .zip(cx.get_siblings(&paths, "", |path| api::get(path)));
        Ok(replies
            .map(|(id, reply)| Ok(reply?.filter(api::exists).map(|raw| object(id, raw))))
            .collect())
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        named(cx, desired)
    }

    fn list(&self, cx: &Context, cluster: &str) -> Result<Vec<String>> {
        ids_in(cx, cluster, |_| true)
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        source.joined(&["service_name", "kube_id", "id"])
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        api::add_project(cx, document)
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        check::check(cx, change)
    }

    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(desired) => {
                let cluster = api::cluster_id(&desired.value)?;
                let mut creation = self.table().create(&desired.value);
                fields::complete_autoscaling(&mut creation.body, &Value::Null);
                keep_default_size_in_bounds(&mut creation.body);
                let path = format!("{}/nodepool", api::path(&cluster));
                let call = Call::new(api::request(Method::Post, path).body(creation.body));
                Ok(vec![
                    call.delivering(creation.delivers)
                        .locking(Lock::shared(cluster)),
                ])
            }
            Change::Update(update) => {
                let target = Target {
                    service: api::SERVICE,
                    path: api::path(&update.live.id),
                    lock: Some(Lock::shared(cluster_of(&update.live.id))),
                };
                let mut calls = self.table().update(update, &target)?;
                let count = |pool: &Value| pool["desired_nodes"].as_i64();
                if count(&update.planned) < count(&update.live.value) {
                    calls
                        .iter_mut()
                        .for_each(|call| call.effect = Effect::RemovesNodes);
                }
                Ok(calls)
            }
            Change::Delete { live, .. } => {
                let call = Call::new(api::request(Method::Delete, api::path(&live.id)));
                let lock = Lock::shared(cluster_of(&live.id));
                Ok(vec![call.locking(lock).with_effect(Effect::RemovesNodes)])
            }
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }

    fn locate_nodes(&self, cx: &Context, pool: &Object) -> Result<NodeGroup> {
        let reply = cx.require(&api::kubeconfig(cluster_of(&pool.id)))?;
        let name = pool.value.text("name").unwrap_or_default();
        Ok(NodeGroup {
            access: ClusterAccess::Kubeconfig(reply.text("content").unwrap_or_default().into()),
            selector: vec![(POOL_LABEL.into(), name.into())],
            identity_labels: vec![POOL_LABEL.into()],
        })
    }
}

/// The API's default of one node is refused when the bounds exclude it.
fn keep_default_size_in_bounds(body: &mut Value) {
    let bound = |key| body.at(key).as_i64().unwrap_or(1);
    let nearest = if bound("maxNodes") == 0 {
        0
    } else {
        bound("minNodes").max(1)
    };
    if body["desiredNodes"].is_null() && nearest != 1 {
        body.put("desiredNodes", nearest);
    }
}
