//! What a block waits for at one remove: the `depends_on` of a module that it depends on.
//!
//! A [`Block`] does not list those blocks. It comes after them anyway, so only questions about more
//! than order need to look here.

use std::collections::{BTreeSet, HashMap, HashSet};

use trueup_core::BlockAddr;

use crate::tree::NodeId;
use crate::{Block, Config};

#[derive(Debug)]
pub(crate) struct AwaitedModule<B = BlockAddr> {
    /// Its own blocks, and those of the modules in it.
    pub blocks: Vec<B>,
    pub ordered_after: Vec<B>,
    pub awaited_modules: Vec<NodeId>,
}

impl Config {
    /// What the block waits for beyond those modules that cannot pass the order on, because none of
    /// their blocks `has_objects`.
    pub fn beyond_empty_modules(
        &self,
        block: &Block,
        has_objects: impl Fn(&BlockAddr) -> bool,
    ) -> BTreeSet<&BlockAddr> {
        let (mut found, mut seen) = (BTreeSet::new(), HashSet::new());
        let mut queue = block.awaited_modules.clone();
        while let Some(node) = queue.pop() {
            let module = &self.awaited[&node];
            if seen.insert(node) && !module.blocks.iter().any(&has_objects) {
                found.extend(&module.ordered_after);
                queue.extend(&module.awaited_modules);
            }
        }
        found
    }
}

/// Looks for one sort of block among all that others wait for, and through each module only once.
#[derive(Default)]
pub struct Lookback(HashMap<NodeId, Option<BlockAddr>>);

impl Lookback {
    /// Ask in dependency order, so that `is_sought` has its last word on the blocks before this one.
    pub fn find(
        &mut self,
        config: &Config,
        block: &Block,
        is_sought: impl Fn(&BlockAddr) -> bool,
    ) -> Option<BlockAddr> {
        if let Some(near) = block.dependencies.iter().find(|it| is_sought(it)) {
            return Some(near.clone());
        }
        // The search keeps its own stack, since a chain of modules may be as long as the files.
        let mut stack = block.awaited_modules.clone();
        while let Some(&node) = stack.last() {
            let module = &config.awaited[&node];
            let mut earlier = module.awaited_modules.iter();
            if let Some(&unasked) = earlier.find(|it| !self.0.contains_key(*it)) {
                stack.push(unasked);
                continue;
            }
            let own = module.ordered_after.iter().find(|it| is_sought(it));
            let found = own.cloned().or_else(|| self.known(&module.awaited_modules));
            self.0.insert(node, found);
            stack.pop();
        }
        self.known(&block.awaited_modules)
    }

    fn known(&self, modules: &[NodeId]) -> Option<BlockAddr> {
        modules.iter().find_map(|node| self.0[node].clone())
    }
}
