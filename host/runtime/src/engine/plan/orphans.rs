//! Planning deletes: of objects that have left the files, and of everything under `destroy`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use futures::future::join_all;
use trueup_config::Block;
use trueup_core::plan::Action;
use trueup_core::schema::Guard;
use trueup_core::state::Record;
use trueup_core::{
    Call, Change, Diagnostic, Diagnostics, ObjectAddr, Observed, Value, pool, secrecy,
};

use super::decision::{Decision, Step, object_plan, show_live, shown_calls};
use super::planner::{Aim, Planner};
use crate::engine::cloud::Depth;
use crate::engine::providers::Kind;
use crate::engine::wanted::deepened;

impl Planner<'_> {
    pub(super) async fn orphans(&self) {
        if let Err(problems) = self
            .resume(|address| self.is_targeted(&address.instance) && !self.is_deferred(address))
            .await
        {
            return self.report(problems);
        }
        let orphans = self.leaving();
        if self.aim == Aim::Inspect {
            return orphans
                .keys()
                .for_each(|address| self.inspect_orphan(address));
        }
        let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (address, record) in &orphans {
            by_kind
                .entry((&record.provider, &record.type_name))
                .or_default()
                .push((address, record));
        }
        for (provider, type_name) in by_kind.keys() {
            // Configures the provider, so that the schemas are at hand. A failure is reported below.
            let _ = self
                .engine
                .stored_kind(&self.evaluator, provider, type_name)
                .await;
        }
        let mut doomed: HashSet<_> = orphans
            .iter()
            .filter(|(address, record)| !self.is_left_behind(address, record))
            .map(|(_, record)| record.id.clone())
            .collect();
        let replaced = |decision: &Decision| {
            decision
                .shown
                .id
                .clone()
                .filter(|_| matches!(decision.shown.action, Action::Replace(_)))
        };
        doomed.extend(self.decisions.borrow().values().filter_map(replaced));
        let doomed = &doomed;
        join_all(
            by_kind
                .into_iter()
                .map(async |((provider, type_name), orphans)| {
                    let kind = match self
                        .engine
                        .stored_kind(&self.evaluator, provider, type_name)
                        .await
                    {
                        Ok(kind) => kind,
                        Err(problems) => return self.report(problems),
                    };
                    let depth = deepened(&kind, Depth::default());
                    self.cloud
                        .refresh(
                            &kind,
                            orphans
                                .iter()
                                .map(|(_, record)| record.id.clone())
                                .collect(),
                            &depth,
                        )
                        .await;
                    let planning = orphans
                        .into_iter()
                        .map(|(address, _)| Box::pin(self.orphan(address, &kind, &depth, doomed)));
                    for (address, decision) in futures::StreamExt::collect::<Vec<_>>(
                        futures::StreamExt::buffer_unordered(futures::stream::iter(planning), 128),
                    )
                    .await
                    {
                        match decision {
                            Ok(decision) => self.decide(address, decision),
                            Err(problems) => self.report(problems),
                        }
                    }
                }),
        )
        .await;
    }

    fn is_deferred(&self, address: &ObjectAddr) -> bool {
        self.deferred
            .borrow()
            .contains_key(&address.instance.block())
    }

    fn leaving(&self) -> BTreeMap<ObjectAddr, Arc<Record>> {
        let (state, decisions, untouched) = (
            self.state.borrow(),
            self.decisions.borrow(),
            self.untouched.borrow(),
        );
        let stays = |address: &ObjectAddr| {
            decisions.contains_key(address)
                || (untouched.contains(&address.instance)
                    && !self.outstayed.borrow().contains(address))
                || self.is_deferred(address)
        };
        let undeclared = || state.objects.iter().filter(|(address, _)| !stays(address));
        let mut leaving: BTreeMap<_, _> = undeclared()
            .filter(|(address, _)| self.is_targeted(&address.instance))
            .map(|(address, record)| (address.clone(), record.clone()))
            .collect();
        if !self.engine.options.destroy {
            return leaving;
        }
        // Destroying a target destroys what stands on it.
        loop {
            let blocks: BTreeSet<_> = leaving
                .keys()
                .map(|address| address.instance.block())
                .collect();
            let ids: HashSet<_> = leaving.values().map(|record| record.id.clone()).collect();
            let stands_on = |record: &Record| match &record.parent {
                Some(parent) if ids.contains(parent) => true,
                // An object with a parent does not stand on the parent's siblings.
                _ => record.dependencies.iter().any(|dependency| {
                    blocks.contains(dependency) && !self.holds_parent_in(record, dependency)
                }),
            };
            let more: Vec<_> = undeclared()
                .filter(|(address, record)| !leaving.contains_key(*address) && stands_on(record))
                .collect();
            if more.is_empty() {
                break;
            }
            leaving.extend(
                more.into_iter()
                    .map(|(address, record)| (address.clone(), record.clone())),
            );
        }
        leaving
    }

    fn holds_parent_in(&self, record: &Record, block: &trueup_core::BlockAddr) -> bool {
        let state = self.state.borrow();
        state.objects.iter().any(|(address, other)| {
            Some(&other.id) == record.parent.as_ref() && address.instance.block() == *block
        })
    }

    /// Whether a `removed` block, or the object's own deletion policy, says to forget it instead.
    pub(super) fn is_left_behind(&self, address: &ObjectAddr, record: &Record) -> bool {
        let state = self.state.borrow();
        let parent = address
            .child
            .as_ref()
            .and_then(|_| state.objects.get(&address.instance.clone().into()));
        let parent_leaves = !self
            .decisions
            .borrow()
            .contains_key(&address.instance.clone().into());
        let abandons = |record: &Record| {
            let guards = self
                .engine
                .providers
                .schema(&record.type_name)
                .map(|schema| schema.guards.clone())
                .unwrap_or_default();
            guards.iter().any(|guard| matches!(guard, Guard::Abandon { field, when } if is_set_to(&record.declared, field, when)))
        };
        self.engine.config.forgets(&address.instance)
            || abandons(record)
            || (parent_leaves && parent.is_some_and(|parent| abandons(parent)))
    }

    async fn orphan<'a>(
        &self,
        address: &'a ObjectAddr,
        kind: &Rc<Kind>,
        depth: &Depth,
        doomed: &HashSet<String>,
    ) -> (&'a ObjectAddr, Result<Option<Decision>, Diagnostics>) {
        let decision = async {
            let Some(record) = self
                .stored_claim(address, kind)
                .await?
                .and_then(|claim| claim.record)
            else {
                return Ok(None);
            };
            let mut decision = Decision {
                shown: object_plan(address, &kind.name, &kind.provider_name, Action::Forget),
                step: Some(Step::new(kind)),
            };
            decision.shown.id = Some(record.id.clone());
            if self.is_left_behind(address, &record) {
                decision.shown.reason = Some("it stays in the cloud".to_owned());
                return Ok(Some(decision));
            }
            let read = self.cloud.object(kind, &record.id, depth).await;
            let Some(live) =
                read.map_err(|error| Diagnostic::error(format!("{address}: {error}")))?
            else {
                let has_remains = !record.deposed.is_empty()
                    || self.state.borrow().successions.contains_key(address);
                decision.shown.action = if has_remains {
                    Action::Delete
                } else {
                    Action::Forget
                };
                decision.shown.reason = Some("it is already gone".to_owned());
                return Ok(Some(decision));
            };
            decision.shown.action = Action::Delete;
            let mut sensitive = secrecy::sensitive_paths(&kind.schema.fields, &live.value);
            sensitive.extend(secrecy::sensitive_paths(
                &kind.schema.fields,
                &record.declared,
            ));
            show_live(&mut decision.shown, kind, &live, sensitive);
            let has_no_life_of_its_own = address.child.is_some() || kind.schema.singleton.is_some();
            let goes_with_parent = has_no_life_of_its_own
                && live.parent.as_ref().is_some_and(|parent| {
                    doomed.contains(parent) && self.parent_goes(kind, parent)
                });
            let block = self.engine.config.block(&address.instance.block());
            // The default pool's removal is the files' own wish, whatever protects its cluster.
            let block = block.filter(|_| address.child.is_none() || goes_with_parent);
            let calls = self
                .plan_deletion(
                    block,
                    kind,
                    &live,
                    &record.declared,
                    goes_with_parent,
                    &mut decision,
                )
                .await?;
            decision.shown.calls = Some(shown_calls(&calls, false));
            if goes_with_parent {
                decision.shown.reason = Some("it goes with the object that it lives in".to_owned());
            }
            if let Some(pool) = &kind.schema.pool {
                decision.shown.disruption.nodes_removed = pool::node_total(pool, &live.value);
            }
            if let Some(step) = &mut decision.step {
                step.existing = Some((record, live));
                let declaration = self.engine.options.destroy.then(|| {
                    self.evaluator
                        .declare(&address.instance, &kind.schema.fields)
                        .ok()
                });
                step.delete_timeout = declaration
                    .flatten()
                    .and_then(|declaration| declaration.timeouts.delete);
            }
            Ok(Some(decision))
        };
        (address, decision.await)
    }

    /// A singleton can share its parent's id, so the id alone does not show that the parent goes.
    fn parent_goes(&self, kind: &Kind, parent: &str) -> bool {
        if kind.schema.singleton.is_none() {
            return true;
        }
        let (state, decisions) = (self.state.borrow(), self.decisions.borrow());
        let found = state.objects.iter().find(|(_, record)| {
            record.id == parent && Some(&record.type_name) == kind.schema.parent.as_ref()
        });
        found.is_some_and(|(address, record)| match decisions.get(address) {
            Some(decision) => matches!(decision.shown.action, Action::Delete | Action::Replace(_)),
            None => {
                self.is_targeted(&address.instance)
                    && !self.untouched.borrow().contains(&address.instance)
                    && !self.is_left_behind(address, record)
            }
        })
    }

    /// Checks that nothing forbids the delete, and returns its calls.
    pub(super) async fn plan_deletion(
        &self,
        block: Option<&Block>,
        kind: &Kind,
        live: &Observed,
        declared: &Value,
        with_parent: bool,
        decision: &mut Decision,
    ) -> Result<Vec<Call>, Diagnostics> {
        let address = &decision.shown.address;
        let at = self
            .engine
            .config
            .block(&address.instance.block())
            .map(|block| block.location.clone());
        let error =
            |message: String| Diagnostic::error(format!("{address}: {message}")).at(at.clone());
        if block.is_some_and(|block| block.prevent_destroy) {
            return Err(
                error("the plan would destroy it, and it has prevent_destroy".to_owned())
                    .help("undo the change, or remove prevent_destroy")
                    .into(),
            );
        }
        for guard in &kind.schema.guards {
            match guard {
                Guard::RefuseDelete { field, when } if is_set_to(declared, field, when) => {
                    let help = format!("change {field} in the files and apply that first");
                    return Err(error(format!(
                        "the plan would destroy it, and it was last applied with {field} = {when}"
                    ))
                    .help(help)
                    .into());
                }
                Guard::Abandon { field, when }
                    if is_set_to(declared, field, when) && !with_parent =>
                {
                    let help = format!(
                        "change {field} and apply that first, or forget the old object with `trueup state rm`"
                    );
                    return Err(error(format!("a replacement would delete it, and it was last applied with {field} = {when}")).help(help).into());
                }
                _ => {}
            }
        }
        if with_parent {
            decision
                .step
                .iter_mut()
                .for_each(|step| step.with_parent = true);
            return Ok(Vec::new());
        }
        let (reader, change) = (
            self.cloud.reader(&kind.provider, &kind.provider_name),
            Change::Delete { live, declared },
        );
        let verdict = reader
            .check(&kind.name, change)
            .await
            .map_err(|failure| error(failure.to_string()))?;
        if !verdict.errors.is_empty() {
            return Err(Diagnostics(
                verdict
                    .errors
                    .into_iter()
                    .map(|remark| error(remark.message))
                    .collect(),
            ));
        }
        let calls = reader
            .translate(&kind.name, change)
            .await
            .map_err(|failure| error(failure.to_string()))?;
        if calls.is_empty() {
            return Err(error("its adapter has no call that deletes it".to_owned()).into());
        }
        decision
            .shown
            .warnings
            .extend(verdict.warnings.into_iter().map(|remark| remark.message));
        decision.shown.warnings.extend(
            kind.schema
                .singleton
                .as_ref()
                .and_then(|singleton| singleton.opens_access.clone()),
        );
        Ok(calls)
    }
}

fn is_set_to(declared: &Value, field: &str, value: &serde_json::Value) -> bool {
    declared
        .at(field)
        .is_some_and(|declared| declared.to_json() == *value)
}
