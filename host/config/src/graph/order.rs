//! Blocks in dependency order, or the cycles that rule one out.

use std::collections::{BTreeMap, BTreeSet};

use trueup_core::{Diagnostic, Diagnostics};

use super::Graph;
use super::edges::{Edge, Item};
use crate::awaited::AwaitedModule;
use crate::tree::{BlockId, NodeId, Tree};

#[derive(Default)]
struct Nearest {
    /// The first blocks on each path out of an item, and whether `depends_on` is on that path.
    blocks: BTreeSet<(BlockId, Edge)>,
    /// Modules on those paths whose own `depends_on` is left out of `blocks`.
    modules: BTreeSet<NodeId>,
}

pub(crate) struct Order {
    pub blocks: Vec<Ordered>,
    pub modules: BTreeMap<NodeId, AwaitedModule<BlockId>>,
    /// The nearest blocks that some `provider` block reads.
    pub read_by_providers: BTreeSet<BlockId>,
}

pub(crate) struct Ordered {
    pub block: BlockId,
    pub dependencies: Vec<BlockId>,
    pub ordered_after: Vec<BlockId>,
    pub awaited_modules: Vec<NodeId>,
    /// Whether evaluating it meets no cycle and no name that is not there.
    pub is_sound: bool,
}

impl<'t> Graph<'t> {
    /// The walk keeps its own stack, since a chain of references may be as long as the files.
    pub(crate) fn order(&self, problems: &mut Diagnostics) -> Order {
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
        let (mut blocks, mut modules) = (Vec::new(), BTreeMap::new());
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
                        let mut nearest = nearest(edges(item), &done);
                        if let Item::Contents(node) = item
                            && let Some(call) = done.get(&Item::Instances(node))
                            && let Some(awaited) = nearest.set_aside(self.tree, node, call)
                        {
                            modules.insert(node, awaited);
                        }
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
                            blocks.push(Ordered {
                                block,
                                dependencies: nearest
                                    .blocks
                                    .iter()
                                    .map(|(block, _)| *block)
                                    .collect(),
                                ordered_after: nearest.waited().collect(),
                                awaited_modules: nearest.modules.iter().copied().collect(),
                                is_sound,
                            });
                        }
                        done.insert(item, nearest);
                        stack.pop();
                    }
                }
            }
        }
        let providers = done
            .iter()
            .filter(|(item, _)| matches!(item, Item::Provider(..)));
        let read = providers.flat_map(|(_, nearest)| &nearest.blocks);
        Order {
            blocks,
            modules,
            read_by_providers: read.map(|(block, _)| *block).collect(),
        }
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
    let mut nearest = Nearest::default();
    for &(to, edge) in edges {
        if let Item::Block(block) = to {
            nearest.blocks.insert((block, edge));
        } else if let Some(further) = done.get(&to) {
            let blocks = further.blocks.iter();
            (nearest.blocks).extend(blocks.map(|&(block, further)| (block, further.max(edge))));
            nearest.modules.extend(&further.modules);
        }
    }
    nearest
}

impl Nearest {
    fn waited(&self) -> impl Iterator<Item = BlockId> {
        let waited = self.blocks.iter().filter(|(_, edge)| *edge == Edge::Waits);
        waited.map(|(block, _)| *block)
    }

    /// Takes what a module's `call` waits for out of the module's contents. Its blocks already come
    /// after all that, and naming it again would make a chain of modules cost its square.
    fn set_aside(
        &mut self,
        tree: &Tree,
        node: NodeId,
        call: &Self,
    ) -> Option<AwaitedModule<BlockId>> {
        let is_inside = |block: &BlockId| tree[block.node].path.starts_with(&tree[node].path);
        let awaited = AwaitedModule {
            blocks: self.waited().filter(is_inside).collect(),
            ordered_after: call.waited().collect(),
            awaited_modules: call.modules.iter().copied().collect(),
        };
        if awaited.blocks.is_empty() || awaited.ordered_after.is_empty() {
            return None;
        }
        self.blocks
            .retain(|(block, _)| !call.blocks.contains(&(*block, Edge::Waits)));
        self.modules.retain(|module| !call.modules.contains(module));
        self.modules.insert(node);
        Some(awaited)
    }
}
