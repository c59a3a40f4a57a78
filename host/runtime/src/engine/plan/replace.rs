//! Planning a replacement: why, whether it is allowed, and in what order.

use std::sync::Arc;

use trueup_config::Block;
use trueup_core::plan::{Action, Disruption, Strategy};
use trueup_core::schema::{ChangeEffect, Guard, Pool};
use trueup_core::{Diagnostic, Diagnostics, Diff, Observed, Value, exposed, pool};

use super::block::Outcome;
use super::claim::Claim;
use super::decision::{Decision, Owner, Step, object_plan, shown_calls};
use super::planner::{Inheritance, Planner};
use crate::engine::wanted::Wanted;

impl Planner<'_> {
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
        if wanted.child.is_some() || self.applied.contains(&instance.block()) {
            return None;
        }
        if self
            .engine
            .options
            .replace
            .iter()
            .any(|target| target.contains(instance))
        {
            return Some("-replace asks for it".to_owned());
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
            None => self.strategy(block, wanted, claim, live, diff, &mut decision)?,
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
            step.resumed = self
                .state
                .borrow()
                .successions
                .contains_key(&wanted.address);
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
            let nodes = pool::node_total(pool, &live.value);
            decision.shown.disruption = match strategy {
                Strategy::Successor { hops, .. } => Disruption {
                    pools_replaced: 1,
                    nodes_rolled: nodes * u64::from(hops),
                    nodes_removed: 0,
                    extra_nodes: nodes,
                },
                Strategy::CreateFirst => Disruption {
                    pools_replaced: 1,
                    nodes_rolled: 0,
                    nodes_removed: nodes,
                    extra_nodes: nodes,
                },
                Strategy::DeleteFirst => Disruption {
                    pools_replaced: 1,
                    nodes_removed: nodes,
                    ..Disruption::default()
                },
            };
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

    fn strategy(
        &self,
        block: &Block,
        wanted: &Wanted,
        claim: &Claim,
        live: &Observed,
        diff: &Diff,
        decision: &mut Decision,
    ) -> Result<Strategy, Diagnostic> {
        let (schema, options) = (&wanted.kind.schema, &self.engine.options);
        let plain = if block.create_before_destroy
            && schema.singleton.is_none()
            && wanted.child.is_none()
        {
            Strategy::CreateFirst
        } else {
            Strategy::DeleteFirst
        };
        let Some(pool) = &schema.pool else {
            return Ok(plain);
        };
        let successor = self
            .state
            .borrow()
            .successions
            .get(&wanted.address)
            .and_then(|succession| succession.successor.clone());
        if options.delete_first {
            return Ok(Strategy::DeleteFirst);
        }
        let replacing = || {
            diff.changes
                .iter()
                .filter(|change| change.effect == ChangeEffect::Replaces)
        };
        let ground_vanishes = block
            .dependencies
            .iter()
            .find(|dependency| self.vanishing.borrow().contains(*dependency));
        if let Some(dependency) = ground_vanishes
            .filter(|_| replacing().any(|change| change.after == Some(Value::Unknown)))
        {
            decision.shown.warnings.push(format!(
                "it is deleted before its successor exists, because {dependency} is"
            ));
            return Ok(Strategy::DeleteFirst);
        }
        let demand = |why: String| {
            wanted
                .error("", why)
                .help("accept the outage with --replace-strategy delete-first")
        };
        if let Some(path) = held_by_both(pool, &wanted.desired, &live.value) {
            return Err(demand(format!(
                "it cannot be replaced without an outage: two pools cannot hold the same {path}"
            )));
        }
        let Some(naming) = &schema.naming else {
            return Err(demand("it cannot be replaced without an outage: its adapter does not say how to name a successor".to_owned()));
        };
        if claim.owner == Owner::Trueup
            && replacing().any(|change| {
                change.path != naming.field
                    && wanted.is_identity(&change.path)
                    && change.after.as_ref().is_some_and(Value::is_known)
            })
        {
            decision
                .shown
                .warnings
                .push("its successor is in another cluster, so its pods are not moved".to_owned());
            return Ok(Strategy::CreateFirst);
        }
        let name = wanted.desired.at(&naming.field);
        let name_is_taken =
            name.is_some_and(|name| !name.is_known() || Some(name) == live.value.at(&naming.field));
        let under_way_to_name =
            successor.is_some_and(|successor| successor.value.at(&naming.field) == name);
        Ok(Strategy::Successor {
            hops: if name_is_taken && !under_way_to_name {
                2
            } else {
                1
            },
            drain: !options.no_drain,
        })
    }

    /// An earlier run deleted the old pool and was stopped before it could record its successor.
    pub(super) async fn succession_without_predecessor(
        &self,
        wanted: &Wanted,
        claim: &Claim,
    ) -> Result<Outcome, Diagnostics> {
        let kind = &wanted.kind;
        let strategy = Strategy::Successor {
            hops: 1,
            drain: !self.engine.options.no_drain,
        };
        let mut shown = object_plan(
            &wanted.address,
            &kind.name,
            &kind.provider_name,
            Action::Replace(strategy),
        );
        shown.reason =
            Some("an earlier run began to replace it, and the old pool is gone".to_owned());
        shown.calls = None;
        shown.disruption.pools_replaced = 1;
        let mut exposed = exposed::upcoming(&kind.schema.fields, &wanted.declaration.value);
        shown.after = Some(trueup_core::plan::Shown(trueup_core::secrecy::masked(
            &Arc::new(exposed.clone()),
            &wanted.sensitive,
        )));
        kind.schema
            .naming
            .iter()
            .for_each(|naming| exposed.put(&naming.field, Some(Value::Unknown)));
        Ok(Outcome {
            decision: Some(Decision {
                shown,
                step: Some(Step {
                    owner: claim.owner,
                    ..Step::new(kind)
                }),
            }),
            exposed,
        })
    }
}

/// A field in which the successor would hold something that the old pool holds.
fn held_by_both<'p>(pool: &'p Pool, desired: &Value, live: &Value) -> Option<&'p String> {
    pool.exclusive.iter().find(|path| {
        let held = live.at(path).and_then(Value::as_list).unwrap_or_default();
        desired
            .at(path)
            .and_then(Value::as_list)
            .is_some_and(|wanted| wanted.iter().any(|entry| held.contains(entry)))
    })
}
