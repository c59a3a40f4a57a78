//! What all types share: paths, statuses and errors.
//!
//! A cluster's id is `{project}/{cluster}`, and a pool's is `{project}/{cluster}/{pool}`.

use trueup_adapter_sdk::row::string;
use trueup_adapter_sdk::{
    Context, Document, Error, Exchange, Health, Json, Method, Outcome, Refusal, Request, Response,
    Result, Row, Value, from_segment, segment,
};

use crate::evidence;

pub(crate) const SERVICE: &str = "api";
pub(crate) const CURSOR: &str = "x-pagination-cursor";
pub(crate) const NEXT_CURSOR: &str = "x-pagination-cursor-next";
pub(crate) const QUERY_ID: &str = "x-ovh-queryid";

pub(crate) fn get(path: impl Into<String>) -> Request {
    Request::get(SERVICE, path)
}

pub(crate) fn request(method: Method, path: impl Into<String>) -> Request {
    Request::new(SERVICE, method, path)
}

pub(crate) fn project_row() -> Row {
    let doc = "The Public Cloud project's id. Defaults to `OVH_CLOUD_PROJECT_SERVICE`.";
    string("service_name", doc)
        .required()
        .or_setting("service_name")
        .replaces()
        .in_path()
}

pub(crate) fn cluster_row() -> Row {
    string("kube_id", "The cluster's id.")
        .required()
        .replaces()
        .in_path()
}

/// Gives a value that names no project the environment's.
pub(crate) fn add_project(cx: &Context, document: &mut Document) -> Result<()> {
    if document.is_known("service_name")
        && document.value.text("service_name").is_none()
        && let Some(project) = cx.setting("service_name")
    {
        document.value.put("service_name", project);
    }
    Ok(())
}

fn part(value: &Value, field: &str) -> Result<String> {
    let missing = || match field {
        "service_name" => Error::invalid(field, "set service_name, or OVH_CLOUD_PROJECT_SERVICE"),
        _ => Error::invalid(field, format!("{field} must not be empty")),
    };
    value.text(field).map(segment).ok_or_else(missing)
}

pub(crate) fn project_path(value: &Value) -> Result<String> {
    Ok(format!("cloud/project/{}", part(value, "service_name")?))
}

/// The id of the cluster that a pool or a restriction names.
pub(crate) fn cluster_id(value: &Value) -> Result<String> {
    Ok(format!(
        "{}/{}",
        part(value, "service_name")?,
        part(value, "kube_id")?
    ))
}

/// The path of the cluster or pool with this id.
pub(crate) fn path(id: &str) -> String {
    let parts = ["cloud/project", "kube", "nodepool"]
        .into_iter()
        .zip(id.split('/'));
    parts
        .flat_map(|(kind, id)| [kind, id])
        .collect::<Vec<_>>()
        .join("/")
}

/// Fills in the fields that only an id holds.
pub(crate) fn put_id_fields(value: &mut Value, id: &str, fields: &[&str]) {
    for (field, part) in fields.iter().zip(id.split('/')) {
        value.put(field, from_segment(part));
    }
}

/// The id of the object that a write was about, or that it made.
pub(crate) fn written_id(exchange: &Exchange) -> Result<String> {
    if let Some(id) = &exchange.id {
        return Ok(id.clone());
    }
    let mut parts: Vec<_> = exchange
        .request
        .path
        .split('/')
        .skip(2)
        .step_by(2)
        .map(String::from)
        .collect();
    if exchange.request.method == Method::Post {
        let created = exchange.response.json().unwrap_or_default();
        let id = created.text("id").filter(|_| evidence::is_object(&created));
        parts.push(id.map(segment).ok_or_else(|| unbelievable(exchange))?);
    }
    Ok(parts.join("/"))
}

/// Fails for a reply to an update or a delete that OVHcloud would not give. Most have no content.
pub(crate) fn expect_accepted(exchange: &Exchange) -> Result<()> {
    match exchange.response.json() {
        Ok(Value::Null | Value::Array(_)) => Ok(()),
        Ok(reply) if reply.text("message").is_some() => Ok(()),
        Ok(reply)
            if reply
                .text("id")
                .is_some_and(|id| exchange.request.path.contains(id)) =>
        {
            Ok(())
        }
        _ => Err(unbelievable(exchange)),
    }
}

fn unbelievable(exchange: &Exchange) -> Error {
    let why = "the reply is not what was written";
    Error::inconclusive(&exchange.request, exchange.response.status, why)
}

/// A read that is done by POST. `kubeconfig/reset` beside it would reinstall the nodes.
pub(crate) fn kubeconfig(cluster: &str) -> Request {
    request(Method::Post, format!("{}/kubeconfig", path(cluster)))
}

/// A deleted object may still be listed for a while.
pub(crate) fn exists(raw: &Value) -> bool {
    raw["status"] != "DELETED"
}

pub(crate) fn health(raw: &Value) -> Health {
    match raw.text("status").unwrap_or("UNKNOWN") {
        "READY" => Health::Ready,
        status @ ("SUSPENDED" | "USER_NODE_SUSPENDED_SERVICE") => Health::Failed(status.into()),
        status if status.ends_with("ERROR") => Health::Failed(status.into()),
        status => Health::Settling(status.into()),
    }
}

pub(crate) fn refusal(response: &Response) -> Refusal {
    let body = response.json().unwrap_or_default();
    let mut message = body.text("message").unwrap_or_default().to_owned();
    if let Some(code) = body.text("errorCode") {
        message = format!("{code}: {message}");
    }
    for (name, detail) in body["details"].as_object().into_iter().flatten() {
        message += &format!(" ({name}: {})", detail.as_str().unwrap_or_default());
    }
    Refusal {
        message,
        request_id: response.header(QUERY_ID).map(Into::into),
        transient: false,
    }
}

/// What becomes of a write that was not accepted.
pub(crate) fn refused(cx: &Context, exchange: &Exchange) -> Option<Outcome> {
    let Exchange {
        request, response, ..
    } = exchange;
    if response.is_success() {
        return None;
    }
    let error = cx.vendor_error(request, response);
    Some(match response.status {
        404 if request.method == Method::Delete => Outcome::Done,
        // A name clash has the same status, and waiting does not end it.
        409 if !error.message.contains("already exist") => Outcome::Busy(error.message),
        _ => Outcome::Failed(error),
    })
}

/// A catalogue, or `None` where it does not exist or these credentials may not read it.
pub(crate) fn catalogue(cx: &Context, path: String) -> Result<Option<Value>> {
    match cx.get(&get(path)) {
        Err(Error::Vendor(error)) if error.status == Some(403) => Ok(None),
        reply => reply,
    }
}
