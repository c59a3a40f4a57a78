//! Between the contract's records, which hold JSON text, and the SDK's, which hold values.

use serde_json::Value;

use super::bindings::trueup::adapter::types as wit;
use crate::{
    Call, Change, Document, Error, Exchange, FieldChange, IdSource, Object, Reading, Request,
    Result, Step, Update,
};

pub(super) fn parse(text: &str) -> Result<Value> {
    serde_json::from_str(text)
        .map_err(|error| Error::internal(format!("the host sent bad JSON: {error}")))
}

pub(super) fn document(document: wit::Document) -> Result<Document> {
    Ok(Document {
        value: parse(&document.value)?,
        unknown: document.unknown,
    })
}

pub(super) fn object(object: wit::Object) -> Result<Object> {
    Ok(Object {
        id: object.id,
        parent: object.parent,
        value: parse(&object.value)?,
        health: object.health,
        raw: parse(&object.raw)?,
    })
}

pub(super) fn reading(reading: Reading, with_raw: bool) -> wit::Reading {
    match reading {
        Err(error) => wit::Reading::Failed(error),
        Ok(None) => wit::Reading::Gone,
        Ok(Some(object)) => wit::Reading::Found(wit::Object {
            id: object.id,
            parent: object.parent,
            value: object.value.to_string(),
            health: object.health,
            raw: if with_raw { object.raw } else { Value::Null }.to_string(),
        }),
    }
}

pub(super) fn id_source(source: wit::IdSource) -> Result<IdSource> {
    Ok(match source {
        wit::IdSource::ImportId(id) => IdSource::Import(id),
        wit::IdSource::TerraformAttributes(text) => IdSource::Terraform(parse(&text)?),
    })
}

pub(super) fn change(change: wit::Change) -> Result<Change> {
    Ok(match change {
        wit::Change::Create(desired) => Change::Create(document(desired)?),
        wit::Change::Update(update) => Change::Update(Update {
            live: object(update.live)?,
            desired: document(update.desired)?,
            planned: parse(&update.planned)?,
            changes: (update.changes.into_iter().map(field_change)).collect::<Result<_>>()?,
        }),
        wit::Change::Delete(removal) => Change::Delete {
            live: object(removal.live)?,
            declared: parse(&removal.declared)?,
        },
    })
}

fn field_change(change: wit::FieldChange) -> Result<FieldChange> {
    let value = match change.action {
        wit::FieldAction::Set(text) => Some(parse(&text)?),
        wit::FieldAction::Clear => None,
    };
    let path = change.path;
    Ok(FieldChange { path, value })
}

pub(super) fn step(step: wit::Step) -> Result<Step> {
    Ok(match step {
        wit::Step::Resumed(continuation) => Step::Resumed(continuation),
        wit::Step::Replied(exchange) => Step::Replied(Exchange {
            id: exchange.id,
            request: request(exchange.request)?,
            response: exchange.response,
        }),
    })
}

fn request(request: wit::Request) -> Result<Request> {
    Ok(Request {
        service: request.service,
        method: request.method,
        path: request.path,
        query: request.query,
        headers: request.headers,
        body: request.body.as_deref().map(parse).transpose()?,
    })
}

impl From<Request> for wit::Request {
    fn from(request: Request) -> Self {
        Self {
            service: request.service,
            method: request.method,
            path: request.path,
            query: request.query,
            headers: request.headers,
            body: request.body.map(|body| body.to_string()),
        }
    }
}

impl From<Call> for wit::Call {
    fn from(call: Call) -> Self {
        Self {
            request: call.request.into(),
            delivers: call.delivers,
            lock: call.lock,
            effect: call.effect,
            repeatable: call.repeatable,
        }
    }
}
