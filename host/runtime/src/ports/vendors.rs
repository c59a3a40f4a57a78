//! The configured adapters, as the engine's view of the cloud.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use async_trait::async_trait;
use trueup_core::{
    Admitted, Call, Depth, Diagnostic, Observed, Outcome, Progress, Request, ResourceType,
    Response, Value, Verdict, Write,
};
use trueup_engine::{AdapterError, Answer, Cloud, MaybeDelayed, SendError};

use super::polls::Polls;
use super::readings::Readings;
use super::together::Together;
use crate::adapters::Provider;

/// The providers of one run, by configuration and adapter. They keep their tokens and rate limits.
#[derive(Default)]
pub(crate) struct Connections(RefCell<HashMap<(String, String), Provider>>);

impl Connections {
    pub(crate) fn add(&self, name: &str, provider: &Provider) {
        let adapter = provider.adapter().manifest().name.clone();
        self.0
            .borrow_mut()
            .insert((name.to_owned(), adapter), provider.clone());
    }

    pub(crate) fn serving(&self, kind: &ResourceType) -> Answer<Provider> {
        let found = self
            .0
            .borrow()
            .get(&(kind.provider.clone(), kind.adapter.clone()))
            .cloned();
        found.ok_or_else(|| {
            AdapterError::Internal(format!("provider {} is not configured", kind.provider))
        })
    }
}

/// A type as this provider configuration serves it.
pub(crate) fn kind_of(
    provider: &Provider,
    provider_name: &str,
    type_name: &str,
) -> Result<Rc<ResourceType>, Diagnostic> {
    let (adapter, manifest) = (provider.adapter(), provider.adapter().manifest());
    let kind = adapter.resource(type_name).and_then(|(name, _)| {
        ResourceType::new(
            manifest,
            name,
            provider_name,
            provider.settings(),
            provider.endpoint(),
        )
    });
    let lacking = || {
        format!(
            "the {} adapter has no resource type {type_name}",
            manifest.name
        )
    };
    let mut kind = kind.ok_or_else(|| Diagnostic::error(lacking()))?;
    kind.least_poll = provider.least_poll();
    Ok(Rc::new(kind))
}

pub(crate) struct Vendors {
    connections: Rc<Connections>,
    /// For a pass that only reads, in which equal requests may share one reply.
    shares_reads: bool,
    readers: RefCell<HashMap<String, Provider>>,
    readings: Readings,
    /// The reads that may use `readers`' replies, and those that may not.
    shared_together: RefCell<Together>,
    fresh_together: Together,
    polls: Polls,
    /// By provider configuration, type and arguments.
    data: RefCell<HashMap<[String; 3], Value>>,
}

impl Vendors {
    /// For applying: every answer is asked for anew.
    pub(crate) fn fresh(connections: &Rc<Connections>) -> Self {
        Self {
            connections: connections.clone(),
            shares_reads: false,
            readers: RefCell::default(),
            readings: Readings::default(),
            shared_together: RefCell::new(Together::patient()),
            fresh_together: Together::fresh(),
            polls: Polls::default(),
            data: RefCell::default(),
        }
    }

    pub(crate) fn sharing_reads(connections: &Rc<Connections>) -> Self {
        Self {
            shares_reads: true,
            ..Self::fresh(connections)
        }
    }

    /// The provider to ask about this type.
    pub(crate) fn provider(&self, kind: &ResourceType) -> Answer<Provider> {
        Ok(self.reader(self.connections.serving(kind)?, &kind.provider))
    }

    fn reader(&self, provider: Provider, name: &str) -> Provider {
        if !self.shares_reads {
            return provider;
        }
        let key = format!("{name} {}", provider.adapter().manifest().name);
        (self.readers.borrow_mut().entry(key))
            .or_insert_with(|| provider.sharing_reads())
            .clone()
    }

    /// Reads many objects at once, for later calls of `read`. Returns the failures by id.
    pub(crate) async fn read_ahead(
        &self,
        kind: &ResourceType,
        ids: Vec<String>,
        depth: &Depth,
    ) -> HashMap<String, AdapterError> {
        match self.provider(kind) {
            Ok(reader) => self.readings.refresh(&reader, kind, ids, depth).await,
            Err(error) => ids.into_iter().map(|id| (id, error.clone())).collect(),
        }
    }

    /// The object, if this pass has read it.
    pub(crate) fn known(&self, kind: &ResourceType, id: &str) -> Option<Observed> {
        self.readings.get(kind, id, &Depth::default()).flatten()
    }

