//! Having the real provider create, update and delete objects that the tool did not ask about.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use bytes::Bytes;
use trueup_core::{Depth, Value};

use crate::change::{Change, Recorded};
use crate::notes::Reason;
use crate::protocol::{
    ApplyReply, ApplyRequest, Dynamic, Method, Note, PlanReply, PlanRequest, Whole,
};

pub(super) struct Writer {
    change: Change,
    request: Whole<ApplyRequest>,
    /// By the adapter's id.
    held: RefCell<HashMap<String, Recorded>>,
    /// The provider's own warnings.
    notes: RefCell<Vec<Bytes>>,
    pub legacy_type_system: Cell<bool>,
}

/// The provider's plan for one object, as a change of its own.
pub(super) struct ProvidersPlan {
    pub change: Change,
    pub reply: Whole<PlanReply>,
}

impl Writer {
    /// `own_id` is the object that the request is about, if the state has one.
    pub(super) fn new(
        change: &Change,
        request: &Whole<ApplyRequest>,
        own_id: Option<&str>,
    ) -> Self {
        let own = own_id.map(|id| (id.to_owned(), Recorded::prior_in(request)));
        Self {
            change: change.clone(),
            request: request.clone(),
            held: RefCell::new(own.into_iter().collect()),
            notes: RefCell::default(),
            legacy_type_system: Cell::new(false),
        }
    }

    /// For the tool.
    pub(super) fn reply(&self, held: Recorded) -> Whole<ApplyReply> {
        let mut reply = held.into_reply();
        reply.notes = self.notes.take();
        reply.legacy_type_system = self.legacy_type_system.get();
        reply
    }

    /// Creates the pool that the files declare, with the name and the size that `value` has.
    pub(super) async fn create(&self, value: &Value) -> Result<String, Reason> {
        let (resource, mut config) = (&self.change.resource, self.change.config.clone());
        config.put(resource.name_field(), value.at(resource.name_field()));
        for pool in resource.schema.pool.iter() {
            if value.at(&pool.count).is_some() {
                config.put(&pool.count, value.at(&pool.count));
            }
            for path in pool.autoscaler.iter().chain(&pool.commitments) {
                let is_off = value.at(path).is_none_or(|it| *it == Value::Bool(false));
                if is_off && !config.at(&config.path_to(path)).is_blank() {
                    config.put(path, value.at(path));
                }
            }
        }
        let planned = self.plan(&Recorded::default(), config).await?;
        let held = self.apply(&planned).await?;
        let id = resource.id_of(&held.state.attributes()).await?;
        self.held.borrow_mut().insert(id.clone(), held);
        Ok(id)
    }

    pub(super) async fn delete(&self, id: &str) -> Result<(), Reason> {
        let (held, mut request) = (self.held(id).await?, self.request.clone());
        request.prior = held.state.encode();
        (request.config, request.planned) = (Dynamic::Null.encode(), Dynamic::Null.encode());
        (request.private, request.identity) = (held.private, held.identity);
        self.send(&request).await?;
        self.held.borrow_mut().remove(id);
        Ok(())
    }

    /// What the provider would do to bring this object, as it was last read, to the files.
    pub(super) async fn plan_update(&self, id: &str) -> Result<ProvidersPlan, Reason> {
        self.plan(&self.held(id).await?, self.change.config.clone())
            .await
    }

    pub(super) async fn update(
        &self,
        id: &str,
        planned: &ProvidersPlan,
    ) -> Result<Dynamic, Reason> {
        let held = self.apply(planned).await?;
        self.held.borrow_mut().insert(id.to_owned(), held.clone());
        Ok(held.state)
    }

    /// For after the engine's own writes.
    pub(super) async fn read_afresh(&self, id: &str) -> Result<Recorded, Reason> {
        let (resource, meta) = (&self.change.resource, &self.request.provider_meta);
        let held = self.held(id).await?.read_afresh(resource, meta).await?;
        self.held.borrow_mut().insert(id.to_owned(), held.clone());
        Ok(held)
    }

    /// An earlier run's pool is in no state, and is read afresh.
    async fn held(&self, id: &str) -> Result<Recorded, Reason> {
        if let Some(held) = self.held.borrow().get(id) {
            return Ok(held.clone());
        }
        let (change, resource) = (&self.change, &self.change.resource);
        let (access, kind) = (resource.connection.access()?, resource.kind()?);
        let live = access.cloud().reread(&kind, id, &Depth::default()).await;
        let live = live.map_err(Reason::because)?;
        let live = live.ok_or_else(|| Reason(format!("{id} is gone")))?;
        // A provider keeps the state's spelling of a value that is the same, so that has to be the files'.
        let model = match change.planned {
            Dynamic::Null => change.prior.clone(),
            _ => change.planned.completed_by(&Dynamic::Null),
        };
        let held = Recorded::of_pool(&live, model, resource, &self.request.provider_meta).await?;
        self.held.borrow_mut().insert(id.to_owned(), held.clone());
        Ok(held)
    }

    async fn plan(&self, prior: &Recorded, config: Dynamic) -> Result<ProvidersPlan, Reason> {
        let resource = &self.change.resource;
        let request = Whole::from(PlanRequest {
            type_name: resource.type_name.clone(),
            prior: prior.state.encode(),
            proposed: resource.block.proposed(&prior.state, &config).encode(),
            config: config.encode(),
            private: prior.private.clone(),
            provider_meta: self.request.provider_meta.clone(),
            identity: prior.identity.clone(),
        });
        let reply = resource.connection.providers_plan(&request).await;
        let reply = reply.map_err(|it| Reason::because(it.message()))?;
        self.legacy_type_system.set(reply.legacy_type_system);
        refusal(&reply.notes)?;
        let change = Change::decode(resource, [&request.prior, &request.config, &reply.planned])?;
        Ok(ProvidersPlan { change, reply })
    }

    async fn apply(
        &self,
        ProvidersPlan { change, reply }: &ProvidersPlan,
    ) -> Result<Recorded, Reason> {
        let mut request = self.request.clone();
        (request.prior, request.config) = (change.prior.encode(), change.config.encode());
        request.planned.clone_from(&reply.planned);
        (request.private, request.identity) = (reply.private.clone(), reply.identity.clone());
        let reply = self.send(&request).await?;
        let state = Dynamic::decode(&reply.state).filter(|it| !it.is_null());
        Ok(Recorded {
            state: state.ok_or(Reason::because("its provider returned no object"))?,
            private: reply.private.clone(),
            identity: reply.identity.clone(),
        })
    }

    async fn send(&self, request: &Whole<ApplyRequest>) -> Result<Whole<ApplyReply>, Reason> {
        let process = &self.change.resource.connection.process;
        let reply = process.ask(Method::Apply, request).await;
        let reply: Whole<ApplyReply> = reply.map_err(|it| Reason::because(it.message()))?;
        self.legacy_type_system.set(reply.legacy_type_system);
        refusal(&reply.notes)?;
        self.notes.borrow_mut().extend(reply.notes.iter().cloned());
        Ok(reply)
    }
}

/// The provider's errors become trueup's, which may have to be reported as warnings.
fn refusal(notes: &[Bytes]) -> Result<(), Reason> {
    let errors = Note::errors(notes).map(|it| format!("{} {}", it.summary, it.detail));
    match Vec::from_iter(errors) {
        errors if errors.is_empty() => Ok(()),
        errors => Err(Reason(errors.join("\n").trim_end().to_owned())),
    }
}
