//! An adapter with its settings and credentials. The WIT package documents each export.

use std::collections::BTreeSet;
use std::sync::Arc;

use trueup_core::schema::{Fields, LIST_ALL, LIST_GAP, LIST_IN, ResourceSchema};
use trueup_core::{
    Admitted, Call, Change, Observed, Outcome, Progress, Request, Response, Value, Verdict,
};
use trueup_engine::MaybeDelayed;
use trueup_engine::retry::RETRIES;

use super::evidence::{self, Absence, Presence};
use super::reading::Read;
use super::{Adapter, AdapterError, NodeGroup, SendError, shape};
use crate::gateway::{Exchange, Gateway, Purpose, Reader, backoff};
use crate::sandbox::Guest;

pub(super) type Answer<T> = Result<T, AdapterError>;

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
    pub(super) absence: Arc<Absence>,
    reader: Reader,
}

impl Provider {
    pub(super) fn new(adapter: Arc<Adapter>, settings: Value, gateway: Gateway) -> Self {
        let gateway = Arc::new(gateway);
        Self {
            adapter,
            settings_json: settings.to_json().to_string().into(),
            settings: Arc::new(settings),
            absence: Arc::new(Absence::new(&gateway)),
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

    /// Whether its requests go into a recording, or are answered from one.
    pub(crate) fn is_recorded(&self) -> bool {
        let traffic = &self.adapter.surroundings.network.traffic;
        traffic.recorder().is_some() || traffic.player().is_some()
    }

    /// A handle whose equal reads share one reply for as long as it, or a clone of it, lives.
    pub fn sharing_reads(&self) -> Self {
        Self {
            reader: Reader::sharing(&self.gateway),
            ..self.clone()
        }
    }

    /// Asks one question, and tells whether retries delayed the answer. That means nothing where
    /// replies are shared, since they may be old anyway.
    pub(crate) async fn noting_delay<T>(
        &self,
        ask: impl AsyncFnOnce(&Self) -> Answer<T>,
    ) -> Answer<MaybeDelayed<T>> {
        let watched = Self {
            reader: self.reader.watching_for_retries(),
            ..self.clone()
        };
        Ok(MaybeDelayed {
            value: ask(&watched).await?,
            was_held_up: watched.reader.is_fresh() && watched.reader.has_retried(),
        })
    }

    /// For each id, the object if a reply carried its identity, or `None` if the vendor said that
    /// this very object is gone, from an endpoint that is shown to be the right one.
    pub async fn read(
        &self,
        type_name: &str,
        ids: &[String],
        wanted: &[String],
        raw: bool,
    ) -> Answer<Vec<Answer<Option<Observed>>>> {
        let read = Read {
            provider: self,
            subject: self.resource(type_name)?,
            schema: self.schema(type_name)?,
            wanted,
            raw,
            // Only a reading that a write may be made from needs the raw reply.
            must_be_fresh: raw && self.reader.is_fresh(),
        };
        read.run(ids, &self.reader).await
    }

    pub async fn find(&self, type_name: &str, desired: &Value) -> Answer<Vec<String>> {
        let (subject, schema) = (self.resource(type_name)?, self.schema(type_name)?);
        let claim = |ids: &Vec<String>| Claim::Found(schema, ids.clone());
        (self.call_claiming(subject, |guest| guest.find(desired), claim)).await
    }

    /// For a `listable` type: the ids of the objects in this parent, but for the vendor's own.
    pub async fn list(&self, type_name: &str, parent: &str) -> Answer<Vec<String>> {
        let mut question = Value::empty_object();
        question.put(LIST_IN, Some(parent.into()));
        self.find(type_name, &question).await
    }

    /// For a type that has a `discovery` and no parent: the ids of all its objects, and then what
    /// the adapter says of each place that it could not list.
    pub async fn list_all(&self, type_name: &str) -> Answer<(Vec<String>, Vec<String>)> {
        let (subject, schema) = (self.resource(type_name)?, self.schema(type_name)?);
        let mut question = Value::empty_object();
        question.put(LIST_ALL, Some(Value::Bool(true)));
        let ids = |entries: &[String]| -> Vec<String> {
            let ids = entries.iter().filter(|it| !it.starts_with(LIST_GAP));
            ids.cloned().collect()
        };
        let claim = |entries: &Vec<String>| Claim::Found(schema, ids(entries));
        let entries = (self.call_claiming(subject, |guest| guest.find(&question), claim)).await?;
        let gaps = entries.iter().filter_map(|it| it.strip_prefix(LIST_GAP));
        let gaps = gaps.map(|gap| self.gateway.link.redactor().printable(gap));
        Ok((ids(&entries), gaps.collect()))
    }

    pub async fn parse_id(&self, type_name: &str, source: IdSource) -> Answer<String> {
        let subject = self.resource(type_name)?;
        (self.call(subject, |guest| guest.parse_id(source.clone()))).await
    }

    pub async fn read_data(&self, type_name: &str, arguments: &Value) -> Answer<Value> {
        let subject = self.data_source(type_name)?;
        let read = self.call_claiming(subject, |it| it.read_data(arguments), |_| Claim::Data);
        let value = read.await?;
        self.note_reading(subject, None, &value);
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
            // In a plan, a successor's name ends in a stand-in, and some vendors take it in the path.
            request.path = request.path.replace("{..}", "x");
            if index > 0 {
                request.path = request.path.replace("{id}", "id");
            }
            self.gateway.vet_write(&request)?;
        }
        Ok(calls)
    }

    /// An `Inconclusive` error means what a lost reply does: only a read can tell what happened.
    pub async fn replied(
        &self,
        type_name: &str,
        id: Option<&str>,
        request: &Request,
        response: &Response,
    ) -> Answer<Progress> {
        let subject = self.resource(type_name)?;
        let guest = |reader| self.guest(subject, reader).replied(id, request, response);
        let reply = [Exchange {
            request: request.clone(),
            response: Arc::new(response.clone()),
        }];
        // The reply stays what it is, so only a refusal of the adapter's own reads is worth a retry.
        let mut progress = guest(Reader::fresh(&self.gateway)).await;
        for retry in 0..RETRIES {
            if !progress.as_ref().is_err_and(is_passing_refusal) {
                break;
            }
            tokio::time::sleep(backoff(retry)).await;
            progress = guest(Reader::fresh(&self.gateway)).await;
        }
        let progress = progress.map_err(|error| evidence::blame_junk(error, &reply))?;
        match (id, &progress.id) {
            (Some(id), _) => self.absence.note_write(id, request, response),
            (None, Some(made)) => evidence::refuse_misnamed_creation(made, request, response)?,
            (None, None) => {}
        }
        Ok(progress)
    }

    pub async fn resumed(&self, type_name: &str, continuation: &str) -> Answer<Progress> {
        let subject = self.resource(type_name)?;
        let claim = |progress: &Progress| match progress.outcome {
            Outcome::Done => Claim::Done,
            _ => Claim::Nothing,
        };
        (self.call_claiming(subject, |guest| guest.resumed(continuation), claim)).await
    }

    pub async fn locate_nodes(&self, type_name: &str, pool: &Observed) -> Answer<NodeGroup> {
        let subject = self.resource(type_name)?;
        self.call(subject, |guest| guest.locate_nodes(pool)).await
    }

    /// Where its requests go, as far as that is not the adapter's own choice. `None` under `--sim`,
    /// whose address is new in every run.
    pub(crate) fn endpoint(&self) -> Option<String> {
        // The region of an object that has one is in its id, and says nothing of the endpoint.
        let routes = (self.gateway.routes.values())
            .filter(|it| !(it.has_own_url && it.service.region_setting.is_some()));
        let bases = routes.map(|it| (it.base.as_str().trim_end_matches('/'), &it.service.base_url));
        let chosen = bases.filter(|(base, usual)| *base != usual.trim_end_matches('/'));
        let chosen: BTreeSet<_> = chosen.map(|(base, _)| base).collect();
        (!self.adapter.surroundings.simulated).then(|| match chosen.is_empty() {
            true => "the usual endpoint".to_owned(),
            false => Vec::from_iter(chosen).join(" and "),
        })
    }

    /// The shortest pause between polls. It spares the vendor's quota, which a simulator does not have.
    pub(crate) fn least_poll(&self) -> std::time::Duration {
        let surroundings = &self.adapter.surroundings;
        let limits = super::connection::raised(&self.adapter.manifest().limits, surroundings).ok();
        let limits = limits.filter(|_| !surroundings.simulated);
        std::time::Duration::from_millis(limits.map_or(0, |it| it.least_poll_millis.into()))
    }

    /// Waits until the vendor's rate limit has room for a write. True if that took a wait.
    pub(crate) async fn take_turn_to_write(&self) -> bool {
        self.gateway.take_turn_to_write().await
    }

    /// The only way to write to a vendor's API.
    pub(crate) async fn send(&self, admitted: Admitted) -> Result<Response, SendError> {
        let call = admitted.call();
        if let Some(policy) = &self.adapter.surroundings.policy {
            policy.permit_write().map_err(|denial| {
                SendError::NotSent(self.gateway.deny(&call.request, Purpose::Write, &denial))
            })?;
        }
        let response = self.gateway.write(&call.request).await?;
        match evidence::lost_write(&call.request, &response) {
            Some(why) => Err(SendError::Ambiguous(why)),
            None => Ok(response),
        }
    }

    async fn call<'a, T, Calling: Future<Output = Answer<T>>>(
        &'a self,
        subject: Subject<'a>,
        export: impl Fn(Guest<'a>) -> Calling,
    ) -> Answer<T> {
        (self.call_claiming(subject, export, |_| Claim::Nothing)).await
    }

    /// Calls again, with fresh reads, for as long as the replies do not bear the answer out.
    async fn call_claiming<'a, T, Calling: Future<Output = Answer<T>>>(
        &'a self,
        subject: Subject<'a>,
        export: impl Fn(Guest<'a>) -> Calling,
        claim: impl Fn(&T) -> Claim<'a>,
    ) -> Answer<T> {
        let (mut reader, mut retries) = (self.reader.clone(), 0);
        loop {
            let (noting, transcript) = reader.with_transcript();
            let answer = export(self.guest(subject, noting)).await;
            let exchanges = transcript.take();
            let error = match answer {
                Ok(answer) => match self.weigh(claim(&answer), &exchanges, retries > 0).await {
                    Ok(()) => return Ok(answer),
                    Err(error) => error,
                },
                Err(error) => evidence::blame_junk(error, &exchanges),
            };
            if retries == RETRIES || !deserves_retry(&error) {
                return Err(error);
            }
            self.reader.note_retry();
            tokio::time::sleep(backoff(retries)).await;
            (reader, retries) = (Reader::fresh(&self.gateway), retries + 1);
        }
    }

    async fn weigh(&self, claim: Claim<'_>, exchanges: &[Exchange], is_retry: bool) -> Answer<()> {
        evidence::refuse_junk(exchanges)?;
        // Some APIs spell an empty list `{}`, so that is believed once it has been said twice.
        let look_twice = || match is_retry {
            true => Ok(()),
            false => evidence::refuse_empty_objects(exchanges),
        };
        match claim {
            Claim::Nothing => Ok(()),
            Claim::Data => look_twice(),
            Claim::Done => {
                evidence::refuse_empty_objects(exchanges)?;
                self.absence.confirm_endpoints(exchanges).await
            }
            // Where the vendor refuses a second object, a wrong "none" cannot make one.
            Claim::Found(schema, ids) if ids.is_empty() && schema.unique => look_twice(),
            Claim::Found(_, ids) if ids.is_empty() => {
                look_twice()?;
                self.absence.confirm_endpoints(exchanges).await
            }
            Claim::Found(schema, ids) => {
                let presence = Presence::of(schema, &ids, exchanges);
                ids.iter().try_for_each(|id| presence.confirm(id))
            }
        }
    }

    pub(super) fn guest<'a>(&'a self, subject: Subject<'a>, reader: Reader) -> Guest<'a> {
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

    fn schema(&self, type_name: &str) -> Answer<&ResourceSchema> {
        match self.adapter.resource(type_name) {
            Some((_, schema)) => Ok(schema),
            None => Err(self.unknown_type(type_name)),
        }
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
        let (type_name, fields) = found.ok_or_else(|| self.unknown_type(asked))?;
        Ok(Subject { type_name, fields })
    }

    fn unknown_type(&self, asked: &str) -> AdapterError {
        let name = &self.adapter.manifest().name;
        AdapterError::Internal(format!("the {name} adapter has no type {asked:?}"))
    }

    pub(super) fn note_reading(&self, subject: Subject<'_>, id: Option<&str>, value: &Value) {
        if let Some(recorder) = self.traffic().recorder() {
            recorder.note_reading(subject.fields, id, value);
        }
    }

    pub(super) fn fit(&self, subject: Subject<'_>, value: &Value) -> Answer<()> {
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
pub(super) struct Subject<'a> {
    type_name: &'a str,
    fields: &'a Fields,
}

/// What an answer says about the cloud, and so what the replies have to show.
enum Claim<'a> {
    Nothing,
    Data,
    /// An operation has finished.
    Done,
    /// These are all the objects with some identity.
    Found(&'a ResourceSchema, Vec<String>),
}

pub(super) fn deserves_retry(error: &AdapterError) -> bool {
    matches!(error, AdapterError::Inconclusive(_)) || is_passing_refusal(error)
}

/// The gateway has retried these statuses already, and the two would multiply.
fn is_passing_refusal(error: &AdapterError) -> bool {
    matches!(error, AdapterError::Transient(error) if !matches!(error.status, Some(429 | 500..)))
}