    /// A data source keeps its answer for the whole run, unless it is asked `afresh`.
    pub(crate) async fn data(
        &self,
        (provider, name): (&Provider, &str),
        type_name: &str,
        arguments: &Value,
        afresh: bool,
    ) -> Answer<Value> {
        let key = [name.to_owned(), type_name.to_owned(), arguments.to_string()];
        if !afresh && let Some(value) = self.data.borrow().get(&key) {
            return Ok(value.clone());
        }
        let reader = if afresh {
            provider.clone()
        } else {
            self.reader(provider.clone(), name)
        };
        let value = reader.read_data(type_name, arguments).await?;
        self.data.borrow_mut().insert(key, value.clone());
        Ok(value)
    }

    /// With the data sources' answers, and nothing else that was read.
    pub(crate) fn without_objects(&self) -> Self {
        Self {
            data: self.data.clone(),
            ..Self::sharing_reads(&self.connections)
        }
    }

    /// Has every object read again.
    pub(crate) fn forget_objects(&self) {
        self.readers.borrow_mut().clear();
        self.shared_together.replace(Together::patient());
        self.readings.clear();
    }
}

#[async_trait(?Send)]
impl Cloud for Vendors {
    async fn read(&self, kind: &ResourceType, id: &str, depth: &Depth) -> Answer<Option<Observed>> {
        if let Some(known) = self.readings.get(kind, id, depth) {
            return Ok(known);
        }
        if self.shares_reads {
            let (reader, together) = (self.provider(kind)?, self.shared_together.borrow().clone());
            if let Some(object) = together.read(&reader, kind, id, depth).await {
                self.readings.keep(kind, id, depth, object.clone());
                return Ok(object);
            }
            let failures = self.read_ahead(kind, vec![id.to_owned()], depth).await;
            failures.into_values().next().map_or(Ok(()), Err)?;
        }
        match self.readings.get(kind, id, depth) {
            Some(known) => Ok(known),
            None => self.reread(kind, id, depth).await,
        }
    }

    async fn reread(
        &self,
        kind: &ResourceType,
        id: &str,
        depth: &Depth,
    ) -> Answer<Option<Observed>> {
        let (provider, ids) = (self.connections.serving(kind)?, [id.to_owned()]);
        if let Some(object) = self.fresh_together.read(&provider, kind, id, depth).await {
            return Ok(object);
        }
        let mut readings = provider
            .read(&kind.name, &ids, &depth.on_demand, depth.raw)
            .await?;
        readings
            .pop()
            .unwrap_or_else(|| Err(AdapterError::Internal("`read` gave no reading".to_owned())))
    }

    async fn find(&self, kind: &ResourceType, value: &Value) -> Answer<Vec<String>> {
        self.provider(kind)?.find(&kind.name, value).await
    }

    async fn upgrade(&self, kind: &ResourceType, version: u32, stored: &Value) -> Answer<Value> {
        self.provider(kind)?
            .upgrade(&kind.name, version, stored)
            .await
    }

    async fn check(&self, kind: &ResourceType, write: &Write) -> Answer<MaybeDelayed<Verdict>> {
        let check = async |it: &Provider| it.check(&kind.name, write.change()).await;
        self.provider(kind)?.noting_delay(check).await
    }

    async fn translate(
        &self,
        kind: &ResourceType,
        write: &Write,
    ) -> Answer<MaybeDelayed<Vec<Call>>> {
        let translate = async |it: &Provider| it.translate(&kind.name, write.change()).await;
        self.provider(kind)?.noting_delay(translate).await
    }

    async fn take_turn(&self, kind: &ResourceType) -> bool {
        match self.connections.serving(kind) {
            Ok(provider) => provider.take_turn_to_write().await,
            Err(_) => false,
        }
    }

    async fn send(&self, kind: &ResourceType, call: Admitted) -> Result<Response, SendError> {
        let provider = self.connections.serving(kind).map_err(SendError::NotSent)?;
        provider.send(call).await
    }

    async fn replied(
        &self,
        kind: &ResourceType,
        id: Option<&str>,
        request: &Request,
        response: &Response,
    ) -> Answer<Progress> {
        self.connections
            .serving(kind)?
            .replied(&kind.name, id, request, response)
            .await
    }

    async fn resumed(&self, kind: &ResourceType, continuation: &str) -> Answer<Progress> {
        let provider = self.connections.serving(kind)?;
        self.polls.take_turn(continuation).await;
        let progress = provider.resumed(&kind.name, continuation).await?;
        if let Outcome::Poll(next) = &progress.outcome {
            self.polls.note_running(next);
        }
        Ok(progress)
    }
}
