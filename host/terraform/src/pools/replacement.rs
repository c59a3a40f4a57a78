//! Replacing a pool under its own name, from wherever an earlier run left off.
//!
//! The first hop goes to the stopgap, and the second back to the declared name. Which of them are
//! still needed follows from the pools that exist, so nothing has to be remembered.

use std::sync::Arc;

use trueup_core::decide::{Demand, Facts, Situation};
use trueup_core::state::{Record, Succession};
use trueup_core::{Approval, Guards, Health, Ignored, Observed, Owned};
use trueup_engine::{Neighbours, Outcome, Task};

use super::removal::{cluster_goes, remove, uncordon_after_interrupt};
use super::writer::Writer;
use super::{Held, Mediator, conversion, heir, stopgap};
use crate::apply::{Lag, converge, read_back};
use crate::change::{Change, Part, whole};
use crate::notes::{Notes, Unchecked};
use crate::plan::replacing_paths;
use crate::protocol::{ApplyReply, ApplyRequest, Step, Whole};
use crate::run::Afterwards;
use crate::workshop::Workshop;

struct Replacement {
    change: Change,
    workshop: Workshop,
    writer: Writer,
    heir: Part,
    /// The pool that the state has.
    own_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Toward {
    Stopgap,
    DeclaredName,
}

pub(crate) async fn apply(
    change: &Change,
    request: &Whole<ApplyRequest>,
    notes: &Notes,
) -> Whole<ApplyReply> {
    let prior = Held::prior_in(request);
    let it = match Replacement::prepare(change, request).await {
        Ok(it) => it,
        Err(why) => {
            notes.fail("cannot replace it", why.0);
            return prior.into_reply();
        }
    };
    let outcome = it.carry_out(notes).await;
    it.workshop.pass_on_warnings(notes);
    let (held, emptied) = match outcome {
        Ok((mut held, emptied)) => {
            if !notes.has_errors() || change.prior.is_null() {
                held.spell_as_planned(&change.planned, it.writer.legacy_type_system.get());
            }
            (held, emptied)
        }
        Err(why) => {
            let detail = format!(
                "{}\nThe next apply through trueup carries on from here.",
                why.0
            );
            notes.fail("its replacement stopped", detail);
            // The next run finds the new pool by its marks, whatever the state says.
            (it.own_pool_now().await.unwrap_or(prior), None)
        }
    };
    let reply = it.writer.reply(held);
    match emptied {
        Some(stopgap) => it.delete_once_saved(stopgap),
        None if notes.has_errors() => {}
        None => stopgap::note_finished(change),
    }
    reply
}

/// The facts for a hop from `old`. A `successor` is an earlier run's, which may have cordoned either.
pub(super) fn hop_facts(change: &Change, heir: &Part, old: &str, successor: Option<&str>) -> Facts {
    let record = |id| -> Arc<Record> { heir.record(id) };
    let owned = Owned {
        current: Some(record(old)),
        succession: successor.map(|id| Succession {
            successor: Some(record(id)),
            cordoned: true,
            successor_cordoned: true,
            ..Succession::of(record(old))
        }),
        intent: None,
    };
    let situation = Situation {
        demand: Some(Demand::Flag),
        stopgap_suffix: stopgap::suffix(change),
        ..change.situation()
    };
    let mut desired = heir.desired.clone();
    desired.ignored = Ignored::default();
    Facts::declared(desired, owned, situation)
}

impl Replacement {
    async fn prepare(change: &Change, request: &Whole<ApplyRequest>) -> Result<Self, Unchecked> {
        let change = Change {
            config: conversion::config_of_heir(change),
            ..change.clone()
        };
        let own_id = match change.prior.is_null() {
            true => None,
            false => Some(change.resource.id_of(&change.prior.attributes()).await?),
        };
        Ok(Self {
            workshop: Workshop::with_progress(&change)?,
            writer: Writer::new(&change, request, own_id.as_deref()),
            heir: whole(&change).await?,
            own_id,
            change,
        })
    }

    /// The pool under the declared name, and the stopgap.
    async fn pools(&self) -> Result<(Option<Observed>, Option<Observed>), Unchecked> {
        let (change, cloud) = (&self.change, self.workshop.access.cloud());
        let stopgap = stopgap::find(change, cloud).await?;
        let named = match stopgap::own_pool(change, cloud).await? {
            // A shared name alone never makes a pool ours, but with the stopgap beside it, it does.
            None if stopgap.is_some() => stopgap::pool_named(change, cloud, change.name()).await?,
            None => heir::find(change).await?,
            own => own,
        };
        Ok((named, stopgap))
    }

