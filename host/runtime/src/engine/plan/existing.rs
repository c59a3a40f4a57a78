//! Deciding what to do with a declared object: nothing, an update, or else a create or replacement.

use std::sync::Arc;

use trueup_config::Block;
use trueup_core::plan::{Action, ObjectPlan, Shown};
use trueup_core::schema::ChangeEffect;
use trueup_core::{
    CallEffect, Diagnostics, Diff, Health, Observed, Value, exposed, holds, local_changes, pool,
    secrecy,
};

use super::block::Outcome;
use super::claim::{Claim, refuse_other_workspace};
use super::decision::{Decision, Owner, Step, object_plan, show_live, shown_calls, shown_change};
use super::planner::{Aim, Inheritance, Planner};
use crate::engine::wanted::Wanted;

impl Planner<'_> {
    pub(super) async fn object(
        &self,
        block: &Block,
        wanted: &Wanted,
        claim: Option<&Claim>,
    ) -> Result<Outcome, Diagnostics> {
        let Some(claim) = claim else {
            return self.missing(block, wanted, None).await;
        };
        let (kind, prior) = (&wanted.kind, claim.prior());
        let read = async |depth| {
            self.cloud
                .object(kind, &claim.id, &depth)
                .await
                .map_err(|error| wanted.adapter_failure(&error))
        };
        let prior_value = prior.map(|record| &*record.declared);
        let in_succession = self
            .state
            .borrow()
            .successions
            .contains_key(&wanted.address);
        let Some(mut live) = read(wanted.depth(prior_value)).await? else {
            if in_succession && self.aim == Aim::Change {
                if self.surviving_successor(wanted).await?.is_some() {
                    return Ok(self.succession_without_predecessor(wanted, claim));
                }
                self.end_succession(&wanted.address);
            }
            return self.missing(block, wanted, Some(claim)).await;
        };
        if claim.owner == Owner::Terraform && claim.record.is_none() && wanted.child.is_none() {
            refuse_other_workspace(wanted, &live.value)?;
        }
        let mut diff = wanted.diff(prior, &live.value);
        if self.aim == Aim::Inspect {
            self.inspect(wanted, claim, &live, &diff);
            return Ok(Outcome {
                exposed: wanted.exposed(&live.value),
                decision: Some(unchanged(wanted, claim, live, &Diff::default())),
            });
        }

        let inherited = self.inherited(wanted, &live);
        let forced = self.reason_to_replace(wanted, &inherited, in_succession);
        if !diff.changes.is_empty() || forced.is_some() {
            let Some(deeper) = read(wanted.full_depth(prior_value)).await? else {
                return self.missing(block, wanted, Some(claim)).await;
            };
            live = deeper;
            diff = wanted.diff(prior, &live.value);
        }
        if !diff.refusals.is_empty() && forced.is_none() && !diff.replaces() {
            let refusals = diff.refusals.iter().map(|refusal| {
                wanted
                    .error(
                        refusal.path.as_deref().unwrap_or_default(),
                        &refusal.message,
                    )
                    .help("put the value back, or ask for a new object with -replace")
            });
            return Err(Diagnostics(refusals.collect()));
        }
        let mut left_alone = Vec::new();
        if claim.owner == Owner::Terraform {
            left_alone = self.keep_to_repairs(block, wanted, forced.is_some(), &mut diff);
        }
        let mut warnings = Vec::new();
        if forced.is_none() && !diff.changes.is_empty() && !diff.replaces() {
            let update = wanted.update(&live, &diff);
            let verdict = update.check(&self.reader(wanted)).await?;
            warnings = wanted.heed(&verdict)?;
            let replacing = diff.changes.iter_mut().filter(|change| {
                verdict
                    .replace
                    .iter()
                    .any(|path| trueup_core::overlaps(path, &change.path))
            });
            replacing.for_each(|change| change.effect = ChangeEffect::Replaces);
            if claim.owner == Owner::Terraform {
                left_alone.extend(self.keep_to_repairs(block, wanted, false, &mut diff));
            }
        }

        if forced.is_none() {
            self.refuse_blind_replacement(block, wanted, &diff)?;
        }
        let mut decision = unchanged(wanted, claim, live.clone(), &diff);
        decision.shown.warnings.extend(warnings);
        if forced.is_some() || diff.replaces() {
            decision.shown.reason = forced;
            return self
                .replacement(
                    block,
                    wanted,
                    claim,
                    &live,
                    &diff,
                    inherited.replaced,
                    decision,
                )
                .await;
        }
        decision
            .shown
            .warnings
            .extend(wanted.defaults_not_followed(&live));
        let mut unknown = inherited.unknown;
        if let Some(step) = &mut decision.step {
            step.stale = !unknown.is_empty();
            step.left_alone = left_alone;
        }
        if diff.changes.is_empty() {
            if let Some(prior) = prior_value {
                let changes = local_changes(
                    &kind.schema.fields,
                    prior,
                    &wanted.blank_record("").declared,
                );
                decision.shown.changes = claim.shown_changes(
                    wanted,
                    &decision.shown.sensitive,
                    &Diff {
                        changes,
                        ..Diff::default()
                    },
                );
            }
            if let Health::Failed(why) = &live.health {
                let address = &wanted.address;
                self.unmet.borrow_mut().push(format!("{address} is not healthy ({why}); repair it, delete it, or make it again with -replace"));
            }
            let is_needed = block.referenced || !kind.schema.embedded.is_empty();
            let exposed = if is_needed {
                with_unknowns(wanted, &live.value, &unknown)
            } else {
                Value::Unknown
            };
            return Ok(Outcome {
                decision: Some(decision),
                exposed,
            });
        }
        unknown.extend(exposed::affected_paths(&kind.schema.fields, &diff));
        self.update(wanted, &live, &diff, unknown, decision).await
    }

    async fn update(
        &self,
        wanted: &Wanted,
        live: &Observed,
        diff: &Diff,
        mut unknown: Vec<String>,
        mut decision: Decision,
    ) -> Result<Outcome, Diagnostics> {
        let (kind, shown) = (&wanted.kind, &mut decision.shown);
        let update = wanted.update(live, diff);
        shown.action = Action::Update;
        shown.calls = None;
        if wanted.desired.is_known() {
            let calls = update.calls(&self.reader(wanted)).await?;
            let carries_secrets = |path: &String| {
                let is_write_only = kind
                    .schema
                    .fields
                    .at(path)
                    .is_some_and(|field| field.write_only);
                !is_write_only || diff.changes.iter().any(|change| change.path == *path)
            };
            shown.calls = Some(shown_calls(
                &calls,
                wanted.sensitive.iter().any(carries_secrets)
                    || shown.changes.iter().any(|change| change.sensitive),
            ));
            decision
                .step
                .iter_mut()
                .for_each(|step| step.first_call = calls.first().cloned());
        }
        let planned = update.planned;
        if let Some(pool) = &kind.schema.pool {
            let (before, after) = (
                pool::node_total(pool, &live.value),
                pool::node_total(pool, &planned),
            );
            let after = if planned.at(&pool.count) == Some(&Value::Unknown) {
                before
            } else {
                after
            };
            shown.disruption.nodes_removed = before.saturating_sub(after);
            shown.disruption.nodes_rolled = if rolls_nodes(shown) {
                before.min(after)
            } else {
                0
            };
        }
        let in_children = exposed::affected_in_children(&kind.schema.fields, diff);
        if !in_children.is_empty() {
            self.inheritance.borrow_mut().insert(
                (kind.name.clone(), live.id.clone()),
                Inheritance {
                    replaced: None,
                    unknown: in_children,
                },
            );
        }
        unknown
            .retain(|path| wanted.declaration.value.at(path).is_none() || wanted.child.is_some());
        let exposed = with_unknowns(wanted, &planned, &unknown);
        let is_volatile = |path: &String| {
            kind.schema
                .fields
                .at(path)
                .is_some_and(|field| field.volatile)
        };
        shown.unknown_outputs = unknown
            .iter()
            .filter(|path| !is_volatile(path))
            .cloned()
            .collect();
        let mut after = planned;
        unknown
            .iter()
            .for_each(|path| after.put(path, Some(Value::Unknown)));
        shown.after = Some(Shown(secrecy::masked_reading(
            &kind.schema,
            &Arc::new(after),
            &shown.sensitive,
        )));
        Ok(Outcome {
            decision: Some(decision),
            exposed,
        })
    }

    pub(super) fn reader(&self, wanted: &Wanted) -> crate::adapters::Provider {
        self.cloud
            .reader(&wanted.kind.provider, &wanted.kind.provider_name)
    }

    fn inherited(&self, wanted: &Wanted, live: &Observed) -> Inheritance {
        let inheritance = self.inheritance.borrow();
        let parent = wanted
            .kind
            .schema
            .parent
            .clone()
            .zip(live.parent.clone())
            .filter(|_| !inheritance.is_empty());
        parent
            .and_then(|parent| inheritance.get(&parent).cloned())
            .unwrap_or_default()
    }

    /// A value that Terraform's state lacks never becomes known, so it is no reason to replace.
    fn refuse_blind_replacement(
        &self,
        block: &Block,
        wanted: &Wanted,
        diff: &Diff,
    ) -> Result<(), Diagnostics> {
        let blind = diff.changes.iter().find(|change| {
            change.effect == ChangeEffect::Replaces
                && change.after.as_ref().is_some_and(|after| !after.is_known())
        });
        // A block that failed leaves its values unknown too, and has said why.
        let is_explained = self.awaits_changes(block) || self.diagnostics.borrow().has_errors();
        match blind {
            Some(change) if self.engine.options.terraform.is_some() && !is_explained => {
                let message = format!(
                    "{} is unknown, and a change to it would replace this object",
                    change.path
                );
                let help = "if it comes from a resource of Terraform's, apply that and give the new state; otherwise use --ignore or -replace";
                Err(wanted.error(&change.path, &message).help(help).into())
            }
            _ => Ok(()),
        }
    }

    /// Takes out of the diff what only Terraform may do, or what cannot be known here, and returns those paths.
    fn keep_to_repairs(
        &self,
        block: &Block,
        wanted: &Wanted,
        forced: bool,
        diff: &mut Diff,
    ) -> Vec<String> {
        let mut left_alone = Vec::new();
        let resolves_later = self.awaits_changes(block);
        diff.changes.retain(|change| {
            let why = if change.after.as_ref().is_some_and(|after| !after.is_known())
                && !resolves_later
            {
                "cannot be checked: its value is not in Terraform's state (--ignore exempts it)"
            } else if change.effect == ChangeEffect::Replaces && !forced {
                "differs and needs a replacement, which stays Terraform's"
            } else {
                return true;
            };
            self.unmet
                .borrow_mut()
                .push(format!("{}: {} {why}", wanted.address, change.path));
            left_alone.push(change.path.clone());
            false
        });
        left_alone
    }
}

