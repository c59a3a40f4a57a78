//! The writes that create and change an instance.

use trueup_adapter_sdk::{
    Call, Codec, Context, FieldChange, Health, Json, Lock, Method, Object, Request, Result, Target,
    Update, Value, json, segment,
};

use super::endpoints::{self, PRIVATE, PUBLIC};
use super::table::{TUNED, table};
use crate::api::{self, INSTANCES, SERVICE, SNAPSHOTS};
use crate::ids;

const USER: [&str; 3] = ["user_name", "password", "password_wo_version"];

pub(super) fn password(desired: &Value) -> Option<&str> {
    desired.text("password").or(desired.text("password_wo"))
}

pub(super) fn create(cx: &Context, desired: &Value) -> Result<Vec<Call>> {
    let region = ids::region(cx, desired);
    let (request, mut delivers) = match ids::qualified(cx, desired, "snapshot_id") {
        Some(snapshot) => restoration(&snapshot, desired),
        None => creation(cx, desired)?,
    };
    delivers.retain(|path| !desired.at(path).is_null());

    // Whatever that request does not take follows as an update.
    let mut born = desired.clone();
    let declared = desired.as_object().into_iter().flatten();
    let later = declared.filter(|(name, value)| !value.is_null() && !delivers.contains(name));
    let mut later: Vec<_> = later
        .map(|(name, _)| FieldChange::set(name, born.pull(name)))
        .collect();
    if desired.text("snapshot_id").is_some() && desired[PUBLIC].is_null() {
        born.put(PUBLIC, json!({}));
        later.push(FieldChange::clear(PUBLIC));
    }
    let live = Object {
        id: format!("{region}/{{id}}"),
        parent: None,
        value: born,
        health: Health::Ready,
        raw: Value::Null,
    };
    let mut calls = vec![Call::new(request).delivering(delivers)];
    calls.extend(update(cx, &Update::new(live, later))?);
    Ok(calls)
}

/// The request for an empty instance, and the fields that it takes.
fn creation(cx: &Context, desired: &Value) -> Result<(Request, Vec<String>)> {
    let creation = table().create(desired);
    let mut body = creation.body;
    body.put("project_id", ids::project(cx, desired)?);
    body.put("engine", desired["engine"].clone());
    // Both are required, and with empty ones no user is made.
    body.put("user_name", desired.text("user_name").unwrap_or_default());
    body.put("password", password(desired).unwrap_or_default());
    let specs: Vec<_> = [PUBLIC, PRIVATE]
        .iter()
        .filter_map(|kind| endpoints::spec(desired, kind))
        .collect();
    if !specs.is_empty() {
        body.put("init_endpoints", specs);
    }
    let by_hand = ["engine", "password_wo", PUBLIC, PRIVATE]
        .into_iter()
        .chain(USER);
    let delivers = creation.delivers.into_iter().chain(by_hand.map(Into::into));
    Ok((
        api::write(Method::Post, INSTANCES.all(ids::region(cx, desired)), body),
        delivers.collect(),
    ))
}

/// The same for an instance from a snapshot, whose region and project it gets. Scaleway always
/// gives it a public endpoint.
fn restoration(snapshot: &str, desired: &Value) -> (Request, Vec<String>) {
    let body = json!({
        "instance_name": desired["name"], "node_type": desired["node_type"],
        "is_ha_cluster": desired.flag("is_ha_cluster"),
    });
    let delivers = [
        "snapshot_id",
        "name",
        "node_type",
        "is_ha_cluster",
        "region",
        "project_id",
        "password_wo",
        PUBLIC,
    ];
    (
        api::write(
            Method::Post,
            SNAPSHOTS.under(snapshot, "create-instance"),
            body,
        ),
        delivers.map(Into::into).into(),
    )
}

pub(super) fn update(cx: &Context, update: &Update) -> Result<Vec<Call>> {
    endpoints::refuse_what_scaleway_picks(update)?;
    let id = &update.live.id;
    let target = Target {
        service: SERVICE,
        path: INSTANCES.one(id),
        lock: None,
    };
    let mut calls = table().update(update, &target)?;
    if update.planned["volume_type"] == "lssd" {
        // A local volume comes with the node type, which must therefore change first.
        calls.sort_by_key(|call| call.delivers != ["node_type"]);
    }
    calls.extend(settings(update));
    calls.extend(user(cx, update)?);
    calls.extend(endpoints::calls(update));
    Ok(calls
        .into_iter()
        .map(|call| call.locking(Lock::exclusive(id)))
        .collect())
}

/// Whether a PUT drops the settings that it leaves out is not documented, so those to drop are
/// deleted by name, and all those to keep are sent.
fn settings(update: &Update) -> Vec<Call> {
    if !update.touches("settings") {
        return Vec::new();
    }
    let map = |value: &Value| value["settings"].as_object().cloned().unwrap_or_default();
    let (live, mut wanted) = (map(&update.live.value), map(&update.planned));
    for (name, value) in live
        .iter()
        .filter(|(name, _)| TUNED.contains(&name.as_str()))
    {
        wanted.entry(name).or_insert_with(|| value.clone());
    }
    let path = INSTANCES.under(&update.live.id, "settings");
    let dropped: Vec<_> = live
        .keys()
        .filter(|name| !wanted.contains_key(*name))
        .collect();
    let mut requests = Vec::new();
    if !dropped.is_empty() {
        requests.push(api::write(
            Method::Delete,
            &path,
            json!({ "setting_names": dropped }),
        ));
    }
    if dropped.is_empty()
        || wanted
            .iter()
            .any(|(name, value)| live.get(name) != Some(value))
    {
        let pairs = (Codec::NAME_VALUE_PAIRS.encode)(&wanted.into());
        requests.push(api::write(Method::Put, &path, json!({ "settings": pairs })));
    }
    requests
        .into_iter()
        .map(|request| Call::new(request).delivering(["settings"]))
        .collect()
}

/// Makes the declared user if it is missing, and otherwise sets its password.
fn user(cx: &Context, update: &Update) -> Result<Option<Call>> {
    let changed: Vec<_> = USER
        .into_iter()
        .filter(|path| update.touches(path))
        .collect();
    let desired = &update.desired.value;
    let (Some(name), false) = (desired.text("user_name"), changed.is_empty()) else {
        return Ok(None);
    };
    let users = INSTANCES.under(&update.live.id, "users");
    let is_preview = update.live.raw.is_null();
    let exists = !is_preview
        && api::list(cx, api::get(&users).query("name", name), "users")?
            .iter()
            .any(|user| user["name"] == name);
    let mut body = json!({});
    if let Some(password) = password(desired) {
        body.put("password", password);
    }
    let request = if exists {
        api::write(Method::Patch, format!("{users}/{}", segment(name)), body)
    } else {
        body.put("name", name);
        body.put("is_admin", true);
        api::write(Method::Post, users, body)
    };
    Ok(Some(Call::new(request).delivering(changed)))
}
