//! What IONOS's own replies look like.

use trueup_adapter_sdk::{Evidence, Json, Request, Response, Value, segment};

use crate::api::SERVICE;

pub static EVIDENCE: Evidence = Evidence {
    is_answer,
    is_not_found,
    witness,
};

fn is_answer(request: &Request, json: &Value) -> bool {
    match request.path.split('/').collect::<Vec<_>>()[..] {
        ["k8s", "versions"] => json.is_array(),
        ["requests", _, "status"] => json.text("metadata.status").is_some(),
        [_, id] | [_, _, _, id] => {
            is_object(json)
                && json
                    .text("id")
                    .is_some_and(|own| segment(own).eq_ignore_ascii_case(id))
        }
        // An empty collection may have no `items`, and without a depth they are bare references.
        _ => {
            let has_depth = request.query.iter().any(|(name, _)| name == "depth");
            (json["items"].is_array() || json["type"] == "collection")
                && (!has_depth || json.items("items").iter().all(is_object))
        }
    }
}

/// Whether it is an envelope with something in it.
pub(crate) fn is_object(json: &Value) -> bool {
    let mut properties = json["properties"].as_object().into_iter().flatten();
    json.text("id").is_some() && properties.any(|(key, _)| key != "name")
}

fn is_not_found(_: &Request, response: &Response) -> bool {
    (response.json()).is_ok_and(|json| json["httpStatus"] == 404 && json["messages"].is_array())
}

/// The top-level collection. A wrong path gets the same envelope as a deleted object does.
fn witness(request: &Request) -> Request {
    let first = request.path.split('/').next();
    let collection = first
        .filter(|it| matches!(*it, "k8s" | "ipblocks"))
        .unwrap_or("datacenters");
    Request::get(SERVICE, collection)
}
