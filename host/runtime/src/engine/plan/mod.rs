//! Deciding what to do with each object. Planning reads the cloud and never writes to it.

mod audit;
mod block;
mod children;
mod claim;
mod create;
mod data;
mod decision;
mod existing;
mod family;
mod inspect;
mod orphans;
mod planner;
mod preflight;
mod replace;
mod succession;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use trueup_config::Phase;
use trueup_core::plan::{Action, ObjectPlan, Plan};
use trueup_core::state::{Entry, Output, State};
use trueup_core::{BlockAddr, Diagnostics, ObjectAddr, Value};

pub(super) use decision::{Owner, Step, shown_change};
pub(super) use planner::{Aim, Planner};

use super::Engine;
use super::cloud::Cloud;
use crate::store::Session;

/// A plan, and what apply needs to carry it out.
pub struct Planned {
    pub plan: Plan,
    pub warnings: Diagnostics,
    pub(super) steps: HashMap<ObjectAddr, Step>,
    /// What to record before the first write: moves, imports, and declarations that need no write.
    pub(super) bookkeeping: Vec<Entry>,
    /// `None` leaves the stored outputs alone.
    pub(super) outputs: Option<BTreeMap<String, Output>>,
    /// The blocks that were planned, deferred ones aside.
    pub(super) blocks: BTreeSet<BlockAddr>,
    pub(super) cloud: Cloud,
    pub(super) phase: Phase,
}

impl Planned {
    /// Deletes come last of all, so they wait for a round that is still to come: its objects may
    /// be using what is deleted, or be what takes over from it.
    pub(super) fn postpones_deletes(&self) -> bool {
        let leads_on = |object: &ObjectPlan| {
            !matches!(
                object.action,
                Action::NoOp | Action::Delete | Action::Forget
            )
        };
        !self.plan.deferred.is_empty() && self.plan.objects.iter().any(leads_on)
    }
}

impl Engine<'_> {
    /// For showing and saving. To apply, use [`plan_for_apply`](Self::plan_for_apply).
    pub async fn plan(&self, mut state: State) -> Result<Planned, Diagnostics> {
        // No plan depends on the values that were last read, and they are most of a fleet's state.
        let nothing = Arc::new(Value::empty_object());
        for record in state.objects.values_mut() {
            Arc::make_mut(record).value = nothing.clone();
        }
        Planner::new(self, state, Aim::Change, Phase::Plan)
            .run()
            .await
    }

    /// First waits for, and records, whatever an earlier run left pending.
    pub async fn plan_for_apply(&self, session: &Session) -> Result<Planned, Diagnostics> {
        Planner::new(self, session.state(), Aim::Change, Phase::Plan)
            .resuming_into(session)
            .run()
            .await
    }
}
