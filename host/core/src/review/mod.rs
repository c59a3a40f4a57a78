//! Checks of a plan as a whole, once every object is decided.

mod addresses;
mod family;
mod placement;

use std::collections::BTreeMap;

use crate::{Diagnostic, Diagnostics, Guards, Location, ObjectAddr, Proposal};

pub type Proposals = BTreeMap<ObjectAddr, Proposal>;

/// What the proposals themselves do not say.
pub struct Surroundings<'a> {
    pub guards: &'a Guards,
    pub bystanders: Vec<Bystander>,
    /// Whether the first address is applied after the second.
    pub comes_after: &'a dyn Fn(&ObjectAddr, &ObjectAddr) -> bool,
}

/// An object in the state that lives in another, and that the plan has not decided about.
pub struct Bystander {
    pub address: ObjectAddr,
    /// The type and id of the object that it lives in.
    pub parent: (String, String),
    pub prevent_destroy: bool,
    /// A later round of this run decides about it. Otherwise it is out of the run's sight.
    pub is_deferred: bool,
    pub location: Option<Location>,
}

/// Returns what stands in the plan's way, and notes on the proposals what they mean for each other.
pub fn review(proposals: &mut Proposals, surroundings: &Surroundings<'_>) -> Diagnostics {
    let mut problems = Diagnostics::default();
    addresses::one_each(proposals, &mut problems);
    addresses::resolve_namesakes(proposals, &mut problems);
    placement::children_join_parents(proposals, &mut problems);
    family::children_follow_parents(proposals, surroundings, &mut problems);
    family::nothing_goes_unannounced(proposals, surroundings, &mut problems);
    for proposal in proposals.values().filter(|it| it.writes()) {
        for objection in proposal.objections(surroundings.guards) {
            problems.push(refusal(proposal, objection.why, objection.help));
        }
    }
    problems
}

fn refusal(
    proposal: &Proposal,
    why: impl std::fmt::Display,
    help: impl Into<String>,
) -> Diagnostic {
    proposal.facts.error("", why).help(help)
}
