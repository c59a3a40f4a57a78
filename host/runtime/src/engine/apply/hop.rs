//! Replacing a pool without an outage, second half: emptying the old pool and deleting it.

use std::sync::Arc;

use futures::future::join_all;
use trueup_core::plan::Action;
use trueup_core::state::Record;
use trueup_core::{Diagnostics, Observed, Value, pool};

use super::permit::Permit;
use super::send::Slot;
use super::{Applier, Stage};
use crate::engine::plan::Owner;
use crate::engine::walk::upstream;
use crate::engine::wanted::Wanted;

/// A pool whose successor is ready.
pub(super) struct Hop {
    pub wanted: Wanted,
    pub owner: Owner,
    pub old: Observed,
    pub new: Observed,
}

/// `new`, with the old value's entries in front in each of these lists.
pub(super) fn together<'p>(
    old: &Value,
    mut new: Value,
    paths: impl Iterator<Item = &'p str>,
) -> Value {
    for path in paths {
        if let (Some(Value::List(old)), Some(Value::List(added))) = (old.at(path), new.at(path)) {
            let both = old
                .iter()
                .chain(added.iter().filter(|entry| !old.contains(entry)))
                .cloned()
                .collect();
            new.put(path, Some(Value::List(both)));
        }
    }
    new
}

