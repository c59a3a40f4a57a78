//! Replies that the vendor never gave, as a gateway, a cache or a wrong endpoint might.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::http::Reply;
use crate::json::Fields;

const STRANGER_ID: &str = "5712a96e-0000-4000-8000-000000000000";
const STRANGER_NAME: &str = "stranger";
/// Where the vendors, and Kubernetes, keep an object's name.
const NAMES: [&str; 3] = ["name", "properties.name", "metadata.name"];

/// The body of a 200 that is not what was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Junk {
    /// `{}`.
    EmptyObject,
    /// No bytes at all.
    Nothing,
    /// A sign-in page.
    Html,
    /// An object like the true one, with another id and name.
    OtherObject,
}

impl Junk {
    pub const ALL: [Self; 4] = [
        Self::EmptyObject,
        Self::Nothing,
        Self::Html,
        Self::OtherObject,
    ];

    /// `truth` is the vendor's own reply, if it saw the request.
    pub(crate) fn reply(self, truth: Option<&Reply>) -> Reply {
        match self {
            Self::EmptyObject => Reply::ok(&json!({})),
            Self::Nothing => Reply::empty(200),
            Self::Html => Reply::text(200, "text/html", page("Sign in to continue")),
            Self::OtherObject => Reply::ok(&stranger(truth)),
        }
    }
}

/// The body of a 404 from something other than the vendor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Foreign {
    /// A web server's page.
    Html,
    /// An API gateway's JSON, which is in no vendor's envelope.
    Json,
}

impl Foreign {
    pub const ALL: [Self; 2] = [Self::Html, Self::Json];

    pub(crate) fn reply(self) -> Reply {
        match self {
            Self::Html => Reply::text(404, "text/html", page("404 Not Found")),
            Self::Json => Reply::json(404, &json!({ "message": "no route matches this path" })),
        }
    }
}

pub(crate) fn page(title: &str) -> String {
    format!("<html><head><title>{title}</title></head><body><h1>{title}</h1></body></html>")
}

fn stranger(truth: Option<&Reply>) -> Value {
    let mut object = truth
        .and_then(successful_json)
        .filter(|object| object.has("id") || NAMES.iter().any(|path| object.has(path)))
        .unwrap_or_else(|| json!({ "id": STRANGER_ID, "name": STRANGER_NAME }));
    let ids = ["id", "href"].map(|path| (path, STRANGER_ID));
    let names = NAMES.into_iter().chain(["selfLink"]);
    for (path, last) in names.map(|path| (path, STRANGER_NAME)).chain(ids) {
        if object.has(path) {
            // A link keeps its form, and only its last segment names the object.
            let text = object.text(path);
            let kept = text.rfind('/').map_or("", |slash| &text[..=slash]);
            let changed = format!("{kept}{last}");
            object.set(path, changed);
        }
    }
    object
}

/// The reply without the object of this name or id in any of its lists, or `None` if none has it.
pub(crate) fn shortened(cloud: &Cloud, truth: &Reply, name: &str) -> Option<Reply> {
    let mut body = successful_json(truth)?;
    // OVHcloud lists clusters as bare ids, and a shallow list of IONOS has no names either.
    let ids: Vec<_> = (cloud.under("").map(|(_, object)| object))
        .filter(|object| is_named(object, name) && object.has("id"))
        .map(|object| object.at("id"))
        .collect();
    let is_hidden =
        |item: &Value| is_named(item, name) || ids.contains(&item) || ids.contains(&item.at("id"));
    leave_out(&mut body, &is_hidden).then(|| Reply::json(truth.status, &body))
}

fn leave_out(value: &mut Value, is_hidden: &impl Fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => {
            let before = items.len();
            items.retain(|item| !is_hidden(item));
            let shorter = items.len() < before;
            items
                .iter_mut()
                .fold(shorter, |found, item| leave_out(item, is_hidden) | found)
        }
        Value::Object(members) => {
            let found = members
                .values_mut()
                .fold(false, |found, member| leave_out(member, is_hidden) | found);
            // Scaleway's count would give the gap away.
            if let Some(count) = members.get_mut("total_count").filter(|_| found) {
                *count = (count.number("") - 1).into();
            }
            found
        }
        _ => false,
    }
}

fn is_named(object: &Value, name: &str) -> bool {
    object.at("id") == name || NAMES.iter().any(|path| object.at(path) == name)
}

fn successful_json(reply: &Reply) -> Option<Value> {
    serde_json::from_str(&reply.body)
        .ok()
        .filter(|_| reply.status < 300)
}
