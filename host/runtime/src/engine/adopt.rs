//! Taking existing objects into trueup's state, with no write to the cloud.

use std::collections::BTreeSet;

use trueup_config::Phase;
use trueup_core::state::Entry;
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, Mode, Observed, Value};

use super::plan::{Aim, Owner, Planned, Planner, Step};
use super::walk::upstream;
use super::{Adoption, Engine};
use crate::store::Session;

impl Engine<'_> {
    /// Takes over every supported resource that Terraform's state has, or none.
    pub async fn adopt(&self, session: &Session) -> Result<Adoption, Diagnostics> {
        let planner = Planner::new(self, session.state(), Aim::Inspect, Phase::Plan);
        let found = planner.verification.clone();
        let planned = planner.run().await?;
        let found = found.take();
        let is_terraforms = |step: &Step| step.owner == Owner::Terraform;
        let taken: BTreeSet<_> = planned
            .steps
            .iter()
            .filter(|(_, step)| is_terraforms(step))
            .map(|(address, _)| address.instance.block())
            .collect();
        if taken.is_empty() {
            return Err(Diagnostic::error("there is nothing to adopt: Terraform's state has no supported resource that is not trueup's already").into());
        }
        let mut problems = self.obstacles_to_splitting(&taken, &planned);
        let unsupported = found.objects.iter().flat_map(|object| {
            object
                .unchecked
                .iter()
                .map(move |(path, why)| (object, path, why))
        });
        for (object, path, why) in unsupported.filter(|(_, _, why)| why.contains("support")) {
            problems.push(Diagnostic::error(format!(
                "{} sets {path}, and {why}",
                object.address
            )));
        }
        problems.0.iter_mut().for_each(|problem| {
            problem.help = Some("leave it with Terraform, and use `trueup verify --tfstate` and `trueup apply --tfstate` to check and repair it".to_owned());
        });
        if problems.has_errors() {
            return Err(self.tidy(problems));
        }
        self.take_over(session, planned, |_, step| is_terraforms(step))
            .await
    }

    fn obstacles_to_splitting(
        &self,
        taken: &BTreeSet<BlockAddr>,
        planned: &Planned,
    ) -> Diagnostics {
        let mut problems = Diagnostics::default();
        let ours: BTreeSet<_> = planned
            .steps
            .keys()
            .map(|address| address.instance.block())
            .collect();
        for block in self.config.blocks() {
            let error = |message: String| Diagnostic::error(message).at(block.location.clone());
            if taken.contains(&block.address) && block.downloaded {
                problems.push(error(format!("{} cannot be adopted: its block is in a downloaded module, where it cannot be taken from Terraform", block.address)));
            }
            let is_terraforms = self
                .options
                .terraform
                .iter()
                .flat_map(|terraform| terraform.addresses())
                .any(|address| address.block() == block.address);
            if block.address.mode == Mode::Managed
                && !ours.contains(&block.address)
                && is_terraforms
            {
                for needed in upstream(self.config, [block])
                    .into_iter()
                    .filter(|needed| taken.contains(*needed))
                {
                    problems.push(error(format!(
                        "{needed} cannot be adopted: {} stays with Terraform and refers to it",
                        block.address
                    )));
                }
            }
        }
        problems
    }

    /// Records the objects of `Options::imports`.
    pub async fn import(&self, session: &Session) -> Result<Adoption, Diagnostics> {
        let state = session.state();
        if let Some((address, _)) = self
            .options
            .imports
            .iter()
            .find(|(address, _)| state.objects.contains_key(&address.clone().into()))
        {
            return Err(
                Diagnostic::error(format!("{address} is in the state already"))
                    .help("forget it first with `trueup state rm`")
                    .into(),
            );
        }
        let planned = Planner::new(self, state, Aim::Inspect, Phase::Plan)
            .run()
            .await?;
        let is_asked_for = |address: &trueup_core::ObjectAddr| {
            self.options
                .imports
                .iter()
                .any(|(instance, _)| *instance == address.instance)
        };
        for (address, step) in planned
            .steps
            .iter()
            .filter(|(address, _)| is_asked_for(address))
        {
            if let Some(live) = step.live().filter(|live| {
                session.with(|state| super::resume::holds_object(state, &step.kind.name, &live.id))
            }) {
                return Err(Diagnostic::error(format!(
                    "{address}: {} is in the state under another address",
                    live.id
                ))
                .help("`trueup state mv` renames an address")
                .into());
            }
        }
        self.take_over(session, planned, |address, _| is_asked_for(address))
            .await
    }

    async fn take_over(
        &self,
        session: &Session,
        planned: Planned,
        chosen: impl Fn(&trueup_core::ObjectAddr, &Step) -> bool,
    ) -> Result<Adoption, Diagnostics> {
        let mut adoption = Adoption {
            adopted: Vec::new(),
            warnings: planned.warnings,
        };
        let mut entries = Vec::new();
        for (address, step) in planned
            .steps
            .iter()
            .filter(|(address, step)| chosen(address, step))
        {
            let Some((record, live)) = &step.existing else {
                continue;
            };
            entries.extend([
                Entry::Object(address.clone(), Some(record.clone())),
                Entry::Intent(address.clone(), None),
            ]);
            adoption
                .adopted
                .push((address.clone(), import_id(step, live)));
        }
        adoption.adopted.sort();
        session
            .commit(entries)
            .await
            .map_err(|error| Diagnostic::error(error.to_string()))?;
        Ok(adoption)
    }
}

/// The id that `terraform import` takes.
pub(super) fn import_id(step: &Step, live: &Observed) -> String {
    fill_import_id(step.kind.schema.import_id.as_deref(), &live.value, &live.id)
}

pub(crate) fn fill_import_id(template: Option<&str>, value: &Value, own_id: &str) -> String {
    let mut parts = template.unwrap_or("{id}").split(['{', '}']);
    let mut id = parts.next().unwrap_or_default().to_owned();
    while let Some(path) = parts.next() {
        id += value.at(path).and_then(Value::as_str).unwrap_or(own_id);
        id += parts.next().unwrap_or_default();
    }
    id
}
