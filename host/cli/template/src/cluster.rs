//! `acme_cluster`, which is created with one pool.

use trueup_adapter_sdk::manifest::{Embedded, ResourceSchema};
use trueup_adapter_sdk::row::{block, string, string_set};
use trueup_adapter_sdk::{
    Call, Change, Context, Effect, IdSource, Json, Method, Object, Progress, ReadOptions, Reading,
    Request, Resource, Result, Step, Table, Target, Value, json, segment,
};

use crate::api::{self, API, PATCH};
use crate::pool;

pub(crate) const NAME: &str = "acme_cluster";

pub(crate) struct Cluster;

pub(crate) fn path(id: &str) -> String {
    format!("clusters/{}", segment(id))
}

impl Resource for Cluster {
    fn name(&self) -> &'static str {
        NAME
    }

    /// Each row says how a field compares, where the vendor keeps it, and which call updates it.
    fn table(&self) -> Table {
        Table::camel_case([
            string("id", "Its name.").output(),
            string("name", "Unique in the account.")
                .required()
                .replaces(),
            string_set("tags", "Network tags.")
                .clears()
                .max_items(8)
                .json_samples(r#"["web"]"#, r#"["db", "cache"]"#)
                .via(&PATCH),
            block("node_pool", "Its system pool.", pool::shared_rows()).required(),
        ])
    }

    fn schema(&self) -> ResourceSchema {
        let sample = json!({"name": "sample", "node_pool": {"name": "system", "size": "small"}});
        ResourceSchema {
            identity: vec!["name".into()],
            unique: true,
            // The cluster's create makes this pool. From then on it is an object of the pool's type.
            embedded: vec![Embedded {
                child_type: pool::NAME.into(),
                field: "node_pool".into(),
                link: [("cluster".into(), "id".into())].into(),
                implicit: None,
            }],
            sample: sample.as_object().cloned().unwrap_or_default(),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = self.table();
        let requests: Vec<_> = ids.iter().map(|id| Request::get(API, path(id))).collect();
        let reading = |(id, reply): (&String, Result<Option<Value>>)| {
            Ok(reply?.map(|raw| Object {
                id: id.clone(),
                parent: None,
                value: table.decode(&raw),
                health: api::health(&raw),
                raw,
            }))
        };
        Ok(ids.iter().zip(cx.get_all(&requests)).map(reading).collect())
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let name = desired.text("name").unwrap_or_default();
        let found = cx.get(&Request::get(API, path(name)))?;
        Ok(found.iter().map(|_| name.to_owned()).collect())
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        source.joined(&["id"])
    }

    /// Writes are only described here. trueup shows them in the plan, and sends them itself.
    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(desired) => {
                let creation = self.table().create(&desired.value);
                Ok(vec![api::create("clusters", creation)])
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
}
