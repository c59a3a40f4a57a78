//! Checks of the plan as a whole, once every object is decided.

use std::collections::{BTreeMap, HashMap};

use trueup_core::plan::{Action, ObjectPlan, Strategy};
use trueup_core::{Diagnostic, Diagnostics, Mode, ObjectAddr, Target};

use super::decision::{Decision, Step};
use super::existing::rolls_nodes;
use super::planner::{Aim, Planner};
use crate::engine::{MaxDisruption, ReplaceTarget};
use crate::policy::Effect;

pub(super) type Decisions = BTreeMap<ObjectAddr, Decision>;

pub(super) fn steps(decisions: &Decisions) -> impl Iterator<Item = (&ObjectPlan, &Step)> {
    decisions
        .values()
        .filter_map(|decision| Some((&decision.shown, decision.step.as_ref()?)))
}

pub(super) fn goes(shown: &ObjectPlan) -> bool {
    matches!(shown.action, Action::Delete | Action::Replace(_))
}

impl Planner<'_> {
    pub(super) async fn audit(&self) {
        let mut decisions = self.decisions.take();
        self.one_address_each(&mut decisions);
        self.every_flag_has_its_object(&decisions);
        if self.aim == Aim::Change {
            self.children_follow_parents(&decisions);
            self.nothing_goes_unannounced(&decisions);
            self.count_pools_rolled_by_parents(&mut decisions).await;
            (decisions.values_mut()).for_each(|it| self.warn_of_late_dependents(&mut it.shown));
            self.within_limits(&decisions);
            self.note_leftovers(&decisions);
        }
        self.decisions.replace(decisions);
        for (block, reason) in self.deferred.borrow().iter() {
            if self.aim == Aim::Inspect {
                self.verification
                    .borrow_mut()
                    .unchecked
                    .push((block.to_string(), reason.clone()));
            } else if self.changing.borrow().is_empty() && !self.diagnostics.borrow().has_errors() {
                let at = self
                    .engine
                    .config
                    .block(block)
                    .map(|block| block.location.clone());
                self.report(
                    Diagnostic::error(format!(
                        "{block} cannot be planned, and no apply would change that: {reason}"
                    ))
                    .at(at),
                );
            }
        }
    }

    pub(super) fn refuse(
        &self,
        address: &ObjectAddr,
        message: impl std::fmt::Display,
        help: impl Into<String>,
    ) {
        let at = self
            .engine
            .config
            .block(&address.instance.block())
            .map(|block| block.location.clone());
        self.report(
            Diagnostic::error(format!("{address}: {message}"))
                .at(at)
                .help(help),
        );
    }

    fn one_address_each(&self, decisions: &mut Decisions) {
        let mut holders = HashMap::new();
        let mut identities = HashMap::new();
        for (shown, step) in steps(decisions) {
            if let Some(live) = step.live()
                && let Some((other, _)) = holders.insert(
                    (step.kind.name.clone(), live.id.clone()),
                    (shown.address.clone(), shown.action),
                )
            {
                self.refuse(
                    &shown.address,
                    format_args!("it is the same object as {other}"),
                    "one object can have only one address",
                );
            }
            if let Some(other) = step
                .identity
                .as_ref()
                .and_then(|identity| identities.insert(identity, &shown.address))
            {
                self.refuse(
                    &shown.address,
                    format_args!("it would be the same object as {other}"),
                    "give each its own name",
                );
            }
        }
        let mut handed_over = Vec::new();
        for (address, Decision { shown, step }) in decisions.iter_mut() {
            let Some(step) = step else { continue };
            let schema = step.kind.schema.clone();
            for id in std::mem::take(&mut step.namesakes) {
                let holder = holders.get(&(step.kind.name.clone(), id.clone()));
                let succession =
                    self.state
                        .borrow()
                        .successions
                        .get(address)
                        .is_some_and(|succession| {
                            succession
                                .successor
                                .as_ref()
                                .is_some_and(|successor| successor.id == id)
                        });
                match holder {
                    _ if succession => {}
                    // Resetting it on the way would open access for a moment.
                    Some((other, Action::Delete)) if schema.singleton.is_some() => {
                        handed_over.push((other.clone(), address.clone()))
                    }
                    Some((other, Action::Delete | Action::Replace(Strategy::DeleteFirst)))
                        if schema.unique =>
                    {
                        shown.warnings.push(format!("{other} has its name and is deleted first; if they are the same, a `moved` block keeps it"));
                        step.displaces = Some(other.clone());
                    }
                    Some((other, Action::Replace(_))) if schema.unique => {
                        self.refuse(address, format_args!("it takes the name of {other}, which keeps that name until it has been replaced"),
"if a list has shifted under `count`, change to `for_each` and give each object a `moved` block; otherwise free the name in an apply of its own");
                    }
                    Some((other, _)) if schema.unique || schema.singleton.is_some() => {
                        self.refuse(
                            address,
                            format_args!("it would be the same object as {other}"),
                            "give each its own name",
                        );
                    }
                    None if schema.unique && schema.singleton.is_none() => {
                        let help = format!(
                            "take it over with `trueup import '{}' '{id}'`, or choose another name",
                            address.instance
                        );
                        self.refuse(
                            address,
                            format_args!("{id} already exists and is not in trueup's state"),
                            help,
                        );
                    }
                    None if schema.singleton.is_none() => shown.warnings.push(format!(
                        "{id} has the same name and is not in trueup's state; this makes another"
                    )),
                    Some(_) | None => {}
                }
            }
        }
        for (old, new) in handed_over {
            if let Some(Decision { shown, .. }) = decisions.get_mut(&old) {
                (shown.action, shown.calls, shown.warnings) =
                    (Action::Forget, Some(Vec::new()), Vec::new());
                shown.reason = Some(format!("{new} takes it over"));
            }
        }
    }

    /// A mistyped address must not pass for "nothing to do".
    fn every_flag_has_its_object(&self, decisions: &Decisions) {
        let options = &self.engine.options;
        let is_later = |target: &Target| {
            self.deferred
                .borrow()
                .keys()
                .any(|block| target.touches(block))
        };
        let matches = |target: &Target| {
            decisions
                .keys()
                .any(|address| target.contains(&address.instance))
                || is_later(target)
        };
        let is_already_destroyed = |target: &Target, block| {
            options.destroy
                && self.evaluator.expand(block).is_ok_and(|expansion| {
                    expansion.deferred.is_some()
                        || expansion.instances.iter().any(|it| target.contains(it))
                })
        };
        let has_no_objects = |target: &Target| {
            self.engine.config.blocks().iter().any(|block| {
                target.touches(&block.address)
                    && (block.address.mode == Mode::Data
                        || self.evaluator.is_switched_off(block)
                        || is_already_destroyed(target, block))
            })
        };
        if matches!(self.phase, trueup_config::Phase::Apply { .. }) {
            return;
        }
        if !options.destroy && self.deferred.borrow().is_empty() {
            self.report(Diagnostics(self.engine.idle_ignores()));
        }
        let is_idle = |target: &Target| !matches(target) && !has_no_objects(target);
        let targets = options.targets.iter().filter(|target| is_idle(target));
        let replaced = options.replace.iter().filter(|target| match target {
            ReplaceTarget::Resources(target) => is_idle(target),
            ReplaceTarget::Child(child) => !decisions.contains_key(child),
        });
        let flags = (targets.map(|target| format!("-target={target}")))
            .chain(replaced.map(|target| format!("-replace={target}")));
        for flag in flags {
            self.report(
                Diagnostic::error(format!("{flag} matches nothing that trueup manages here"))
                    .help("`trueup state list` shows the addresses"),
            );
        }
        for instance in self
            .imports
            .keys()
            .filter(|instance| self.is_targeted(instance) && !options.destroy)
        {
            let target = Target::Resource(instance.clone());
            let is_foreign = self
                .verification
                .borrow()
                .foreign
                .contains(&instance.block());
            if !decisions.contains_key(&instance.clone().into())
                && !is_later(&target)
                && !is_foreign
            {
                self.report(
                    Diagnostic::error(format!(
                        "cannot import to {instance}: the files declare no such resource"
                    ))
                    .help("write its block first"),
                );
            }
        }
    }

    fn within_limits(&self, decisions: &Decisions) {
        let allowed = self.engine.options.max_disruption;
        for (shown, step) in steps(decisions) {
            let disruption = shown.disruption;
            let rolls = shown.action == Action::Update && rolls_nodes(shown);
            let (needs, name, what) = if goes(shown)
                && (step.kind.schema.pool.is_some() || !step.kind.schema.embedded.is_empty())
            {
                (
                    MaxDisruption::Replace,
                    "replace",
                    "replaces or deletes a pool",
                )
            } else if rolls || disruption.nodes_removed > 0 {
                (MaxDisruption::Roll, "roll", "rolls or removes nodes")
            } else {
                (MaxDisruption::None, "none", "")
            };
            if needs > allowed {
                self.refuse(
                    &shown.address,
                    format_args!("the plan {what}, which is more than --max-disruption allows"),
                    format!("allow it with --max-disruption {name}"),
                );
            }
            let effects = [
                (Effect::Delete, shown.action == Action::Delete),
                (Effect::Replace, matches!(shown.action, Action::Replace(_))),
                (Effect::RollNodes, rolls || disruption.nodes_rolled > 0),
            ];
            for (effect, _) in effects.into_iter().filter(|(effect, has)| {
                *has && self
                    .engine
                    .catalog
                    .policy()
                    .is_some_and(|policy| policy.refuses(*effect))
            }) {
                let help = format!(
                    "to allow it, take \"{}\" out of the policy's `refuse` list",
                    effect.name()
                );
                self.refuse(
                    &shown.address,
                    format_args!("the policy refuses the effect \"{}\"", effect.name()),
                    help,
                );
            }
        }
    }

    fn note_leftovers(&self, decisions: &Decisions) {
        let state = self.state.borrow();
        for (address, record) in state.objects.iter().filter(|(address, record)| {
            !record.deposed.is_empty() && decisions.contains_key(*address)
        }) {
            let step = decisions[address].step.as_ref();
            let when = if step.is_some_and(Step::needs_predecessor) {
                "once it is healthy, "
            } else {
                ""
            };
            self.pending.borrow_mut().push(format!(
                "{address}: {when}apply deletes its predecessor {}",
                record.deposed.join(" and ")
            ));
        }
    }
}
