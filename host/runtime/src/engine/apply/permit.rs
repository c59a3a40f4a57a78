//! What the approved plan lets one object's writes do.

use trueup_core::plan::{Action, ObjectPlan};
use trueup_core::schema::ChangeEffect;
use trueup_core::{Call, CallEffect, Diagnostic, Diff, Observed, Value, covers};

use crate::engine::plan::Step;
use crate::engine::wanted::Wanted;

#[derive(Clone, Copy)]
pub(super) enum Permit<'p> {
    /// The planned paths, calls and effect.
    Update(&'p ObjectPlan, &'p Step),
    /// The planned calls, for any declared field.
    Whole(&'p ObjectPlan, &'p Step),
    /// Any call that brings it to its declared value. For an object that this run is making, whose
    /// calls a plan cannot know.
    Free,
}

const PLAN_AGAIN: &str = "nothing beyond the plan was written; plan again to see it";

impl<'p> Permit<'p> {
    pub(super) fn update(plan: &'p ObjectPlan, step: &'p Step) -> Self {
        Self::Update(plan, step)
    }

    pub(super) fn creation(plan: &'p ObjectPlan, step: &'p Step) -> Self {
        Self::Whole(plan, step)
    }

    /// Whether the adapter has yet to see these values.
    pub(super) fn is_unchecked(self) -> bool {
        match self {
            Self::Update(plan, _) | Self::Whole(plan, _) => plan.calls.is_none(),
            Self::Free => true,
        }
    }

    pub(super) fn admit_changes(self, wanted: &Wanted, diff: &Diff) -> Result<(), Diagnostic> {
        for change in diff.changes.iter().filter(|change| !change.implied) {
            let path = &change.path;
            if change.effect == ChangeEffect::Replaces {
                return Err(wanted
                    .error(
                        path,
                        format_args!(
                            "{path} differs and needs a replacement, which the plan did not show"
                        ),
                    )
                    .help(PLAN_AGAIN));
            }
            // A vendor may change a switch block's field by removing the block and adding it again.
            let is_switch = (wanted.kind.schema.fields.at(path)).is_some_and(|field| field.switch);
            let is_approved = |plan: &ObjectPlan| {
                plan.change_covering(path).is_some()
                    || (is_switch && plan.changes.iter().any(|shown| covers(path, &shown.path)))
            };
            if matches!(self, Self::Update(plan, _) if !is_approved(plan)) {
                return Err(wanted
                    .error(
                        path,
                        format_args!("{path} has changed in the cloud since the plan"),
                    )
                    .help(PLAN_AGAIN));
            }
        }
        Ok(())
    }

    /// `live` is what the call was translated from, and `is_first` whether any call came before.
    pub(super) fn admit_call(
        self,
        call: &Call,
        live: Option<&Observed>,
        is_first: bool,
    ) -> Result<(), String> {
        let (Self::Update(plan, step) | Self::Whole(plan, step)) = self else {
            return Ok(());
        };
        let same_inputs = is_first
            && live.is_none_or(|live| {
                step.live()
                    .is_some_and(|planned| planned.raw == live.raw && planned.value == live.value)
            });
        let planned = step
            .first_call
            .as_ref()
            .filter(|_| same_inputs && live.is_some() == (plan.action == Action::Update));
        if !plan.shows(call) {
            return Err(format!(
                "its adapter asks for {}, which the plan did not show",
                call.request
            ));
        }
        if planned.is_some_and(|planned| {
            planned.request.method == call.request.method
                && planned.request.body != call.request.body
        }) {
            return Err(format!(
                "its adapter asks for {} with another body than the plan showed",
                call.request
            ));
        }
        // Where the count was unknown or the autoscaler's, the plan could not know that it shrinks.
        let resizes = step
            .kind
            .schema
            .pool
            .as_ref()
            .is_some_and(|pool| call.carries(&pool.count))
            && call.effect == CallEffect::RemovesNodes;
        if matches!(self, Self::Update(..))
            && call.effect > plan.greatest_effect()
            && !(resizes && plan.calls.is_none())
        {
            return Err(format!(
                "{} would disturb its nodes more than the plan showed",
                call.request
            ));
        }
        Ok(())
    }
}

pub(super) fn refusal(job: &crate::engine::job::Job<'_>, why: String) -> Diagnostic {
    job.error(why).help(PLAN_AGAIN)
}

/// Values that the plan knew must be the ones that are written.
pub(super) fn require_planned_values(wanted: &Wanted, plan: &ObjectPlan) -> Result<(), Diagnostic> {
    let value = if plan.action == Action::Create {
        wanted.for_creation(|_| Value::Unknown)
    } else {
        (*wanted.desired).clone()
    };
    let differs = |change: &&trueup_core::plan::FieldDiff| {
        change.digest.is_some() && change.digest != wanted.digest_of(&value, &change.path)
    };
    match plan.changes.iter().find(differs) {
        Some(change) => Err(wanted
            .error(
                &change.path,
                format_args!("{} has another value than the plan showed", change.path),
            )
            .help(PLAN_AGAIN)),
        None => Ok(()),
    }
}
