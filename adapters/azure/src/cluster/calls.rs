//! The calls that create and update a cluster.

use trueup_adapter_sdk::{
    Call, Context, Effect, Json, Lock, Method, Result, Target, Update, Value, json,
};

use super::access::PRINCIPAL;
use super::maintenance::{self, WINDOWS};
use super::table::{VERSION, table};
use super::wire;
use crate::arm::{self, ARM};
use crate::ids::ClusterId;
use crate::{pool, provisioning};

pub(super) fn create(cx: &Context, declared: &Value) -> Result<Vec<Call>> {
    let id = ClusterId::of(cx, declared)?;
    let mut creation = table().create(declared);
    let profile = pool::profile_of_default(&declared["default_node_pool"]);
    creation.body.put("agentPoolProfiles", vec![profile]);
    let put = Call::new(arm::put_new(
        id.path(),
        wire::close(creation.body, declared),
    ))
    .delivering(creation.delivers)
    .delivering(["default_node_pool"])
    .locking(Lock::exclusive(id.key()));
    let windows = WINDOWS
        .into_iter()
        .filter(|(field, _)| !declared[field].is_null());
    let windows = windows.map(|window| maintenance::call(id, window, &declared[window.0]));
    Ok([put].into_iter().chain(windows).collect())
}

/// In the order of Terraform's provider: the settings, the version, and then the windows.
pub(super) fn update(update: &Update) -> Result<Vec<Call>> {
    let live = &update.live;
    let id = ClusterId::parse(live.value.text("id").unwrap_or(&live.id))?;
    let mut calls = puts(id, update)?;
    if update.touches(PRINCIPAL) {
        calls.push(reset_principal(id, update));
    }
    for window in WINDOWS
        .into_iter()
        .filter(|(field, _)| update.touches(field))
    {
        let mut block = update.planned[window.0].clone();
        // AKS refuses a start in the past, which is what it chose itself by now.
        if update.desired.value[window.0]["start_date"].is_null() {
            block.pull("start_date");
        }
        calls.push(maintenance::call(id, window, &block));
    }
    Ok(calls)
}

/// They leave the pools out, so that AKS keeps them as they are and upgrades only the control plane.
fn puts(id: ClusterId, update: &Update) -> Result<Vec<Call>> {
    let mut settings = update.clone();
    settings.live.raw.pull("agentPoolProfiles");
    (settings.changes).retain(|it| it.path != VERSION && !it.path.starts_with(PRINCIPAL));
    let target = Target {
        service: ARM,
        path: id.path(),
        lock: None,
    };
    let mut calls = table().update(&settings, &target)?;
    let edited = calls.last().and_then(|call| call.request.body.clone());
    let mut cluster = edited.unwrap_or(settings.live.raw);
    let put = |cluster: Value| Call::new(arm::request(Method::Put, id.path()).body(cluster));
    if update.touches(VERSION) {
        cluster.put("kubernetesVersion", update.planned[VERSION].clone());
        calls.push(put(cluster).delivering([VERSION]));
    } else if calls.is_empty() && provisioning::is_unfinished(update) {
        calls.push(put(cluster));
    }
    for call in &mut calls {
        let body = wire::close(
            call.request.body.take().unwrap_or_default(),
            &update.desired.value,
        );
        call.request = arm::put_over(id.path(), &update.live.raw, body);
        call.lock = Some(Lock::exclusive(id.key()));
    }
    if let Some(first) = calls.first_mut() {
        provisioning::finish_with(update, first);
    }
    Ok(calls)
}

/// A PUT does not take a new secret.
fn reset_principal(id: ClusterId, update: &Update) -> Call {
    let principal = &update.desired.value[PRINCIPAL];
    let body = json!({ "clientId": principal["client_id"], "secret": principal["client_secret"] });
    let path = format!("{}/resetServicePrincipalProfile", id.path());
    let mut call = Call::new(arm::request(Method::Post, path).body(body));
    call.repeatable = true;
    call.delivering([PRINCIPAL])
        .locking(Lock::exclusive(id.key()))
        .with_effect(Effect::RollsNodes)
}
