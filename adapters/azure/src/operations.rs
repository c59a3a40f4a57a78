//! Following a write to its end.

use trueup_adapter_sdk::{
    Context, Error, Exchange, Health, Json, Method, Outcome, Progress, Request, Result, Step,
    Value, VendorError, json,
};

use crate::arm::{self, ARM};
use crate::evidence::{is_answer, percent_decoded};
use crate::ids::{ClusterId, PoolId};
use crate::provisioning;

pub(crate) fn follow(cx: &Context, step: &Step) -> Result<Progress> {
    match step {
        Step::Replied(exchange) => replied(cx, exchange),
        Step::Resumed(continuation) => resumed(cx, continuation).map(Into::into),
    }
}

/// The host shows what follows this in a continuation as the nodes that are done.
const NODES: &str = "#nodes=";

fn resumed(cx: &Context, continuation: &str) -> Result<Outcome> {
    let text = continuation.split(NODES).next().unwrap_or_default();
    let unreadable = |_| Error::internal("the journal names no operation");
    let write: Value = text.parse().map_err(unreadable)?;
    let operation = match write.text("operation") {
        Some(link) => read_operation(cx, &Request::link(ARM, link))?,
        None => None,
    };
    // As in `CreatingAgentPool: 1/3 nodes completed`.
    let status = operation.as_ref().and_then(|it| it.text("status"));
    let counted = status.and_then(|it| it.strip_suffix(" nodes completed")?.rsplit(' ').next());
    let next = counted.map_or(text.to_owned(), |nodes| format!("{text}{NODES}{nodes}"));
    Ok(outcome(cx, &write, operation)?.unwrap_or(Outcome::Poll(next)))
}

fn replied(cx: &Context, exchange: &Exchange) -> Result<Progress> {
    let Exchange {
        request, response, ..
    } = exchange;
    let deletes = request.method == Method::Delete;
    if deletes && matches!(response.status, 204 | 404) {
        return Ok(Outcome::Done.into());
    }
    if !response.is_success() {
        return Ok(match cx.error(request, response) {
            Error::Transient(error) => Outcome::Busy(error.message),
            _ => Outcome::Failed(cx.vendor_error(request, response)),
        }
        .into());
    }
    let is_window = request.path.split('/').nth(8) == Some("maintenanceConfigurations");
    let operation = response.header("azure-asyncoperation");
    let is_believable = match request.method {
        Method::Put => is_answer(request, &response.json().unwrap_or_default()),
        _ => is_window || response.status == 202 || operation.is_some(),
    };
    if !is_believable {
        let why = "the reply is not that of this write";
        return Err(Error::inconclusive(request, response.status, why));
    }
    if is_window {
        return Ok(Outcome::Done.into());
    }
    let path = percent_decoded(&request.path);
    let object = match &exchange.id {
        Some(id) => id.clone(),
        None => match PoolId::parse(&path) {
            Ok(pool) => pool.key(),
            Err(_) => ClusterId::parse(&path)?.key(),
        },
    };
    let condition = request
        .headers
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case("If-Match"));
    let write = json!({
        "object": object,
        "operation": operation,
        "deletes": deletes,
        "shows": request.method == Method::Put,
        "over": condition.map(|(_, tag)| tag),
    });
    Ok(Progress {
        id: Some(object),
        outcome: Outcome::Poll(write.to_string()),
    })
}

/// `None` while it runs. An operation can stay in progress after its object is ready, and a later
/// run lacks the signature to ask about it at all, so the object has a say too.
fn outcome(cx: &Context, write: &Value, operation: Option<Value>) -> Result<Option<Outcome>> {
    let object = write.text("object").unwrap_or_default();
    let failure = |message| {
        Outcome::Failed(VendorError {
            request: format!("the operation on {object}"),
            status: None,
            message,
            request_id: (operation.as_ref()).and_then(|it| it.text("name").map(Into::into)),
        })
    };
    if let Some(operation) = &operation {
        // Any other status is free text.
        match operation.text("status").unwrap_or_default() {
            "Succeeded" => return Ok(Some(Outcome::Done)),
            status @ ("Failed" | "Canceled") => {
                let cause = arm::describe(&operation["error"]);
                let message = format!("{status}: {cause}");
                return Ok(Some(failure(message.trim_end_matches(": ").to_owned())));
            }
            _ => {}
        }
    }
    let deletes = write.flag("deletes");
    let Some(live) = read_object(cx, object)? else {
        return Ok((deletes || operation.is_none()).then_some(Outcome::Done));
    };
    let is_from_before = !write["over"].is_null() && live["eTag"] == write["over"];
    Ok(match (provisioning::health(&live), &operation) {
        (Health::Settling(_), _) => None,
        // Only a PUT shows in its object. A new secret, for one, cannot be read back.
        (Health::Ready, Some(_)) => {
            (write.flag("shows") && !is_from_before).then_some(Outcome::Done)
        }
        (Health::Failed(_), Some(_)) => None,
        (Health::Failed(why), None) if !is_from_before => Some(failure(why)),
        // The read-back is left to judge.
        (_, None) => Some(Outcome::Done),
    })
}

/// `None` if Azure will not say.
fn read_operation(cx: &Context, request: &Request) -> Result<Option<Value>> {
    let response = cx.fetch(request)?;
    match response.status {
        400 | 401 | 403 | 404 => Ok(None),
        _ if !response.is_success() => Err(cx.error(request, &response)),
        _ => {
            let operation = response.json().unwrap_or_default();
            cx.expect_answer(request, &operation)?;
            Ok(Some(operation))
        }
    }
}

/// Its properties, with its tag. A pool is read in its cluster, which has a rate limit of its own.
fn read_object(cx: &Context, id: &str) -> Result<Option<Value>> {
    let read = |cluster: ClusterId| cx.get(&arm::get(cluster.read_path()));
    Ok(match PoolId::parse(id) {
        Ok(pool) => read(pool.cluster)?.and_then(|cluster| pool.within(&cluster).cloned()),
        Err(_) => read(ClusterId::parse(id)?)?.map(|mut cluster| {
            let mut properties = cluster.pull("properties");
            properties.put("eTag", cluster.pull("eTag"));
            properties
        }),
    })
}
