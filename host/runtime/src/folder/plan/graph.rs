//! Dependencies between instances, from the blocks that the files and the state name.

use std::collections::{BTreeSet, HashMap};

use trueup_core::dependence::Member;
use trueup_core::{BlockAddr, ObjectAddr, Proposal, Value};

/// The instances of each block, as things that can be stood on.
pub(in crate::folder) struct Graph<'g>(HashMap<BlockAddr, Vec<Member<'g>>>);

impl<'g> Graph<'g> {
    pub(in crate::folder) fn of(members: impl Iterator<Item = Member<'g>>) -> Self {
        let mut blocks: HashMap<_, Vec<_>> = HashMap::new();
        members.for_each(|it| {
            blocks
                .entry(it.address.instance.block())
                .or_default()
                .push(it)
        });
        Self(blocks)
    }

    pub(in crate::folder) fn has(&self, block: &BlockAddr) -> bool {
        self.0.contains_key(block)
    }

    /// What an object that depends on these blocks stands on.
    pub(in crate::folder) fn grounds(
        &self,
        object: &Member<'_>,
        blocks: &BTreeSet<BlockAddr>,
        pick: fn(&Member<'_>, &[Member<'g>]) -> Vec<Member<'g>>,
    ) -> Vec<&'g ObjectAddr> {
        let blocks = blocks.iter().filter_map(|block| self.0.get(block));
        blocks
            .flat_map(|block| pick(object, block))
            .map(|it| it.address)
            .collect()
    }
}

pub(in crate::folder) fn member(proposal: &Proposal) -> Member<'_> {
    let (facts, live) = (&proposal.facts, proposal.decision.live());
    let desired = facts.desired.as_ref().map(|it| &*it.value);
    Member {
        address: &facts.address,
        type_name: &facts.kind.name,
        id: live.map(|it| it.id.as_str()),
        parent: facts
            .kind
            .schema
            .parent
            .as_deref()
            .zip(live.and_then(|it| it.parent.as_deref())),
        declared: desired
            .or(facts.owned.serving().map(|it| &*it.declared))
            .unwrap_or(&Value::Unknown),
    }
}
