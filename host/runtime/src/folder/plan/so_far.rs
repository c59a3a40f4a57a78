//! What the objects that are planned so far mean for those that come after them.

use std::collections::{BTreeMap, HashMap, HashSet};

use trueup_config::{Block, Config, Lookback};
use trueup_core::decide::{Fate, Upstream};
use trueup_core::plan::{Action, Strategy};
use trueup_core::state::State;
use trueup_core::{BlockAddr, Proposal, ResourceType};

/// What becomes of the objects that others live in, by type and id.
#[derive(Default)]
pub(in crate::folder) struct Fates(HashMap<(String, String), Fate>);

impl Fates {
    /// With every predecessor as superseded.
    pub(in crate::folder) fn of(state: &State) -> Self {
        let mut fates = Self::default();
        for record in state.objects.values() {
            (record.deposed.iter())
                .for_each(|id| fates.set(&record.type_name, id, Fate::Superseded));
        }
        fates
    }

    pub(in crate::folder) fn set(&mut self, type_name: &str, id: &str, fate: Fate) {
        if fate != Fate::Stays || !self.0.is_empty() {
            self.0.insert((type_name.to_owned(), id.to_owned()), fate);
        }
    }

    /// For an object of this type, whose parents have these ids.
    pub(in crate::folder) fn of_parents(
        &self,
        kind: &ResourceType,
        ids: impl Iterator<Item = String>,
    ) -> BTreeMap<String, Fate> {
        let Some(parent_type) = kind.schema.parent.as_ref().filter(|_| !self.0.is_empty()) else {
            return BTreeMap::new();
        };
        ids.filter_map(|id| Some((id.clone(), self.0.get(&(parent_type.clone(), id))?.clone())))
            .collect()
    }
}

#[derive(Default)]
pub(super) struct PlannedSoFar {
    pub fates: Fates,
    /// Blocks with something to do.
    pub changing: HashSet<BlockAddr>,
    behind_changes: Lookback,
    /// Blocks with an object that is deleted before it is made again.
    vanishing: HashSet<BlockAddr>,
    /// Blocks with an object to create, each with its type's own name.
    pub creating: HashMap<BlockAddr, String>,
}

impl PlannedSoFar {
    pub(super) fn note(&mut self, proposal: &Proposal) {
        let (facts, action) = (&proposal.facts, proposal.action());
        let (type_name, block) = (&facts.kind.name, || facts.address.instance.block());
        if action != Action::NoOp || proposal.is_stale() {
            self.changing.insert(block());
        }
        if action == Action::Replace(Strategy::DeleteFirst) {
            self.vanishing.insert(block());
        }
        if action == Action::Create && facts.address.child.is_none() {
            self.creating.insert(block(), type_name.clone());
        }
        (facts.owned.predecessors().iter())
            .for_each(|id| self.fates.set(type_name, id, Fate::Superseded));
        if let Some(live) = proposal
            .decision
            .live()
            .filter(|_| facts.kind.schema.pool.is_none())
        {
            self.fates.set(type_name, &live.id, proposal.fate());
        }
    }

    /// For a block that has no object: its readers fare as if they read what it reads.
    pub(super) fn pass_through(&mut self, config: &Config, block: &Block) {
        if self.awaits_changes(config, block) {
            self.changing.insert(block.address.clone());
        }
        if (block.dependencies.iter()).any(|it| self.vanishing.contains(it)) {
            self.vanishing.insert(block.address.clone());
        }
    }

    /// Whether something that the block depends on has yet to be applied.
    pub(super) fn awaits_changes(&mut self, config: &Config, block: &Block) -> bool {
        let is_changing = |it: &BlockAddr| self.changing.contains(it);
        self.behind_changes
            .find(config, block, is_changing)
            .is_some()
    }

    pub(super) fn upstream(
        &mut self,
        config: &Config,
        block: &Block,
        kind: &ResourceType,
        failed: bool,
    ) -> Upstream {
        let changes = self.awaits_changes(config, block);
        let is_new_parent = |it| {
            kind.schema.parent.is_some() && self.creating.get(it) == kind.schema.parent.as_ref()
        };
        Upstream {
            changes,
            failed,
            deleted_first: block
                .dependencies
                .iter()
                .find(|it| self.vanishing.contains(*it))
                .cloned(),
            new_parent: block.dependencies.iter().any(is_new_parent),
        }
    }
}
