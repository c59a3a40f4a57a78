//! Replacing a pool without an outage, first half: bringing up its successor.
//!
//! Each pass over the files moves a pool one hop. The pass makes the successor and applies the
//! pool's dependents with both pools' nodes; [`hop`](super::hop) then empties and deletes the old
//! one. The state says at every moment which pool is which, so any run can carry on.

use std::sync::Arc;

use trueup_core::plan::{Action, ObjectPlan};
use trueup_core::schema::{Naming, Pool};
use trueup_core::state::{Entry, Record, Succession};
use trueup_core::{Diagnostics, Health, Observed, Value, embedded, pool};

use super::create::random_suffix;
use super::hop::{Hop, together};
use super::permit::Permit;
use super::send::Slot;
use super::{Applier, Stage};
use crate::engine::adopt::import_id;
use crate::engine::cloud::family;
use crate::engine::plan::{Owner, Step};
use crate::engine::wanted::Wanted;

/// A pool type that can have a successor.
#[derive(Clone, Copy)]
struct Shape<'s> {
    pool: &'s Pool,
    naming: &'s Naming,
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

    async fn advance(
        &self,
        wanted: &Wanted,
        step: &Step,
        shape: Shape<'_>,
    ) -> Result<(Observed, Stage), Diagnostics> {
        let address = &wanted.address;
        let job = self.job(wanted, Action::Create).counting_nodes_if(true);
        let (record, old) = loop {
            let succession = self.succession(wanted);
            let record = succession
                .as_ref()
                .map(|succession| succession.old.clone())
                .or_else(|| Some(self.record_of(wanted, step)?.0));
            let record = record.ok_or_else(|| job.error("it has left the state since the plan"))?;
            match (
                job.at_rest(&record.id).await?,
                succession.and_then(|succession| succession.successor),
            ) {
                (Some(old), _) => break (record, old),
                (None, Some(successor)) => self.promote(wanted, step.owner, successor).await?,
                (None, None) => {
                    self.commit(vec![Entry::Succession(address.clone(), None)])
                        .await?;
                    return Err(job
                        .error("it has been deleted since the plan")
                        .help("plan again to make it anew")
                        .into());
                }
            }
        };
        let mut successor = self.usable_successor(wanted, shape).await?;
        let is_asked_for = !self.created.borrow().contains(address)
            && self
                .engine
                .options
                .replace
                .iter()
                .any(|target| target.contains(&address.instance));
        let is_owed = is_asked_for
            || (step.forced && !step.resumed && !self.created.borrow().contains(address));
        let prior = Some(&*record).filter(|_| step.owner == Owner::Trueup);
        if successor.is_none() && !is_owed && !wanted.diff(prior, &old.value).replaces() {
            return Ok((self.come_to_rest(wanted, step, record).await?, Stage::Done));
        }

        self.another_pass.set(true);
        if !self.busy_clusters.borrow_mut().insert(family(&old)) {
            job.step("waiting for another pool of its cluster");
            return Ok((old, Stage::Partly));
        }
        let stages = successor_stages(
            wanted,
            shape,
            &old,
            successor.as_ref().map(|(_, live)| live),
        );
        let mut stages = stages.iter();
        if successor.is_none()
            && let Some(first) = stages.next()
        {
            successor = Some(self.create_successor(first, record).await?);
        }
        let Some((mut record, mut new)) = successor else {
            return Err(job.error("it has no successor").into());
        };
        for stage in stages {
            new = self
                .update(stage, Permit::Free, Slot::Successor, record.clone())
                .await?;
            record = self
                .succession(wanted)
                .and_then(|succession| succession.successor)
                .unwrap_or(record);
        }
        let hop = Hop {
            wanted: wanted.clone(),
            owner: step.owner,
            old,
            new,
        };
        self.await_nodes(&job, &hop).await?;
        let both = together(
            &hop.old.value,
            (*hop.new.value).clone(),
            shape.pool.node_outputs.iter().map(String::as_str),
        );
        let both = Observed {
            value: Arc::new(both),
            ..hop.new.clone()
        };
        job.step("applying its dependents");
        self.hops.borrow_mut().push(hop);
        Ok((both, Stage::Partly))
    }

    async fn create_successor(
        &self,
        first: &Wanted,
        old: Arc<Record>,
    ) -> Result<(Arc<Record>, Observed), Diagnostics> {
        let address = &first.address;
        let earlier = self.succession(first);
        let begun = earlier.clone().unwrap_or(Succession {
            old,
            paused_autoscaler: None,
            successor: None,
            workloads: Vec::new(),
        });
        self.commit(vec![Entry::Succession(address.clone(), Some(begun))])
            .await?;
        let created = self
            .create(first, Permit::Free, Slot::Successor, Vec::new())
            .await;
        let record = self
            .succession(first)
            .and_then(|succession| succession.successor);
        if record.is_none()
            && !self
                .session
                .with(|state| state.intents.contains_key(address))
        {
            // Nothing was made, so nothing is under way.
            self.commit(vec![Entry::Succession(address.clone(), earlier)])
                .await?;
        }
        let live = created.map_err(|mut problems| {
            problems.0.iter_mut().for_each(|problem| {
                problem.help =
                    Some("the old pool is still serving; the next apply tries again".to_owned())
            });
            problems
        })?;
        Ok((
            record.ok_or_else(|| first.error("", "its successor is not on record"))?,
            live,
        ))
    }

    /// An earlier run's successor, unless it is broken or the files have moved on. Then it is deleted.
    async fn usable_successor(
        &self,
        wanted: &Wanted,
        shape: Shape<'_>,
    ) -> Result<Option<(Arc<Record>, Observed)>, Diagnostics> {
        let Some(record) = self
            .succession(wanted)
            .and_then(|succession| succession.successor)
        else {
            return Ok(None);
        };
        let job = self.job(wanted, Action::Create).counting_nodes_if(true);
        if let Some(live) = job.at_rest(&record.id).await? {
            let mut named = (*wanted.desired).clone();
            named.put(
                &shape.naming.field,
                live.value.at(&shape.naming.field).cloned(),
            );
            if live.health == Health::Ready
                && !wanted
                    .clone()
                    .with_desired(named)
                    .diff(Some(&record), &live.value)
                    .replaces()
            {
                return Ok(Some((record, live)));
            }
            self.discard_successor(wanted, &record, &live).await?;
        }
        self.keep(&wanted.address, Slot::Successor, None).await?;
        Ok(None)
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
            old: successor.clone(),
            paused_autoscaler: None,
            successor: None,
            workloads: Vec::new(),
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
    ) -> Result<Observed, Diagnostics> {
        let address = &wanted.address;
        self.resume_autoscaler(wanted).await?;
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
        if step.owner == Owner::Terraform
            && self
                .engine
                .renewed_ids
                .borrow_mut()
                .insert(address.clone(), live.id.clone())
                .is_none()
        {
            let id = import_id(step, &live);
            let advice = format!(
                "{address} is a new pool. Tell Terraform:\n  terraform state rm '{address}'\n  terraform import '{address}' '{id}'"
            );
            self.report.borrow_mut().advice.push(advice);
        }
        Ok(live)
    }
}

