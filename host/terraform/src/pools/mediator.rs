//! The cloud as the engine sees it inside Terraform: the adapter reads and updates, and the real
//! provider creates and deletes.

use async_trait::async_trait;
use trueup_core::{
    Admitted, Call, CallEffect, Depth, Method, Observed, Outcome, Progress, Request, ResourceType,
    Response, Value, VendorError, Verdict, Write,
};
use trueup_engine::{Answer, Cloud, MaybeDelayed, SendError};

use super::writer::Writer;

/// No adapter's service can have this name.
const PROVIDER: &str = "the provider";

pub(crate) struct Mediator<'m> {
    adapter: &'m dyn Cloud,
    /// Absent in a plan, which sends nothing.
    writer: Option<&'m Writer>,
}

impl<'m> Mediator<'m> {
    pub(crate) fn foreseeing(adapter: &'m dyn Cloud) -> Self {
        let writer = None;
        Self { adapter, writer }
    }

    pub(super) fn writing(adapter: &'m dyn Cloud, writer: &'m Writer) -> Self {
        let writer = Some(writer);
        Self { adapter, writer }
    }
}

fn providers_call(kind: &ResourceType, method: Method, value: &Value, body: String) -> Call {
    let name_field = kind.schema.naming.as_ref().map_or("name", |it| &it.field);
    let name = value.at(name_field).and_then(Value::as_str);
    Call {
        request: Request {
            service: PROVIDER.into(),
            method,
            path: format!("{}, by the provider", name.unwrap_or(&kind.name)),
            query: Vec::new(),
            headers: Vec::new(),
            body: Some(body),
        },
        delivers: kind
            .schema
            .fields
            .iter()
            .map(|it| it.name.clone())
            .collect(),
        lock: None,
        effect: CallEffect::InPlace,
        repeatable: false,
    }
}

#[async_trait(?Send)]
impl Cloud for Mediator<'_> {
    async fn read(&self, kind: &ResourceType, id: &str, depth: &Depth) -> Answer<Option<Observed>> {
        self.adapter.read(kind, id, depth).await
    }

    async fn reread(
        &self,
        kind: &ResourceType,
        id: &str,
        depth: &Depth,
    ) -> Answer<Option<Observed>> {
        self.adapter.reread(kind, id, depth).await
    }

    async fn find(&self, kind: &ResourceType, value: &Value) -> Answer<Vec<String>> {
        self.adapter.find(kind, value).await
    }

    async fn upgrade(&self, kind: &ResourceType, version: u32, stored: &Value) -> Answer<Value> {
        self.adapter.upgrade(kind, version, stored).await
    }

    /// The provider has accepted the change, and an adapter that is wrong must not block it.
    async fn check(&self, kind: &ResourceType, write: &Write) -> Answer<MaybeDelayed<Verdict>> {
        let mut answer = self.adapter.check(kind, write).await?;
        let verdict = &mut answer.value;
        verdict.warnings.append(&mut verdict.errors);
        // A path is how a warning about the object's parent becomes an error.
        verdict.warnings.iter_mut().for_each(|it| it.path = None);
        Ok(answer)
    }

    async fn translate(
        &self,
        kind: &ResourceType,
        write: &Write,
    ) -> Answer<MaybeDelayed<Vec<Call>>> {
        Ok(MaybeDelayed::at_once(vec![match write {
            Write::Update(_) => return self.adapter.translate(kind, write).await,
            Write::Create { value } => {
                providers_call(kind, Method::Post, value, value.to_json().to_string())
            }
            Write::Delete { live, .. } => {
                providers_call(kind, Method::Delete, &live.value, live.id.clone())
            }
        }]))
    }

    async fn take_turn(&self, kind: &ResourceType) -> bool {
        self.adapter.take_turn(kind).await
    }

    async fn send(&self, kind: &ResourceType, admitted: Admitted) -> Result<Response, SendError> {
        let request = &admitted.call().request;
        let Some(writer) = self.writer.filter(|_| request.service == PROVIDER) else {
            return self.adapter.send(kind, admitted).await;
        };
        let body = request.body.as_deref().unwrap_or_default();
        let written = match request.method {
            Method::Delete => writer.delete(body).await.map(|()| body.to_owned()),
            _ => {
                let value = serde_json::from_str(body).ok();
                let value = value.as_ref().and_then(Value::from_json);
                writer
                    .create(&value.unwrap_or_else(Value::empty_object))
                    .await
            }
        };
        let (status, body) = written.map_or_else(|why| (400, why.0), |id| (200, id));
        Ok(Response {
            status,
            headers: Vec::new(),
            body,
        })
    }

    async fn replied(
        &self,
        kind: &ResourceType,
        id: Option<&str>,
        request: &Request,
        response: &Response,
    ) -> Answer<Progress> {
        if request.service != PROVIDER {
            return self.adapter.replied(kind, id, request, response).await;
        }
        let body = response.body.clone();
        let (id, outcome) = match response.status {
            200 => (Some(body), Outcome::Done),
            _ => (
                None,
                Outcome::Failed(VendorError {
                    request: request.to_string(),
                    status: None,
                    message: body,
                    request_id: None,
                }),
            ),
        };
        Ok(Progress { id, outcome })
    }

    async fn resumed(&self, kind: &ResourceType, continuation: &str) -> Answer<Progress> {
        self.adapter.resumed(kind, continuation).await
    }
}
