//! Google's errors, its long-running operations, and the health of what they work on.

use trueup_adapter_sdk::{
    Context, Error, Exchange, Health, Json, Method, Outcome, Progress, Refusal, Request, Response,
    Result, Step, Value, VendorError,
};

use crate::evidence::is_operation;
use crate::provider::CONTAINER;

/// A new operation can read as missing for a moment, and an old one is forgotten. After this many
/// such polls, the read-back is left to judge.
const MISSING_POLLS: usize = 5;
/// Appended to the continuation for each of them.
const MISSED: char = '?';
/// Starts the ending of a continuation that tells the host how many nodes are done.
const NODES: &str = "#nodes=";

pub(crate) fn refusal(response: &Response) -> Refusal {
    let error = response.json().unwrap_or_default().pull("error");
    let request_id = error
        .items("details")
        .iter()
        .find_map(|one| one.text("requestId"));
    Refusal {
        message: error.text("message").unwrap_or_default().into(),
        request_id: request_id.map(Into::into),
        transient: response.status == 429 || will_pass(&error),
    }
}

/// Whether nothing was written, and a request made from a fresh read may yet succeed. Most failed
/// preconditions are final, so only those that are known to pass count.
fn will_pass(error: &Value) -> bool {
    const REASONS: [&str; 5] = [
        "CLUSTER_ALREADY_HAS_OPERATION",
        "CONCURRENT_OPERATIONS_QUOTA_EXCEEDED",
        "operationInProgress",
        "rateLimitExceeded",
        "resourceNotReady",
    ];
    const PRECONDITIONS: [&str; 5] = [
        "incompatible operation",
        "currently being created, deleted, updated or repaired",
        "Please wait and try again",
        "fingerprint",
        "resource version",
    ];
    let message = error.text("message").unwrap_or_default();
    let mut details = error.items("details").iter().chain(error.items("errors"));
    details.any(|detail| REASONS.contains(&detail.text("reason").unwrap_or_default()))
        || match error.text("status") {
            Some("ABORTED") => true,
            Some("FAILED_PRECONDITION") => PRECONDITIONS.iter().any(|one| message.contains(one)),
            _ => message.starts_with("Quota exceeded") && message.contains("per minute"),
        }
}

pub(crate) fn follow(cx: &Context, step: &Step) -> Result<Progress> {
    match step {
        Step::Replied(exchange) => replied(cx, exchange),
        Step::Resumed(continuation) => poll(cx, continuation).map(Into::into),
    }
}

fn replied(
    cx: &Context,
    Exchange {
        request, response, ..
    }: &Exchange,
) -> Result<Progress> {
    if response.status == 404 && request.method == Method::Delete {
        return Ok(Outcome::Done.into());
    }
    if !response.is_success() {
        return Ok(match cx.error(request, response) {
            Error::Transient(error) => Outcome::Busy(error.message),
            _ => Outcome::Failed(cx.vendor_error(request, response)),
        }
        .into());
    }
    let operation = response.json().unwrap_or_default();
    let Some(name) = operation.text("name").filter(|_| is_operation(&operation)) else {
        let why = "the reply is no operation";
        return Err(Error::inconclusive(request, response.status, why));
    };
    let location = request
        .path
        .split('/')
        .take(4)
        .collect::<Vec<_>>()
        .join("/");
    let path = format!(
        "{location}/operations/{}",
        trueup_adapter_sdk::segment(name)
    );
    let created = (request.body.as_ref())
        .and_then(|body| body.text("cluster.name").or(body.text("nodePool.name")));
    Ok(Progress {
        id: created.map(|name| format!("{}/{name}", request.path)),
        outcome: outcome(&operation, &path),
    })
}

fn poll(cx: &Context, continuation: &str) -> Result<Outcome> {
    let continuation = continuation.split(NODES).next().unwrap_or_default();
    let path = continuation.trim_end_matches(MISSED);
    Ok(match cx.get(&Request::get(CONTAINER, path))? {
        Some(operation) => outcome(&operation, path),
        None if continuation.len() - path.len() >= MISSING_POLLS => Outcome::Done,
        None => Outcome::Poll(format!("{continuation}{MISSED}")),
    })
}

/// A failed operation is still `DONE`, with the cause in either of two places.
fn outcome(operation: &Value, path: &str) -> Outcome {
    if operation.text("status") != Some("DONE") {
        return Outcome::Poll(match metric(operation, "NODES_TOTAL") {
            0 => path.to_owned(),
            total => format!("{path}{NODES}{}/{total}", metric(operation, "NODES_DONE")),
        });
    }
    let message = match operation
        .text("error.message")
        .or(operation.text("statusMessage"))
    {
        Some(message) => message.to_owned(),
        None if operation.at("error.code").is_null() => return Outcome::Done,
        None => format!(
            "the operation failed with code {}",
            operation.at("error.code")
        ),
    };
    Outcome::Failed(VendorError {
        request: format!("GET {path}"),
        status: None,
        message,
        request_id: operation.text("name").map(Into::into),
    })
}

fn metric(operation: &Value, name: &str) -> u32 {
    let mut metrics = operation.items("progress.metrics").iter();
    let found = metrics.find(|one| one.text("name") == Some(name));
    let number = found.and_then(|one| one.text("intValue")?.parse().ok());
    number.unwrap_or_default()
}

/// Of a cluster or a pool.
pub(crate) fn health(object: &Value) -> Health {
    match object.text("status").unwrap_or("STATUS_UNSPECIFIED") {
        "RUNNING" => Health::Ready,
        status @ ("ERROR" | "DEGRADED" | "RUNNING_WITH_ERROR") => {
            let condition = object
                .items("conditions")
                .iter()
                .find_map(|one| one.text("message"));
            Health::Failed(match condition.or(object.text("statusMessage")) {
                Some(cause) => format!("{status}: {cause}"),
                None => status.to_owned(),
            })
        }
        status => Health::Settling(status.to_owned()),
    }
}
