//! What `-target` lets a run look at.

use std::collections::{BTreeSet, HashMap};

use trueup_config::Config;
use trueup_core::dependence::share_modules;
use trueup_core::{BlockAddr, InstanceAddr, Mode, Target};

use super::walk::{has_no_object, upstream};

#[derive(Default)]
pub(super) struct Scope<'s> {
    /// Empty means everything.
    targets: &'s [Target],
    /// The blocks that the targets depend on, each with those targets.
    needed: HashMap<&'s BlockAddr, Vec<&'s Target>>,
}

impl<'s> Scope<'s> {
    pub(super) fn new(config: &'s Config, targets: &'s [Target]) -> Self {
        let mut needed: HashMap<_, Vec<_>> = HashMap::new();
        for target in targets {
            let touched = config
                .blocks()
                .iter()
                .filter(|block| target.touches(&block.address));
            let grounds = match touched.clone().next() {
                Some(_) => upstream(config, touched),
                None => sources_of_providers(config),
            };
            for block in grounds {
                needed.entry(block).or_default().push(target);
            }
        }
        Self { targets, needed }
    }

    pub(super) fn has_block(&self, block: &BlockAddr) -> bool {
        self.targets.is_empty()
            || self.needed.contains_key(block)
            || self.targets.iter().any(|it| it.touches(block))
    }

    pub(super) fn is_targeted(&self, instance: &InstanceAddr) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|target| target.contains(instance))
    }

    /// Whether a target is this instance or may depend on it. None depends on another instance of
    /// its own module.
    pub(super) fn has_instance(&self, instance: &InstanceAddr) -> bool {
        let is_near = |target: &&Target| match target {
            Target::Resource(ours) => share_modules(ours, instance),
            Target::Module(module) => {
                let inside = InstanceAddr {
                    module: module.clone(),
                    mode: Mode::Managed,
                    type_name: String::new(),
                    name: String::new(),
                    key: None,
                };
                share_modules(&inside, instance)
            }
        };
        self.is_targeted(instance)
            || self
                .needed
                .get(&instance.block())
                .is_some_and(|it| it.iter().any(is_near))
    }
}

/// An object whose block is gone still needs its provider. What would bring another object into the
/// plan is left out.
fn sources_of_providers(config: &Config) -> BTreeSet<&BlockAddr> {
    let sources = config.blocks().iter().filter(|it| it.configures_provider);
    let with_grounds = sources.map(|block| {
        let mut all = upstream(config, [block]);
        all.insert(&block.address);
        all
    });
    let only_reads = |address: &&BlockAddr| config.block(address).is_some_and(has_no_object);
    let chosen = with_grounds.filter(|all| all.iter().all(only_reads));
    chosen.flatten().collect()
}
