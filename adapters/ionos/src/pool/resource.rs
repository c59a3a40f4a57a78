use trueup_adapter_sdk::manifest::{Discovery, Naming, Pool, ResourceSchema, Timeouts};
use trueup_adapter_sdk::{
    Call, Change, ClusterAccess, Context, Effect, IdSource, Json, NodeGroup, Object, Progress,
    ReadOptions, Reading, Request, Resource, Result, Step, Table, Value, Verdict, json, segment,
};

use super::{check, fields};
use crate::api::{self, Collection};
use crate::{cluster, kubernetes, waiting};

pub(crate) const POOLS: Collection = Collection {
    name: "nodepools",
    parent: Some(("k8s", "k8s_cluster_id")),
};

/// Kubernetes nodes carry their pool's name in this label.
const POOL_LABEL: &str = "cloud.ionos.com/nodepool-name";

pub(crate) struct NodePool;

impl Resource for NodePool {
    fn name(&self) -> &'static str {
        "ionoscloud_k8s_node_pool"
    }

    fn table(&self) -> Table {
        fields::table()
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "A node pool of a Managed Kubernetes cluster.".into(),
            aliases: vec!["profitbricks_k8s_node_pool".into()],
            parent: Some(cluster::NAME.into()),
            listable: true,
            discovery: Some(Discovery::default().referring("k8s_cluster_id", "id")),
            identity: vec!["k8s_cluster_id".into(), "name".into()],
            // The name is all that tells two pools' nodes apart.
            unique: true,
            naming: Some(Naming {
                field: "name".into(),
                prefix_field: None,
                default_prefix: "pool-".into(),
                max_length: kubernetes::LONGEST_NAME as u32,
            }),
            import_id: Some("{k8s_cluster_id}/{id}".into()),
            timeouts: Timeouts {
                create: 180,
                update: 180,
                delete: 180,
            },
            guards: vec![kubernetes::allow_replace_guard()],
            pool: Some(Pool {
                count: "node_count".into(),
                autoscaler: Some("auto_scaling".into()),
                minimum: Some("auto_scaling.min_node_count".into()),
                maximum: Some("auto_scaling.max_node_count".into()),
                zones: Some("availability_zone".into()),
                node_labels: Some("labels".into()),
                exclusive: vec!["public_ips".into()],
                ..Pool::default()
            }),
            sample: api::sample(json!({
                "k8s_cluster_id": "${ionoscloud_k8s_cluster.id}",
                "datacenter_id": "${ionoscloud_datacenter.id}",
                "name": "sample",
                "k8s_version": "1.31.2",
                "node_count": 1,
                "cores_count": 2,
                "ram_size": 4096,
                "storage_type": "SSD",
                "storage_size": 40,
                "availability_zone": "AUTO",
            })),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        Ok(POOLS.read(cx, &self.table(), ids))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        POOLS.find(cx, desired, &["name"])
    }

    fn list(&self, cx: &Context, cluster: &str) -> Result<Vec<String>> {
        let path = format!("{}/{}", cluster::CLUSTERS.path(cluster), POOLS.name);
        let id = |pool: &Value| Some(format!("{cluster}/{}", segment(pool.text("id")?)));
        Ok(api::list(cx, &path)?.iter().filter_map(id).collect())
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        POOLS.parse_id(source)
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        check::check(cx, change)
    }

    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        let mut calls = POOLS.translate(&self.table(), change)?;
        if let Change::Delete { .. } = change {
            calls
                .iter_mut()
                .for_each(|call| call.effect = Effect::RemovesNodes);
        }
        Ok(calls)
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }

    fn locate_nodes(&self, cx: &Context, pool: &Object) -> Result<NodeGroup> {
        let cluster = cluster::CLUSTERS.path(pool.parent.as_deref().unwrap_or_default());
        let request = Request::get(api::SERVICE, format!("{cluster}/kubeconfig"))
            .header("accept", "application/yaml");
        let response = cx.fetch(&request)?;
        if !response.is_success() {
            return Err(cx.error(&request, &response));
        }
        let name = pool.value.text("name").unwrap_or_default();
        Ok(NodeGroup {
            access: ClusterAccess::Kubeconfig(response.body),
            selector: vec![(POOL_LABEL.into(), name.into())],
            identity_labels: vec![POOL_LABEL.into()],
        })
    }
}
