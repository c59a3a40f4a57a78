//! Visiting blocks in dependency order, independent ones at once.

use std::collections::{BTreeSet, HashMap};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use trueup_config::{Block, Config};
use trueup_core::BlockAddr;

/// Visits each of `blocks` once all of its dependencies among them are done.
pub(super) async fn walk<'c>(blocks: &[&'c Block], visit: impl AsyncFn(&'c Block)) {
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
