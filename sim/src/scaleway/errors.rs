//! The API's refusals: a flat object with a `message` and usually a `type`.

use serde_json::{Value, json};

use crate::http::Reply;

pub(super) fn plain(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({ "message": message }))
}

pub(super) fn not_found(resource: &str, id: &str) -> Reply {
    let body = json!({
        "type": "not_found", "message": "resource is not found",
        "resource": resource, "resource_id": id,
    });
    Reply::json(404, &body)
}

/// `reason` is `required`, `format`, `constraint` or `unknown`.
pub(super) fn invalid(argument: &str, reason: &str, help: &str) -> Reply {
    let body = json!({
        "type": "invalid_arguments", "message": "invalid argument(s)",
        "details": [{ "argument_name": argument, "reason": reason, "help_message": help }],
    });
    Reply::json(400, &body)
}

/// Refuses `argument` unless the constraint `holds`.
pub(super) fn ensure(holds: bool, argument: &str, help: &str) -> Result<(), Reply> {
    if holds {
        Ok(())
    } else {
        Err(invalid(argument, "constraint", help))
    }
}

pub(super) fn transient(resource: &str, id: &str, state: &str) -> Reply {
    let body = json!({
        "type": "transient_state", "message": "resource is in a transient state",
        "resource": resource, "resource_id": id, "current_state": state,
    });
    Reply::json(409, &body)
}

/// Refuses a write to an object whose status is one of `states`.
pub(super) fn unless_busy(resource: &str, object: &Value, states: &[&str]) -> Result<(), Reply> {
    match object["status"].as_str() {
        Some(state) if states.contains(&state) => Err(transient(
            resource,
            object["id"].as_str().unwrap_or_default(),
            state,
        )),
        _ => Ok(()),
    }
}

pub(super) fn still_in_use(help: &str) -> Reply {
    let body = json!({
        "type": "precondition_failed", "message": "precondition is not respected",
        "precondition": "resource_still_in_use", "help_message": help,
    });
    Reply::json(412, &body)
}

pub(super) fn denied(reason: &str) -> Reply {
    let body = json!({
        "type": "denied_authentication", "message": "authentication is denied",
        "method": "api_key", "reason": reason,
    });
    Reply::json(401, &body)
}
