//! An object as Terraform's state holds it.

use bytes::Bytes;
use trueup_core::Observed;

use crate::change::Resource;
use crate::notes::Reason;
use crate::plugin::Process;
use crate::protocol::{
    ApplyReply, ApplyRequest, Dynamic, Method, Note, ReadReply, ReadRequest, Whole,
};

#[derive(Clone, Default)]
pub(crate) struct Recorded {
    pub state: Dynamic,
    pub private: Bytes,
    pub identity: Option<Bytes>,
}

impl Recorded {
    pub(crate) fn prior_in(request: &ApplyRequest) -> Self {
        Self {
            state: Dynamic::decode(&request.prior).unwrap_or_default(),
            private: request.private.clone(),
            identity: request.identity.clone(),
        }
    }

    /// As the provider reads it after writes that were not its own.
    pub(crate) async fn read_afresh(
        &self,
        resource: &Resource,
        provider_meta: &Option<Bytes>,
    ) -> Result<Self, Reason> {
        let process = resource.connection.fresh_process().await;
        let process = process.map_err(|it| Reason::because(it.message()))?;
        self.read_by(&process, resource, provider_meta).await
    }

    pub(crate) async fn refreshed(
        &self,
        resource: &Resource,
        provider_meta: &Option<Bytes>,
    ) -> Result<Self, Reason> {
        self.read_by(&resource.connection.process, resource, provider_meta)
            .await
    }

    async fn read_by(
        &self,
        process: &Process,
        resource: &Resource,
        provider_meta: &Option<Bytes>,
    ) -> Result<Self, Reason> {
        let request = Whole::from(ReadRequest {
            type_name: resource.type_name.clone(),
            state: self.state.encode(),
            private: self.private.clone(),
            provider_meta: provider_meta.clone(),
            identity: self.identity.clone(),
        });
        let reply = process.ask(Method::Read, &request).await;
        let reply: Whole<ReadReply> = reply.map_err(|it| Reason::because(it.message()))?;
        if let Some(error) = Note::errors(&reply.notes).next() {
            return Err(Reason(format!("{} {}", error.summary, error.detail)));
        }
        let state = Dynamic::decode(&reply.state).filter(|it| !it.is_null());
        Ok(Self {
            state: state.ok_or(Reason::because("its provider does not find it"))?,
            private: reply.private.clone(),
            identity: reply.identity.clone().or(self.identity.clone()),
        })
    }

    /// A pool that is in no state. An import would lose what only the files know, such as how the
    /// cluster is spelled, so the provider reads it as the `model` with another id and name.
    pub(crate) async fn of_pool(
        pool: &Observed,
        mut model: Dynamic,
        resource: &Resource,
        provider_meta: &Option<Bytes>,
    ) -> Result<Self, Reason> {
        let name = resource.name_field();
        for path in ["id", name] {
            model.put(path, pool.value.at(path));
        }
        let model = Self {
            state: model,
            ..Self::default()
        };
        let held = model.refreshed(resource, provider_meta).await?;
        let attributes = held.state.attributes();
        // A provider that goes by some other attribute would have read the wrong pool.
        if resource.id_of(&attributes).await? != pool.id
            || attributes.at(name) != pool.value.at(name)
        {
            return Err(Reason(format!(
                "its provider does not read {} by its id",
                pool.id
            )));
        }
        Ok(held)
    }

    /// The tool refuses a result that differs from the plan at all, except from an older provider.
    pub(crate) fn spell_as_planned(&mut self, planned: &Dynamic, legacy_type_system: bool) {
        if !legacy_type_system {
            self.state = planned.completed_by(&self.state);
        }
    }

    pub(crate) fn put_in(self, reply: &mut ApplyReply) {
        (reply.state, reply.private, reply.identity) =
            (self.state.encode(), self.private, self.identity);
    }

    pub(crate) fn into_reply(self) -> Whole<ApplyReply> {
        let mut reply = ApplyReply::default();
        self.put_in(&mut reply);
        reply.into()
    }
}
