//! Planning a replacement: why, whether it is allowed, and in what order.

use trueup_config::Block;
use trueup_core::plan::{Action, Strategy};
use trueup_core::schema::{ChangeEffect, Guard};
use trueup_core::{Diagnostics, Diff, Observed, Value, exposed};

use super::block::Outcome;
use super::claim::Claim;
use super::decision::{Decision, Owner, shown_calls};
use super::planner::{Inheritance, Planner};
use super::succession::disruption;
use crate::engine::wanted::Wanted;

impl Planner<'_> {
    pub(super) fn is_named_by_replace(&self, wanted: &Wanted) -> bool {
        let mut targets = self.engine.options.replace.iter();
        targets.any(|target| target.names(&wanted.address))
    }

    /// A reason that the object's own fields do not give.
    pub(super) fn reason_to_replace(
        &self,
        wanted: &Wanted,
        inherited: &Inheritance,
        in_succession: bool,
    ) -> Option<String> {
        if inherited.replaced.is_some() {
            return Some("the object that it lives in is replaced".to_owned());
        }
        if in_succession {
            return Some("an earlier run began to replace it".to_owned());
        }
        let instance = &wanted.address.instance;
        if self.applied.contains(&instance.block()) {
            return None;
        }
        if self.is_named_by_replace(wanted) {
            return Some("-replace asks for it".to_owned());
        }
        if wanted.child.is_some() {
            return None;
        }
        let triggers = &wanted.declaration.replace_triggered_by;
        let decisions = self.decisions.borrow();
        let is_written = |decision: &Decision| {
            matches!(decision.shown.action, Action::Update | Action::Replace(_))
        };
        let trigger = triggers.iter().find(|trigger| {
            decisions.iter().any(|(address, decision)| {
                is_written(decision) && trigger.contains(&address.instance)
            })
        });
        let changes = |shown: &trueup_core::plan::ObjectPlan, path: &str| match shown.action {
            Action::Update => shown
                .changes
                .iter()
                .map(|change| &change.path)
                .chain(&shown.unknown_outputs)
                .any(|changed| trueup_core::overlaps(changed, path)),
            Action::Replace(_) => {
                shown.before.as_ref().map(|before| before.0.at(path))
                    != shown.after.as_ref().map(|after| after.0.at(path))
            }
            _ => false,
        };
        let by_field = || {
            let mut triggers = wanted.declaration.replace_triggered_by_fields.iter();
            triggers
                .find(|(trigger, path)| {
                    decisions.iter().any(|(address, decision)| {
                        trigger.contains(&address.instance) && changes(&decision.shown, path)
                    })
                })
                .map(|(trigger, _)| trigger)
        };
        Some(format!(
            "replace_triggered_by names {}",
            trigger.or_else(by_field)?
        ))
    }

    #[expect(
        clippy::too_many_arguments,
        reason = "each is a separate fact about the one object"
    )]
    pub(super) async fn replacement(
        &self,
        block: &Block,
        wanted: &Wanted,
        claim: &Claim,
        live: &Observed,
        diff: &Diff,
        parents: Option<Strategy>,
        mut decision: Decision,
    ) -> Result<Outcome, Diagnostics> {
        let (kind, schema) = (&wanted.kind, &wanted.kind.schema);
        let cause = diff
            .changes
            .iter()
            .find(|change| change.effect == ChangeEffect::Replaces)
            .map_or("", |change| &change.path);
        let asked = decision.shown.reason.is_some();
        if claim.import.is_some() && !asked {
            let message =
                format!("importing it would replace it, because {cause} differs from the files");
            return Err(wanted
                .error(cause, message)
                .help("make the files match the cloud, or ask for the replacement with -replace")
                .into());
        }
        if claim.owner == Owner::Terraform
            && (schema.pool.is_none() || wanted.child.is_some() || self.engine.options.delete_first)
        {
            let help = "beside Terraform, trueup replaces only separate node pools, and only by way of a successor";
            return Err(wanted
                .error(cause, "replacing it stays Terraform's")
                .help(help)
                .into());
        }
        for guard in schema.guards.iter().filter(|_| !asked) {
            if let Guard::RefuseReplace { field, when } = guard
                && wanted
                    .desired
                    .at(field)
                    .map_or(Some(false.into()), |value| Some(value.to_json()))
                    .as_ref()
                    == Some(when)
            {
                let message =
                    format!("changing {cause} would replace it, which {field} = {when} forbids");
                return Err(wanted
                    .error(cause, message)
                    .help(format!("change {field} to consent, or use -replace"))
                    .into());
            }
        }

        let strategy = match parents {
            Some(strategy) => strategy,
            None => {
                self.strategy(block, wanted, claim, live, diff, &mut decision)
                    .await?
            }
        };
        let goes_with_parent =
            parents.is_some() && (wanted.child.is_some() || schema.singleton.is_some());
        let declared = claim
            .record
            .as_ref()
            .map_or(&wanted.desired, |record| &record.declared);
        let deletes = self
            .plan_deletion(
                Some(block),
                kind,
                live,
                declared,
                goes_with_parent,
                &mut decision,
            )
            .await?;
        decision.shown.action = Action::Replace(strategy);
        let creates = if goes_with_parent && wanted.child.is_some() {
            None
        } else {
            self.plan_creation(wanted, &mut decision).await?
        };
        let ordered = creates.map(|creates| {
            if strategy == Strategy::DeleteFirst {
                [deletes, creates]
            } else {
                [creates, deletes]
            }
            .concat()
        });
        decision.shown.calls =
            ordered.map(|calls| shown_calls(&calls, !wanted.sensitive.is_empty()));

        if let Some(step) = &mut decision.step {
            step.forced = asked
                || diff.changes.iter().any(|change| {
                    change.effect == ChangeEffect::Replaces
                        && change.after.as_ref().is_none_or(Value::is_known)
                });
            step.delete_timeout = wanted.declaration.timeouts.delete;
            let clashes = step.namesakes.contains(&live.id) && schema.unique;
            if strategy == Strategy::CreateFirst && clashes && parents.is_none() {
                let help = "change its name in the same edit, or remove create_before_destroy";
                return Err(wanted
                    .error(
                        cause,
                        "its successor cannot be created first under the same name",
                    )
                    .help(help)
                    .into());
            }
            step.namesakes
                .retain(|id| *id != live.id && parents.is_none());
        }
        let mut exposed = exposed::upcoming(&schema.fields, &wanted.declaration.value);
        if let Some(pool) = &schema.pool {
            decision.shown.disruption = disruption(pool, strategy, wanted, live, &decision.shown);
            if parents.is_none() {
                self.plan_hops(wanted, pool, live, &mut decision).await?;
            }
        }
        if let (Strategy::Successor { .. }, Some(naming)) = (strategy, &schema.naming) {
            // Dependents see the old name, or a stopgap's, for a while.
            exposed.put(&naming.field, Some(Value::Unknown));
        }
        self.inheritance.borrow_mut().insert(
            (kind.name.clone(), live.id.clone()),
            Inheritance {
                replaced: Some(strategy),
                unknown: Vec::new(),
            },
        );
        Ok(Outcome {
            decision: Some(decision),
            exposed,
        })
    }
}
