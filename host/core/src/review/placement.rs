//! A new object that leaves its project or region to the provider has to land where its parent is.

use std::collections::HashMap;

use super::{Proposals, refusal};
use crate::decide::Decision;
use crate::{BlockAddr, Desired, Diagnostics, Proposal, Value, holds};

/// A child names its parent, and the same name elsewhere is another object or none.
pub(super) fn children_join_parents(proposals: &Proposals, problems: &mut Diagnostics) {
    let is_new = |it: &&Proposal| {
        it.facts.kind.schema.parent.is_some()
            && matches!(it.decision, Decision::Create { .. } | Decision::Replace(_))
    };
    let children: Vec<_> = proposals.values().filter(is_new).collect();
    if children.is_empty() {
        return;
    }
    let mut by_block = HashMap::<BlockAddr, Vec<&Proposal>>::new();
    for (address, proposal) in proposals
        .iter()
        .filter(|(_, it)| it.facts.desired.is_some())
    {
        let block = by_block.entry(address.instance.block());
        block.or_default().push(proposal);
    }
    for child in children {
        let (kind, Some(desired)) = (&child.facts.kind, &child.facts.desired) else {
            continue;
        };
        let desired = child.decision.to_create(desired);
        let blocks = desired.shared.dependencies.iter();
        let parents = (blocks.filter_map(|block| by_block.get(block)))
            .filter(|all| kind.schema.parent.as_ref() == Some(&all[0].facts.kind.name))
            .flatten();
        // A block may have several instances, each in a place of its own.
        let is_any_named = parents.clone().any(|it| is_named_by(it, &desired));
        let parents = parents.filter(|it| !is_any_named || is_named_by(it, &desired));
        for (field, default) in desired.placed_by_default() {
            let name = &field.name;
            let apart = |parent: &&Proposal| {
                place(parent, name).filter(|it| it.is_known() && !holds(field, default, Some(it)))
            };
            if let Some(parent) = parents.clone().next()
                && let Some(theirs) = apart(parent)
                && parents.clone().all(|it| apart(it).is_some())
            {
                let parent = &parent.facts.address;
                let why = format!(
                    "it would get the provider's {name}, {default}, and {parent} is in {theirs}"
                );
                problems.push(refusal(child, why, format!("set {name} in its block")));
            }
        }
    }
}

/// Whether the child has the part of this parent's identity that no provider's setting supplies.
fn is_named_by(parent: &Proposal, child: &Desired) -> bool {
    let kind = &parent.facts.kind;
    let fields = kind.schema.fields.iter();
    let mut names = fields.filter(|it| it.setting.is_none() && kind.is_identity(&it.name));
    names.all(|field| {
        place(parent, &field.name).is_some_and(|name| child.whereabouts().any(|it| *it == name))
    })
}

/// What an object will have in this field once the plan is applied.
fn place(proposal: &Proposal, name: &str) -> Option<Value> {
    let (facts, decision) = (&proposal.facts, &proposal.decision);
    if let Decision::Keep(existing) | Decision::Update(existing) = decision {
        return existing.live.value.at(name).cloned();
    }
    let desired = decision.to_create(facts.desired.as_ref()?);
    let default = || {
        facts
            .kind
            .provider_default(facts.kind.schema.fields.get(name)?)
    };
    desired.value.at(name).or_else(default).cloned()
}
