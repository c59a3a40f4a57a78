//! The API of the `acme` fixtures, and a project that points at it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::http::{Method, StatusCode};
use serde_json::{Value, json};

use crate::harness::{Project, Server, repository};

pub(crate) struct Acme {
    pub project: Project,
    pub api: Server,
    pools: Arc<Mutex<BTreeMap<String, Value>>>,
}

pub(crate) fn fixture(path: &str) -> Vec<u8> {
    std::fs::read(repository().join("tests").join(path)).unwrap()
}

/// Built against version 1.0.0 of the contract, and never rebuilt.
pub(crate) fn released() -> Vec<u8> {
    fixture("formats/1/acme.wasm")
}

impl Acme {
    /// With files for one pool, and this component as `acme.wasm`.
    pub(crate) fn with(component: Vec<u8>) -> Self {
        let pools = Arc::new(Mutex::new(BTreeMap::new()));
        let held = pools.clone();
        let api = Server::start(move |method, uri, headers, body| {
            if headers
                .get("authorization")
                .is_none_or(|value| value != "Bearer acme-secret")
            {
                return (StatusCode::UNAUTHORIZED, Vec::new());
            }
            let body = serde_json::from_slice(&body).unwrap_or(json!({}));
            match answer(&mut held.lock().unwrap(), &method, uri.path(), &body) {
                Some(pool) => (StatusCode::OK, pool.to_string().into()),
                None => (StatusCode::NOT_FOUND, Vec::new()),
            }
        });
        let project =
            Project::new("resource \"acme_pool\" \"web\" {\n  name = \"web\"\n  size = 2\n}\n");
        project.write("acme.wasm", component);
        project
            .env("ACME_API_TOKEN", "acme-secret")
            .env("ACME_URL", &api.url);
        Self {
            project,
            api,
            pools,
        }
    }

    pub(crate) fn pools(&self) -> BTreeMap<String, Value> {
        self.pools.lock().unwrap().clone()
    }
}

fn answer(
    pools: &mut BTreeMap<String, Value>,
    method: &Method,
    path: &str,
    body: &Value,
) -> Option<Value> {
    let name = path.strip_prefix("/pools/").or(body["name"].as_str())?;
    if method == Method::DELETE {
        return pools.remove(name);
    }
    if method == Method::POST {
        pools.insert(name.to_owned(), json!({"size": 1, "tags": []}));
    }
    let pool = pools.get_mut(name)?;
    pool.as_object_mut()?.extend(body.as_object()?.clone());
    pool["tags"].as_array_mut()?.sort_by_key(Value::to_string);
    pool["nodes"] = (0..pool["size"].as_u64()?)
        .map(|n| format!("{name}-{n}"))
        .collect();
    Some(pool.clone())
}
