//! There are no operation objects. The host waits on `status` by itself; this adds the two waits
//! that a status cannot express: for a new object to stop reading 404, and for its nodes to be up.

use trueup_adapter_sdk::{Context, Error, Health, Method, Outcome, Progress, Result, Step};

use crate::api;

/// How many polls a new object may read 404 for, before it is taken to have been deleted.
const PATIENCE: u32 = 40;

pub(crate) fn follow(cx: &Context, step: &Step) -> Result<Progress> {
    let exchange = match step {
        Step::Replied(exchange) => exchange,
        Step::Resumed(continuation) => return resume(cx, continuation).map(Into::into),
    };
    if let Some(outcome) = api::refused(cx, exchange) {
        return Ok(outcome.into());
    }
    if exchange.id.is_some() {
        api::expect_accepted(exchange)?;
    }
    let id = api::written_id(exchange)?;
    let body = exchange.request.body.as_ref();
    let outcome = match (&exchange.id, exchange.request.method) {
        (None, Method::Post) => poll(&id, PATIENCE),
        _ if body.is_some_and(|body| body.get("desiredNodes").is_some()) => poll(&id, 0),
        _ if exchange.request.path.ends_with("/ipRestrictions") => poll(&id, 0),
        _ => Outcome::Done,
    };
    Ok(Progress {
        id: Some(id),
        outcome,
    })
}

fn poll(id: &str, patience: u32) -> Outcome {
    Outcome::Poll(format!("{patience} {id}"))
}

fn resume(cx: &Context, continuation: &str) -> Result<Outcome> {
    let (patience, id) = (continuation.split_once(' '))
        .and_then(|(patience, id)| Some((patience.parse::<u32>().ok()?, id)))
        .ok_or_else(|| Error::internal(format!("cannot resume from {continuation:?}")))?;
    let Some(raw) = cx.get(&api::get(api::path(id)))?.filter(api::exists) else {
        return Ok(patience
            .checked_sub(1)
            .map_or(Outcome::Done, |left| poll(id, left)));
    };
    Ok(match api::health(&raw) {
        Health::Settling(_) => poll(id, 0),
        Health::Ready if raw["availableNodes"].as_i64() < raw["desiredNodes"].as_i64() => {
            poll(id, 0)
        }
        Health::Ready | Health::Failed(_) => Outcome::Done,
    })
}