    /// Returns the pool for the state, and a stopgap that is still to be deleted.
    async fn carry_out(&self, notes: &Notes) -> Result<(Held, Option<Observed>), Unchecked> {
        let (change, run) = (&self.change, self.change.run());
        let (named, stopgap) = self.pools().await?;
        let gone = || Unchecked::because("it has been deleted since the plan");
        let cluster = named.or(stopgap).ok_or_else(gone)?.parent;
        if cluster_goes(change, &cluster).await? {
            return Err(Unchecked::because(
                "its cluster is replaced or deleted in this run too",
            ));
        }
        let _turn = run.pools.take_turn(&cluster).await;
        let (mut named, mut stopgap) = self.settled_pools().await?;

        if let Some(pool) = &named {
            let planned = self.writer.plan_update(&pool.id).await?;
            let is_broken = stopgap.is_some() && matches!(pool.health, Health::Failed(_));
            if is_broken || !replacing_paths(&planned.change, &planned.reply).is_empty() {
                self.check_permission(pool).await?;
                stopgap = Some(self.hop(pool, stopgap.as_ref(), Toward::Stopgap).await?.0);
                named = None;
            } else if !planned.change.prior.is_like(&planned.change.planned) {
                let state = self.writer.update(&pool.id, &planned).await?;
                read_back(&planned.change, &state, notes).await;
            }
        }
        let Some(stopgap) = stopgap else {
            return Ok((self.for_the_state(named.ok_or_else(gone)?).await?, None));
        };
        let (pool, is_kept) = self
            .hop(&stopgap, named.as_ref(), Toward::DeclaredName)
            .await?;
        // The new pool was made at the old one's size, and now comes down to the declared one.
        converge(
            change,
            (&self.workshop, Lag::Over),
            (&self.heir, &pool.id),
            notes,
        )
        .await?;
        self.warn_of_another_replacement(&pool.id, notes).await;
        Ok((self.for_the_state(pool).await?, is_kept.then_some(stopgap)))
    }

    async fn for_the_state(&self, pool: Observed) -> Result<Held, Unchecked> {
        let held = self.writer.refreshed(&pool.id).await?;
        if self.own_id.as_ref().is_some_and(|id| *id != pool.id) {
            heir::unmark_once_saved(&self.change, pool);
        }
        Ok(held)
    }

    /// A killed run's last create or delete may still be under way.
    async fn settled_pools(&self) -> Result<(Option<Observed>, Option<Observed>), Unchecked> {
        let (named, stopgap) = self.pools().await?;
        let world = self.workshop.world(self.workshop.access.cloud());
        for pool in named.iter().chain(&stopgap).filter(|_| stopgap.is_some()) {
            if matches!(pool.health, Health::Settling(_)) {
                let facts = self.heir.facts(&pool.id, self.change.situation());
                trueup_engine::read_at_rest(world, &facts, &pool.id).await?;
            }
        }
        self.pools().await
    }

    /// The plan has asked, unless it showed only the stopgap's end.
    async fn check_permission(&self, pool: &Observed) -> Result<(), Unchecked> {
        let interventions = &self.change.run().interventions;
        let takeover = interventions
            .borrow()
            .get(&self.change.key())
            .and_then(|it| it.takeover);
        match takeover {
            Some(crate::plan::Takeover::WindUp) => Err(Unchecked(format!(
                "{} would have to be made again, which the plan did not show; ask for that with -replace",
                pool.id
            ))),
            _ => Ok(()),
        }
    }

