//! The one decision about an address, which plan and apply both ask for.
//!
//! [`decide`] goes by its [`Facts`] alone. Where those are not enough it returns a [`Need`], and is
//! asked again once that is met.

mod declared;
mod evidence;
mod facts;
mod leaving;
mod leftovers;
mod replacement;

pub use evidence::{Evidence, Need, Rigor, Undecided};
pub use facts::{Creator, Demand, Facts, Fate, Lifecycle, Situation, Upstream};
pub use leaving::{abandons, guard_against_deletion};
pub use replacement::held_by_both;

use crate::omitted::Left;
use crate::plan::{Action, Strategy};
use crate::{Claim, Desired, Diff, Handover, Observed};

#[derive(Clone)]
pub struct Decided {
    pub decision: Decision,
    /// What the address owns besides the object that the decision is about. They are deleted.
    pub leftovers: Vec<Removal>,
    pub remarks: Remarks,
}

#[derive(Clone)]
pub enum Decision {
    Keep(Existing),
    Create {
        /// The address stood for an object that is gone.
        again: bool,
        /// From an object that an earlier run deleted in order to replace it.
        inherited: Vec<Left>,
    },
    Update(Existing),
    Replace(Box<Replacement>),
    /// `None` if it is gone already and only leftovers remain.
    Delete(Option<Removal>),
    Forget(Forgotten),
    /// It does not exist, and creating it stays Terraform's.
    LeaveToTerraform,
}

/// An object that exists, and how it differs from what is desired.
#[derive(Clone)]
pub struct Existing {
    pub claim: Claim,
    pub live: Observed,
    pub diff: Diff,
    /// Fields that differ and stay so, because only Terraform may change them or knows their value.
    pub left_alone: Vec<String>,
}

#[derive(Clone)]
pub struct Replacement {
    pub old: Existing,
    pub way: Way,
    /// Why, where the changes do not say.
    pub reason: Option<String>,
}

#[derive(Clone)]
pub enum Way {
    DeleteFirst(Removal),
    CreateFirst(Removal),
    Handover(Box<Handover>),
}

/// An object that is to be deleted.
#[derive(Clone, Debug)]
pub struct Removal {
    pub live: Observed,
    /// Its parent's call deletes it, so it needs none of its own.
    pub with_parent: bool,
    /// It is a pool whose cluster stays, so its pods are moved first if they have somewhere to go.
    pub drains: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Forgotten {
    Gone,
    StaysInCloud,
    /// Another address is to hold the same object.
    TakenOver(Box<crate::ObjectAddr>),
}

#[derive(Clone, Debug, Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// What applying will not put right, a sentence each.
    pub unmet: Vec<String>,
}

pub fn decide(facts: &Facts) -> Result<Decided, Undecided> {
    let mut remarks = Remarks::default();
    let decision = match &facts.desired {
        Some(desired) => declared::decide(facts, desired, &mut remarks)?,
        None => leaving::decide(facts, &mut remarks)?,
    };
    let leftovers = match decision {
        Decision::Forget(_) => Vec::new(),
        _ => leftovers::removals(facts, &decision)?,
    };
    Ok(Decided {
        decision,
        leftovers,
        remarks,
    })
}

impl Removal {
    pub fn of(facts: &Facts, live: &Observed) -> Self {
        let parent_goes = facts.situation.parents_fate(live).goes();
        Self {
            live: live.clone(),
            with_parent: parent_goes && facts.is_part_of_parent(),
            drains: facts.kind.schema.pool.is_some() && !parent_goes && !facts.situation.no_drain,
        }
    }
}

impl Decision {
    pub fn action(&self) -> Action {
        match self {
            Self::Keep(_) | Self::LeaveToTerraform => Action::NoOp,
            Self::Create { .. } => Action::Create,
            Self::Update(_) => Action::Update,
            Self::Replace(replacement) => Action::Replace(replacement.way.strategy()),
            Self::Delete(_) => Action::Delete,
            Self::Forget(_) => Action::Forget,
        }
    }

    pub fn existing(&self) -> Option<&Existing> {
        match self {
            Self::Keep(existing) | Self::Update(existing) => Some(existing),
            Self::Replace(replacement) => Some(&replacement.old),
            _ => None,
        }
    }

    /// What to create: `desired`, with the settings that a successor inherits.
    pub fn to_create(&self, desired: &Desired) -> Desired {
        desired.inheriting(self.left_by_predecessor())
    }

    /// The settings that the files omit, in the object that a new one takes the place of.
    pub fn left_by_predecessor(&self) -> &[Left] {
        match self {
            Self::Replace(replacement) => &replacement.old.diff.left,
            Self::Create { inherited, .. } => inherited,
            _ => &[],
        }
    }

    /// The object as it is now.
    pub fn live(&self) -> Option<&Observed> {
        let existing = self.existing().map(|existing| &existing.live);
        existing.or(self.removal().map(|removal| &removal.live))
    }

    /// How that object is deleted, unless a successor takes over from it.
    pub fn removal(&self) -> Option<&Removal> {
        match self {
            Self::Delete(removal) => removal.as_ref(),
            Self::Replace(replacement) => match &replacement.way {
                Way::DeleteFirst(removal) | Way::CreateFirst(removal) => Some(removal),
                Way::Handover(_) => None,
            },
            _ => None,
        }
    }

    pub fn handover(&self) -> Option<&Handover> {
        match self {
            Self::Replace(replacement) if let Way::Handover(handover) = &replacement.way => {
                Some(handover)
            }
            _ => None,
        }
    }
}

impl Way {
    pub fn strategy(&self) -> Strategy {
        match self {
            Self::DeleteFirst(_) => Strategy::DeleteFirst,
            Self::CreateFirst(_) => Strategy::CreateFirst,
            Self::Handover(handover) => handover.strategy(),
        }
    }
}
