//! The one walk over the blocks: in dependency order, and independent ones at once.

use std::collections::{BTreeSet, HashMap};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use trueup_config::{Block, BuiltIn, Config, Evaluator, Expansion};
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, Mode};

use super::providers::{Served, Support};
use super::{Folder, built_in, newcomers};

/// What a command does with each block. It publishes the block's instances to its evaluator.
pub(super) trait Visitor<'c> {
    fn evaluator(&self) -> &Evaluator<'c>;

    /// Expressions see a block that is not entered as unknown.
    fn enters(&self, block: &Block) -> bool;

    /// No adapter has the block's type, which `problem` says.
    fn foreign(&self, block: &Block, problem: Diagnostic) -> Result<(), Diagnostics>;

    async fn served(
        &self,
        block: &Block,
        served: &Served,
        expansion: Expansion,
    ) -> Result<(), Diagnostics>;

    /// A built-in block has been published. It has no object of its own, but those that read it wait
    /// for whatever it waits for. `deferred` says why some of its instances are not known yet.
    fn built_in(&self, block: &Block, deferred: Option<String>);

    /// Whether it needs no credentials, and leaves other stacks' states unread.
    fn is_offline(&self) -> bool {
        false
    }

    /// The block is then unknown too.
    fn failed(&self, block: &Block, problems: Diagnostics);
}

pub(super) async fn walk<'c>(folder: &Folder<'_>, blocks: &[&Block], visitor: &impl Visitor<'c>) {
    let evaluator = visitor.evaluator();
    let visit = async |block: &Block| match folder.providers.support(block).await? {
        Support::Foreign(problem) => visitor.foreign(block, problem),
        Support::BuiltIn(kind) => built_in::visit(folder, block, kind, visitor).await,
        Support::Served(served) => {
            let subject = (&block.provider, block.address.mode);
            if !visitor.is_offline()
                && let Some(problem) =
                    newcomers::obstacle(folder, evaluator, subject, &served.adapter)
            {
                return visitor.foreign(block, problem);
            }
            visitor
                .served(block, &served, evaluator.expand(block)?)
                .await
        }
    };
    in_order(blocks, async |block| {
        if !visitor.enters(block) {
            evaluator.publish_unknown(block);
        } else if let Err(problems) = visit(block).await {
            evaluator.publish_unknown(block);
            visitor.failed(block, problems);
        }
    })
    .await;
}

/// Visits each of `blocks` once all of its dependencies among them are done.
async fn in_order<'c>(blocks: &[&'c Block], visit: impl AsyncFn(&'c Block)) {
    let position: HashMap<_, _> = blocks
        .iter()
        .enumerate()
        .map(|(index, block)| (&block.address, index))
        .collect();
    let mut waiting_for = vec![0_usize; blocks.len()];
    let mut dependents = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        for &dependency in block
            .dependencies
            .union(&block.ordered_after)
            .filter_map(|address| position.get(address))
        {
            waiting_for[index] += 1;
            dependents[dependency].push(index);
        }
    }
    let visit = &visit;
    let start = |index: usize| async move {
        visit(blocks[index]).await;
        index
    };
    let mut running: FuturesUnordered<_> = (0..blocks.len())
        .filter(|&index| waiting_for[index] == 0)
        .map(start)
        .collect();
    while let Some(done) = running.next().await {
        for &dependent in &dependents[done] {
            waiting_for[dependent] -= 1;
            if waiting_for[dependent] == 0 {
                running.push(start(dependent));
            }
        }
    }
}

/// All that these blocks depend on, however indirectly.
pub(super) fn upstream<'c>(
    config: &'c Config,
    blocks: impl IntoIterator<Item = &'c Block>,
) -> BTreeSet<&'c BlockAddr> {
    let mut found = BTreeSet::new();
    let mut queue: Vec<_> = blocks.into_iter().collect();
    while let Some(block) = queue.pop() {
        for dependency in block.dependencies.union(&block.ordered_after) {
            if found.insert(dependency) {
                queue.extend(config.block(dependency));
            }
        }
    }
    found
}

/// Whether it only hands values on, as a data source and a `terraform_data` do.
pub(super) fn has_no_object(block: &Block) -> bool {
    block.address.mode == Mode::Data || BuiltIn::of(block).is_some()
}

/// The resources that a block depends on, seen through blocks that have no object, and through
/// modules in which no block `has_objects`.
pub(super) fn managed_dependencies(
    config: &Config,
    block: &Block,
    has_objects: impl Fn(&BlockAddr) -> bool,
) -> BTreeSet<BlockAddr> {
    let (mut seen, mut queue) = (BTreeSet::new(), vec![block]);
    while let Some(block) = queue.pop() {
        let further = config.beyond_empty_modules(block, &has_objects);
        for dependency in block.dependencies.iter().chain(further) {
            if seen.insert(dependency) {
                queue.extend(config.block(dependency).filter(|it| has_no_object(it)));
            }
        }
    }
    seen.into_iter()
        .filter(|it| it.mode == Mode::Managed)
        .cloned()
        .collect()
}
