//! What deleting an object does to the objects that live in it.

use std::collections::HashMap;

use super::{Bystander, Proposals, Surroundings, refusal};
use crate::decide::{Decision, Forgotten};
use crate::plan::{Action, Strategy};
use crate::proposal::Hold;
use crate::{Diagnostic, Diagnostics, ObjectAddr, Proposal};

/// An object that the plan deletes.
struct Going {
    address: ObjectAddr,
    action: Action,
    /// Another object has its address by then, so its delete can wait.
    can_wait: bool,
}

/// By type and id.
fn going(proposals: &Proposals) -> HashMap<(String, String), Going> {
    let mut going = HashMap::new();
    for (address, proposal) in proposals {
        for deletion in proposal.due_deletions() {
            let action = proposal.action();
            let takes_all = matches!(
                action,
                Action::Delete | Action::Replace(Strategy::DeleteFirst)
            );
            let key = (
                proposal.facts.kind.name.clone(),
                deletion.removal.live.id.clone(),
            );
            going.insert(
                key,
                Going {
                    address: address.clone(),
                    action,
                    can_wait: !takes_all,
                },
            );
        }
    }
    going
}

/// The type and id of what it lives in.
fn parent(proposal: &Proposal) -> Option<(String, String)> {
    let facts = &proposal.facts;
    let id = match proposal.decision.live() {
        Some(live) => live.parent.clone(),
        None if matches!(proposal.decision, Decision::Forget(Forgotten::StaysInCloud)) => {
            facts.owned.serving()?.parent.clone()
        }
        None => None,
    };
    facts.kind.schema.parent.clone().zip(id)
}

pub(super) fn children_follow_parents(
    proposals: &mut Proposals,
    surroundings: &Surroundings<'_>,
    problems: &mut Diagnostics,
) {
    let going = going(proposals);
    if going.is_empty() {
        return;
    }
    let heirs = proposals
        .iter()
        .filter_map(|(heir, it)| Some((it.displaces.as_ref()?, heir)));
    let heirs: HashMap<_, _> = heirs.collect();
    for child in proposals.values() {
        problems.0.extend(
            home_of_forgotten_predecessor(child, &going).map(|home| forgotten_with(child, home)),
        );
    }
    let mut stayers = Vec::new();
    for (address, child) in proposals.iter() {
        let Some((key, parent)) = parent(child).and_then(|key| going.get_key_value(&key)) else {
            continue;
        };
        let (home, action) = (&parent.address, child.action());
        let leaves_first = matches!(
            action,
            Action::Delete | Action::Replace(Strategy::DeleteFirst)
        );
        let moves = leaves_first || action == Action::Replace(Strategy::CreateFirst);
        if action == Action::Forget {
            problems.push(forgotten_with(child, home));
        } else if let Some(heir) = heirs
            .get(home)
            .filter(|_| !leaves_first && parent.action == Action::Delete)
        {
            problems.push(refusal(
                child,
                format_args!(
                    "it lives in {home}, which the plan deletes first to free its name for {heir}"
                ),
                format!(
                    "if the block was renamed, add a `moved` block from {home} to {heir}; \
                     otherwise choose another name, or destroy the old one first"
                ),
            ));
        } else if !moves && parent.can_wait {
            stayers.push((home.clone(), key.1.clone(), address.clone()));
        } else if !moves {
            let why = format!("it lives in {home}, which the plan deletes");
            problems.push(refusal(
                child,
                why,
                "remove both from the files, or neither",
            ));
        } else if matches!(
            (parent.action, action),
            (Action::Replace(_), Action::Replace(_))
        ) && !(surroundings.comes_after)(address, home)
        {
            problems.push(refusal(
                child,
                format_args!(
                    "it lives in {home}, which the plan replaces, and does not depend on it"
                ),
                format!(
                    "add depends_on = [{}], so that it is made again afterwards",
                    home.instance.block()
                ),
            ));
        }
    }
    for (home, id, resident) in stayers {
        hold(proposals, &home, &id, &resident);
        if let Some(proposal) = proposals.get_mut(&resident) {
            let unmet = format!("{resident} still lives in {id}, the predecessor of {home}");
            proposal.remarks.unmet.push(unmet);
        }
    }
}

/// What is forgotten is not read, so a predecessor is taken to live in any object of its parent's
/// type that it depends on.
fn home_of_forgotten_predecessor<'g>(
    child: &Proposal,
    going: &'g HashMap<(String, String), Going>,
) -> Option<&'g ObjectAddr> {
    let is_forgotten = matches!(child.decision, Decision::Forget(Forgotten::StaysInCloud));
    let record = child
        .facts
        .owned
        .current
        .as_ref()
        .filter(|it| is_forgotten && !it.deposed.is_empty())?;
    let parent_type = child.facts.kind.schema.parent.as_ref()?;
    let homes = going
        .iter()
        .filter(|((type_name, _), _)| type_name == parent_type);
    homes
        .map(|(_, it)| &it.address)
        .filter(|it| record.dependencies.contains(&it.instance.block()))
        .min()
}

fn forgotten_with(child: &Proposal, home: &ObjectAddr) -> Diagnostic {
    let facts = &child.facts;
    if facts.situation.lifecycle.forget {
        let why =
            format!("it would be destroyed with {home}, and a `removed` block says to keep it");
        return refusal(child, why, "keep both, or destroy both");
    }
    let address = &facts.address;
    Diagnostic::warning(format!(
        "{address} is deleted with {home}, whatever its own deletion policy says"
    ))
}

fn hold(proposals: &mut Proposals, home: &ObjectAddr, id: &str, resident: &ObjectAddr) {
    let deletions = proposals
        .get_mut(home)
        .into_iter()
        .flat_map(|it| &mut it.deletions);
    for deletion in deletions.filter(|it| it.removal.live.id == id) {
        deletion.hold = Some(Hold::Resident(resident.clone()));
    }
}

/// A parent would take along children that the plan does not delete: those that are deferred, or out
/// of `-target`'s sight.
pub(super) fn nothing_goes_unannounced(
    proposals: &mut Proposals,
    surroundings: &Surroundings<'_>,
    problems: &mut Diagnostics,
) {
    let going = going(proposals);
    for bystander in &surroundings.bystanders {
        let Bystander {
            address,
            parent: key,
            ..
        } = bystander;
        let Some(Going {
            address: home,
            can_wait,
            ..
        }) = going.get(key)
        else {
            continue;
        };
        let refusal = |promise: &str| {
            Diagnostic::error(format!(
                "{address}: it would be destroyed with {home}, and {promise}"
            ))
            .at(bystander.location.clone())
        };
        // An inline child is part of its parent's block, and so of its parent's action.
        let is_part = address.instance == home.instance;
        if bystander.prevent_destroy {
            problems.push(
                refusal("it has prevent_destroy")
                    .help("undo the change, or remove prevent_destroy"),
            );
        } else if *can_wait && !is_part {
            hold(proposals, home, &key.1, address);
        } else if bystander.is_deferred || is_part {
            let warning =
                format!("{address} is deleted with {home}, and a later apply makes it again");
            problems.push(Diagnostic::warning(warning));
        } else {
            let help = format!(
                "add -target='{}', so that the plan shows it",
                address.instance
            );
            problems.push(refusal("this plan does not take it in").help(help));
        }
    }
}
