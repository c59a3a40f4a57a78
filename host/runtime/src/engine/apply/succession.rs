//! Replacing a pool without an outage, from its first pass to its last.
//!
//! Each pass over the files moves a pool one hop. The pass makes the [`successor`](super::successor) and applies the
//! pool's dependents with both pools' nodes; [`hop`](super::hop) then empties and deletes the old
//! one. The state says at every moment which pool is which, so any run can carry on.

use std::sync::Arc;

use trueup_core::plan::{Action, ObjectPlan, Strategy};
use trueup_core::state::{Entry, Record, State, Succession};
use trueup_core::{Diagnostic, Diagnostics, ObjectAddr, Observed};

use super::hop::{Hop, together};
use super::permit::Permit;
use super::send::Slot;
use super::successor::Shape;
use super::{Applier, Stage};
use crate::engine::cloud::family;
use crate::engine::plan::{Owner, Step};
use crate::engine::wanted::Wanted;

/// A pool keeps its cluster's turn to the end, so one that fails holds back the rest.
pub(super) struct Turn {
    holder: ObjectAddr,
    is_awaited: bool,
}

impl Applier<'_> {
    /// The pool as its dependents should see it in this pass.
    pub(super) async fn succeed(
        &self,
        wanted: &Wanted,
        plan: &ObjectPlan,
        step: &Step,
    ) -> Option<Observed> {
        let schema = &wanted.kind.schema;
        let shape = Shape {
            pool: schema.pool.as_ref()?,
            naming: schema.naming.as_ref()?,
        };
        self.attempt(&wanted.address, plan.action, async || {
            self.advance(wanted, step, shape).await
        })
        .await
    }

    pub(super) fn succession(&self, wanted: &Wanted) -> Option<Succession> {
        self.session
            .with(|state| state.successions.get(&wanted.address).cloned())
    }

    /// Journals a change to the pool's succession, if it has one.
    pub(super) async fn amend(
        &self,
        wanted: &Wanted,
        change: impl FnOnce(&mut Succession),
    ) -> Result<(), Diagnostic> {
        let Some(mut succession) = self.succession(wanted) else {
            return Ok(());
        };
        change(&mut succession);
        let entry = Entry::Succession(wanted.address.clone(), Some(succession));
        self.commit(vec![entry]).await
    }

    async fn advance(
        &self,
        wanted: &Wanted,
        step: &Step,
        shape: Shape<'_>,
    ) -> Result<(Observed, Stage), Diagnostics> {
        let job = self.job(wanted, Action::Create);
        let (record, old) = self.serving_pool(wanted, step).await?;
        if !self.takes_turn(&wanted.address, &old) {
            job.step("waiting for another pool of its cluster");
            return Ok((old, Stage::Partly));
        }
        let prior = Some(&*record).filter(|_| step.owner == Owner::Trueup);
        let is_needed = wanted.diff(prior, &old.value).replaces();
        let is_asked =
            !is_needed && step.forced && !self.created.borrow().contains(&wanted.address);
        let bringing_up = async {
            let existing = self.usable_successor(wanted, shape, &old).await?;
            if existing.is_none() && !is_needed && !is_asked {
                return Ok(None);
            }
            let begun = self
                .succession(wanted)
                .unwrap_or_else(|| Succession::of(record.clone()));
            let begun = Succession {
                asked: is_asked,
                ..begun
            };
            self.bring_up(wanted, shape, &old, begun, existing)
                .await
                .map(Some)
        };
        let new = match bringing_up.await {
            Ok(Some(new)) => new,
            Ok(None) => {
                return Ok((
                    self.come_to_rest(wanted, step, record, &old).await?,
                    Stage::Done,
                ));
            }
            Err(problems) => return Err(self.stand_down(wanted, &old, problems).await),
        };
        let outputs = shape.pool.node_outputs.iter().map(String::as_str);
        let both = Observed {
            value: Arc::new(together(&old.value, (*new.value).clone(), outputs)),
            ..new.clone()
        };
        job.step("applying its dependents");
        self.another_pass.set(true);
        self.hops.borrow_mut().push(Hop {
            wanted: wanted.clone(),
            owner: step.owner,
            old,
            new,
        });
        Ok((both, Stage::Partly))
    }

    /// An earlier run may have deleted the old pool without recording its successor in its place.
    async fn serving_pool(
        &self,
        wanted: &Wanted,
        step: &Step,
    ) -> Result<(Arc<Record>, Observed), Diagnostics> {
        let job = self.job(wanted, Action::Create).counting_nodes_if(true);
        loop {
            let (record, successor) = match self.succession(wanted) {
                Some(succession) => (Some(succession.old), succession.successor),
                None => (self.record_of(wanted, step).map(|(record, _)| record), None),
            };
            let record = record.ok_or_else(|| job.error("it has left the state since the plan"))?;
            match (job.at_rest(&record.id).await?, successor) {
                (Some(old), _) => return Ok((record, old)),
                (None, Some(successor)) => self.promote(wanted, step.owner, successor).await?,
                (None, None) => {
                    self.commit(vec![Entry::Succession(wanted.address.clone(), None)])
                        .await?;
                    return Err(job
                        .error("it has been deleted since the plan")
                        .help("plan again to make it anew")
                        .into());
                }
            }
        }
    }

    /// A pool that an earlier run began on goes first.
    fn takes_turn(&self, address: &ObjectAddr, pool: &Observed) -> bool {
        let is_planned = |address: &ObjectAddr| {
            let action = self.plans.get(address).map(|plan| plan.action);
            matches!(action, Some(Action::Replace(Strategy::Successor { .. })))
        };
        let begun = |state: &State| {
            let mut all = state.successions.iter();
            all.find(|(other, it)| {
                pool.parent.is_some() && it.old.parent == pool.parent && is_planned(other)
            })
            .map(|(other, _)| other.clone())
        };
        let mut turns = self.turns.borrow_mut();
        let turn = turns.entry(family(pool)).or_insert_with(|| Turn {
            holder: self.session.with(begun).unwrap_or_else(|| address.clone()),
            is_awaited: false,
        });
        turn.is_awaited |= turn.holder != *address;
        turn.holder == *address
    }

    /// Makes the successor the pool at this address.
    pub(super) async fn promote(
        &self,
        wanted: &Wanted,
        owner: Owner,
        successor: Arc<Record>,
    ) -> Result<(), Diagnostics> {
        let address = &wanted.address;
        let succession = Succession {
            renewed: true,
            ..Succession::of(successor.clone())
        };
        let mut entries = vec![
            Entry::Succession(address.clone(), Some(succession)),
            Entry::Intent(address.clone(), None),
        ];
        entries.extend(
            (owner == Owner::Trueup).then(|| Entry::Object(address.clone(), Some(successor))),
        );
        self.created.borrow_mut().insert(address.clone());
        Ok(self.commit(entries).await?)
    }

    /// No hop is left. What remains is an ordinary update, such as back down to the declared size.
    async fn come_to_rest(
        &self,
        wanted: &Wanted,
        step: &Step,
        record: Arc<Record>,
        pool: &Observed,
    ) -> Result<Observed, Diagnostics> {
        let address = &wanted.address;
        let is_renewed = self.succession(wanted).is_some_and(|it| it.renewed);
        self.reinstate(wanted, pool).await?;
        let slot = if step.owner == Owner::Trueup {
            Slot::Object
        } else {
            Slot::Terraform
        };
        let live = self.update(wanted, Permit::Free, slot, record).await?;
        self.commit(vec![Entry::Succession(address.clone(), None)])
            .await?;
        self.finished
            .borrow_mut()
            .insert(address.clone(), (wanted.desired.clone(), live.clone()));
        let turn = self.turns.borrow_mut().remove(&family(pool));
        if turn.is_some_and(|turn| turn.is_awaited) {
            self.another_pass.set(true);
        }
        if step.owner == Owner::Terraform
            && is_renewed
            && self
                .engine
                .renewed_ids
                .borrow_mut()
                .insert(address.clone(), live.id.clone())
                .is_none()
        {
            let advice = self.advice_for_terraform(wanted, step, &live).await;
            self.report.borrow_mut().advice.push(advice);
        }
        Ok(live)
    }
}
