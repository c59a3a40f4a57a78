//! Tags, which change at once and go by an object's ARN.

use serde_json::{Value, json};

use super::call::Call;
use super::errors::{error, require};
use super::models;
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply};
use crate::json::Fields;

const MOST_TAGS: usize = 50;
const OWN_ARNS: [&str; 4] = ["arn", "nodegroupArn", "addonArn", "accessEntryArn"];

/// For the tags in a request.
pub(super) fn check(tags: &Value) -> Result<(), Reply> {
    let Some(tags) = tags.as_object() else {
        return Ok(());
    };
    let is_valid = |(key, value): (&String, &Value)| {
        (1..=128).contains(&key.chars().count())
            && !key.starts_with("aws:")
            && value.text("").chars().count() <= 256
    };
    require(
        tags.len() <= MOST_TAGS && tags.iter().all(is_valid),
        "There can be 50 tags, with keys of up to 128 characters that do not start with aws:",
    )
}

pub(super) fn handle(cloud: &mut Cloud, call: &Call, arn: &str) -> Outcome {
    let mut all = cloud.under(&format!("{}/", call.clusters()));
    let found = all.find(|(_, it)| OWN_ARNS.iter().any(|name| it[name] == arn));
    let (key, mut object) = (found.map(|(key, it)| (key.to_owned(), it.clone())))
        .ok_or_else(|| error(404, "NotFoundException", "The resource was not found."))?;
    drop(all);
    let nothing = || error(400, "BadRequestException", "At least one tag is required.");
    match call.request.method.as_str() {
        "GET" => return Ok(Reply::ok(&json!({ "tags": object["tags"] }))),
        "POST" => {
            let sent = call.body(&models::TAGS)?;
            if sent["tags"] == json!({}) {
                return Err(nothing());
            }
            check(&sent["tags"])?;
            object.overlay("tags", &sent["tags"]);
        }
        _ => {
            let pairs = url::form_urlencoded::parse(call.request.query.as_bytes());
            let keys: Vec<_> = pairs.filter(|(name, _)| name == "tagKeys").collect();
            if keys.is_empty() {
                return Err(nothing());
            }
            for (_, key) in keys {
                require(!key.starts_with("aws:"), "System tags cannot be removed.")?;
                if let Some(tags) = object["tags"].as_object_mut() {
                    tags.remove(&*key);
                }
            }
        }
    }
    cloud.put(&key, object);
    Ok(Reply::ok(&json!({})))
}
