//! Database instances, their settings and their users.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::call::{Call, GB, ORGANIZATION, PROJECT, items, merge, set_status, text, timestamp};
use super::errors::{ensure, invalid, not_found, unless_busy};
use super::{acls, catalogue, endpoints, shapes};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply};

pub(super) const PUBLIC_PORT: u16 = 9758;

const TRANSIENT: &[&str] = &[
    "provisioning",
    "initializing",
    "configuring",
    "autohealing",
    "backuping",
    "snapshotting",
    "restarting",
    "deleting",
];
/// What the server adds to PostgreSQL once it runs.
const TUNING: &[(&str, &str)] = &[
    ("effective_cache_size", "1300"),
    ("maintenance_work_mem", "150"),
    ("max_connections", "100"),
    ("max_parallel_workers", "0"),
    ("max_parallel_workers_per_gather", "0"),
    ("work_mem", "4"),
];

pub(super) fn load(call: &Call, id: &str) -> Result<(String, Value), Reply> {
    call.load("instances", "instance", id)
}

/// A database that can take a write now.
pub(super) fn load_settled(call: &Call, id: &str) -> Result<(String, Value), Reply> {
    let (key, database) = load(call, id)?;
    unless_busy("instance", &database, TRANSIENT)?;
    Ok((key, database))
}

pub(super) fn reconfigure(cloud: &mut Cloud, key: &str) {
    set_status(cloud, key, "configuring");
    cloud.schedule(key, json!({}));
}

pub(super) fn create(call: &mut Call) -> Outcome {
    let body = call.body(&shapes::CREATE_DATABASE)?;
    provision(call, &body)
}

pub(super) fn restore(call: &mut Call, id: &str) -> Outcome {
    let mut body = call.body(&shapes::RESTORE_DATABASE)?;
    let (_, mut snapshot) = call.load("snapshots", "snapshot", id)?;
    body["name"] = body["instance_name"].clone();
    body["project_id"] = PROJECT.into();
    merge(&mut snapshot, &body);
    provision(call, &snapshot)
}

fn provision(call: &mut Call, body: &Value) -> Outcome {
    let project = call.project(body)?;
    let engine = catalogue::engine(text(&body["engine"]))
        .ok_or_else(|| invalid("engine", "constraint", "this engine is not available"))?;
    let (id, now) = (call.cloud.uuid(), timestamp(call.cloud));
    let mut database = json!({
        "id": id, "region": call.region, "organization_id": ORGANIZATION, "project_id": project,
        "name": text(&body["name"]), "created_at": now, "status": "provisioning", "engine": engine,
        "is_ha_cluster": body["is_ha_cluster"] == true, "tags": items(&body["tags"]),
        "backup_same_region": body["backup_same_region"] == true,
        "backup_schedule": {
            "disabled": body["disable_backup"] == true, "frequency": 24, "retention": 7,
        },
        "encryption": { "enabled": body["encryption"]["enabled"] == true },
        "endpoint": null, "endpoints": [], "init_settings": items(&body["init_settings"]),
        "logs_policy": { "max_age_retention": 30, "total_disk_retention": null },
        "maintenances": [], "read_replicas": [], "settings": [], "upgradable_version": [],
    });
    plan_backup(call.cloud, &mut database);
    let volume_type = body["volume_type"].as_str().unwrap_or("lssd");
    let size = body["volume_size"].as_u64().filter(|size| *size > 0);
    equip(&mut database, text(&body["node_type"]), volume_type, size)?;

    let public = [json!({ "load_balancer": {} })];
    let specs = Some(items(&body["init_endpoints"])).filter(|specs| !specs.is_empty());
    let endpoints = (specs.unwrap_or(&public).iter())
        .map(|spec| endpoints::build(call, &database, spec))
        .collect::<Result<Value, _>>()?;
    let key = call.key(&format!("instances/{id}"));
    if let Some(name) = body["user_name"].as_str().filter(|name| !name.is_empty()) {
        let user = json!({ "name": name, "is_admin": true, "password": body["password"] });
        call.cloud.put(&format!("{key}/users/{name}"), user);
    }
    acls::open_database(call.cloud, &key);
    call.cloud.schedule(&key, json!({ "endpoints": endpoints }));
    Ok(call.store(&key, database))
}

fn plan_backup(cloud: &Cloud, database: &mut Value) {
    let schedule = &mut database["backup_schedule"];
    schedule["next_run_at"] = (schedule["disabled"] != true)
        .then(|| timestamp(cloud))
        .into();
}

/// Sets the node type and the volume. A local volume's size goes with the node type.
fn equip(database: &mut Value, node: &str, volume: &str, size: Option<u64>) -> Result<(), Reply> {
    let (node, local_size) = catalogue::database_type(node)
        .ok_or_else(|| invalid("node_type", "constraint", "this node type is not available"))?;
    let size = if volume == "lssd" {
        ensure(
            size.is_none(),
            "volume_size",
            "cannot be set for a local volume",
        )?;
        local_size.ok_or_else(|| {
            invalid(
                "volume_type",
                "constraint",
                "this node type has no local volume",
            )
        })?
    } else {
        let size = size
            .or(database["volume"]["size"].as_u64())
            .unwrap_or(5 * GB);
        ensure(
            size.is_multiple_of(5 * GB),
            "volume_size",
            "value must be a multiple of 5 GB",
        )?;
        size
    };
    ensure(
        Some(size) >= database["volume"]["size"].as_u64(),
        "volume_size",
        "a volume cannot shrink",
    )?;
    database["node_type"] = node.into();
    database["volume"] = json!({ "type": volume, "size": size, "class": volume.split('_').next() });
    Ok(())
}

