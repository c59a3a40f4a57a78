//! The adapter, built natively, with its reads answered from recorded objects.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use trueup_adapter_google::ADAPTER;
use trueup_adapter_sdk::manifest::{Manifest, ResourceSchema};
use trueup_adapter_sdk::*;

pub(super) const CLUSTER: &str = "google_container_cluster";
pub(super) const POOL: &str = "google_container_node_pool";

pub(super) fn schema(type_name: &str) -> &'static ResourceSchema {
    static MANIFEST: LazyLock<Manifest> = LazyLock::new(|| ADAPTER.describe());
    &MANIFEST.resources[type_name]
}

pub(super) fn type_of(path: &str) -> &'static str {
    if path.contains("/nodePools") {
        POOL
    } else {
        CLUSTER
    }
}

/// What a GET of each path returns.
#[derive(Clone, Default)]
pub(super) struct Objects(BTreeMap<String, Value>);

impl Objects {
    /// A cluster's reply speaks for its pools too.
    pub(super) fn insert(&mut self, path: &str, reply: &Value) {
        for pool in reply.items("nodePools") {
            let name = pool.text("name").unwrap();
            self.insert(&format!("{path}/nodePools/{name}"), pool);
        }
        self.0.insert(path.to_owned(), reply.clone());
    }

    pub(super) fn get(&self, path: &str) -> Option<&Value> {
        self.0.get(path)
    }

    pub(super) fn host(&self) -> Context {
        let objects = self.clone();
        let settings = json!({"project": "sim-project", "zone": "us-central1-a"});
        Context::fake(&ADAPTER, settings, move |request| {
            let missing = json!({"error": {"code": 404, "status": "NOT_FOUND"}});
            match objects.get(&request.path) {
                Some(reply) => Response::new(200, reply),
                None => Response::new(404, &missing),
            }
        })
    }

    pub(super) fn read(&self, path: &str, wanted: &[&str]) -> Result<Object> {
        let options = ReadOptions {
            wanted: wanted.iter().map(|&field| field.into()).collect(),
            raw: true,
        };
        let resource = ADAPTER.resource(type_of(path))?;
        let reading = resource
            .read(&self.host(), &[path.into()], &options)?
            .remove(0)?;
        reading.ok_or_else(|| Error::internal("it reads as gone"))
    }
}

/// Each scalar and list that is not a zero, by its path.
pub(super) fn flatten(value: &Value) -> BTreeMap<String, &Value> {
    let mut found = BTreeMap::new();
    for (key, member) in value.as_object().into_iter().flatten() {
        let inner = flatten(member).into_iter();
        found.extend(inner.map(|(path, leaf)| (format!("{key}.{path}"), leaf)));
        let zeros = [json!(null), json!(false), json!(0), json!(""), json!([])];
        if !member.is_object() && !zeros.contains(member) {
            found.insert(key.clone(), member);
        }
    }
    found
}
