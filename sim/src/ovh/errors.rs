//! The API's two error envelopes.

use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::http::{Reply, Request};
use crate::shape::Shape;

pub(super) fn error(status: u16, class: &str, message: &str) -> Reply {
    Reply::json(status, &json!({ "class": class, "message": message }))
}

/// The envelope for a bad key, signature or timestamp.
pub(super) fn key_error(status: u16, code: &str, message: &str) -> Reply {
    let reason = if status == 400 {
        "Bad Request"
    } else {
        "Forbidden"
    };
    let http_code = format!("{status} {reason}");
    Reply::json(
        status,
        &json!({ "errorCode": code, "httpCode": http_code, "message": message }),
    )
}

pub(super) fn bad_request(message: &str) -> Reply {
    error(400, "Client::BadRequest", message)
}

pub(super) fn conflict(message: &str) -> Reply {
    error(409, "Client::Conflict", message)
}

pub(super) fn not_found(key: &str) -> Reply {
    let id = key.rsplit('/').next().unwrap_or_default();
    let message = format!("The requested object ({id}) does not exist");
    error(404, "Client::NotFound", &message)
}

pub(super) fn existing(cloud: &Cloud, key: &str) -> Result<Value, Reply> {
    cloud.get(key).cloned().ok_or_else(|| not_found(key))
}

pub(super) fn body(cloud: &Cloud, request: &Request, model: &Shape) -> Result<Value, Reply> {
    let body = (request.json()).map_err(|_| bad_request("Invalid JSON received"))?;
    model
        .check_as(&body, cloud.options.lenient)
        .map_err(|misfit| {
            let path = misfit.path.trim_start_matches('.');
            bad_request(&format!("[{path}] {}", misfit.problem))
        })?;
    Ok(body)
}
