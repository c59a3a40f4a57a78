//! The calls that update a cluster.

use trueup_adapter_sdk::{
    Call, Effect, Json, Lock, Method, Request, Result, Row, Table, Target, Update, Value, Via, json,
};

use crate::ids::ClusterId;
use crate::provider::CONTAINER;

/// `PUT` with `{"update": {…}}`, for rows that share it and nothing else.
pub(super) const fn cluster_update(name: &'static str) -> Via {
    Via::new(name, Method::Put, "").envelope("update")
}

/// GKE takes one update in a request.
pub(super) static UPDATE: Via = cluster_update("update").separately();

pub(super) trait Desired {
    /// Updated by this key of a `ClusterUpdate`, which replaces a block whole.
    fn desired(self, key: &'static str) -> Self;
}

impl Desired for Row {
    fn desired(self, key: &'static str) -> Self {
        self.whole().updated_at(key).via(&UPDATE)
    }
}

pub(super) fn target(id: ClusterId) -> Target {
    Target {
        service: CONTAINER,
        path: id.to_string(),
        lock: Some(Lock::exclusive(id.to_string())),
    }
}

pub(super) fn update(table: &Table, update: &Update) -> Result<Vec<Call>> {
    let id = ClusterId::parse(&update.live.id)?;
    let mut calls = table.update(update, &target(id))?;
    // Enforcement needs its add-on, so it is turned on after the add-ons but off before them.
    if !update.planned.flag("network_policy.enabled") {
        calls.sort_by_key(|call| !call.request.path.ends_with(":setNetworkPolicy"));
    }
    if update.touches("node_locations") {
        calls.extend(move_zones(id, update));
    }
    Ok(calls)
}

/// A zonal cluster's own zone is in the API's list, but not in Terraform's.
pub(super) fn api_zones(id: ClusterId, cluster: &Value) -> Vec<Value> {
    let own = id.location.is_zone().then(|| id.location.name.into());
    own.into_iter()
        .chain(cluster.items("node_locations").to_vec())
        .collect()
}

/// One request cannot both add and remove zones. Adding first keeps the capacity up.
fn move_zones(id: ClusterId, update: &Update) -> Vec<Call> {
    let (now, goal) = (
        api_zones(id, &update.live.value),
        api_zones(id, &update.planned),
    );
    let mut union = now.clone();
    union.extend(goal.iter().filter(|zone| !now.contains(zone)).cloned());
    let call = |zones: &[Value], effect| {
        let request = Request::new(CONTAINER, Method::Put, id.to_string())
            .body(json!({ "update": { "desiredLocations": zones } }));
        (Call::new(request).delivering(["node_locations"]))
            .locking(Lock::exclusive(id.to_string()))
            .with_effect(effect)
    };
    let add = (union.len() > now.len()).then(|| call(&union, Effect::InPlace));
    let remove = (union.len() > goal.len()).then(|| call(&goal, Effect::RemovesNodes));
    add.into_iter().chain(remove).collect()
}
