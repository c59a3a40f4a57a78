//! The model's two types, and how a write to them becomes calls.
//!
//! A database has names that may repeat, a password that cannot be read, and deletion protection. A
//! pool has a unique name and an autoscaler, and is updated by putting all of it, its size included.

use std::rc::Rc;

use serde_json::json;
use trueup_core::schema::Manifest;
use trueup_core::{Call, CallEffect, Lock, Method, Request, ResourceType, Value, Write};

pub(crate) const DATABASE: &str = "toy_database";
pub(crate) const POOL: &str = "toy_pool";

thread_local! {
    static MANIFEST: Manifest = manifest();
}

fn manifest() -> Manifest {
    let scaling = json!({"object": {"fields": [
        {"name": "min", "kind": "integer"}, {"name": "max", "kind": "integer"},
    ]}});
    serde_json::from_value(json!({
        "name": "toy",
        "settings": [{"field": {"name": "project"}}],
        "limits": {"settle_seconds": 5},
        "resources": {
            DATABASE: {
                "identity": ["name"],
                "guards": [{"guard": "refuse_delete", "field": "protected", "when": true}],
                "fields": {"fields": [
                    {"name": "name", "effect": "replaces"},
                    {"name": "project", "effect": "replaces", "setting": "project"},
                    {"name": "machine", "effect": "replaces"},
                    {"name": "label", "on_removal": "clear"},
                    {"name": "password", "write_only": true, "sensitive": true},
                    {"name": "protected", "kind": "bool", "effect": "local"},
                ]},
            },
            POOL: {
                "identity": ["name"],
                "unique": true,
                "parent": "toy_cluster",
                "naming": {"field": "name", "default_prefix": "pool-", "max_length": 20},
                "pool": {"count": "size", "autoscaler": "scaling", "minimum": "scaling.min", "maximum": "scaling.max"},
                "fields": {"fields": [
                    {"name": "name", "effect": "replaces"},
                    {"name": "machine", "effect": "replaces"},
                    {"name": "label", "on_removal": "clear"},
                    {"name": "image", "effect": "rolls_nodes"},
                    {"name": "size", "kind": "integer"},
                    {"name": "scaling", "block": true, "switch": true, "on_removal": "clear", "kind": scaling},
                ]},
            },
        },
    }))
    .unwrap()
}

pub(crate) fn kind(type_name: &str, project: &str) -> Rc<ResourceType> {
    let settings = Value::from_json(&json!({"project": project})).unwrap();
    MANIFEST.with(|it| Rc::new(ResourceType::new(it, type_name, "toy", &settings, None).unwrap()))
}

/// The project that a provider configuration creates in and searches.
pub(crate) fn project(kind: &ResourceType) -> Option<&Value> {
    kind.provider_default(kind.schema.fields.get("project")?)
}

pub(crate) fn translate(kind: &ResourceType, write: &Write) -> Vec<Call> {
    let call = |method, id: &str, body: Option<&Value>, delivers: Vec<String>| Call {
        request: Request {
            service: "toy".to_owned(),
            method,
            path: format!("{}/{id}", kind.name),
            query: Vec::new(),
            headers: Vec::new(),
            body: body.map(|it| it.to_json().to_string()),
        },
        delivers,
        lock: Some(Lock {
            key: kind.name.clone(),
            exclusive: true,
        }),
        effect: CallEffect::InPlace,
        repeatable: method != Method::Post,
    };
    match write {
        Write::Create { value } => {
            let fields = kind.schema.fields.iter().map(|field| field.name.clone());
            vec![call(Method::Post, "", Some(value), fields.collect())]
        }
        Write::Delete { live, .. } => vec![call(Method::Delete, &live.id, None, Vec::new())],
        Write::Update(update) => {
            let (live, planned) = (&update.live, &update.planned);
            let paths = update.diff.changes.iter().map(|change| change.path.clone());
            let (resize, rest): (Vec<_>, Vec<_>) = paths.partition(|path| path == "size");
            let mut unresized = planned.clone();
            unresized.put("size", live.value.at("size").cloned());
            let mut first = call(Method::Put, &live.id, Some(&unresized), rest);
            if first.carries("image") {
                first.effect = CallEffect::RollsNodes;
            }
            let mut second = call(Method::Put, &live.id, Some(planned), resize);
            if size(planned) < size(&live.value) {
                second.effect = CallEffect::RemovesNodes;
            }
            [first, second]
                .into_iter()
                .filter(|call| !call.delivers.is_empty())
                .collect()
        }
    }
}

pub(crate) fn size(value: &Value) -> i64 {
    value.at("size").and_then(Value::as_i64).unwrap_or(0)
}

pub(crate) fn bounds(value: &Value) -> Option<(i64, i64)> {
    Some((
        value.at("scaling.min")?.as_i64()?,
        value.at("scaling.max")?.as_i64()?,
    ))
}
