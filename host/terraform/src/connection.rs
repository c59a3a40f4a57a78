//! One provider configuration: the tool's calls to it, and the process that answers them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use bytes::Bytes;
use prost::Message;
use tonic::Status;
use trueup_core::terraform::in_schema_shape;
use trueup_runtime::ports::SingleProvider;

use crate::change::Resource;
use crate::notes::Reason;
use crate::plan::SeenInState;
use crate::plugin::Process;
use crate::pools::Listings;
use crate::protocol::{
    ApplyRequest, ConfigureRequest, Dynamic, Method, PlanReply, PlanRequest, ReadRequest, Schemas,
    Whole,
};
use crate::run::Run;
use crate::server::StandIn;
use crate::{apply, plan};

pub(crate) struct Connection {
    pub run: Rc<Run>,
    pub stand_in: Rc<StandIn>,
    pub process: Process,
    pub seen: SeenInState,
    pub listings: Listings,
    /// What the last plan of each update added, for its apply. The tool plans an update again on the
    /// connection that applies it, and another account may have an object with the same id.
    pub interventions: RefCell<HashMap<String, plan::Intervention>>,
    /// The adapter, with the same settings as the provider.
    access: RefCell<Result<Rc<SingleProvider>, Reason>>,
    /// The request that configured the provider.
    configuration: RefCell<Bytes>,
    blocks: RefCell<HashMap<String, Rc<crate::protocol::Block>>>,
}

fn decoded<M: Message + Default>(request: &Bytes) -> Result<Whole<M>, Status> {
    Whole::decode(request).map_err(|error| Status::invalid_argument(error.to_string()))
}

impl Connection {
    pub(crate) fn new(run: Rc<Run>, stand_in: Rc<StandIn>, process: Process) -> Self {
        Self {
            run,
            stand_in,
            process,
            seen: SeenInState::default(),
            listings: Listings::default(),
            interventions: RefCell::default(),
            access: RefCell::new(Err(Reason::because("its provider is not configured"))),
            configuration: RefCell::default(),
            blocks: RefCell::default(),
        }
    }

    pub(crate) fn access(&self) -> Result<Rc<SingleProvider>, Reason> {
        self.access.borrow().clone()
    }

    pub(crate) async fn answer(
        self: &Rc<Self>,
        method: Method,
        request: Bytes,
    ) -> Result<Bytes, Status> {
        match method {
            Method::Schema => {
                let reply = self.process.call(method, request).await?;
                self.remember_schemas(&reply)?;
                return Ok(Schemas::asking_for_deletes(&reply));
            }
            Method::Configure => {
                *self.access.borrow_mut() = self.configure(&*decoded(&request)?);
                self.configuration.replace(request.clone());
            }
            Method::Stop => self.run.stop.cancel(),
            Method::Read => {
                let request = decoded::<ReadRequest>(&request)?;
                if let Some(resource) = self.resource(&request.type_name).await? {
                    return Ok(plan::refresh(&resource, request).await?.encode());
                }
            }
            Method::Plan => {
                let request = decoded::<PlanRequest>(&request)?;
                let reply = match self.resource(&request.type_name).await? {
                    Some(resource) => plan::plan(&resource, request).await?,
                    None => self.providers_plan(&request).await?,
                };
                return Ok(reply.encode());
            }
            Method::Apply => {
                let request = decoded::<ApplyRequest>(&request)?;
                if let Some(resource) = self.resource(&request.type_name).await? {
                    return Ok(apply::apply(&resource, request).await?.encode());
                }
            }
        }
        self.process.call(method, request).await
    }

    /// The tool asks about deletes because trueup wants that, and the provider may not expect it.
    pub(crate) async fn providers_plan(
        &self,
        request: &Whole<PlanRequest>,
    ) -> Result<Whole<PlanReply>, Status> {
        let is_delete = || Dynamic::decode(&request.proposed).is_some_and(|it| it.is_null());
        if !self.schemas().await?.plans_deletes && is_delete() {
            return Ok(Whole::from(PlanReply {
                planned: Dynamic::Null.encode(),
                private: request.private.clone(),
                ..PlanReply::default()
            }));
        }
        self.process.ask(Method::Plan, request).await
    }

    /// Another process with the same configuration. A provider may cache what it has read, as
    /// Google's does, and then misses what trueup has written since.
    pub(crate) async fn fresh_process(&self) -> Result<Process, Status> {
        let starting = self.stand_in.launcher.start().await;
        let process = starting.map_err(|error| Status::unavailable(error.to_string()))?;
        if self.schemas().await?.come_first {
            process.call(Method::Schema, Bytes::new()).await?;
        }
        let configuration = self.configuration.borrow().clone();
        process.call(Method::Configure, configuration).await?;
        Ok(process)
    }

    fn configure(&self, request: &ConfigureRequest) -> Result<Rc<SingleProvider>, Reason> {
        let adapter = &self.stand_in.adapter;
        let block = Dynamic::decode(&request.config);
        let block = block.map(|it| in_schema_shape(adapter.provider_fields(), &it.attributes()));
        let block = block.filter(|it| it.is_known());
        let block = block.ok_or(Reason::because("its provider's settings are not known yet"))?;
        let provider = adapter.configure(&block).map_err(|problems| {
            let messages = Vec::from_iter(problems.into_iter().map(|it| it.message));
            Reason(messages.join("; "))
        })?;
        let (kubeconfig, stop) = (self.run.options.kubeconfig.clone(), self.run.stop.clone());
        Ok(Rc::new(SingleProvider::new(provider, kubeconfig, stop)))
    }

    fn remember_schemas(&self, reply: &Bytes) -> Result<&Schemas, Status> {
        if let Some(schemas) = self.stand_in.schemas.get() {
            return Ok(schemas);
        }
        let schemas = Schemas::decode(reply).map_err(|it| Status::internal(it.to_string()))?;
        Ok(self.stand_in.schemas.get_or_init(|| schemas))
    }

    async fn schemas(&self) -> Result<&Schemas, Status> {
        match self.stand_in.schemas.get() {
            Some(schemas) => Ok(schemas),
            None => self.remember_schemas(&self.process.call(Method::Schema, Bytes::new()).await?),
        }
    }

    /// `None` for a type that the adapter lacks, or that is left alone.
    async fn resource(self: &Rc<Self>, type_name: &str) -> Result<Option<Resource>, Status> {
        let Some((_, schema)) = self.stand_in.adapter.resource(type_name) else {
            return Ok(None);
        };
        if let Err(Reason(why)) = self.access()
            && self.run.may_leave_alone(&self.stand_in.adapter)
        {
            self.run.say_unchecked(&self.stand_in.address, &why);
            return Ok(None);
        }
        let schemas = self.schemas().await?;
        let mut blocks = self.blocks.borrow_mut();
        let block = (blocks.entry(type_name.to_owned()))
            .or_insert_with(|| Rc::new(schemas.resource(type_name).unwrap_or_default()));
        Ok(Some(Resource {
            connection: self.clone(),
            type_name: type_name.to_owned(),
            schema: schema.clone(),
            block: block.clone(),
        }))
    }
}
