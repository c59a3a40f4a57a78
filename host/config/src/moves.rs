//! What `moved` and `removed` blocks do to the addresses in a state.

use std::collections::{BTreeMap, BTreeSet};

use trueup_core::{
    BlockAddr, Diagnostic, Diagnostics, InstanceAddr, InstanceKey, Location, ModuleStep, Target,
};

use crate::module::Repetition;
use crate::tree::{NodeId, ROOT, Tree};

/// Addresses are relative to `module`, and apply in each of its instances.
#[derive(Debug)]
struct Move {
    module: Vec<String>,
    from: Target,
    to: Target,
}

#[derive(Debug, Default)]
pub(crate) struct Moves {
    /// By the block that they move from.
    of_resources: BTreeMap<BlockAddr, Vec<Move>>,
    of_modules: Vec<Move>,
    /// Blocks for which the files say where each instance goes, so that nothing is implied.
    rekeyed: BTreeSet<BlockAddr>,
    forgotten: Vec<Target>,
}

impl Moves {
    pub(crate) fn collect(tree: &Tree, problems: &mut Diagnostics) -> Self {
        let mut moves = Self::default();
        let mut starts = Vec::new();
        for (id, node) in tree.nodes.iter().enumerate() {
            let mut sources = BTreeMap::new();
            for moved in &node.module.moved {
                let (from, to) = (&moved.from, &moved.to);
                let refusal =
                    if matches!(from, Target::Module(_)) != matches!(to, Target::Module(_)) {
                        Some("`from` and `to` must both be resources, or both be modules".into())
                    } else if from == to {
                        Some("`from` and `to` are the same".into())
                    } else if !has_key(from)
                        && !has_key(to)
                        && is_declared(tree, id, from)
                        && !is_inside(to, from)
                    {
                        Some(format!("{from} is moved, but is still declared"))
                    } else {
                        let other = sources
                            .insert(from.to_string(), to)
                            .filter(|other| *other != to);
                        other.map(|other| format!("{from} is moved both to {other} and to {to}"))
                    };
                match refusal {
                    Some(message) => {
                        problems.push(Diagnostic::error(message).at(moved.location.clone()))
                    }
                    None => {
                        moves.add(Move {
                            module: node.path.clone(),
                            from: from.clone(),
                            to: to.clone(),
                        });
                        starts.push((absolute(&node.path, from), &moved.location));
                    }
                }
            }
            for removed in &node.module.removed {
                let refuse = |why: &str| {
                    Diagnostic::error(format!("{} {why}", removed.from))
                        .at(removed.location.clone())
                };
                if has_key(&removed.from) {
                    problems.push(refuse(
                        "has a key, but `removed` takes a whole resource or module",
                    ));
                } else if is_declared(tree, id, &removed.from) {
                    problems
                        .push(refuse("is removed, but is still declared").help("delete its block"));
                } else if !removed.destroy {
                    moves.forgotten.push(absolute(&node.path, &removed.from));
                }
            }
        }
        problems.0.extend(
            starts
                .into_iter()
                .find_map(|(start, location)| moves.circle(start, location)),
        );
        moves
    }

    fn add(&mut self, statement: Move) {
        let ends = [&statement.from, &statement.to].map(|end| absolute(&statement.module, end));
        let [Target::Resource(from), Target::Resource(to)] = ends else {
            return self.of_modules.push(statement);
        };
        if from.key.is_some() || to.key.is_some() {
            self.rekeyed.extend([from.block(), to.block()]);
        }
        self.of_resources
            .entry(from.block())
            .or_default()
            .push(statement);
    }

    fn circle(&self, start: Target, location: &Location) -> Option<Diagnostic> {
        let Target::Resource(start) = start else {
            return None;
        };
        (!self.follow(&start).1).then(|| {
            Diagnostic::error(format!(
                "the `moved` blocks that start at {start} go in a circle"
            ))
            .at(location.clone())
        })
    }

    /// The end of the chain of moves, and whether it has one. Each statement applies at most once.
    fn follow(&self, start: &InstanceAddr) -> (InstanceAddr, bool) {
        let mut current = start.clone();
        let mut used: Vec<&Move> = Vec::new();
        loop {
            let own = self
                .of_resources
                .get(&current.block())
                .into_iter()
                .flatten();
            let mut unused = own
                .chain(&self.of_modules)
                .filter(|one| !used.iter().any(|used| std::ptr::eq(*used, *one)));
            let Some((statement, next)) = unused.find_map(|one| Some((one, one.apply(&current)?)))
            else {
                let ends = used.is_empty() || current != *start;
                return (current, ends);
            };
            used.push(statement);
            current = next;
        }
    }

