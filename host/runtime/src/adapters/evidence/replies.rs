//! Replies that say nothing, whatever was asked.

use trueup_core::{Method, Request, Response, VendorError};

use super::names::Names;
use crate::adapters::AdapterError;
use crate::gateway::Exchange;

/// How far into a body a web page shows what it is.
const PAGE_START_BYTES: usize = 512;
const PAGE_TAGS: [&str; 6] = ["<!doctype html", "<html", "<head", "<body", "<title", "<h1"];

pub(super) fn is_success(response: &Response) -> bool {
    (200..300).contains(&response.status)
}

pub(super) fn is_not_found(response: &Response) -> bool {
    matches!(response.status, 404 | 410)
}

pub(super) fn is_json(response: &Response) -> bool {
    response.body.trim_start().starts_with(['{', '['])
}

fn is_page(response: &Response) -> bool {
    let body = response.body.trim_start().as_bytes();
    body.starts_with(b"<") && {
        let start = body[..body.len().min(PAGE_START_BYTES)].to_ascii_lowercase();
        let start = String::from_utf8_lossy(&start);
        PAGE_TAGS.iter().any(|tag| start.contains(tag))
    }
}

fn is_empty_object(response: &Response) -> bool {
    let inside = (response.body.trim().strip_prefix('{')).and_then(|rest| rest.strip_suffix('}'));
    is_success(response) && inside.is_some_and(|inside| inside.trim_start().is_empty())
}

/// What is wrong with a read's reply that an adapter could take for an answer.
pub(super) fn junk(response: &Response) -> Option<&'static str> {
    if is_not_found(response) && is_page(response) {
        Some("the reply is a web page, not the API's word on an object; check the endpoint")
    } else if !is_success(response) || response.status == 204 {
        None
    } else if is_page(response) {
        Some("the reply is a web page; check the endpoint")
    } else {
        matches!(response.body.trim(), "" | "null").then_some("the reply is empty")
    }
}

/// The body is left out, since a reply that is not understood may hold anything.
pub(super) fn inconclusive(request: &Request, response: &Response, why: &str) -> AdapterError {
    AdapterError::Inconclusive(VendorError {
        request: request.to_string(),
        status: Some(response.status),
        message: why.to_owned(),
        request_id: None,
    })
}

pub(super) fn doubt(exchange: &Exchange, why: &str) -> AdapterError {
    inconclusive(&exchange.request, &exchange.response, why)
}

pub(in crate::adapters) fn refuse_junk(exchanges: &[Exchange]) -> Result<(), AdapterError> {
    exchanges.iter().try_for_each(|exchange| {
        junk(&exchange.response).map_or(Ok(()), |why| Err(doubt(exchange, why)))
    })
}

pub(in crate::adapters) fn refuse_empty_objects(
    exchanges: &[Exchange],
) -> Result<(), AdapterError> {
    let empty = exchanges.iter().find(|it| is_empty_object(&it.response));
    empty.map_or(Ok(()), |empty| Err(doubt(empty, "the reply is empty")))
}

/// An adapter that stumbled over junk has no bug to report, and may do better with a fresh reply.
pub(in crate::adapters) fn blame_junk(error: AdapterError, exchanges: &[Exchange]) -> AdapterError {
    match error {
        // `{}` may be an empty list, which does not excuse a mistake in the files.
        AdapterError::Invalid(_) => refuse_junk(exchanges).err().unwrap_or(error),
        AdapterError::Internal(_) | AdapterError::Sandbox(_) => {
            let checked = refuse_junk(exchanges).and_then(|()| refuse_empty_objects(exchanges));
            checked.err().unwrap_or(error)
        }
        _ => error,
    }
}

/// Why a write's reply is as good as lost, so that only a read can tell what became of the write.
/// That goes for any 404 to a delete, which adapters take to mean that the object is gone.
pub(in crate::adapters) fn lost_write(request: &Request, response: &Response) -> Option<String> {
    let status = response.status;
    if (is_success(response) || is_not_found(response)) && is_page(response) {
        Some(format!("{request} answered {status} with a web page"))
    } else {
        (request.method == Method::Delete && is_not_found(response))
            .then(|| format!("{request} answered {status}"))
    }
}

/// A create's reply must not hand the engine an object with another name than it asked for.
pub(in crate::adapters) fn refuse_misnamed_creation(
    id: &str,
    request: &Request,
    response: &Response,
) -> Result<(), AdapterError> {
    let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap_or_default();
    let asked = json(request.body.as_deref().unwrap_or_default());
    let made = json(&response.body);
    // A reply may be an operation with a name of its own, from which no id was taken.
    let is_the_object = ["id", "name"]
        .iter()
        .any(|key| made[key].as_str().is_some_and(|own| Names::of(id).is(own)));
    match (asked["name"].as_str(), made["name"].as_str()) {
        (Some(asked), Some(made))
            if is_the_object && !made.eq_ignore_ascii_case(asked) && !Names::of(asked).is(made) =>
        {
            let why = "the reply is an object with another name";
            Err(inconclusive(request, response, why))
        }
        _ => Ok(()),
    }
}