pub(super) fn rolls_nodes(shown: &ObjectPlan) -> bool {
    shown
        .changes
        .iter()
        .any(|change| change.effect == ChangeEffect::RollsNodes)
        || shown
            .calls
            .iter()
            .flatten()
            .any(|call| call.effect == CallEffect::RollsNodes)
}

fn with_unknowns(wanted: &Wanted, value: &Value, unknown: &[String]) -> Value {
    let mut exposed = wanted.exposed(value);
    for path in unknown
        .iter()
        .filter(|path| wanted.declaration.value.at(path).is_none())
    {
        exposed.put(path, Some(Value::Unknown));
    }
    exposed
}

/// The decision to leave an object alone, showing its diff. Other actions start from it.
fn unchanged(wanted: &Wanted, claim: &Claim, live: Observed, diff: &Diff) -> Decision {
    let kind = &wanted.kind;
    let mut shown = object_plan(
        &wanted.address,
        &kind.name,
        &kind.provider_name,
        Action::NoOp,
    );
    show_live(
        &mut shown,
        kind,
        &live,
        wanted.sensitive_with(claim.prior(), &live.value),
    );
    shown.after.clone_from(&shown.before);
    shown.import.clone_from(&claim.import);
    shown.notes = diff
        .notes
        .iter()
        .map(|note| wanted.without_secrets(note.message.clone()))
        .collect();
    shown.warnings = diff
        .warnings
        .iter()
        .map(|warning| warning.message.clone())
        .collect();
    shown.changes = claim.shown_changes(wanted, &shown.sensitive, diff);
    // What was declared last time stays on record until the changes have been read back.
    let record = match &claim.record {
        Some(record) if !diff.changes.is_empty() => record.clone(),
        _ => Arc::new(wanted.record(&live, claim.record.as_deref())),
    };
    Decision {
        shown,
        step: Some(Step {
            owner: claim.owner,
            existing: Some((record, live)),
            ..Step::new(kind)
        }),
    }
}

impl Claim {
    pub(super) fn shown_changes(
        &self,
        wanted: &Wanted,
        sensitive: &[String],
        diff: &Diff,
    ) -> Vec<trueup_core::plan::FieldDiff> {
        let shown = diff.changes.iter().map(|change| {
            let mut shown = shown_change(wanted, &wanted.desired, sensitive, change);
            if let (Some(recorded), Some(field), Some(desired)) = (
                &self.terraform,
                wanted.kind.schema.fields.at(&change.path),
                wanted.desired.at(&change.path),
            ) {
                shown.differs_from_terraform =
                    desired.is_known() && !holds(field, desired, recorded.at(&change.path));
            }
            shown
        });
        shown.collect()
    }
}
