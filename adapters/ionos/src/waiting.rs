//! A write to a cluster or a pool shows in its state, which the host waits on. Other writes are
//! queued, and their replies point at a status to poll.

use trueup_adapter_sdk::{
    Context, Error, Exchange, Json, Method, Outcome, Progress, Request, Result, Step, Value,
    VendorError, segment,
};

use crate::api::SERVICE;
use crate::evidence;

pub(crate) fn follow(cx: &Context, step: &Step) -> Result<Progress> {
    match step {
        Step::Replied(exchange) if exchange.response.is_success() => accepted(exchange),
        Step::Replied(exchange) => Ok(refused(cx, exchange).into()),
        Step::Resumed(continuation) => poll(cx, continuation).map(Into::into),
    }
}

fn accepted(exchange: &Exchange) -> Result<Progress> {
    let Exchange {
        id,
        request,
        response,
    } = exchange;
    let reply = response.json();
    let is_believable = match &reply {
        Ok(Value::Null) => request.method == Method::Delete && response.status != 200,
        Ok(object) => evidence::is_object(object) && is_written(request, object),
        Err(_) => false,
    };
    if !is_believable {
        let why = "the reply is not what was written";
        return Err(Error::inconclusive(request, response.status, why));
    }
    let id = match id {
        Some(id) => id.clone(),
        None => {
            let own = segment(reply?.text("id").unwrap_or_default());
            let parent = request.path.split('/').nth(1);
            parent.map_or(own.clone(), |parent| format!("{parent}/{own}"))
        }
    };
    let queued = (response.header("location"))
        .and_then(|url| url.rsplit_once("/requests/")?.1.split('/').next());
    let outcome = queued.map_or(Outcome::Done, |queued| {
        Outcome::Poll(format!("{queued} {request}"))
    });
    Ok(Progress {
        id: Some(id),
        outcome,
    })
}

/// A create's reply has the name that was sent, and any other has the id in the path.
fn is_written(request: &Request, object: &Value) -> bool {
    const NAME: &str = "properties.name";
    if request.method != Method::Post {
        return request.path.rsplit('/').next() == object.text("id");
    }
    let sent = request.body.as_ref().and_then(|body| body.text(NAME));
    sent.is_none() || sent == object.text(NAME)
}

fn refused(cx: &Context, exchange: &Exchange) -> Outcome {
    let error = cx.vendor_error(&exchange.request, &exchange.response);
    let says = |text| error.message.contains(text);
    let is_busy = match exchange.response.status {
        404 if exchange.request.method == Method::Delete => return Outcome::Done,
        // Validation errors have the same status.
        422 => says("VDC-14-1832") || (says("(code 200)") && says("state")),
        // A pool's servers take a while to let go of a LAN or a data center.
        403 => says("is delete-protected by"),
        _ => false,
    };
    match is_busy {
        true => Outcome::Busy(error.message),
        false => Outcome::Failed(error),
    }
}

fn poll(cx: &Context, continuation: &str) -> Result<Outcome> {
    let (queued, request) = continuation.split_once(' ').unwrap_or((continuation, ""));
    let path = format!("requests/{}/status", segment(queued));
    // Old statuses expire; reading the object back then settles it.
    let Some(status) = cx.get(&Request::get(SERVICE, path))? else {
        return Ok(Outcome::Done);
    };
    Ok(match status.text("metadata.status") {
        Some("DONE") => Outcome::Done,
        Some("FAILED") => Outcome::Failed(VendorError {
            request: request.into(),
            status: None,
            message: status
                .text("metadata.message")
                .unwrap_or("the request failed")
                .into(),
            request_id: Some(queued.into()),
        }),
        _ => Outcome::Poll(continuation.into()),
    })
}