/// The values that take a successor from nothing to the old pool's live size. The first creates it,
/// and is left out for one that exists.
fn successor_stages(
    wanted: &Wanted,
    shape: Shape<'_>,
    old: &Observed,
    existing: Option<&Observed>,
) -> Vec<Wanted> {
    let Shape { pool, naming } = shape;
    let mut value = (*wanted.desired).clone();
    if let Some(existing) = existing {
        value.put(&naming.field, existing.value.at(&naming.field).cloned());
    } else if let Some(name) = value
        .at(&naming.field)
        .filter(|name| old.value.at(&naming.field) == Some(name))
        .and_then(Value::as_str)
    {
        let stopgap = embedded::fitted_name(naming, name, &format!("-{}", random_suffix(4)));
        value.put(&naming.field, Some(Value::String(stopgap)));
    }
    let zones_from = if pool::zones(pool, &value).is_empty() {
        &old.value
    } else {
        &value
    };
    let live_count = pool::node_total(pool, &old.value)
        .div_ceil(pool::nodes_per_count(pool, zones_from))
        .try_into()
        .unwrap_or(i64::MAX);
    let declared = value
        .at(&pool.count)
        .and_then(Value::as_i64)
        .filter(|_| !pool::autoscaler_is_on(pool, &value) && !wanted.ignored.covers(&pool.count));
    let count = pool::within_bounds(
        pool,
        &value,
        declared.map_or(live_count, |declared| declared.max(live_count)),
    );
    let mut sized = value.clone();
    sized.put(&pool.count, Some(count.into()));

    let mut stages = vec![sized.clone()];
    // Terraform would replace a pool whose count at creation is not the declared one. So it is made
    // with that, and resized before its autoscaler takes over the count.
    if pool
        .initial_count
        .as_ref()
        .is_some_and(|initial| value.at(initial).is_some())
    {
        let is_sized = existing
            .is_some_and(|live| live.value.at(&pool.count).and_then(Value::as_i64) >= Some(count));
        let mut early = if is_sized {
            Vec::new()
        } else {
            vec![value, sized]
        };
        early.iter_mut().for_each(|stage| {
            pool.autoscaler
                .iter()
                .for_each(|autoscaler| stage.put(autoscaler, None))
        });
        stages = early
            .into_iter()
            .skip(usize::from(existing.is_some()))
            .chain(stages)
            .collect();
    }
    let heedless = Wanted::clone(wanted).ignoring_nothing();
    stages
        .into_iter()
        .map(|stage| heedless.clone().with_desired(stage))
        .collect()
}
