//! Refusals. The resource manager wraps its own in `error`, and AKS itself answers flat.

use serde_json::json;

use crate::http::Reply;

pub(super) type Result<T> = std::result::Result<T, Reply>;

pub(super) fn from_manager(status: u16, code: &str, message: impl Into<String>) -> Reply {
    let error = json!({ "code": code, "message": message.into() });
    Reply::json(status, &json!({ "error": error }))
}

pub(super) fn from_service(status: u16, code: &str, message: impl Into<String>) -> Reply {
    let body = json!({ "code": code, "details": null, "message": message.into(), "subcode": "" });
    Reply::json(status, &body)
}

pub(super) fn invalid(code: &str, message: impl Into<String>) -> Reply {
    from_service(400, code, message)
}

/// Refuses with `InvalidParameter` unless the rule holds.
pub(super) fn require(holds: bool, message: &str) -> Result<()> {
    match holds {
        true => Ok(()),
        false => Err(invalid("InvalidParameter", message)),
    }
}

pub(super) fn unchangeable(path: &str) -> Reply {
    let message = format!("Changing property '{path}' is not allowed.");
    invalid("PropertyChangeNotAllowed", message)
}

pub(super) fn busy(code: &str, state: &str, name: &str) -> Reply {
    let message = format!(
        "Operation is not allowed because there's an in progress operation ({state}) on {name}. \
         Please wait for it to finish before starting a new operation."
    );
    from_service(409, code, message)
}

pub(super) fn throttled() -> Reply {
    from_service(429, "Throttled", "The request limit has been exceeded.")
}
