//! What Google's own replies look like.

use trueup_adapter_sdk::{Evidence, Json, Request, Response, Value};

use crate::provider::{COMPUTE, CONTAINER};

pub static EVIDENCE: Evidence = Evidence {
    is_answer,
    is_not_found,
    witness,
};

/// A cluster or a pool has at least one of these from the moment that it is created.
pub(crate) const SUBSTANCE: [&str; 4] = ["currentMasterVersion", "network", "config", "version"];

fn is_answer(request: &Request, json: &Value) -> bool {
    let has = |key: &str| !json[key].is_null();
    let mut path = request.path.rsplit('/');
    let (last, collection) = (path.next().unwrap_or_default(), path.next());
    let is_named = json["name"] == last;
    match (collection.unwrap_or_default(), last) {
        ("clusters" | "nodePools", _) => {
            is_named && has("status") && SUBSTANCE.into_iter().any(has)
        }
        ("operations", _) => is_named && has("status"),
        ("instanceGroupManagers", _) => is_named && (has("targetSize") || has("instanceGroup")),
        (_, "serverConfig") => has("validMasterVersions") || has("channels"),
        (_, "zones" | "machineTypes") => has("items") || has("kind"),
        // Google leaves out an empty list, so `{}` is one.
        _ => json.is_object(),
    }
}

fn is_not_found(_: &Request, response: &Response) -> bool {
    response
        .json()
        .is_ok_and(|json| json["error"]["code"] == 404)
}

/// Not the list of clusters: it is `{}` when empty, and otherwise holds every pool of each.
fn witness(request: &Request) -> Request {
    let start = |segments| {
        let segments: Vec<_> = request.path.split('/').take(segments).collect();
        segments.join("/")
    };
    match request.service == COMPUTE {
        true => Request::get(COMPUTE, format!("{}/zones", start(2))).query("maxResults", "1"),
        false => Request::get(CONTAINER, format!("{}/serverConfig", start(4))),
    }
}

/// Whether a write's reply is an operation. Clusters and pools have a name and a status too.
pub(crate) fn is_operation(json: &Value) -> bool {
    json.text("status").is_some() && SUBSTANCE.iter().all(|key| json[key].is_null())
}
