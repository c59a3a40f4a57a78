//! What Azure's own replies look like.

use trueup_adapter_sdk::{Evidence, Json, Request, Response, Value};

use crate::arm;

pub static EVIDENCE: Evidence = Evidence {
    is_answer,
    is_not_found,
    witness,
};

/// A write's reply is held to this too.
pub(crate) fn is_answer(request: &Request, json: &Value) -> bool {
    let path = percent_decoded(&request.path).to_lowercase();
    let parts: Vec<_> = path.split('/').collect();
    // Two clusters may share a name, and so may their pools, so the whole id has to be the path.
    let is_it = || (json.text("id")).is_some_and(|id| id.to_lowercase() == format!("/{path}"));
    match parts[..] {
        ["subscriptions", _] => json.text("subscriptionId").is_some(),
        [.., "locations", _, "operations", _] => json.text("status").is_some(),
        [.., "locations", _, "kubernetesversions"] => json["values"].is_array(),
        [_, _, _, _, _, _, "managedclusters", _] | [_, _, _, _, _, _, _, _, "agentpools", _] => {
            is_it() && json.text("properties.provisioningState").is_some()
        }
        [.., "maintenanceconfigurations", _] => is_it() && json["properties"].is_object(),
        [.., last] if last.ends_with("credential") => json["kubeconfigs"].is_array(),
        _ => json["value"].is_array(),
    }
}

pub(crate) fn percent_decoded(path: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(path);
    decoded.decode_utf8_lossy().into_owned()
}

/// A subscription that is not found says nothing about what is in it.
fn is_not_found(_: &Request, response: &Response) -> bool {
    let error = arm::error_in(response);
    error
        .text("code")
        .is_some_and(|code| code.ends_with("NotFound") && code != "SubscriptionNotFound")
}

/// The subscription itself, which does not count against AKS's limits.
fn witness(request: &Request) -> Request {
    let subscription: Vec<_> = request.path.split('/').take(2).collect();
    arm::get(subscription.join("/")).query("api-version", "2022-12-01")
}