    /// Moves the pods from `old` to a successor. Returns that, and whether `old` still exists.
    async fn hop(
        &self,
        old: &Observed,
        successor: Option<&Observed>,
        toward: Toward,
    ) -> Result<(Observed, bool), Unchecked> {
        let (change, workshop) = (&self.change, &self.workshop);
        stopgap::note_begun(change).map_err(Unchecked::because)?;
        let cloud = Mediator::writing(workshop.access.cloud(), &self.writer);
        let facts = hop_facts(change, &self.heir, &old.id, successor.map(|it| &*it.id));
        let mut proposal = workshop.propose(&cloud, facts).await?;
        let handover = proposal.decision.handover();
        let handover = handover.ok_or(Unchecked::because("it has been deleted since the plan"))?;
        if let Some(pool) = handover
            .unfit_successor()
            .filter(|_| toward == Toward::DeclaredName)
        {
            // Its provider finds it right, and an adapter that disagrees must not have it deleted.
            return self
                .hand_back(old, pool)
                .await
                .map(|()| (pool.clone(), false));
        }
        // Terraform's plan is what the user approved, and it shows no requests.
        proposal.calls = None;
        let (approval, facts) = (Approval::of(&proposal, &Guards::default()), &proposal.facts);
        let world = workshop.world(&cloud);
        let mut task = Task::new(
            world,
            &approval,
            facts,
            facts.desired.clone(),
            Default::default(),
        );
        let decided = task.reconsider().await?;
        let Outcome::Paused { hop, .. } = task.carry_out(decided, &Neighbours::default()).await?
        else {
            return Err(Unchecked::because(
                "its pools changed while it was being replaced",
            ));
        };
        let heir = hop.successor().cloned();
        let heir = heir.ok_or(Unchecked::because("its successor has been deleted"))?;
        let is_new_to_state =
            toward == Toward::DeclaredName && self.own_id.as_ref() != Some(&heir.id);
        let ending = match is_new_to_state {
            true => hop.empty_old_pool().await,
            false => hop.finish().await,
        };
        if ending.is_err() {
            uncordon_after_interrupt(change, workshop, old).await;
        }
        ending?;
        // Where the nodes cannot bear the mark, the stopgap has to stay as one.
        let is_kept = is_new_to_state && !heir::mark(change, &heir).await;
        if is_new_to_state && !is_kept {
            self.delete(old).await?;
        }
        Ok((heir, is_kept))
    }

    async fn hand_back(&self, stopgap: &Observed, pool: &Observed) -> Result<(), Unchecked> {
        if !self.change.run().options.no_drain {
            let kind = self.change.resource.kind()?;
            let nodes = self.workshop.access.nodes().locate(&kind, pool).await;
            async { nodes?.uncordon().await }
                .await
                .map_err(Unchecked::because)?;
        }
        self.delete(stopgap).await
    }

    async fn delete(&self, stopgap: &Observed) -> Result<(), Unchecked> {
        let surroundings = (false, &Neighbours::default());
        remove(
            &self.change,
            (&self.workshop, &self.writer),
            stopgap,
            surroundings,
        )
        .await
    }

    fn delete_once_saved(self, stopgap: Observed) {
        let (run, name) = (
            self.change.resource.connection.run.clone(),
            self.change.name(),
        );
        let if_skipped =
            format!("{name}: its empty stopgap stays until the next apply through trueup");
        let deleting = async move {
            let notes = self.change.notes();
            match self.delete(&stopgap).await {
                Ok(()) => stopgap::note_finished(&self.change),
                Err(why) => notes.fail("its empty stopgap stays until the next apply", why.0),
            }
            self.workshop.pass_on_warnings(&notes);
            notes.take()
        };
        run.once_saved(Afterwards {
            work: Box::pin(deleting),
            if_skipped: Some(if_skipped),
        });
    }

    /// GKE changes a pool's size at creation when it is resized, and its provider replaces for that.
    async fn warn_of_another_replacement(&self, id: &str, notes: &Notes) {
        let Ok(planned) = self.writer.plan_update(id).await else {
            return;
        };
        let initial = self
            .change
            .resource
            .schema
            .pool
            .as_ref()
            .and_then(|it| it.initial_count.as_ref());
        for path in replacing_paths(&planned.change, &planned.reply) {
            match path.first() {
                Some(Step::Name(name)) if Some(name) == initial => notes.warn(
                    format_args!("resizing it to the old pool's size changed {name}"),
                    format_args!(
                        "Unless ignore_changes lists {name}, the next plan replaces it again."
                    ),
                ),
                Some(Step::Name(name)) if name != "id" => notes.fail(
                    format_args!("the new pool's {name} is not as planned"),
                    "Its provider would replace it again.",
                ),
                _ => {}
            }
        }
    }

    /// For the state after a failure. `None` if that is to stay as it was.
    async fn own_pool_now(&self) -> Option<Held> {
        let id = self.own_id.as_ref()?;
        self.writer.refreshed(id).await.ok()
    }
}
