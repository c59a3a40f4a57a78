//! `acme_pool`, which also stands for the pool that is written inside a cluster.

use trueup_adapter_sdk::manifest::{NameSuffix, Naming, Pool, ResourceSchema};
use trueup_adapter_sdk::row::{boolean, integer, string, string_list, string_map};
use trueup_adapter_sdk::{
    Call, Change, ClusterAccess, Context, Document, Effect, IdSource, Json, Method, NodeGroup,
    Object, Progress, ReadOptions, Reading, Request, Resource, Result, Row, Step, Table, Target,
    Value, Verdict, json, segment,
};

use crate::api::{self, API, PATCH};
use crate::cluster;

pub(crate) const NAME: &str = "acme_pool";

/// Kubernetes nodes have their pool's name in this label.
const POOL_LABEL: &str = "acme.example/pool";

pub(crate) struct NodePool;

/// The rows that a cluster's `node_pool` block has too.
pub(crate) fn shared_rows() -> Vec<Row> {
    vec![
        string("id", "Its cluster's name and its own, with a slash.").output(),
        string("name", "At most 12 lower-case letters and digits.")
            .required()
            .replaces(),
        string("size", "The size of its machines.")
            .required()
            .replaces(),
        integer("node_count", "How many nodes it has.")
            .computed()
            .affects(&["nodes"])
            .samples(2, 3)
            .via(&PATCH),
        string_map("labels", "Labels for its nodes.")
            .clears()
            .json_samples(r#"{"team": "a", "tier": "web"}"#, r#"{"team": "b"}"#)
            .via(&PATCH),
        string_list("nodes", "The names of its nodes.").output(),
    ]
}

fn collection(cluster: &str) -> String {
    format!("{}/pools", cluster::path(cluster))
}

fn path(id: &str) -> String {
    let (cluster, name) = id.split_once('/').unwrap_or_default();
    format!("{}/{}", collection(cluster), segment(name))
}

impl Resource for NodePool {
    fn name(&self) -> &'static str {
        NAME
    }

    fn table(&self) -> Table {
        let mut rows = shared_rows();
        rows.extend([
            string("cluster", "Its cluster's id.")
                .required()
                .replaces()
                .in_path(),
            boolean("system", "A cluster must always have such a pool.").replaces(),
        ]);
        Table::camel_case(rows)
    }

    fn schema(&self) -> ResourceSchema {
        let sample = json!({"cluster": "${acme_cluster.id}", "name": "sample", "size": "small"});
        ResourceSchema {
            parent: Some(cluster::NAME.into()),
            identity: vec!["cluster".into(), "name".into()],
            unique: true,
            // These three let trueup replace a pool by way of a successor.
            naming: Some(Naming {
                field: "name".into(),
                prefix_field: None,
                default_prefix: "pool".into(),
                max_length: 12,
            }),
            name_suffix: Some(NameSuffix::new("", 3)),
            pool: Some(Pool {
                count: "node_count".into(),
                node_labels: Some("labels".into()),
                node_outputs: vec!["nodes".into()],
                ..Pool::default()
            }),
            sample: sample.as_object().cloned().unwrap_or_default(),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = self.table();
        let requests: Vec<_> = ids.iter().map(|id| Request::get(API, path(id))).collect();
        let reading = |(id, reply): (&String, Result<Option<Value>>)| {
            let (cluster, _) = id.split_once('/').unwrap_or_default();
            Ok(reply?.map(|raw| {
                let mut value = table.decode(&raw);
                value.put("cluster", cluster);
                Object {
                    id: id.clone(),
                    parent: Some(cluster.into()),
                    value,
                    health: api::health(&raw),
                    raw,
                }
            }))
        };
        Ok(ids.iter().zip(cx.get_all(&requests)).map(reading).collect())
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let [cluster, name] = ["cluster", "name"].map(|it| desired.text(it).unwrap_or_default());
        let id = format!("{cluster}/{name}");
        let found = cx.get(&Request::get(API, path(&id)))?;
        Ok(found.iter().map(|_| id.clone()).collect())
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        source.joined(&["cluster", "name"])
    }

    /// The API makes a cluster's first pool a system pool, so its successors have to ask for that.
    fn normalize(&self, _: &Context, pool: &mut Document) -> Result<()> {
        if pool.is_inline() {
            pool.value.put("system", true);
        }
        Ok(())
    }

    fn check(&self, _: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        if change.is_inline() && change.outcome().is_some_and(|it| it["node_count"] == 0) {
            verdict.refuse("node_count", "a cluster's own pool needs at least one node");
        }
        Ok(verdict)
    }

    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(desired) => {
                let pools = collection(desired.value.text("cluster").unwrap_or_default());
                let creation = self.table().create(&desired.value);
                Ok(vec![api::create(&pools, creation)])
            }
            Change::Update(update) => {
                let target = Target {
                    service: API,
                    path: path(&update.live.id),
                    lock: None,
                };
                self.table().update(update, &target)
            }
            Change::Delete { live, .. } => {
                let request = Request::new(API, Method::Delete, path(&live.id));
                Ok(vec![Call::new(request).with_effect(Effect::RemovesNodes)])
            }
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        api::follow(cx, step)
    }

    /// How trueup reaches the pool's nodes, to drain them.
    fn locate_nodes(&self, cx: &Context, pool: &Object) -> Result<NodeGroup> {
        let cluster = cluster::path(pool.parent.as_deref().unwrap_or_default());
        let reply = cx.require(&Request::get(API, format!("{cluster}/kubeconfig")))?;
        let (kubeconfig, name) = (reply.text("kubeconfig"), pool.value.text("name"));
        Ok(NodeGroup {
            access: ClusterAccess::Kubeconfig(kubeconfig.unwrap_or_default().into()),
            selector: vec![(POOL_LABEL.into(), name.unwrap_or_default().into())],
            identity_labels: vec![POOL_LABEL.into()],
        })
    }
}
