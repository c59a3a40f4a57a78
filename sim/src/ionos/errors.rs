use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::http::{Reply, Request};
use crate::json::Fields;
use crate::shape::Shape;

pub(super) fn error(status: u16, code: &str, message: &str) -> Reply {
    let messages = [json!({ "errorCode": code, "message": message })];
    Reply::json(
        status,
        &json!({ "httpStatus": status, "messages": messages }),
    )
}

/// A property's value cannot be accepted.
pub(super) fn invalid(property: &str, problem: &str) -> Reply {
    error(
        422,
        "110",
        &format!("[(root).properties.{property}] {problem}"),
    )
}

/// It has the status of a validation error; only the code tells them apart.
pub(super) fn wrong_state(state: &str) -> Reply {
    let message = format!("[VDC-14-1832] Operation cannot be executed in state {state}");
    error(422, "200", &message)
}

pub(super) fn not_found() -> Reply {
    error(404, "309", "Resource does not exist")
}

pub(super) fn existing(cloud: &Cloud, key: &str) -> Result<Value, Reply> {
    cloud.get(key).cloned().ok_or_else(not_found)
}

/// A cluster or pool, if it can take a write now.
pub(super) fn at_rest(cloud: &Cloud, key: &str) -> Result<Value, Reply> {
    let object = existing(cloud, key)?;
    match object.text("metadata.state") {
        state if state == "ACTIVE" || state.starts_with("FAILED") => Ok(object),
        state => Err(wrong_state(state)),
    }
}

/// The properties in a request: bare in a PATCH, and wrapped otherwise.
pub(super) fn properties(
    cloud: &Cloud,
    request: &Request,
    model: &'static Shape,
) -> Result<Value, Reply> {
    let content_type = request.header("content-type").unwrap_or_default();
    if !content_type.starts_with("application/json") {
        return Err(error(415, "318", "Unsupported media type"));
    }
    let mut body =
        (request.json()).map_err(|_| error(400, "122", "Failed to parse request body"))?;
    let (root, properties) = match body.get_mut("properties") {
        _ if request.method == "PATCH" => ("(root)", body),
        Some(properties) => ("(root).properties", properties.take()),
        None => {
            return Err(error(
                422,
                "100",
                "[(root).properties] Attribute is required",
            ));
        }
    };
    model
        .check_as(&properties, cloud.options.lenient)
        .map_err(|misfit| {
            error(
                422,
                "100",
                &format!("[{root}{}] {}", misfit.path, misfit.problem),
            )
        })?;
    Ok(properties)
}
