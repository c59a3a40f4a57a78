use trueup_adapter_sdk::manifest::{Embedded, Embedding, Guard, ResourceSchema, Timeouts};
use trueup_adapter_sdk::*;

use super::{calls, check, create, normalize, read_with};
use crate::ids::ClusterId;
use crate::provider::CONTAINER;
use crate::{discovery, operations, pool, rows};

pub(crate) const NAME: &str = "google_container_cluster";
pub(super) const DEFAULT_POOL: &str = "default-pool";

/// The default pool's fields, each with the cluster's field that declares it.
pub(super) const DEFAULT_POOL_FIELDS: [(&str, &str); 3] = [
    ("initial_node_count", "initial_node_count"),
    ("node_config", "node_config"),
    ("version", "node_version"),
];

pub(crate) struct Cluster;

impl Resource for Cluster {
    fn name(&self) -> &'static str {
        NAME
    }

    fn table(&self) -> Table {
        super::table::table()
    }

    fn schema(&self) -> ResourceSchema {
        let mut guards = rows::deletion_policy_guards();
        guards.push(Guard::RefuseDelete {
            field: "deletion_protection".into(),
            when: true.into(),
        });
        let sample = json!({
            "name": "sample",
            "location": "us-central1-a",
            "initial_node_count": 1,
            "deletion_protection": false,
        });
        ResourceSchema {
            doc: "A GKE cluster, with its default and inline pools.".into(),
            identity: ["project", "location", "name"].map(Into::into).into(),
            unique: true,
            discovery: Some(discovery::of_cluster()),
            timeouts: Timeouts {
                create: 90,
                update: 90,
                delete: 90,
            },
            guards,
            embedded: vec![Embedded {
                child_type: pool::NAME.into(),
                field: "node_pool".into(),
                link: [("cluster".into(), "id".into())].into(),
                implicit: Some(Embedding {
                    name: DEFAULT_POOL.into(),
                    fields: DEFAULT_POOL_FIELDS
                        .map(|(own, ours)| (own.into(), ours.into()))
                        .into(),
                    absent_if: vec!["enable_autopilot".into()],
                    removed_if: Some("remove_default_node_pool".into()),
                }),
            }],
            sample: sample.as_object().cloned().unwrap_or_default(),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], options: &ReadOptions) -> Result<Vec<Reading>> {
        read_with(cx, &self.table(), ids, options)
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let id = ClusterId::of(cx, desired)?;
        Ok(cx.get(&id.get())?.iter().map(|_| id.to_string()).collect())
    }

    fn list_all(&self, cx: &Context) -> Result<Listing> {
        discovery::clusters(cx)
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        Ok(ClusterId::from_source(cx, source)?.to_string())
    }

    fn normalize(&self, cx: &Context, cluster: &mut Document) -> Result<()> {
        normalize::normalize(cx, cluster)
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        check::check(cx, change)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(desired) => create::create(cx, &self.table(), &desired.value),
            Change::Update(update) => calls::update(&self.table(), update),
            Change::Delete { live, .. } => {
                let id = ClusterId::parse(&live.id)?.to_string();
                let call = Call::new(Request::new(CONTAINER, Method::Delete, &id));
                Ok(vec![
                    call.locking(Lock::exclusive(id))
                        .with_effect(Effect::RemovesNodes),
                ])
            }
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        operations::follow(cx, step)
    }
}
