//! What OVHcloud's own replies look like.

use trueup_adapter_sdk::{Evidence, Json, Request, Response, Value, segment};

use crate::api::{self, QUERY_ID};

pub static EVIDENCE: Evidence = Evidence {
    is_answer,
    is_not_found,
    witness,
};

fn is_answer(request: &Request, json: &Value) -> bool {
    let is_list_of = |is_item: fn(&Value) -> bool| {
        (json.as_array()).is_some_and(|items| items.iter().all(is_item))
    };
    match request.path.split('/').skip(3).collect::<Vec<_>>()[..] {
        [] if request.path == "cloud/project" => is_list_of(Value::is_string),
        ["kube"] | ["kube", _, "ipRestrictions"] => is_list_of(Value::is_string),
        ["kube", _, "nodepool"] => is_list_of(is_object),
        ["kube", id] | ["kube", _, "nodepool", id] => {
            is_object(json)
                && json
                    .text("id")
                    .is_some_and(|own| segment(own).eq_ignore_ascii_case(id))
        }
        ["kube", _, "kubeconfig"] => json.text("content").is_some(),
        [.., "nodes" | "flavors" | "regions"] => json.is_array(),
        _ => true,
    }
}

/// Whether it is a cluster or a pool.
pub(crate) fn is_object(json: &Value) -> bool {
    let has = |key| json.text(key).is_some();
    has("id") && has("status") && (has("region") || has("flavor"))
}

fn is_not_found(_: &Request, response: &Response) -> bool {
    let json = response.json().unwrap_or_default();
    json.text("message").is_some()
        && (json.text("class").is_some() || response.header(QUERY_ID).is_some())
}

/// The project's clusters. A wrong path gets the same envelope as a deleted cluster does.
fn witness(request: &Request) -> Request {
    let project: Vec<_> = request.path.split('/').take(3).collect();
    api::get(format!("{}/kube", project.join("/")))
}
