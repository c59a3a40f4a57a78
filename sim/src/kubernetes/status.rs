//! The `Status` object that Kubernetes answers errors with.

use serde_json::{Value, json};

use crate::http::Reply;

pub(super) fn failure(code: u16, reason: &str, message: &str) -> Reply {
    failure_with(code, reason, message, json!({}))
}

pub(super) fn failure_with(code: u16, reason: &str, message: &str, details: Value) -> Reply {
    let status = json!({
        "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
        "message": message, "reason": reason, "details": details, "code": code,
    });
    Reply::json(code, &status)
}

pub(super) fn success(code: u16) -> Reply {
    Reply::json(
        code,
        &json!({ "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "code": code }),
    )
}

pub(super) fn bad_request(message: &str) -> Reply {
    failure(400, "BadRequest", message)
}

pub(super) fn not_found(plural: &str, name: &str) -> Reply {
    failure(404, "NotFound", &format!("{plural} \"{name}\" not found"))
}

pub(super) fn no_such_resource() -> Reply {
    failure(
        404,
        "NotFound",
        "the server could not find the requested resource",
    )
}
