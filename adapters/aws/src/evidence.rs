//! What EKS's own replies look like.

use trueup_adapter_sdk::{Evidence, Json, Request, Response, Value, segment};

use crate::api::{self, ERROR_TYPE};

pub static EVIDENCE: Evidence = Evidence {
    is_answer,
    is_not_found,
    witness,
};

/// A collection's path segment, the key of its list, an object's envelope, and its name and ARN.
const COLLECTIONS: [[&str; 5]; 4] = [
    ["clusters", "clusters", "cluster", "name", "arn"],
    [
        "node-groups",
        "nodegroups",
        "nodegroup",
        "nodegroupName",
        "nodegroupArn",
    ],
    ["addons", "addons", "addon", "addonName", "addonArn"],
    [
        "access-entries",
        "accessEntries",
        "accessEntry",
        "principalArn",
        "accessEntryArn",
    ],
];

fn is_answer(request: &Request, json: &Value) -> bool {
    let is = |path, name: &str| json.text(path).is_some_and(|own| segment(own) == name);
    let path: Vec<_> = request.path.split('/').collect();
    match path[..] {
        ["cluster-versions"] => json["clusterVersions"].is_array(),
        ["addons", "supported-versions"] => json["addons"].is_array(),
        [_, _, "updates", id] => is("update.id", id) && json.text("update.status").is_some(),
        [_, _, "pod-identity-associations", id] => is("association.associationId", id),
        [_, _, _, principal, "access-policies"] => {
            is("principalArn", principal) && json["associatedAccessPolicies"].is_array()
        }
        [collection] | [_, _, collection] => {
            (COLLECTIONS.iter()).any(|[own, list, ..]| *own == collection && json[list].is_array())
        }
        [.., collection, name] => name_in(collection, json).is_some_and(|it| segment(it) == name),
        [] => false,
    }
}

/// The name of the object in a reply, if it is one of this collection's.
pub(crate) fn name_in<'a>(collection: &str, json: &'a Value) -> Option<&'a str> {
    let [_, _, envelope, name, arn] = COLLECTIONS.iter().find(|[own, ..]| *own == collection)?;
    json[envelope].text(arn).and(json[envelope].text(name))
}

/// The name that a request to create an object in this collection asks for.
pub(crate) fn name_asked<'a>(collection: &str, body: &'a Value) -> Option<&'a str> {
    let [_, _, _, name, _] = COLLECTIONS.iter().find(|[own, ..]| *own == collection)?;
    body.text(name)
}

fn is_not_found(_: &Request, response: &Response) -> bool {
    match response.header(ERROR_TYPE) {
        Some(name) => name.contains("ResourceNotFoundException"),
        None => {
            let message = api::refusal(response).message;
            (message.starts_with("No ") && message.contains(" found "))
                || message.contains("could not be found")
        }
    }
}

/// The clusters of the same region.
fn witness(request: &Request) -> Request {
    let clusters = Request::get(api::EKS, "clusters").query("maxResults", "1");
    match request.region() {
        Some(region) => clusters.in_region(region),
        None => clusters,
    }
}
