//! Between the generated WIT types and the engine's. What comes out of a guest is checked here: ids
//! are plain, JSON is well formed, and messages are safe to print.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use trueup_core::schema::Fields;
use trueup_core::{
    Call, CallEffect, Change, Health, Lock, Method, Observed, Outcome, Progress, Remark, Request,
    Response, Value, VendorError, Verdict,
};

use super::{Program, wit};
use crate::adapters::{AdapterError, ClusterAccess, IdSource, NodeGroup, unknown_paths};

const MAX_ID_BYTES: usize = 2048;
const MAX_CONTINUATION_BYTES: usize = 16 << 10;
/// Of calls, of remarks, and of ids found.
const MAX_LIST_LENGTH: usize = 1000;

impl From<wit::Request> for Request {
    fn from(request: wit::Request) -> Self {
        Self {
            service: request.service,
            method: match request.method {
                wit::Method::Get => Method::Get,
                wit::Method::Post => Method::Post,
                wit::Method::Put => Method::Put,
                wit::Method::Patch => Method::Patch,
                wit::Method::Delete => Method::Delete,
            },
            path: request.path,
            query: request.query,
            headers: request.headers,
            body: request.body,
        }
    }
}

impl From<Request> for wit::Request {
    fn from(request: Request) -> Self {
        Self {
            service: request.service,
            method: match request.method {
                Method::Get => wit::Method::Get,
                Method::Post => wit::Method::Post,
                Method::Put => wit::Method::Put,
                Method::Patch => wit::Method::Patch,
                Method::Delete => wit::Method::Delete,
            },
            path: request.path,
            query: request.query,
            headers: request.headers,
            body: request.body,
        }
    }
}

impl From<Response> for wit::Response {
    fn from(response: Response) -> Self {
        Self {
            status: response.status,
            headers: response.headers,
            body: response.body,
        }
    }
}

impl From<IdSource> for wit::IdSource {
    fn from(source: IdSource) -> Self {
        match source {
            IdSource::Import(id) => Self::ImportId(id),
            IdSource::Terraform(attributes) => Self::TerraformAttributes(attributes),
        }
    }
}

impl From<&Observed> for wit::Object {
    fn from(observed: &Observed) -> Self {
        Self {
            id: observed.id.clone(),
            parent: observed.parent.clone(),
            value: json(&observed.value),
            health: match &observed.health {
                Health::Ready => wit::Health::Ready,
                Health::Settling(status) => wit::Health::Settling(status.clone()),
                Health::Failed(how) => wit::Health::Failed(how.clone()),
            },
            raw: observed.raw.to_string(),
        }
    }
}

pub(super) fn json(value: &Value) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(super) fn document(fields: &Fields, value: &Value) -> wit::Document {
    wit::Document {
        value: json(value),
        unknown: unknown_paths(fields, value),
    }
}

pub(super) fn change(fields: &Fields, change: Change<'_>) -> wit::Change {
    let field_change = |(path, value): &(String, Option<Value>)| wit::FieldChange {
        path: path.clone(),
        action: (value.as_ref().map(json)).map_or(wit::FieldAction::Clear, wit::FieldAction::Set),
    };
    match change {
        Change::Create { desired } => wit::Change::Create(document(fields, desired)),
        Change::Update {
            live,
            desired,
            planned,
            changes,
        } => wit::Change::Update(wit::Update {
            live: live.into(),
            desired: document(fields, desired),
            planned: json(planned),
            changes: changes.iter().map(field_change).collect(),
        }),
        Change::Delete { live, declared } => wit::Change::Delete(wit::Removal {
            live: live.into(),
            declared: json(declared),
        }),
    }
}

pub(super) fn fetch_error(error: AdapterError) -> wit::FetchError {
    match error {
        AdapterError::Denied(why) => wit::FetchError::Denied(why),
        AdapterError::Credentials(why) => wit::FetchError::Credentials(why),
        other => wit::FetchError::Transport(other.to_string()),
    }
}

/// Checks and converts what one adapter returns.
pub(super) struct Customs(pub(super) Arc<Program>);

impl Customs {
    pub(super) fn malformed(&self, what: &str) -> AdapterError {
        AdapterError::malformed(&self.0.name, &self.text(what))
    }

    pub(super) fn error(&self, error: wit::Error) -> AdapterError {
        match error {
            wit::Error::Invalid(remark) => AdapterError::Invalid(self.remark(&remark)),
            wit::Error::Vendor(error) => AdapterError::Vendor(self.vendor_error(&error)),
            // A success or a 404 is no refusal, so the adapter means that it does not believe it.
            wit::Error::Transient(error) if matches!(error.status, Some(200..300 | 404)) => {
                AdapterError::Inconclusive(self.vendor_error(&error))
            }
            wit::Error::Transient(error) => AdapterError::Transient(self.vendor_error(&error)),
            wit::Error::Fetch(error) => match error {
                wit::FetchError::Denied(why) => AdapterError::Denied(self.text(&why)),
                wit::FetchError::Credentials(why) => AdapterError::Credentials(self.text(&why)),
                wit::FetchError::Transport(why) => AdapterError::Transport(self.text(&why)),
            },
            wit::Error::Internal(why) => {
                let (name, why) = (&self.0.name, self.text(&why));
                AdapterError::Internal(format!("the {name} adapter failed: {why}"))
            }
        }
    }