    pub(crate) fn destination(&self, tree: &Tree, address: &InstanceAddr) -> Option<InstanceAddr> {
        let mut moved = self.follow(address).0;
        let block = moved.block();
        if let Some(id) = tree
            .block(&block)
            .filter(|_| !self.rekeyed.contains(&block))
        {
            match (&tree.resource(id).repetition, &moved.key) {
                (Repetition::Count(_), None) => moved.key = Some(InstanceKey::Index(0)),
                (Repetition::Once | Repetition::Enabled(_), Some(InstanceKey::Index(0))) => {
                    moved.key = None
                }
                _ => {}
            }
        }
        (moved != *address).then_some(moved)
    }

    pub(crate) fn forgets(&self, address: &InstanceAddr) -> bool {
        self.forgotten.iter().any(|target| target.contains(address))
    }
}

impl Move {
    fn apply(&self, address: &InstanceAddr) -> Option<InstanceAddr> {
        let (outer, inner) = address.module.split_at_checked(self.module.len())?;
        if !outer.iter().map(|step| &step.name).eq(&self.module) {
            return None;
        }
        // With no key on either side, every instance moves and keeps its key.
        let whole = !has_key(&self.from) && !has_key(&self.to);
        match (&self.from, &self.to) {
            (Target::Resource(from), Target::Resource(to)) => {
                let same_block = (from.mode, &from.type_name, &from.name)
                    == (address.mode, &address.type_name, &address.name);
                (same_block && from.module == inner && (whole || from.key == address.key)).then(
                    || InstanceAddr {
                        module: [outer, &to.module].concat(),
                        key: if whole { &address.key } else { &to.key }.clone(),
                        ..to.clone()
                    },
                )
            }
            (Target::Module(from), Target::Module(to)) => {
                let (last, leading) = from.split_last()?;
                let (ours, below) = inner.strip_prefix(leading)?.split_first()?;
                let has_arrived = is_inside(&self.to, &self.from)
                    && inner
                        .iter()
                        .zip(to)
                        .filter(|(a, b)| a.name == b.name)
                        .count()
                        == to.len();
                if ours.name != last.name || !whole && ours.key != last.key || has_arrived {
                    return None;
                }
                let mut module = [outer, to].concat();
                if whole {
                    module.last_mut()?.key = ours.key.clone();
                }
                module.extend_from_slice(below);
                Some(InstanceAddr {
                    module,
                    ..address.clone()
                })
            }
            _ => None,
        }
    }
}

fn has_key(target: &Target) -> bool {
    match target {
        Target::Module(steps) => steps.last().is_some_and(|step| step.key.is_some()),
        Target::Resource(instance) => instance.key.is_some(),
    }
}

/// Whether one module is nested in the other, as when a module is wrapped in a new one.
fn is_inside(inner: &Target, outer: &Target) -> bool {
    matches!((inner, outer), (Target::Module(inner), Target::Module(outer)) if inner.len() > outer.len() && inner.starts_with(outer))
}

fn absolute(module: &[String], target: &Target) -> Target {
    let prefixed = |steps: &[ModuleStep]| {
        let outer = module.iter().map(|name| ModuleStep {
            name: name.clone(),
            key: None,
        });
        outer.chain(steps.iter().cloned()).collect()
    };
    match target {
        Target::Module(steps) => Target::Module(prefixed(steps)),
        Target::Resource(instance) => Target::Resource(InstanceAddr {
            module: prefixed(&instance.module),
            ..instance.clone()
        }),
    }
}

/// Whether the files surely declare it. With a key on the way, that depends on evaluation.
fn is_declared(tree: &Tree, node: NodeId, target: &Target) -> bool {
    let (Target::Module(steps) | Target::Resource(InstanceAddr { module: steps, .. })) = target;
    let is_single = |depth: usize| {
        let found = tree.find(node, steps[..=depth].iter().map(|step| &step.name));
        found
            .and_then(|found| tree.caller(found))
            .is_some_and(|(_, call)| !call.repetition.is_keyed())
    };
    let on_the_way = steps.len() - usize::from(matches!(target, Target::Module(_)));
    steps.iter().all(|step| step.key.is_none())
        && (0..on_the_way).all(is_single)
        && match absolute(&tree[node].path, target) {
            Target::Module(steps) => tree
                .find(ROOT, steps.iter().map(|step| &step.name))
                .is_some(),
            Target::Resource(instance) => tree.block(&instance.block()).is_some(),
        }
}
