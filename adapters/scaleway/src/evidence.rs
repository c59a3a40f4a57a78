//! What Scaleway's own replies look like.

use trueup_adapter_sdk::{Evidence, Json, Request, Response, Value};

use crate::api::{self, CLUSTERS, INSTANCES, NETWORKS};

pub static EVIDENCE: Evidence = Evidence {
    is_answer,
    is_not_found,
    witness,
};

fn is_answer(request: &Request, json: &Value) -> bool {
    let is_list = |member: &str| json[member.replace('-', "_")].is_array();
    match request.path.split('/').skip(4).collect::<Vec<_>>()[..] {
        [member @ ("clusters" | "pools" | "instances" | "private-networks")]
        | [_, _, member @ "pools"] => {
            is_list(member) && json.items(&member.replace('-', "_")).iter().all(is_object)
        }
        ["clusters" | "pools" | "instances" | "private-networks", id] => {
            is_object(json)
                && json
                    .text("id")
                    .is_some_and(|own| own.eq_ignore_ascii_case(id))
        }
        [_, _, "kubeconfig" | "certificate"] => json.text("content").is_some(),
        [_, _, "acls"] => is_list("rules"),
        [_, _, "available-types"] => is_list("cluster_types"),
        ["database-engines"] => is_list("engines"),
        [member @ ("versions" | "cluster-types" | "node-types" | "ips")]
        | [_, _, member @ ("nodes" | "users")] => is_list(member),
        _ => json.is_object(),
    }
}

/// Whether it is a cluster, a pool, a database or a network. The last has no status.
pub(crate) fn is_object(json: &Value) -> bool {
    let has = |key| json.text(key).is_some();
    has("id") && has("region") && (has("status") || json["subnets"].is_array())
}

fn is_not_found(request: &Request, response: &Response) -> bool {
    let json = response.json().unwrap_or_default();
    let is_asked_for = |id| {
        request
            .path
            .split('/')
            .any(|part| part.eq_ignore_ascii_case(id))
    };
    json["type"] == "not_found" && json.text("resource_id").is_none_or(is_asked_for)
}

/// The product's main collection, in the same region.
fn witness(request: &Request) -> Request {
    let collection = match request.path.split('/').next() {
        Some("rdb") => INSTANCES,
        Some("vpc") => NETWORKS,
        _ => CLUSTERS,
    };
    let place = request.path.split('/').nth(3).unwrap_or_default();
    api::get(collection.all(crate::ids::region_of(place))).query("page_size", "1")
}
