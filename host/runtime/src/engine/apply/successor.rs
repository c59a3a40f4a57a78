//! Bringing a pool's successor up to the old pool's size, or getting rid of one that will not do.

use trueup_core::plan::Action;
use trueup_core::schema::{Naming, Pool};
use trueup_core::state::{Entry, Record, Succession};
use trueup_core::{Diagnostics, Observed, Value, embedded, pool};

use super::Applier;
use super::create::random_suffix;
use super::permit::Permit;
use super::send::Slot;
use crate::engine::wanted::Wanted;

/// A pool type that can have a successor.
#[derive(Clone, Copy)]
pub(super) struct Shape<'s> {
    pub pool: &'s Pool,
    pub naming: &'s Naming,
}

impl Applier<'_> {
    /// Returns the successor once its nodes are Ready. `begun` is journalled if one has to be made.
    pub(super) async fn bring_up(
        &self,
        wanted: &Wanted,
        shape: Shape<'_>,
        old: &Observed,
        begun: Succession,
        existing: Option<Observed>,
    ) -> Result<Observed, Diagnostics> {
        let stages = successor_stages(wanted, shape, old, existing.as_ref());
        let mut stages = stages.iter();
        if existing.is_none()
            && let Some(first) = stages.next()
        {
            self.create_successor(first, begun).await?;
        }
        let record = || {
            let record = self.succession(wanted).and_then(|it| it.successor);
            record.ok_or_else(|| wanted.error("", "its successor is not on record"))
        };
        for stage in stages {
            self.update(stage, Permit::Free, Slot::Successor, record()?)
                .await?;
        }
        self.await_nodes(wanted, shape.pool, &record()?.id).await
    }

    async fn create_successor(&self, first: &Wanted, begun: Succession) -> Result<(), Diagnostics> {
        let (address, earlier) = (&first.address, self.succession(first));
        self.commit(vec![Entry::Succession(address.clone(), Some(begun))])
            .await?;
        let created = self
            .create(first, Permit::Free, Slot::Successor, Vec::new())
            .await;
        let is_under_way = self
            .succession(first)
            .is_some_and(|it| it.successor.is_some())
            || self
                .session
                .with(|state| state.intents.contains_key(address));
        if !is_under_way {
            self.commit(vec![Entry::Succession(address.clone(), earlier)])
                .await?;
        }
        // From here on, whether the successor is sound decides whether the replacement goes on.
        self.amend(first, |it| it.asked = false).await?;
        let is_made = self
            .succession(first)
            .is_some_and(|it| it.successor.is_some());
        created.map(drop).map_err(|mut problems| {
            for problem in problems.0.iter_mut().filter(|_| is_made) {
                problem.help =
                    Some("the next apply mends the successor, or makes another".to_owned());
            }
            problems
        })
    }

    /// An earlier run's successor, unless it is broken or the files have moved on. Then it is deleted.
    pub(super) async fn usable_successor(
        &self,
        wanted: &Wanted,
        shape: Shape<'_>,
        old: &Observed,
    ) -> Result<Option<Observed>, Diagnostics> {
        let Some(record) = self.succession(wanted).and_then(|it| it.successor) else {
            return Ok(None);
        };
        let job = self.job(wanted, Action::Create).counting_nodes_if(true);
        if let Some(live) = job.at_rest(&record.id).await? {
            if wanted.accepts_successor(shape.naming, &record, &live) {
                return Ok(Some(live));
            }
            self.reinstate(wanted, old).await?;
            self.discard_successor(wanted, &record, &live).await?;
        }
        self.keep(&wanted.address, Slot::Successor, None).await?;
        Ok(None)
    }

    /// Pods may have landed on it, so it is drained like any other pool.
    async fn discard_successor(
        &self,
        wanted: &Wanted,
        record: &Record,
        live: &Observed,
    ) -> Result<(), Diagnostics> {
        let job = self.job(wanted, Action::Delete);
        job.step("discarding an earlier successor");
        if let Some(nodes) = self.nodes_of(&job, live).await?
            && let Err(problem) = self.drain(&job, wanted, &nodes).await
        {
            let mut problems = Diagnostics::from(problem);
            problems.append(self.uncordon(wanted, live).await.err().unwrap_or_default());
            return Err(problems);
        }
        job.renew();
        self.delete(&job, record, Permit::Free).await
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
    let declared = wanted.declared_count(pool);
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
