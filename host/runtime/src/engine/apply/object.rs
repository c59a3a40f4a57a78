//! From an object's approved action to the create, update or replacement that it now needs.

use std::sync::Arc;
use std::time::Duration;

use trueup_config::Block;
use trueup_core::plan::{Action, ObjectPlan, Strategy};
use trueup_core::state::Record;
use trueup_core::{Diagnostics, FieldPath, Observed, Value, declared};

use super::permit::{Permit, require_planned_values};
use super::send::Slot;
use super::{Applier, Stage};
use crate::engine::job::{Job, minutes};
use crate::engine::plan::{Owner, Step};
use crate::engine::wanted::Wanted;

impl<'e> Applier<'e> {
    /// The object afterwards, or `None` if it failed or was skipped.
    pub(super) async fn object(&self, block: &Block, wanted: &Wanted) -> Option<Observed> {
        let address = &wanted.address;
        let (&plan, step) = self.plans.get(address).zip(self.steps.get(address))?;
        if self.failed.borrow().contains(address) {
            return None;
        }
        if let Some((_, live)) = self
            .finished
            .borrow()
            .get(address)
            .filter(|(desired, _)| *desired == wanted.desired)
        {
            return Some(live.clone());
        }
        if !wanted.desired.is_known() && self.follows_trouble(block) {
            self.troubled.borrow_mut().insert(block.address.clone());
            return None;
        }
        if plan.action == Action::NoOp {
            return self
                .unchanged(wanted, step)
                .await
                .map_err(|problems| self.fail(address, problems))
                .ok()?;
        }
        let known = ready(wanted, plan, step)
            .map_err(|problems| self.fail(address, problems))
            .ok()?;
        if let Some(other) = &step.displaces
            && !self.retire(other).await
        {
            self.troubled.borrow_mut().insert(block.address.clone());
            return None;
        }
        let live = match plan.action {
            Action::Replace(Strategy::Successor { .. }) => {
                return Box::pin(self.succeed(&known, plan, step)).await;
            }
            Action::Replace(strategy) => {
                Box::pin(self.replace(&known, plan, step, strategy)).await?
            }
            _ => {
                self.attempt(address, plan.action, async || {
                    Ok((
                        self.create_or_update(&known, plan, step).await?,
                        Stage::Done,
                    ))
                })
                .await?
            }
        };
        self.finished
            .borrow_mut()
            .insert(address.clone(), (wanted.desired.clone(), live.clone()));
        Some(live)
    }

    async fn unchanged(
        &self,
        wanted: &Wanted,
        step: &Step,
    ) -> Result<Option<Observed>, Diagnostics> {
        match step.live() {
            Some(live) if step.stale => {
                Ok(Box::pin(self.job(wanted, Action::Update).at_rest(&live.id)).await?)
            }
            live => Ok(live.cloned()),
        }
    }

    async fn create_or_update(
        &self,
        wanted: &Wanted,
        plan: &ObjectPlan,
        step: &Step,
    ) -> Result<Observed, Diagnostics> {
        let is_new = self.created.borrow().contains(&wanted.address);
        if plan.action == Action::Create && !is_new {
            let deposed = self
                .stored(wanted)
                .map(|record| record.deposed.clone())
                .unwrap_or_default();
            return self
                .create(wanted, Permit::creation(plan, step), Slot::Object, deposed)
                .await;
        }
        // The calls that a replacement shows are not those of the lesser update that it came to.
        let permit = if is_new || matches!(plan.action, Action::Replace(_)) {
            Permit::Free
        } else {
            Permit::update(plan, step)
        };
        let (record, slot) = self
            .record_of(wanted, step)
            .ok_or_else(|| wanted.error("", "it has left the state since the plan"))?;
        self.update(wanted, permit, slot, record).await
    }

