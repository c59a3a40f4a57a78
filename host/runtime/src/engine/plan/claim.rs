//! Which remote object an address stands for, and whose it is. A shared name is never enough.

use std::sync::Arc;

use futures::future::join_all;
use trueup_core::plan::Action;
use trueup_core::state::{Entry, Intent, Purpose, Record};
use trueup_core::{Diagnostic, Diagnostics, ObjectAddr, Value, holds};

use super::decision::Owner;
use super::planner::{Aim, Planner};
use crate::adapters::IdSource;
use crate::engine::Event;
use crate::engine::job::{Job, minutes};
use crate::engine::providers::Kind;
use crate::engine::resume::{entries_for_id, holds_object, resume};
use crate::engine::terraform::in_schema_shape;
use crate::engine::wanted::Wanted;

pub(super) struct Claim {
    pub id: String,
    pub owner: Owner,
    pub record: Option<Arc<Record>>,
    /// The id as the user gave it.
    pub import: Option<String>,
    /// What Terraform last recorded.
    pub terraform: Option<Value>,
}

impl Claim {
    pub(super) fn new(id: String, owner: Owner) -> Self {
        Self {
            id,
            owner,
            record: None,
            import: None,
            terraform: None,
        }
    }

    /// What was declared last time, which only our own state knows.
    pub(super) fn prior(&self) -> Option<&Record> {
        self.record
            .as_deref()
            .filter(|_| self.owner == Owner::Trueup)
    }
}

impl Planner<'_> {
    pub(super) async fn claim(&self, wanted: &Wanted) -> Result<Option<Claim>, Diagnostics> {
        if let Some(claim) = self.stored_claim(&wanted.address, &wanted.kind).await? {
            return Ok(Some(claim));
        }
        let (kind, instance) = (&wanted.kind, &wanted.address.instance);
        let parse = async |source| {
            kind.provider
                .parse_id(&kind.name, source)
                .await
                .map_err(|error| wanted.adapter_failure(&error))
        };
        if let Some(attributes) = self.terraform_attributes(instance) {
            let mut id = parse(IdSource::Terraform(attributes.to_string())).await?;
            id = self
                .engine
                .renewed_ids
                .borrow()
                .get(&wanted.address)
                .cloned()
                .unwrap_or(id);
            let recorded = in_schema_shape(&kind.schema.fields, attributes);
            let canonical = self
                .cloud
                .reader(&kind.provider, &kind.provider_name)
                .normalize(&kind.name, &[&recorded])
                .await;
            let recorded = canonical
                .ok()
                .and_then(|mut values| values.pop()?.ok())
                .unwrap_or(recorded);
            refuse_other_workspace(wanted, &recorded)?;
            return Ok(Some(Claim {
                terraform: Some(recorded),
                ..Claim::new(id, Owner::Terraform)
            }));
        }
        let Some(given) = self.imports.get(instance) else {
            return Ok(None);
        };
        let id = parse(IdSource::Import(given.clone())).await?;
        Ok(Some(Claim {
            import: Some(given.clone()),
            ..Claim::new(id, Owner::Trueup)
        }))
    }

    /// Terraform's state may not have caught up with the `moved` blocks.
    fn terraform_attributes(
        &self,
        instance: &trueup_core::InstanceAddr,
    ) -> Option<&serde_json::Value> {
        let terraform = self.engine.options.terraform.as_ref()?;
        terraform.attributes(instance).or_else(|| {
            let same_type = terraform
                .addresses()
                .filter(|old| old.type_name == instance.type_name);
            terraform.attributes(
                same_type
                    .into_iter()
                    .find(|old| self.engine.config.moved(old).as_ref() == Some(instance))?,
            )
        })
    }

    pub(super) async fn stored_claim(
        &self,
        address: &ObjectAddr,
        kind: &Kind,
    ) -> Result<Option<Claim>, Diagnostics> {
        let (record, owner) = {
            let state = self.state.borrow();
            match (state.objects.get(address), state.successions.get(address)) {
                (Some(record), _) => (record.clone(), Owner::Trueup),
                (None, Some(succession)) => (succession.old.clone(), Owner::Terraform),
                (None, None) => return Ok(None),
            }
        };
        let record = upgraded(address, kind, record).await?;
        Ok(Some(Claim {
            record: Some(record.clone()),
            ..Claim::new(record.id.clone(), owner)
        }))
    }

    /// Settles the journalled calls of these addresses, so that their objects can be claimed.
    pub(super) async fn resume(
        &self,
        concerns: impl Fn(&ObjectAddr) -> bool,
    ) -> Result<(), Diagnostics> {
        let mut intents: Vec<_> = self
            .state
            .borrow()
            .intents
            .iter()
            .filter(|(address, _)| concerns(address))
            .map(|(address, intent)| (address.clone(), intent.clone()))
            .collect();
        if self.aim == Aim::Inspect {
            // `import` is how the user settles a create that stayed ambiguous.
            intents.retain(|(address, _)| !self.imports.contains_key(&address.instance));
        }
        if intents.is_empty() {
            return Ok(());
        }
        let outcomes = join_all(
            intents
                .iter()
                .map(|(address, intent)| self.resume_one(address, intent)),
        )
        .await;
        self.cloud.forget_all();
        let problems = Diagnostics(
            outcomes
                .into_iter()
                .filter_map(Result::err)
                .flat_map(|problems| problems.0)
                .collect(),
        );
        if problems.has_errors() {
            Err(problems)
        } else {
            Ok(())
        }
    }

    async fn resume_one(&self, address: &ObjectAddr, intent: &Intent) -> Result<(), Diagnostics> {
        let kind = self
            .engine
            .stored_kind(&self.evaluator, &intent.provider, &intent.type_name)
            .await?;
        let timeouts = kind.schema.timeouts;
        let (action, limit) = match intent.purpose {
            Purpose::Create { .. } => (Action::Create, timeouts.create),
            Purpose::Update { .. } => (Action::Update, timeouts.update),
            Purpose::Delete { .. } => (Action::Delete, timeouts.delete),
        };
        let job = Job::new(self.engine, address, &kind, minutes(limit));
        let tell = |event| {
            self.session
                .into_iter()
                .for_each(|_| (self.engine.observer)(Clone::clone(&event)))
        };
        tell(Event::Resuming {
            address: address.clone(),
            action,
        });
        let resumed = resume(&job, intent, self.session.is_some(), |id| {
            holds_object(&self.state.borrow(), &kind.name, id)
        })
        .await;
        tell(Event::Resumed {
            address: address.clone(),
        });
        let resumed = resumed?;

        let entries = |state: &trueup_core::state::State, address: &ObjectAddr| {
            let mut entries = resumed
                .id
                .as_ref()
                .map(|id| entries_for_id(state, address, &intent.purpose, id))
                .unwrap_or_default();
            entries.push(Entry::Intent(address.clone(), None));
            entries
        };
        match self.session {
            Some(session) => {
                // The stored state has not made the moves yet.
                let stored = session.with(|state| entries(state, self.moved_from.get(address).unwrap_or(address)));
                session.commit(stored).await.map_err(|error| job.error(error))?;
            }
            None => self.pending.borrow_mut().push(format!("{address}: an earlier run did not see {} through; apply waits for it and carries on", intent.request)),
        }
        let entries = entries(&self.state.borrow(), address);
        entries
            .into_iter()
            .for_each(|entry| self.state.borrow_mut().record(entry));
        if let Some(failure) = resumed.failure {
            self.report(Diagnostic::warning(format!(
                "{address}: the call that an earlier run left pending failed: {failure}"
            )));
        }
        Ok(())
    }
}

