//! Moving a pool's pods to its successor, with the engine taking the steps.

use std::cell::RefCell;
use std::sync::Arc;

use trueup_core::decide::{Demand, Facts, Situation};
use trueup_core::state::{Record, Succession};
use trueup_core::{Approval, Guards, Ignored, Observed, Owned, Proposal};
use trueup_engine::{Neighbours, Outcome};

use super::emptying::{remove, uncordon, uncordon_after_failure};
use super::writer::Writer;
use super::{Mediator, stopgap};
use crate::change::{Change, Part};
use crate::notes::Reason;
use crate::session::EngineSession;

/// The plan lists four steps: each of the two hops creates a pool, and then drains and deletes one.
const STEPS: u8 = 4;

pub(super) struct Hops {
    pub change: Change,
    pub session: EngineSession,
    pub writer: Writer,
    /// The pool that the files declare.
    pub wanted: Part,
    /// The id of the last pool that a hop has drained.
    pub emptied: RefCell<Option<String>>,
}

/// The facts for a hop from `old`. A `successor` is an earlier run's, which may have cordoned either.
pub(super) fn hop_facts(
    change: &Change,
    wanted: &Part,
    old: &str,
    successor: Option<&str>,
) -> Facts {
    let record = |id| -> Arc<Record> { wanted.record(id) };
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
    let mut desired = wanted.desired.clone();
    desired.ignored = Ignored::default();
    Facts::declared(desired, owned, situation)
}

impl Hops {
    /// Deletes `pool` too. Returns the stopgap.
    pub(super) async fn leave(
        &self,
        pool: &Observed,
        stopgap: Option<&Observed>,
    ) -> Result<Observed, Reason> {
        let proposal = self.propose(pool, stopgap).await?;
        self.take(1, proposal, pool, |_| true)
            .await
            .map(|(it, _)| it)
    }

    /// Returns the pool under the declared name, and whether the stopgap is still there. It is
    /// deleted only if that pool has the id that the state has.
    pub(super) async fn come_back(
        &self,
        stopgap: &Observed,
        pool: Option<&Observed>,
        own_id: Option<&str>,
    ) -> Result<(Observed, bool), Reason> {
        let proposal = self.propose(stopgap, pool).await?;
        let unfit = proposal
            .decision
            .handover()
            .and_then(|it| it.unfit_successor());
        let Some(pool) = unfit.cloned() else {
            return self
                .take(3, proposal, stopgap, |it| own_id == Some(&it.id))
                .await;
        };
        // Its provider finds it right, and an adapter that disagrees must not have it deleted. The
        // stopgap is then drained by its delete.
        if !self.change.run().options.no_drain {
            uncordon(&self.change, &pool).await?;
        }
        Ok((pool, true))
    }

    /// Its pods are moved first, if it still has any.
    pub(super) async fn delete(&self, stopgap: &Observed) -> Result<(), Reason> {
        let neighbours = Neighbours {
            has_newcomer: self.has_pods_to_move(stopgap),
            ..Neighbours::default()
        };
        self.session.begin_step(STEPS, STEPS);
        let by = (&self.session, &self.writer);
        remove(&self.change, by, stopgap, (false, &neighbours)).await
    }

    /// A hop that has ended leaves none, and the new pool may then rightly have no node to wait for.
    fn has_pods_to_move(&self, stopgap: &Observed) -> bool {
        self.emptied.borrow().as_ref() != Some(&stopgap.id)
    }

    async fn propose(
        &self,
        old: &Observed,
        successor: Option<&Observed>,
    ) -> Result<Proposal, Reason> {
        let cloud = Mediator::foreseeing(self.session.access.cloud());
        let facts = hop_facts(
            &self.change,
            &self.wanted,
            &old.id,
            successor.map(|it| &*it.id),
        );
        let mut proposal = self.session.propose(&cloud, facts).await?;
        if proposal.decision.handover().is_none() {
            return Err(Reason::because("it has been deleted since the plan"));
        }
        // Terraform's plan is what the user approved, and it shows no requests.
        proposal.calls = None;
        Ok(proposal)
    }

    /// Returns the successor, and whether `old` is still there.
    async fn take(
        &self,
        first_step: u8,
        proposal: Proposal,
        old: &Observed,
        may_delete_for: impl Fn(&Observed) -> bool,
    ) -> Result<(Observed, bool), Reason> {
        let (session, neighbours) = (&self.session, Neighbours::default());
        let cloud = Mediator::writing(session.access.cloud(), &self.writer);
        let approval = Approval::of(&proposal, &Guards::default());
        session.begin_step(first_step, STEPS);
        let outcome = session.carry_out(&cloud, (&proposal, &approval), &neighbours);
        let changed = || Reason::because("its pools changed while it was being replaced");
        let Outcome::Paused { hop, .. } = outcome.await? else {
            return Err(changed());
        };
        let successor = hop.successor().cloned().ok_or_else(changed)?;
        session.begin_step(first_step + 1, STEPS);
        let stays = !may_delete_for(&successor);
        let ending = match stays {
            true => hop.empty_old_pool().await,
            false => hop.finish().await,
        };
        if let Err(problems) = ending {
            uncordon_after_failure(&self.change, session, old).await;
            return Err(problems.into());
        }
        self.emptied.replace(Some(old.id.clone()));
        Ok((successor, stays))
    }
}
