//! Blocks in dependency order, or the cycles that rule one out.

use std::collections::{BTreeMap, BTreeSet};

use trueup_core::{Diagnostic, Diagnostics};

use super::Graph;
use super::edges::{Edge, Item};
use crate::tree::BlockId;

/// The first blocks on each path out of an item, and whether `depends_on` is on that path.
type Nearest = BTreeSet<(BlockId, Edge)>;

pub(crate) struct Ordered {
    pub block: BlockId,
    pub dependencies: Vec<BlockId>,
    pub ordered_after: Vec<BlockId>,
    /// Whether evaluating it meets no cycle and no name that is not there.
    pub is_sound: bool,
}

impl<'t> Graph<'t> {
    /// The walk keeps its own stack, since a chain of references may be as long as the files.
    pub(crate) fn order(&self, problems: &mut Diagnostics) -> Vec<Ordered> {
        let edges = |item| {
            self.vertices
                .get(&item)
                .into_iter()
                .flat_map(|vertex| &vertex.edges)
        };
        let mut done: BTreeMap<Item, Nearest> = BTreeMap::new();
        let mut open = BTreeSet::new();
        let mut in_cycles = BTreeSet::new();
        let mut unsound = BTreeSet::new();
        let mut blocks = Vec::new();
        for &start in self.vertices.keys() {
            if done.contains_key(&start) {
                continue;
            }
            let mut stack = vec![(start, edges(start))];
            open.insert(start);
            while let Some((item, remaining)) = stack.last_mut() {
                match remaining.next() {
                    Some((next, _)) if done.contains_key(next) => {}
                    Some(&(next, _)) if open.insert(next) => stack.push((next, edges(next))),
                    Some((next, _)) if in_cycles.contains(next) => {}
                    Some((next, _)) => {
                        let path = stack.iter().map(|(item, _)| *item);
                        let cycle: Vec<_> = path.skip_while(|item| item != next).collect();
                        problems.push(self.cycle(&cycle));
                        in_cycles.extend(cycle);
                    }
                    None => {
                        let item = *item;
                        let nearest = nearest(edges(item), &done);
                        // Another block's value is simply unknown, whatever is wrong with it.
                        let spoils = |(to, _): &(Item, Edge)| {
                            !matches!(to, Item::Block(_))
                                && (unsound.contains(to) || !done.contains_key(to))
                        };
                        let is_sound =
                            !self.vertices.get(&item).is_some_and(|vertex| vertex.broken)
                                && !edges(item).any(spoils);
                        unsound.extend((!is_sound).then_some(item));
                        if let Item::Block(block) = item {
                            let waited = nearest.iter().filter(|(_, edge)| *edge == Edge::Waits);
                            blocks.push(Ordered {
                                block,
                                dependencies: nearest.iter().map(|(block, _)| *block).collect(),
                                ordered_after: waited.map(|(block, _)| *block).collect(),
                                is_sound,
                            });
                        }
                        done.insert(item, nearest);
                        stack.pop();
                    }
                }
            }
        }
        blocks
    }

    fn cycle(&self, items: &[Item<'t>]) -> Diagnostic {
        let mut names: Vec<_> = items
            .iter()
            .chain(items.first())
            .map(|item| self.name(*item))
            .collect();
        if items.len() > 1 {
            names.dedup();
        }
        if names.len() > 20 {
            names.splice(10..names.len() - 5, ["…".to_owned()]);
        }
        let location = items
            .iter()
            .find_map(|item| self.vertices.get(item)?.location);
        Diagnostic::error(format!("reference cycle: {}", names.join(" → ")))
            .at(location.cloned())
            .help("remove one of these references")
    }

    fn name(&self, item: Item) -> String {
        let prefix = |node| self.tree.prefix(node);
        match item {
            Item::Block(block) => self.tree.address(block).to_string(),
            Item::Argument(node, name) | Item::Variable(node, name) => {
                format!("{}var.{name}", prefix(node))
            }
            Item::Local(node, name) => format!("{}local.{name}", prefix(node)),
            Item::Output(node, name) => format!("{}output.{name}", prefix(node)),
            Item::Provider(node, name) => format!("{}provider.{name}", prefix(node)),
            Item::Instances(node) | Item::Contents(node) => {
                prefix(node).trim_end_matches('.').to_owned()
            }
        }
    }
}

fn nearest<'a, 't: 'a>(
    edges: impl Iterator<Item = &'a (Item<'t>, Edge)>,
    done: &BTreeMap<Item<'t>, Nearest>,
) -> Nearest {
    let mut nearest = Nearest::new();
    for &(to, edge) in edges {
        match to {
            Item::Block(block) => drop(nearest.insert((block, edge))),
            _ => nearest.extend(
                done.get(&to)
                    .into_iter()
                    .flatten()
                    .map(|&(block, further)| (block, further.max(edge))),
            ),
        }
    }
    nearest
}
