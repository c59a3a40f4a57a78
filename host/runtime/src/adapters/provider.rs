//! An adapter with its settings and credentials. The WIT package documents each export.

use std::sync::Arc;

use trueup_core::schema::Fields;
use trueup_core::{Call, Change, Observed, Progress, Request, Response, Value, Verdict};

use super::{Adapter, AdapterError, NodeGroup, SendError, shape};
use crate::gateway::{Gateway, Purpose, Reader, backoff};
use crate::sandbox::Guest;

/// After an adapter reports a transient refusal.
const RETRIES: u32 = 4;

type Answer<T> = Result<T, AdapterError>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IdSource {
    /// What a user typed.
    Import(String),
    /// A resource's `attributes` in Terraform's state, as JSON.
    Terraform(String),
}

#[derive(Clone)]
pub struct Provider {
    adapter: Arc<Adapter>,
    settings: Arc<Value>,
    settings_json: Arc<str>,
    pub(super) gateway: Arc<Gateway>,
    reader: Reader,
}

impl Provider {
    pub(super) fn new(adapter: Arc<Adapter>, settings: Value, gateway: Gateway) -> Self {
        let gateway = Arc::new(gateway);
        Self {
            adapter,
            settings_json: settings.to_json().to_string().into(),
            settings: Arc::new(settings),
            reader: Reader::fresh(&gateway),
            gateway,
        }
    }

    pub fn adapter(&self) -> &Arc<Adapter> {
        &self.adapter
    }

    /// Without the secret ones.
    pub fn settings(&self) -> &Value {
        &self.settings
    }

    /// A handle whose equal reads share one reply for as long as it, or a clone of it, lives.
    pub fn sharing_reads(&self) -> Self {
        Self {
            reader: Reader::sharing(&self.gateway),
            ..self.clone()
        }
    }

    /// For each id, the object, or `None` if the vendor said that it is gone.
    pub async fn read(
        &self,
        type_name: &str,
        ids: &[String],
        wanted: &[String],
        raw: bool,
    ) -> Answer<Vec<Answer<Option<Observed>>>> {
        let subject = self.resource(type_name)?;
        let read =
            |ids: Vec<_>, subject| self.call(subject, move |it| it.read(ids.clone(), wanted, raw));
        let mut readings = read(ids.to_vec(), subject).await?;
        for retry in 0..RETRIES {
            let unsettled = (ids.iter().zip(&mut readings))
                .filter(|(_, reading)| reading.as_ref().is_err_and(deserves_retry));
            let (ids, slots): (Vec<_>, Vec<_>) = unsettled.map(|(id, it)| (id.clone(), it)).unzip();
            if ids.is_empty() {
                break;
            }
            tokio::time::sleep(backoff(retry)).await;
            let guest = self.guest(subject, Reader::fresh(&self.gateway));
            let again = guest.read(ids, wanted, raw).await.unwrap_or_default();
            for (slot, reading) in slots.into_iter().zip(again) {
                *slot = reading;
            }
        }
        let checked = |reading: Answer<Option<Observed>>| {
            let reading = reading?;
            (reading.iter()).try_for_each(|observed| self.fit(subject, &observed.value))?;
            Ok(reading)
        };
        Ok(readings.into_iter().map(checked).collect())
    }

    pub async fn find(&self, type_name: &str, desired: &Value) -> Answer<Vec<String>> {
        let subject = self.resource(type_name)?;
        self.call(subject, |guest| guest.find(desired)).await
    }

    pub async fn parse_id(&self, type_name: &str, source: IdSource) -> Answer<String> {
        let subject = self.resource(type_name)?;
        (self.call(subject, |guest| guest.parse_id(source.clone()))).await
    }

    pub async fn read_data(&self, type_name: &str, arguments: &Value) -> Answer<Value> {
        let subject = self.data_source(type_name)?;
        let value = self.call(subject, |it| it.read_data(arguments)).await?;
        self.fit(subject, &value).map(|()| value)
    }

    /// A field with an unknown in it comes back as it went in.
    pub async fn normalize(
        &self,
        type_name: &str,
        values: &[&Value],
    ) -> Answer<Vec<Answer<Value>>> {
        let subject = (self.resource(type_name)).or_else(|_| self.data_source(type_name))?;
        let results = self.call(subject, |guest| guest.normalize(values)).await?;
        let checked = |(result, input): (Answer<_>, &&Value)| {
            let value = shape::with_unknowns_of(subject.fields, input, &result?)
                .ok_or_else(|| self.malformed("null for a value"))?;
            self.fit(subject, &value).map(|()| value)
        };
        Ok(results.into_iter().zip(values).map(checked).collect())
    }

    pub async fn upgrade(&self, type_name: &str, version: u32, stored: &Value) -> Answer<Value> {
        let subject = self.resource(type_name)?;
        let value = self.call(subject, |it| it.upgrade(version, stored)).await?;
        self.fit(subject, &value).map(|()| value)
    }