pub(super) fn update(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::UPDATE_DATABASE)?;
    let (key, mut database) = load_settled(call, id)?;
    for (name, value) in body.as_object().into_iter().flatten() {
        let patch = match name.split_once("backup_schedule_") {
            Some((_, member)) => json!({ "backup_schedule": { member: value } }),
            None => json!({ name: value }),
        };
        merge(&mut database, &patch);
    }
    plan_backup(call.cloud, &mut database);
    Ok(call.store(&key, database))
}

pub(super) fn upgrade(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::UPGRADE_DATABASE)?;
    let (key, mut database) = load_settled(call, id)?;
    let one = body.as_object().is_some_and(|body| body.len() == 1);
    ensure(one, "upgrade_target", "exactly one field must be set")?;
    for (flag, place) in [
        ("enable_ha", "/is_ha_cluster"),
        ("enable_encryption", "/encryption/enabled"),
    ] {
        ensure(body[flag] != false, flag, "cannot be turned off")?;
        if let Some(enabled) = database.pointer_mut(place).filter(|_| body[flag] == true) {
            *enabled = true.into();
        }
    }
    let node = text(body.get("node_type").unwrap_or(&database["node_type"])).to_owned();
    let volume = text(
        body.get("volume_type")
            .unwrap_or(&database["volume"]["type"]),
    )
    .to_owned();
    equip(&mut database, &node, &volume, body["volume_size"].as_u64())?;
    database["status"] = "configuring".into();
    call.cloud.schedule(&key, json!({}));
    Ok(call.store(&key, database))
}

pub(super) fn delete(call: &mut Call, id: &str) -> Outcome {
    let (key, mut database) = load_settled(call, id)?;
    database["status"] = "deleting".into();
    call.cloud.schedule(&key, json!({}));
    Ok(call.store(&key, database))
}

pub(super) fn complete(cloud: &mut Cloud, task: &Task) {
    let key = &task.subject;
    if task.fails() {
        set_status(cloud, key, "error");
    } else if cloud
        .get(key)
        .is_some_and(|database| database["status"] == "deleting")
    {
        cloud.remove(key);
    } else {
        cloud.update(key, |database| {
            database["status"] = "ready".into();
            if let Some(first) = task.action["endpoints"].as_array() {
                endpoints::assign(database, first.clone());
                if text(&database["engine"]).starts_with("PostgreSQL") {
                    let pair =
                        |(name, value): &(&str, &str)| json!({ "name": name, "value": value });
                    database["settings"] = TUNING.iter().map(pair).collect();
                }
            }
        });
    }
}

pub(super) fn certificate(call: &Call, id: &str) -> Outcome {
    load(call, id)?;
    let pem = format!(
        "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
        STANDARD.encode(id)
    );
    Ok(Reply::ok(&json!({
        "name": "ssl_certificate", "content_type": "application/x-pem-file",
        "content": STANDARD.encode(pem),
    })))
}

/// The settings that the body leaves out are dropped, the server's own too.
pub(super) fn set_settings(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::SET_SETTINGS)?;
    change_settings(call, id, |settings| {
        *settings = items(&body["settings"]).to_vec()
    })
}

pub(super) fn delete_settings(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::DELETE_SETTINGS)?;
    let names = items(&body["setting_names"]);
    change_settings(call, id, |settings| {
        settings.retain(|pair| !names.contains(&pair["name"]))
    })
}

fn change_settings(call: &mut Call, id: &str, change: impl FnOnce(&mut Vec<Value>)) -> Outcome {
    let (key, mut database) = load_settled(call, id)?;
    let mut settings = items(&database["settings"]).to_vec();
    change(&mut settings);
    settings.sort_by_key(|pair| text(&pair["name"]).to_owned());
    database["settings"] = settings.clone().into();
    call.cloud.put(&key, database);
    reconfigure(call.cloud, &key);
    Ok(Reply::ok(&json!({ "settings": settings })))
}

fn without_password(user: &Value) -> Value {
    json!({ "name": user["name"], "is_admin": user["is_admin"] == true })
}

pub(super) fn list_users(call: &Call, id: &str) -> Outcome {
    let users = call.cloud.children(&format!("{}/users", load(call, id)?.0));
    call.page(
        "users",
        &users
            .map(|(_, user)| without_password(user))
            .collect::<Vec<_>>(),
    )
}

pub(super) fn create_user(call: &mut Call, id: &str) -> Outcome {
    let user = call.body(&shapes::CREATE_USER)?;
    let key = format!(
        "{}/users/{}",
        load_settled(call, id)?.0,
        text(&user["name"])
    );
    ensure(
        call.cloud.get(&key).is_none(),
        "name",
        "a user with this name already exists",
    )?;
    call.cloud.put(&key, user.clone());
    Ok(Reply::ok(&without_password(&user)))
}

pub(super) fn update_user(call: &mut Call, id: &str, name: &str) -> Outcome {
    let body = call.body(&shapes::UPDATE_USER)?;
    let key = format!("{}/users/{name}", load_settled(call, id)?.0);
    call.cloud.update(&key, |user| merge(user, &body));
    let user = call
        .cloud
        .get(&key)
        .ok_or_else(|| not_found("user", name))?;
    Ok(Reply::ok(&without_password(user)))
}