    async fn replace(
        &self,
        wanted: &Wanted,
        plan: &ObjectPlan,
        step: &Step,
        strategy: Strategy,
    ) -> Option<Observed> {
        let address = &wanted.address;
        let is_new = self.created.borrow().contains(address);
        // A value that was unknown may have turned out to be the one that it has.
        let now = if is_new {
            self.finished
                .borrow()
                .get(address)
                .map(|(_, live)| live.clone())
        } else {
            step.live().cloned()
        };
        let differs = now.is_some_and(|live| {
            wanted
                .diff(self.stored(wanted).as_deref(), &live.value)
                .replaces()
        });
        let is_named = self
            .engine
            .options
            .replace
            .iter()
            .any(|target| target.names(address));
        let forced = step.forced && (is_named || !self.retirements.parent_stays(step));
        if !differs && (is_new || (!forced && self.retirements.spare(address, step))) {
            let action = if is_new { plan.action } else { Action::Update };
            return self
                .attempt(address, action, async || {
                    Ok((
                        self.create_or_update(wanted, plan, step).await?,
                        Stage::Done,
                    ))
                })
                .await;
        }
        if plan.calls.is_none() {
            self.vet_creation(wanted)
                .await
                .map_err(|problems| self.fail(address, problems))
                .ok()?;
        }
        if strategy == Strategy::DeleteFirst && !is_new && !self.retire(address).await {
            self.troubled.borrow_mut().insert(address.instance.block());
            return None;
        }
        self.attempt(address, plan.action, async || {
            let old = self.stored(wanted);
            let mut deposed = old
                .as_ref()
                .map(|old| old.deposed.clone())
                .unwrap_or_default();
            match old.filter(|_| !self.retirements.goes_with_parent(step)) {
                Some(old) if strategy == Strategy::DeleteFirst => {
                    self.delete(&self.job(wanted, Action::Delete), &old, Permit::Free)
                        .await?
                }
                old => deposed.extend(old.map(|old| old.id.clone())),
            }
            Ok((
                self.create(wanted, Permit::creation(plan, step), Slot::Object, deposed)
                    .await?,
                Stage::Done,
            ))
        })
        .await
    }

    pub(super) fn stored(&self, wanted: &Wanted) -> Option<Arc<Record>> {
        self.session
            .with(|state| state.objects.get(&wanted.address).cloned())
    }

    pub(super) fn record_of(&self, wanted: &Wanted, step: &Step) -> Option<(Arc<Record>, Slot)> {
        match step.owner {
            Owner::Trueup => Some((self.stored(wanted)?, Slot::Object)),
            Owner::Terraform => Some((step.existing.as_ref()?.0.clone(), Slot::Terraform)),
        }
    }

    pub(super) fn job<'j>(&'j self, wanted: &'j Wanted, action: Action) -> Job<'j> {
        let prior = self.stored(wanted);
        let depth = wanted.depth(prior.as_ref().map(|record| &*record.declared));
        Job::new(
            self.engine,
            &wanted.address,
            &wanted.kind,
            time_limit(wanted, action),
        )
        .about(wanted, depth)
    }
}

fn time_limit(wanted: &Wanted, action: Action) -> Duration {
    let (given, default) = (&wanted.declaration.timeouts, wanted.kind.schema.timeouts);
    let (given, default) = match action {
        Action::Create | Action::Replace(_) => (given.create, default.create),
        Action::Delete => (given.delete, default.delete),
        Action::Update | Action::NoOp | Action::Read | Action::Forget => {
            (given.update, default.update)
        }
    };
    given.unwrap_or(minutes(default))
}

/// Checks that the values are the approved ones, and sets aside unknowns that no change needs.
fn ready(wanted: &Wanted, plan: &ObjectPlan, step: &Step) -> Result<Wanted, Diagnostics> {
    require_planned_values(wanted, plan)?;
    let mut known = wanted.clone();
    known
        .ignored
        .paths
        .extend(step.left_alone.iter().map(|path| FieldPath::dotted(path)));
    for leaf in declared::leaves(&wanted.kind.schema.fields, &wanted.desired)
        .into_iter()
        .filter(|leaf| !leaf.value.is_known())
    {
        if plan.action != Action::Update || plan.change_covering(&leaf.path).is_some() {
            return Err(wanted
                .error(&leaf.path, format_args!("{} is still unknown", leaf.path))
                .into());
        }
        known.ignored.paths.push(FieldPath::dotted(&leaf.path));
        known.desired = Arc::new(Value::known_part(&wanted.desired));
    }
    Ok(known)
}