async fn upgraded(
    address: &ObjectAddr,
    kind: &Kind,
    record: Arc<Record>,
) -> Result<Arc<Record>, Diagnostic> {
    let (stored, current) = (record.schema_version, kind.schema.version);
    if record.type_name != kind.name {
        return Err(Diagnostic::error(format!(
            "{address}: the state holds a {} at this address",
            record.type_name
        )));
    }
    if stored > current {
        let message = format!(
            "{address}: it was stored under schema version {stored}, and this adapter knows only up to {current}"
        );
        return Err(
            Diagnostic::error(message).help("use the newer trueup or adapter that stored it")
        );
    }
    if stored == current {
        return Ok(record);
    }
    let declared = kind
        .provider
        .upgrade(&kind.name, stored, &record.declared)
        .await;
    let declared = declared.map_err(|error| {
        Diagnostic::error(format!(
            "{address}: its stored value cannot be upgraded: {error}"
        ))
    })?;
    Ok(Arc::new(Record {
        schema_version: current,
        declared: Arc::new(declared),
        ..(*record).clone()
    }))
}

/// Another workspace's state has the same addresses and other names, or another project.
pub(super) fn refuse_other_workspace(wanted: &Wanted, found: &Value) -> Result<(), Diagnostic> {
    for field in wanted
        .kind
        .schema
        .fields
        .iter()
        .filter(|field| field.setting.is_some() || wanted.is_identity(&field.name))
    {
        if let Some(ours) = wanted
            .desired
            .at(&field.name)
            .or_else(|| wanted.provider_default(field))
            .filter(|ours| ours.is_known())
            && let Some(theirs) = found.at(&field.name)
            && !wanted.ignored.covers(&field.name)
            && !holds(field, ours, Some(theirs))
        {
            let message = format!(
                "the files have {} = {ours}, but Terraform's state points at {theirs}",
                field.name
            );
            let help = "this looks like another workspace's state; if the change is meant, apply it with Terraform first";
            return Err(wanted.error(&field.name, message).help(help));
        }
    }
    Ok(())
}
