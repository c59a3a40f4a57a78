//! What a write's reply means. The host waits on an object's status by itself. An update has to be
//! polled too, because its object reads `ACTIVE` before it has begun and after it has failed.

use trueup_adapter_sdk::{
    Context, Error, Exchange, Json, Method, Outcome, Progress, Result, Step, VendorError,
};

use crate::ids::Id;
use crate::{account, api, evidence, group, query};

/// How many polls an update may read 404 for. After that, the read-back decides.
const PATIENCE: u32 = 10;

pub(crate) fn follow(cx: &Context, step: &Step) -> Result<Progress> {
    let exchange = match step {
        Step::Replied(exchange) => exchange,
        Step::Resumed(continuation) => return resume(cx, continuation).map(Into::into),
    };
    if let Some(outcome) = refused(cx, exchange)? {
        return Ok(outcome.into());
    }
    let (request, response) = (&exchange.request, &exchange.response);
    let reply = response.json().unwrap_or_default();
    let Some(id) = &exchange.id else {
        let collection = request.path.rsplit('/').next().unwrap_or_default();
        let asked = (request.body.as_ref()).and_then(|it| evidence::name_asked(collection, it));
        let name = evidence::name_in(collection, &reply).filter(|name| Some(*name) == asked);
        let name = name.ok_or_else(|| not_the_answer(exchange))?;
        let parent = request.path.rsplit_once('/').unwrap_or_default().0;
        let parent = format!("{}/{parent}", request.region().unwrap_or_default());
        let id = Id::new(parent.trim_end_matches('/')).child(collection, name);
        return Ok(Progress {
            id: Some(account::pin(cx, &id, api::unwrapped(&reply))?.into()),
            outcome: Outcome::Done,
        });
    };
    if request.service_name() == query::AUTO_SCALING.name {
        query::result(request, response)?;
        let instance = request.body.as_ref().and_then(|it| it.text("InstanceId"));
        let instance = instance.unwrap_or_default();
        return Ok(Outcome::Poll(format!("{instance} instance {id}")).into());
    }
    let is_immediate = request.method == Method::Delete
        || request.path.starts_with("tags/")
        || Id::new(id).collection() == "access-entries";
    match reply.text("update.id") {
        _ if is_immediate => Ok(Outcome::Done.into()),
        Some(update) => Ok(Outcome::Poll(format!("{update} update {id} {PATIENCE}")).into()),
        None => Err(not_the_answer(exchange)),
    }
}

pub(crate) fn not_the_answer(exchange: &Exchange) -> Error {
    let why = "the reply is not what this call returns";
    Error::inconclusive(&exchange.request, exchange.response.status, why)
}

/// `None` if the call was accepted.
pub(crate) fn refused(cx: &Context, exchange: &Exchange) -> Result<Option<Outcome>> {
    let (request, response) = (&exchange.request, &exchange.response);
    if response.is_success() {
        return Ok(None);
    }
    let error = cx.vendor_error(request, response);
    let text = error.message.to_ascii_lowercase();
    let says = |words: &[&str]| words.iter().any(|words| text.contains(words));
    // One status stands for a busy object, a name that is taken and a cluster that still has groups.
    let is_busy = match response.status {
        409 => !says(&["already exists", "already in use", "attached"]),
        428 => true,
        _ => says(&["scalingactivityinprogress", "resourcecontention"]),
    };
    // IAM takes some seconds to spread a new role.
    let awaits_role = says(&["role", "principal"])
        && says(&[
            "does not exist",
            "could not be assumed",
            "invalid principal",
        ]);
    if response.status == 400 && (awaits_role || api::refusal(response).transient) {
        return Err(Error::Transient(error));
    }
    if response.status == 404 && !(evidence::EVIDENCE.is_not_found)(request, response) {
        let why = "the reply is not the vendor's; check the endpoint";
        return Err(Error::inconclusive(request, 404, why));
    }
    Ok(Some(match is_busy {
        true => Outcome::Busy(error.message),
        false => Outcome::Failed(error),
    }))
}

fn resume(cx: &Context, continuation: &str) -> Result<Outcome> {
    match continuation.split(' ').collect::<Vec<_>>()[..] {
        [update, "update", id, patience] => poll(cx, update, id, patience.parse().unwrap_or(0)),
        [instance, "instance", id] => Ok(match group::has_lost(cx, &Id::new(id), instance)? {
            true => Outcome::Done,
            false => Outcome::Poll(continuation.to_owned()),
        }),
        _ => Err(Error::internal(format!("cannot resume {continuation:?}"))),
    }
}

fn poll(cx: &Context, update: &str, object: &str, patience: u32) -> Result<Outcome> {
    let id = Id::new(object);
    let request = api::get(&id.cluster().child("updates", update), "");
    let request = match id.collection() {
        "node-groups" => request.query("nodegroupName", id.name()),
        "addons" => request.query("addonName", id.name()),
        _ => request,
    };
    let again = |patience| Outcome::Poll(format!("{update} update {object} {patience}"));
    let Some(reply) = api::read(cx, request.clone())? else {
        return Ok(patience.checked_sub(1).map_or(Outcome::Done, again));
    };
    let ending = match reply.text("update.status") {
        Some("Successful") => return Ok(Outcome::Done),
        Some("Failed") => "failed",
        Some("Cancelled") => "was cancelled",
        _ => return Ok(again(patience)),
    };
    let errors = api::problems(reply.items("update.errors"), "errorCode", "errorMessage");
    Ok(Outcome::Failed(VendorError {
        request: request.to_string(),
        status: None,
        message: format!("the update {ending}{errors}"),
        request_id: None,
    }))
}
