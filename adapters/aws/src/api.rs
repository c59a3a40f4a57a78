//! Requests to EKS, and what its replies mean.

use trueup_adapter_sdk::{
    Call, Context, Error, Health, Json, Lock, Method, Object, Reading, Refusal, Request, Response,
    Result, Table, Target, Update, Value,
};

use crate::ids::Id;
use crate::{account, query};

pub(crate) const EKS: &str = "eks";
pub(crate) const ERROR_TYPE: &str = "x-amzn-errortype";
pub(crate) const REQUEST_ID: &str = "x-amzn-requestid";
pub(crate) const TOKEN: &str = "clientRequestToken";

/// `rest` follows the object's own path.
pub(crate) fn request(method: Method, id: &Id, rest: &str) -> Request {
    let path = format!("{}/{rest}", id.path());
    Request::new(EKS, method, path.trim_matches('/')).in_region(id.region())
}

pub(crate) fn get(id: &Id, rest: &str) -> Request {
    request(Method::Get, id, rest)
}

/// A cluster takes one update at a time, and no new group or add-on meanwhile.
pub(crate) fn lock(id: &Id) -> Lock {
    let key = format!("{}/{}", id.region(), id.cluster().name());
    match *id == id.cluster() {
        true => Lock::exclusive(key),
        false => Lock::shared(key),
    }
}

/// The call that creates the object `id`. Its token makes it safe to repeat.
pub(crate) fn create(id: &Id, body: Value) -> Call {
    let collection = id.path().rsplit_once('/').unwrap_or_default().0;
    let request = Request::new(EKS, Method::Post, collection).in_region(id.region());
    Call::new(request.body(body).token_in_body(TOKEN)).locking(lock(id))
}

pub(crate) fn delete(id: &Id) -> Call {
    Call::new(request(Method::Delete, id, "")).locking(lock(id))
}

/// The calls that a table makes of an update, each for the object's region and with a token.
pub(crate) fn updates(table: &Table, update: &Update) -> Result<Vec<Call>> {
    let id = Id::new(&update.live.id);
    let target = Target {
        service: EKS,
        path: id.path().to_owned(),
        lock: Some(lock(&id)),
    };
    let calls = table.update(update, &target)?.into_iter();
    let finished = calls.map(|call| Call {
        request: call.request.in_region(id.region()).token_in_body(TOKEN),
        ..call
    });
    Ok(finished.collect())
}

/// The body of a call that a table made.
pub(crate) fn body(call: &mut Call) -> &mut Value {
    call.request.body.get_or_insert_default()
}

pub(crate) fn refusal(response: &Response) -> Refusal {
    if let Some(refusal) = query::refusal(response) {
        return refusal;
    }
    let body = response.json().unwrap_or_default();
    let message = body.text("message").or(body.text("Message"));
    Refusal {
        message: message.unwrap_or_default().to_owned(),
        request_id: response.header(REQUEST_ID).map(str::to_owned),
        transient: false,
    }
}

/// Each reply's JSON, or `None` for what does not exist. Some reads in a deleted cluster get a 400.
pub(crate) fn read_all(cx: &Context, requests: &[Request]) -> Vec<Result<Option<Value>>> {
    let replies = cx.get_all(requests).into_iter();
    replies
        .map(|it| none_if(it, "No cluster found for name"))
        .collect()
}

pub(crate) fn read(cx: &Context, request: Request) -> Result<Option<Value>> {
    read_all(cx, &[request]).pop().unwrap_or(Ok(None))
}

/// Takes a 400 with these words to say that there is no such thing.
pub(crate) fn none_if<T>(reply: Result<Option<T>>, words: &str) -> Result<Option<T>> {
    match reply {
        Err(Error::Vendor(it)) if it.status == Some(400) && it.message.contains(words) => Ok(None),
        other => other,
    }
}

/// One reading for each id. Lists hold only names, so each object costs a request.
pub(crate) fn readings(
    cx: &Context,
    ids: &[String],
    envelope: &str,
    decode: impl Fn(&Id, &Value) -> Result<Value>,
) -> Vec<Reading> {
    let ids: Vec<_> = ids.iter().map(|id| Id::new(id)).collect();
    let requests: Vec<_> = ids.iter().map(|id| get(id, "")).collect();
    let reading = |(id, reply): (Id, Result<Option<Value>>)| {
        let raw = reply?.unwrap_or_default().pull(envelope);
        account::confirm(cx, &id, &raw)?;
        if raw.is_null() {
            return Ok(None);
        }
        Ok(Some(Object {
            value: decode(&id, &raw)?,
            parent: (id != id.cluster()).then(|| id.cluster().into()),
            id: id.into(),
            health: health(&raw),
            raw,
        }))
    };
    ids.into_iter()
        .zip(read_all(cx, &requests))
        .map(reading)
        .collect()
}

/// The id, if there is such an object.
pub(crate) fn find(cx: &Context, id: Id) -> Result<Vec<String>> {
    let found = read(cx, get(&id, ""))?;
    let pinned = found.map(|reply| account::pin(cx, &id, unwrapped(&reply)));
    Ok(pinned.transpose()?.map(Into::into).into_iter().collect())
}

/// The one object that a reply holds, whatever its envelope is called.
pub(crate) fn unwrapped(reply: &Value) -> &Value {
    let mut members = reply.as_object().into_iter().flat_map(|it| it.values());
    members.find(|it| it.is_object()).unwrap_or(&Value::Null)
}

/// The cluster that an object is in, or `None` if that is yet to be made.
pub(crate) fn cluster(cx: &Context, id: &Id) -> Result<Option<Value>> {
    Ok(read(cx, get(&id.cluster(), ""))?.map(|mut reply| reply.pull("cluster")))
}

/// All the pages of a list.
pub(crate) fn list(cx: &Context, first: Request, items: &str) -> Result<Option<Vec<Value>>> {
    cx.list(first, items, |request, _, page, _| {
        Some(request.clone().query("nextToken", page.text("nextToken")?))
    })
}

/// The ids of the objects in one of `parent`'s collections.
pub(crate) fn children(
    cx: &Context,
    parent: &Id,
    collection: &str,
    items: &str,
) -> Result<Option<Vec<String>>> {
    let names = list(cx, get(parent, collection), items)?;
    let id = |name: &Value| Some(parent.child(collection, name.as_str()?).into());
    Ok(names.map(|names| names.iter().filter_map(id).collect()))
}

fn health(raw: &Value) -> Health {
    match raw.text("status") {
        None | Some("ACTIVE") => Health::Ready,
        Some(status) if status == "DEGRADED" || status.ends_with("FAILED") => {
            let issues = problems(raw.items("health.issues"), "code", "message");
            Health::Failed(format!("{status}{issues}"))
        }
        Some(status) => Health::Settling(status.into()),
    }
}

/// A health's issues or an update's errors, as the end of a sentence.
pub(crate) fn problems(all: &[Value], code: &str, message: &str) -> String {
    let lines = all.iter().enumerate().map(|(index, problem)| {
        let [code, message] = [code, message].map(|key| problem.text(key).unwrap_or_default());
        let ids = problem
            .items("resourceIds")
            .iter()
            .filter_map(Value::as_str);
        let ids: String = ids.map(|id| format!(" [{id}]")).collect();
        let separator = if index == 0 { ':' } else { ';' };
        format!("{separator} {code}: {message}{ids}")
    });
    lines.collect()
}

/// The minor of a Kubernetes version such as `1.33`.
pub(crate) fn minor(version: &Value) -> Option<u32> {
    version.as_str()?.strip_prefix("1.")?.parse().ok()
}
