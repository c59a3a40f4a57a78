//! Requests to the resource manager, and its errors.

pub(crate) use trueup_adapter_sdk::schemes::azure::ARM;
use trueup_adapter_sdk::{Context, Json, Method, Refusal, Request, Response, Result, Value};

const API_VERSION: &str = "2025-10-01";
pub(crate) const ANY_TAG: &str = "*";

pub(crate) fn request(method: Method, path: impl Into<String>) -> Request {
    Request::new(ARM, method, path).query("api-version", API_VERSION)
}

pub(crate) fn get(path: impl Into<String>) -> Request {
    request(Method::Get, path)
}

/// A PUT that never overwrites.
pub(crate) fn put_new(path: impl Into<String>, body: Value) -> Request {
    let put = request(Method::Put, path).body(body);
    put.header("If-None-Match", ANY_TAG)
}

/// A PUT that fails if the object has been written since `live` was read. Where AKS gives no tag,
/// it at least cannot bring back an object that has been deleted.
pub(crate) fn put_over(path: impl Into<String>, live: &Value, body: Value) -> Request {
    let put = request(Method::Put, path).body(body);
    put.header("If-Match", live.text("eTag").unwrap_or(ANY_TAG))
}

/// The request for the page after this one. That page may be empty.
pub(crate) fn next_page(_: &Request, _: &Response, page: &Value, _: usize) -> Option<Request> {
    let link = page.text("nextLink")?;
    let start = link.find("subscriptions/").unwrap_or_default();
    Some(Request::link(ARM, &link[start..]))
}

pub(crate) fn list(cx: &Context, path: String) -> Result<Option<Vec<Value>>> {
    cx.list(get(path), "value", next_page)
}

/// The resource manager wraps an error in `error`, and AKS itself does not.
pub(crate) fn error_in(response: &Response) -> Value {
    let mut body = response.json().unwrap_or_default();
    match body.pull("error") {
        Value::Null => body,
        error => error,
    }
}

/// An error's code and message, if it has either.
pub(crate) fn describe(error: &Value) -> String {
    let parts = ["code", "message"].into_iter();
    let parts: Vec<_> = parts.filter_map(|key| error.text(key)).collect();
    parts.join(": ")
}

pub(crate) fn refusal(response: &Response) -> Refusal {
    let error = error_in(response);
    let message = error.text("message").unwrap_or_default();
    // `OperationNotAllowed` is also the code for what is never allowed.
    let is_busy = matches!(response.status, 400 | 409)
        && (error["code"] == "EtagMismatch" || message.contains("in progress"));
    Refusal {
        message: describe(&error),
        request_id: response.header("x-ms-request-id").map(Into::into),
        transient: is_busy || matches!(response.status, 412 | 429),
    }
}

/// Gives a path its value, unless it has one.
pub(crate) fn fill(object: &mut Value, path: &str, value: impl Into<Value>) {
    let value = value.into();
    if object.at(path).is_null() && !value.is_null() {
        object.put(path, value);
    }
}
