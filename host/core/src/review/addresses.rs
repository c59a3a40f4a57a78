//! One object has one address, and one name is held by one object at a time.

use std::collections::HashMap;

use super::{Proposals, refusal};
use crate::decide::{Creator, Decision, Forgotten};
use crate::desired::creation_value;
use crate::plan::{Action, Strategy};
use crate::proposal::Namesake;
use crate::{Diagnostic, Diagnostics, ObjectAddr, Proposal, Value};

pub(super) fn one_each(proposals: &Proposals, problems: &mut Diagnostics) {
    let (mut holders, mut identities) = (HashMap::new(), HashMap::new());
    for (address, proposal) in proposals {
        let (facts, live) = (&proposal.facts, proposal.decision.live());
        for id in live
            .map(|it| &it.id)
            .into_iter()
            .chain(facts.owned.others())
        {
            if let Some(other) = holders.insert((&facts.kind.name, id), address) {
                let why = format!("it is the same object as {other}");
                problems.push(refusal(
                    proposal,
                    why,
                    "one object can have only one address",
                ));
            }
        }
        if let Some(other) = identity(proposal).and_then(|it| identities.insert(it, address)) {
            problems.push(same_name(proposal, other));
        }
    }
}

fn same_name(proposal: &Proposal, other: &ObjectAddr) -> Diagnostic {
    let why = format!("it would be the same object as {other}");
    refusal(proposal, why, "give each its own name")
}

/// The identity that a new object will have, where two objects cannot share one.
fn identity(proposal: &Proposal) -> Option<String> {
    let (facts, kind) = (&proposal.facts, &proposal.facts.kind);
    let is_new = matches!(
        proposal.decision,
        Decision::Create { .. } | Decision::Replace(_)
    );
    let is_sole = kind.schema.unique || kind.schema.singleton.is_some();
    if !is_new || !is_sole || facts.situation.creator == Creator::Parent {
        return None;
    }
    let value = creation_value(facts.desired.as_ref()?, |_| Value::Unknown);
    let parts: Vec<_> = kind
        .schema
        .identity
        .iter()
        .map(|path| value.at(path))
        .collect();
    let is_known = parts.iter().flatten().all(|part| part.is_known());
    is_known.then(|| format!("{} {} {parts:?}", kind.provider, kind.name))
}

/// Settles what each create means for the objects that have its name already.
pub(super) fn resolve_namesakes(proposals: &mut Proposals, problems: &mut Diagnostics) {
    let contested = proposals.iter().filter(|(_, it)| !it.namesakes.is_empty());
    let contested: Vec<_> = contested.map(|(address, _)| address.clone()).collect();
    if contested.is_empty() {
        return;
    }
    let mut holders = HashMap::new();
    for (address, proposal) in proposals.iter() {
        let (name, live) = (&proposal.facts.kind.name, proposal.decision.live());
        let others = proposal.facts.owned.others().map(|id| (id, Action::NoOp));
        for (id, action) in others.chain(live.map(|it| (&it.id, proposal.action()))) {
            holders.insert((name.clone(), id.clone()), (address.clone(), action));
        }
    }
    let mut handed_over = Vec::new();
    for address in contested {
        let Some(proposal) = proposals.get_mut(&address) else {
            continue;
        };
        let kind = proposal.facts.kind.clone();
        let (is_unique, is_singleton) = (kind.schema.unique, kind.schema.singleton.is_some());
        for namesake in std::mem::take(&mut proposal.namesakes) {
            match holders.get(&(kind.name.clone(), namesake.id.clone())) {
                // Resetting it on the way would open access for a moment.
                Some((other, Action::Delete)) if is_singleton => {
                    handed_over.push((other.clone(), address.clone()));
                }
                Some((other, Action::Delete | Action::Replace(Strategy::DeleteFirst))) if is_unique => {
                    proposal.remarks.warnings.push(format!(
                        "{other} has its name and is deleted first; if they are the same, a `moved` block keeps it"
                    ));
                    proposal.displaces = Some(other.clone());
                }
                Some((other, Action::Replace(_))) if is_unique => problems.push(refusal(
                    proposal,
                    format_args!("it takes the name of {other}, which keeps that name until it has been replaced"),
                    "if a list has shifted under `count`, change to `for_each` and give each object a \
                     `moved` block; otherwise free the name in an apply of its own",
                )),
                Some((other, _)) if is_unique && *other == address => problems.push(refusal(
                    proposal,
                    format_args!("{}, which an unfinished replacement left, still has its name", namesake.id),
                    "finish that replacement first, or choose another name",
                )),
                Some((other, _)) if is_unique || is_singleton => problems.push(same_name(proposal, other)),
                None if is_unique && !is_singleton => {
                    let why = format!("{} already exists and is not in trueup's state", namesake.id);
                    problems.push(refusal(proposal, why, namesake.advice(&proposal.facts)));
                }
                None if !is_singleton => proposal.remarks.warnings.push(format!(
                    "{} has the same name and is not in trueup's state; this makes another",
                    namesake.id
                )),
                Some(_) | None => {}
            }
        }
    }
    for (old, heir) in handed_over {
        if let Some(proposal) = proposals.get_mut(&old) {
            proposal.decision = Decision::Forget(Forgotten::TakenOver(Box::new(heir)));
            (proposal.deletions, proposal.remarks) = Default::default();
        }
    }
}

impl Namesake {
    /// What the user can do about an object that has the name of one to be created.
    pub fn advice(&self, facts: &crate::decide::Facts) -> String {
        let address = &facts.address;
        // `import` takes neither an inline child nor an address that holds something already.
        if address.child.is_some() || facts.owned.serving().is_some() {
            return "choose another name, or delete that object".to_owned();
        }
        format!(
            "take it over with `trueup import '{address}' '{}'`, or choose another name",
            self.import_id
        )
    }
}