    pub(super) fn id(&self, id: String) -> Result<String, AdapterError> {
        if id.is_empty() || id.len() > MAX_ID_BYTES || id.contains(char::is_control) {
            return Err(self.malformed("an id that is empty, too long or not printable"));
        }
        Ok(id)
    }

    pub(super) fn ids(&self, ids: Vec<String>) -> Result<Vec<String>, AdapterError> {
        let ids = self.bounded(ids, "ids")?;
        ids.into_iter().map(|id| self.id(id)).collect()
    }

    pub(super) fn parse<T: DeserializeOwned>(&self, json: &str) -> Result<T, AdapterError> {
        serde_json::from_str(json)
            .map_err(|error| self.malformed(&format!("malformed JSON ({error})")))
    }

    pub(super) fn reading(&self, reading: wit::Reading) -> Result<Option<Observed>, AdapterError> {
        let object = match reading {
            wit::Reading::Gone => return Ok(None),
            wit::Reading::Failed(error) => return Err(self.error(error)),
            wit::Reading::Found(object) => object,
        };
        Ok(Some(Observed {
            id: self.id(object.id)?,
            parent: object.parent.map(|id| self.id(id)).transpose()?,
            value: Arc::new(self.parse(&object.value)?),
            health: match object.health {
                wit::Health::Ready => Health::Ready,
                wit::Health::Settling(status) => Health::Settling(self.text(&status)),
                wit::Health::Failed(how) => Health::Failed(self.text(&how)),
            },
            raw: object.raw.into(),
        }))
    }

    pub(super) fn verdict(&self, verdict: wit::Verdict) -> Result<Verdict, AdapterError> {
        let remarks = |remarks| -> Result<_, AdapterError> {
            let remarks = self.bounded(remarks, "remarks")?;
            Ok(remarks.iter().map(|remark| self.remark(remark)).collect())
        };
        Ok(Verdict {
            errors: remarks(verdict.errors)?,
            warnings: remarks(verdict.warnings)?,
            replace: self.bounded(verdict.replace, "fields to replace")?,
        })
    }

    pub(super) fn calls(&self, calls: Vec<wit::Call>) -> Result<Vec<Call>, AdapterError> {
        let lock = |wit::Lock { key, exclusive }| self.id(key).map(|key| Lock { key, exclusive });
        let call = |call: wit::Call| {
            Ok(Call {
                request: call.request.into(),
                delivers: self.bounded(call.delivers, "delivered fields")?,
                lock: call.lock.map(lock).transpose()?,
                effect: match call.effect {
                    wit::Effect::InPlace => CallEffect::InPlace,
                    wit::Effect::RollsNodes => CallEffect::RollsNodes,
                    wit::Effect::RemovesNodes => CallEffect::RemovesNodes,
                },
                repeatable: call.repeatable,
            })
        };
        let calls = self.bounded(calls, "calls")?;
        calls.into_iter().map(call).collect()
    }

    pub(super) fn progress(&self, progress: wit::Progress) -> Result<Progress, AdapterError> {
        Ok(Progress {
            id: progress.id.map(|id| self.id(id)).transpose()?,
            outcome: match progress.outcome {
                wit::Outcome::Done => Outcome::Done,
                wit::Outcome::Poll(next) if next.len() > MAX_CONTINUATION_BYTES => {
                    return Err(self.malformed("a continuation that is too long"));
                }
                wit::Outcome::Poll(next) => Outcome::Poll(next),
                wit::Outcome::Busy(why) => Outcome::Busy(self.text(&why)),
                wit::Outcome::Failed(error) => Outcome::Failed(self.vendor_error(&error)),
            },
        })
    }

    pub(super) fn node_group(&self, group: wit::NodeGroup) -> Result<NodeGroup, AdapterError> {
        // An empty selector matches every node, and the host would drain the whole cluster.
        if group.selector.is_empty() {
            return Err(self.malformed("no labels to select the pool's nodes by"));
        }
        Ok(NodeGroup {
            access: match group.access {
                wit::ClusterAccess::Kubeconfig(text) => ClusterAccess::Kubeconfig(text),
                wit::ClusterAccess::Server(server) => ClusterAccess::Server {
                    url: self.id(server.url)?,
                    ca_certificate: server.ca_certificate,
                    service: self.id(server.service)?,
                },
            },
            selector: self.bounded(group.selector, "labels")?,
            identity_labels: self.ids(group.identity_labels)?,
        })
    }

    fn bounded<T>(&self, items: Vec<T>, what: &str) -> Result<Vec<T>, AdapterError> {
        if items.len() > MAX_LIST_LENGTH {
            return Err(self.malformed(&format!("more than {MAX_LIST_LENGTH} {what}")));
        }
        Ok(items)
    }

    fn remark(&self, remark: &wit::Remark) -> Remark {
        Remark {
            path: remark.path.as_deref().map(|path| self.text(path)),
            message: self.text(&remark.message),
        }
    }

    fn vendor_error(&self, error: &wit::VendorError) -> VendorError {
        VendorError {
            request: self.text(&error.request),
            status: error.status,
            message: self.text(&error.message),
            request_id: error.request_id.as_deref().map(|id| self.text(id)),
        }
    }

    fn text(&self, text: &str) -> String {
        self.0.network.redactor.printable(text)
    }
}