impl Applier<'_> {
    /// If a data source's arguments name a successor, the same arguments for its old pool. Dependents
    /// that list nodes through a data source must see both pools' too.
    pub(super) fn about_predecessors(&self, arguments: &Value) -> Option<Value> {
        let mut members = arguments.as_object()?.clone();
        for hop in self.hops.borrow().iter() {
            let naming = hop
                .wanted
                .kind
                .schema
                .naming
                .iter()
                .map(|naming| naming.field.as_str());
            for path in naming.chain(["id"]) {
                if let Some(old) = hop.old.value.at(path) {
                    members
                        .iter_mut()
                        .map(|(_, member)| member)
                        .filter(|member| hop.new.value.at(path) == Some(member))
                        .for_each(|member| *member = old.clone());
                }
            }
        }
        Some(Value::Object(members)).filter(|changed| changed != arguments)
    }

    pub(super) async fn finish_hops(&self) {
        let config = self.engine.config;
        let unready = upstream(
            config,
            self.troubled
                .borrow()
                .iter()
                .filter_map(|block| config.block(block)),
        );
        let hops = self.hops.take();
        join_all(hops.iter().map(|hop| {
            let address = &hop.wanted.address;
            let is_unready = unready.contains(&address.instance.block());
            self.attempt(address, self.plans[address].action, async move || {
                Ok((self.finish_hop(hop, is_unready).await?, Stage::Partly))
            })
        }))
        .await;
    }

    async fn finish_hop(&self, hop: &Hop, is_unready: bool) -> Result<(), Diagnostics> {
        let wanted = &hop.wanted;
        let emptied = if is_unready {
            let why = "its pods were not moved, because something that depends on it failed";
            Err(wanted.error("", why).into())
        } else {
            self.empty(hop).await
        };
        if let Err(problems) = emptied {
            return Err(self.stand_down(wanted, &hop.old, problems).await);
        }
        let succession = self
            .succession(wanted)
            .and_then(|succession| Some((succession.old, succession.successor?)));
        let (old, successor) =
            succession.ok_or_else(|| wanted.error("", "its successor is not on record"))?;
        self.delete(&self.job(wanted, Action::Delete), &old, Permit::Free)
            .await?;
        self.promote(wanted, hop.owner, successor).await
    }

    async fn empty(&self, hop: &Hop) -> Result<(), Diagnostics> {
        let (wanted, options) = (&hop.wanted, &self.engine.options);
        let job = self.job(wanted, Action::Delete);
        let nodes = self.nodes_of(&job, &hop.old).await?;
        if let Some(nodes) = &nodes {
            self.await_room(&job, nodes).await?;
            self.pause_autoscaler(hop).await?;
            self.amend(wanted, |it| it.cordoned = true).await?;
            self.drain(&job, wanted, nodes).await?;
        }
        if !options.hold.is_zero() {
            let hold = humantime::format_duration(options.hold);
            job.step(format_args!("holding the old pool for {hold}"));
            let holding = tokio::time::sleep(options.hold);
            self.engine.cancel.run_until_cancelled(holding).await;
        }
        // A pod or a node may have slipped in since, or a workload may have fallen over.
        if let Some(nodes) = &nodes {
            self.drain(&job, wanted, nodes).await?;
        }
        job.renew();
        Ok(job.may_go_on()?)
    }

    /// Leaves the old pool serving after a failure. An interrupt has no time for that.
    pub(super) async fn stand_down(
        &self,
        wanted: &Wanted,
        old: &Observed,
        mut problems: Diagnostics,
    ) -> Diagnostics {
        if self.engine.cancel.is_cancelled() {
            return problems;
        }
        for problem in &mut problems.0 {
            let next = problem
                .help
                .as_deref()
                .unwrap_or("the next apply carries on");
            problem.help = Some(format!("the old pool is still serving; {next}"));
        }
        problems.append(self.reinstate(wanted, old).await.err().unwrap_or_default());
        problems
    }

    /// Undoes what was done to the old pool for the sake of a drain.
    pub(super) async fn reinstate(
        &self,
        wanted: &Wanted,
        old: &Observed,
    ) -> Result<(), Diagnostics> {
        let mut uncordoned = Ok(());
        if self.succession(wanted).is_some_and(|it| it.cordoned) {
            uncordoned = self.uncordon(wanted, old).await;
        }
        self.resume_autoscaler(wanted).await?;
        uncordoned?;
        Ok(self.amend(wanted, |it| it.cordoned = false).await?)
    }

    /// Evicted pods would make the old pool's autoscaler add nodes to it.
    async fn pause_autoscaler(&self, hop: &Hop) -> Result<(), Diagnostics> {
        let wanted = &hop.wanted;
        let scaling = wanted
            .kind
            .schema
            .pool
            .as_ref()
            .filter(|pool| pool::autoscaler_is_on(pool, &hop.old.value));
        let (Some(path), Some(succession)) = (
            scaling.and_then(|pool| pool.autoscaler.as_ref()),
            self.succession(wanted),
        ) else {
            return Ok(());
        };
        let setting = hop.old.value.at(path).cloned();
        self.amend(wanted, |it| it.paused_autoscaler.clone_from(&setting))
            .await?;
        let off = matches!(setting, Some(Value::Bool(_))).then_some(Value::Bool(false));
        self.set_aside(wanted, &succession.old, path, setting, off)
            .await
    }

    async fn resume_autoscaler(&self, wanted: &Wanted) -> Result<(), Diagnostics> {
        let path = wanted
            .kind
            .schema
            .pool
            .as_ref()
            .and_then(|pool| pool.autoscaler.as_ref());
        let (Some(path), Some(mut succession)) = (path, self.succession(wanted)) else {
            return Ok(());
        };
        let Some(setting) = succession.paused_autoscaler.take() else {
            return Ok(());
        };
        self.set_aside(wanted, &succession.old, path, None, Some(setting))
            .await?;
        Ok(self.amend(wanted, |it| it.paused_autoscaler = None).await?)
    }

    /// Changes one field of the old pool, whatever the files say about the rest.
    async fn set_aside(
        &self,
        wanted: &Wanted,
        old: &Record,
        path: &str,
        from: Option<Value>,
        to: Option<Value>,
    ) -> Result<(), Diagnostics> {
        let only = |value| {
            let mut object = Value::empty_object();
            object.put(path, value);
            object
        };
        let record = Record {
            declared: Arc::new(only(from)),
            ..old.clone()
        };
        let wanted = wanted.clone().ignoring_nothing().with_desired(only(to));
        self.update(&wanted, Permit::Free, Slot::Aside, Arc::new(record))
            .await
            .map(drop)
    }
}
