//! Planning an object that does not exist yet.

use std::sync::Arc;

use trueup_config::Block;
use trueup_core::plan::{Action, Shown};
use trueup_core::{
    Call, Change, Diagnostics, FieldChange, Mode, Value, declared, exposed, secrecy,
};

use super::block::Outcome;
use super::claim::Claim;
use super::decision::{Decision, Owner, Step, object_plan, show_live, shown_calls, shown_change};
use super::planner::{Aim, Planner};
use crate::engine::wanted::Wanted;

/// Stands in, in the calls that a plan shows, for a name that apply will invent.
const NAME_TO_COME: &str = "{name}";

impl Planner<'_> {
    /// `claim` is the object that the address stood for, which is gone.
    pub(super) async fn missing(
        &self,
        block: &Block,
        wanted: &Wanted,
        claim: Option<&Claim>,
    ) -> Result<Outcome, Diagnostics> {
        if let Some(given) = claim.and_then(|claim| claim.import.as_ref()) {
            return Err(wanted
                .error(
                    "",
                    format_args!("there is nothing to import: {given} does not exist"),
                )
                .into());
        }
        let fields = &wanted.kind.schema.fields;
        let exposed = if wanted.child.is_none() {
            exposed::upcoming(fields, &wanted.declaration.value)
        } else {
            Value::Unknown
        };
        if self.aim == Aim::Inspect {
            self.inspect_missing(wanted, claim.is_some());
            return Ok(Outcome {
                decision: None,
                exposed,
            });
        }
        if !self.is_ours_to_create(block, wanted, claim) {
            self.unmet.borrow_mut().push(format!(
                "{} does not exist, and creating it stays Terraform's",
                wanted.address
            ));
            self.untouched
                .borrow_mut()
                .insert(wanted.address.instance.clone());
            return Ok(Outcome {
                decision: None,
                exposed,
            });
        }
        let kind = &wanted.kind;
        let mut decision = Decision {
            shown: object_plan(
                &wanted.address,
                &kind.name,
                &kind.provider_name,
                Action::Create,
            ),
            step: Some(Step::new(kind)),
        };
        decision.shown.reason = claim.map(|_| "it was deleted outside trueup".to_owned());
        let value = wanted.for_creation(|_| Value::Unknown);
        decision.shown.sensitive.clone_from(&wanted.sensitive);
        let created = declared::leaves(fields, &value).into_iter().map(|leaf| {
            let change = FieldChange {
                path: leaf.path,
                before: None,
                after: Some(leaf.value.clone()),
                effect: leaf.effect,
                implied: false,
            };
            shown_change(wanted, &value, &wanted.sensitive, &change)
        });
        decision.shown.changes = created.collect();
        let calls = self.plan_creation(wanted, &mut decision).await?;
        decision.shown.calls = calls
            .as_ref()
            .map(|calls| shown_calls(calls, !wanted.sensitive.is_empty()));
        Ok(Outcome {
            decision: Some(decision),
            exposed,
        })
    }

    /// Beside Terraform, only what builds on our own objects is ours to create. Terraform could not:
    /// it has let go of them.
    fn is_ours_to_create(&self, block: &Block, wanted: &Wanted, claim: Option<&Claim>) -> bool {
        if self.engine.options.terraform.is_none() {
            return true;
        }
        if let Some(claim) = claim {
            return claim.owner == Owner::Trueup;
        }
        let state = self.state.borrow();
        if wanted.child.is_some() {
            return state
                .objects
                .contains_key(&wanted.address.instance.clone().into());
        }
        let related = |other: trueup_core::BlockAddr| {
            other.mode == Mode::Managed
                && (other == block.address || block.dependencies.contains(&other))
        };
        let planned = self.decisions.borrow();
        let creating = planned
            .iter()
            .filter(|(_, decision)| decision.shown.action == Action::Create)
            .map(|(address, _)| address);
        state
            .objects
            .keys()
            .chain(creating)
            .any(|address| related(address.instance.block()))
    }

    /// Checks the new object and looks for namesakes. Returns its calls, if its inputs are known.
    pub(super) async fn plan_creation(
        &self,
        wanted: &Wanted,
        decision: &mut Decision,
    ) -> Result<Option<Vec<Call>>, Diagnostics> {
        let (kind, reader) = (&wanted.kind, self.reader(wanted));
        let failure = |error| wanted.adapter_failure(&error);
        let Some(step) = &mut decision.step else {
            return Ok(None);
        };
        let value = wanted.for_creation(|_| Value::Unknown);
        decision.shown.after = Some(Shown(secrecy::masked(
            &Arc::new(exposed::upcoming(&kind.schema.fields, &value)),
            &wanted.sensitive,
        )));

        let identity: Vec<_> = kind
            .schema
            .identity
            .iter()
            .map(|path| value.at(path))
            .collect();
        if identity.iter().flatten().all(|part| part.is_known()) {
            step.namesakes = reader
                .find(&kind.name, &value.known_part())
                .await
                .map_err(failure)?;
            if kind.schema.unique || kind.schema.singleton.is_some() {
                step.identity = Some(format!("{} {} {identity:?}", kind.provider_name, kind.name));
            }
        }
        if kind.schema.singleton.is_some() {
            return self.plan_overwrite(wanted, decision).await;
        }
        let verdict = reader
            .check(&kind.name, Change::Create { desired: &value })
            .await
            .map_err(failure)?;
        decision.shown.warnings.extend(wanted.heed(&verdict)?);
        if !wanted.desired.is_known() {
            return Ok(None);
        }
        let named = wanted.for_creation(|_| NAME_TO_COME.into());
        let calls = reader
            .translate(&kind.name, Change::Create { desired: &named })
            .await
            .map_err(failure)?;
        wanted.require_delivery(
            wanted.paths_to_send(&named).iter().map(String::as_str),
            &calls,
        )?;
        step.first_call = calls.first().filter(|_| value.is_known()).cloned();
        Ok(Some(calls))
    }

    /// A singleton is there already, so its create shows what it overwrites.
    async fn plan_overwrite(
        &self,
        wanted: &Wanted,
        decision: &mut Decision,
    ) -> Result<Option<Vec<Call>>, Diagnostics> {
        let (kind, reader) = (&wanted.kind, self.reader(wanted));
        let failure = |error| wanted.adapter_failure(&error);
        let Some(id) = decision
            .step
            .as_ref()
            .and_then(|step| step.namesakes.first())
        else {
            return Ok(None);
        };
        let Some(live) = self
            .cloud
            .object(kind, id, &wanted.full_depth(None))
            .await
            .map_err(failure)?
        else {
            return Ok(None);
        };
        let diff = wanted.diff(None, &live.value);
        if decision.shown.action == Action::Create {
            show_live(
                &mut decision.shown,
                kind,
                &live,
                wanted.sensitive_with(None, &live.value),
            );
            for shown in &mut decision.shown.changes {
                if let Some(change) = diff.changes.iter().find(|change| change.path == shown.path) {
                    *shown = shown_change(wanted, &wanted.desired, &wanted.sensitive, change);
                }
            }
        }
        decision
            .shown
            .warnings
            .extend(diff.warnings.iter().map(|warning| warning.message.clone()));
        if diff.changes.is_empty() || !wanted.desired.is_known() {
            return Ok(None);
        }
        let update = wanted.update(&live, &diff);
        let warnings = wanted.heed(&update.check(&reader).await?)?;
        decision.shown.warnings.extend(warnings);
        update.calls(&reader).await.map(Some)
    }
}