    pub async fn check(&self, type_name: &str, change: Change<'_>) -> Answer<Verdict> {
        let subject = self.resource(type_name)?;
        let verdict = self.call(subject, |guest| guest.check(change)).await?;
        self.exist(subject, &verdict.replace).map(|()| verdict)
    }

    /// Each call is one that the gateway would send, but for a policy's ban on all writes.
    pub async fn translate(&self, type_name: &str, change: Change<'_>) -> Answer<Vec<Call>> {
        let subject = self.resource(type_name)?;
        let calls = self.call(subject, |guest| guest.translate(change)).await?;
        for (index, call) in calls.iter().enumerate() {
            self.exist(subject, &call.delivers)?;
            let mut request = call.request.clone();
            if index > 0 {
                request.path = request.path.replace("{id}", "id");
            }
            self.gateway.vet_write(&request)?;
        }
        Ok(calls)
    }

    pub async fn replied(
        &self,
        type_name: &str,
        id: Option<&str>,
        request: &Request,
        response: &Response,
    ) -> Answer<Progress> {
        let subject = self.resource(type_name)?;
        (self.call(subject, |guest| guest.replied(id, request, response))).await
    }

    pub async fn resumed(&self, type_name: &str, continuation: &str) -> Answer<Progress> {
        let subject = self.resource(type_name)?;
        (self.call(subject, |guest| guest.resumed(continuation))).await
    }

    pub async fn locate_nodes(&self, type_name: &str, pool: &Observed) -> Answer<NodeGroup> {
        let subject = self.resource(type_name)?;
        self.call(subject, |guest| guest.locate_nodes(pool)).await
    }

    /// The only way to write to a vendor's API.
    pub(crate) async fn send(&self, call: &Call) -> Result<Response, SendError> {
        if let Some(policy) = &self.adapter.surroundings.policy {
            policy.permit_write().map_err(|denial| {
                SendError::NotSent(self.gateway.deny(&call.request, Purpose::Write, &denial))
            })?;
        }
        self.gateway.write(&call.request).await
    }

    async fn call<'a, T, Calling: Future<Output = Answer<T>>>(
        &'a self,
        subject: Subject<'a>,
        export: impl Fn(Guest<'a>) -> Calling,
    ) -> Answer<T> {
        let mut answer = export(self.guest(subject, self.reader.clone())).await;
        for retry in 0..RETRIES {
            if !answer.as_ref().is_err_and(deserves_retry) {
                break;
            }
            tokio::time::sleep(backoff(retry)).await;
            answer = export(self.guest(subject, Reader::fresh(&self.gateway))).await;
        }
        answer
    }

    fn guest<'a>(&'a self, subject: Subject<'a>, reader: Reader) -> Guest<'a> {
        Guest {
            program: &self.adapter.program,
            reader,
            type_name: subject.type_name,
            fields: subject.fields,
            settings: &self.settings_json,
        }
    }

    fn resource(&self, type_name: &str) -> Answer<Subject<'_>> {
        let found = self.adapter.resource(type_name);
        self.subject(
            type_name,
            found.map(|(name, schema)| (name, &schema.fields)),
        )
    }

    fn data_source(&self, type_name: &str) -> Answer<Subject<'_>> {
        let found = self.adapter.data_source(type_name);
        self.subject(
            type_name,
            found.map(|(name, schema)| (name, &schema.fields)),
        )
    }

    fn subject<'a>(
        &self,
        asked: &str,
        found: Option<(&'a str, &'a Fields)>,
    ) -> Answer<Subject<'a>> {
        let (type_name, fields) = found.ok_or_else(|| {
            let name = &self.adapter.manifest().name;
            AdapterError::Internal(format!("the {name} adapter has no type {asked:?}"))
        })?;
        Ok(Subject { type_name, fields })
    }

    fn fit(&self, subject: Subject<'_>, value: &Value) -> Answer<()> {
        shape::misfit(subject.fields, value).map_or(Ok(()), |what| Err(self.malformed(&what)))
    }

    fn exist(&self, subject: Subject<'_>, paths: &[String]) -> Answer<()> {
        let Subject { type_name, fields } = subject;
        (paths.iter().find(|path| fields.at(path).is_none())).map_or(Ok(()), |path| {
            Err(self.malformed(&format!("the field `{path}`, which {type_name} lacks")))
        })
    }

    fn malformed(&self, what: &str) -> AdapterError {
        let what = self.gateway.link.redactor().printable(what);
        AdapterError::malformed(&self.adapter.manifest().name, &what)
    }
}

impl std::fmt::Debug for Provider {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Provider").field(&self.adapter).finish()
    }
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    type_name: &'a str,
    fields: &'a Fields,
}

/// The gateway has retried these statuses already, and the two would multiply.
fn deserves_retry(error: &AdapterError) -> bool {
    matches!(error, AdapterError::Transient(error) if !matches!(error.status, Some(429 | 500..)))
}
