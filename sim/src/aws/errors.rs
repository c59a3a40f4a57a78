//! EKS's error replies. The error's name travels in a header, and its text in `message`.

use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::http::Reply;

pub(super) fn error(status: u16, name: &str, message: &str) -> Reply {
    Reply::json(status, &json!({ "message": message })).with_header("x-amzn-errortype", name)
}

pub(super) fn invalid(message: &str) -> Reply {
    error(400, "InvalidParameterException", message)
}

/// The parameters are fine, and the object's state does not allow them.
pub(super) fn not_allowed(message: &str) -> Reply {
    error(400, "InvalidRequestException", message)
}

pub(super) fn in_use(message: &str) -> Reply {
    error(409, "ResourceInUseException", message)
}

pub(super) fn missing(message: &str) -> Reply {
    error(404, "ResourceNotFoundException", message)
}

pub(super) fn require(holds: bool, message: &str) -> Result<(), Reply> {
    holds.then_some(()).ok_or_else(|| invalid(message))
}

pub(super) fn existing(cloud: &Cloud, key: &str) -> Result<Value, Reply> {
    cloud.get(key).cloned().ok_or_else(|| {
        let mut parts = key.rsplit('/');
        let name = parts.next().unwrap_or_default();
        missing(&match parts.next().unwrap_or_default() {
            "clusters" => format!("No cluster found for name: {name}."),
            "node-groups" => format!("No node group found for name: {name}."),
            "addons" => format!("No addon: {name} found in cluster."),
            "access-entries" => "The specified principalArn could not be found.".to_owned(),
            _ => "The specified resource could not be found.".to_owned(),
        })
    })
}
