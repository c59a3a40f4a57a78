//! What `moved` and `removed` blocks do to the addresses in a state.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use trueup_core::{
    BlockAddr, Diagnostic, Diagnostics, InstanceAddr, InstanceKey, Location, ModuleStep,
    ObjectAddr, Target,
};

use crate::module::{Place, Repetition};
use crate::tree::{NodeId, ROOT, Tree};

/// Addresses are relative to `module`, and apply in each of its instances.
#[derive(Debug)]
struct Move {
    module: Vec<String>,
    from: Place,
    to: Place,
    location: Location,
}

#[derive(Debug, Default)]
pub(crate) struct Moves {
    statements: Vec<Move>,
    /// Positions in `statements`, by the module that they are written in and their `from`.
    sources: HashMap<Vec<String>, HashMap<Target, Vec<usize>>>,
    /// Positions in `statements`, by the type, name and key of the resource that they move to.
    arrivals: HashMap<(String, String, Option<InstanceKey>), Vec<usize>>,
    /// The blocks and modules that statements move from, without keys.
    touched: HashSet<Target>,
    /// Blocks for which the files say where each instance goes, so that nothing is implied.
    rekeyed: BTreeSet<BlockAddr>,
    /// Each with whether its block says `destroy = false`, or leaves that to the default.
    forgotten: HashMap<Target, bool>,
}

impl Moves {
    pub(crate) fn collect(tree: &Tree, problems: &mut Diagnostics) -> Self {
        let mut moves = Self::default();
        let mut starts = Vec::new();
        for (id, node) in tree.nodes.iter().enumerate() {
            let mut sources = BTreeMap::new();
            for moved in &node.module.moved {
                let (from, to) = (&moved.from, &moved.to);
                let is_module = |place: &Place| matches!(place.target, Target::Module(_));
                let refusal = if is_module(from) != is_module(to) {
                    Some("`from` and `to` must both be resources, or both be modules".into())
                } else if from == to {
                    Some("`from` and `to` are the same".into())
                } else if is_whole(from, to)
                    && is_declared(tree, id, &from.target)
                    && !is_inside(&to.target, &from.target)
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
                            location: moved.location.clone(),
                        });
                        if let Target::Resource(instance) = absolute(&node.path, &from.target) {
                            let child = from.child.clone();
                            starts.push((ObjectAddr { instance, child }, &moved.location));
                        }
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
                } else if removed.destroy != Some(true) {
                    let target = without_keys(absolute(&node.path, &removed.from));
                    *moves.forgotten.entry(target).or_insert(true) &= removed.destroy.is_some();
                }
            }
        }
        problems.0.extend(
            starts
                .into_iter()
                .find_map(|(start, location)| moves.circle(&start, location)),
        );
        moves
    }

    fn add(&mut self, statement: Move) {
        let [from, to] =
            [&statement.from, &statement.to].map(|end| absolute(&statement.module, &end.target));
        if let (Target::Resource(from), Target::Resource(to)) = (&from, &to)
            && !statement.names_child()
            && (from.key.is_some() || to.key.is_some())
        {
            self.rekeyed.extend([from.block(), to.block()]);
        }
        if let Target::Resource(to) = to {
            let positions = self.arrivals.entry((to.type_name, to.name, to.key));
            positions.or_default().push(self.statements.len());
        }
        self.touched.insert(without_keys(from));
        let in_module = self.sources.entry(statement.module.clone()).or_default();
        let positions = in_module.entry(statement.from.target.clone()).or_default();
        positions.push(self.statements.len());
        self.statements.push(statement);
    }

    fn circle(&self, start: &ObjectAddr, location: &Location) -> Option<Diagnostic> {
        (!self.follow(start).1).then(|| {
            Diagnostic::error(format!(
                "the `moved` blocks that start at {start} go in a circle"
            ))
            .at(location.clone())
        })
    }

    /// The statements that may apply to an instance. Those that name a child come first, so that it
    /// can leave a parent that moves too, and those that move a module last.
    fn candidates(&self, instance: &InstanceAddr) -> impl Iterator<Item = &Move> + use<'_> {
        let mut positions = BTreeSet::<usize>::new();
        if !self.statements.is_empty() {
            let names = instance.block().module;
            for depth in 0..=names.len() {
                let Some(in_module) = self.sources.get(&names[..depth]) else {
                    continue;
                };
                let mut inner = instance.clone();
                inner.module.drain(..depth);
                for name in names_for(inner) {
                    positions.extend(
                        in_module
                            .get(&without_last_key(name.clone()))
                            .into_iter()
                            .flatten(),
                    );
                    positions.extend(in_module.get(&name).into_iter().flatten());
                }
            }
        }
        let mut found: Vec<_> = positions.iter().map(|it| &self.statements[*it]).collect();
        found.sort_by_key(|it| {
            (
                matches!(it.from.target, Target::Module(_)),
                !it.names_child(),
            )
        });
        found.into_iter()
    }

    /// The end of the chain of moves, and whether it has one. Each statement applies at most once.
    fn follow(&self, start: &ObjectAddr) -> (ObjectAddr, bool) {
        let mut current = start.clone();
        let mut used = HashSet::<*const Move>::new();
        loop {
            let mut unused = self
                .candidates(&current.instance)
                .filter(|one| !used.contains(&std::ptr::from_ref(*one)));
            let Some((statement, next)) = unused.find_map(|one| Some((one, one.apply(&current)?)))
            else {
                let ends = used.is_empty() || current != *start;
                return (current, ends);
            };
            drop(unused);
            used.insert(statement);
            current = next;
        }
    }

    pub(crate) fn destination(&self, tree: &Tree, address: &ObjectAddr) -> Option<ObjectAddr> {
        let mut moved = self.follow(address).0;
        self.follow_count(tree, &mut moved.instance);
        if moved.child.is_some() {
            // A child's own statement may name its parent as that is keyed now.
            let mut own = self.candidates(&moved.instance);
            if own.any(|one| one.names_child() && one.apply(&moved).is_some()) {
                moved = self.follow(&moved).0;
                self.follow_count(tree, &mut moved.instance);
            }
        }
        (moved != *address).then_some(moved)
    }

    /// The other names and keys that an instance may have had. Moves of whole modules are left out.
    pub(crate) fn origins(&self, tree: &Tree, instance: &InstanceAddr) -> Vec<InstanceAddr> {
        let (mut queue, mut seen) = (vec![instance.clone()], BTreeSet::new());
        while let Some(later) = queue.pop() {
            if !seen.insert(later.clone()) {
                continue;
            }
            let with_key = |key| InstanceAddr {
                key,
                ..later.clone()
            };
            match later.key {
                None => queue.push(with_key(Some(InstanceKey::Index(0)))),
                Some(InstanceKey::Index(0)) => queue.push(with_key(None)),
                Some(_) => {}
            }
            let positions = [later.key.clone(), None].into_iter().filter_map(|key| {
                (self.arrivals).get(&(later.type_name.clone(), later.name.clone(), key))
            });
            let statements = positions.flatten().map(|it| &self.statements[*it]);
            queue.extend(statements.filter_map(|statement| statement.undo(&later)));
        }
        let arrives = |earlier: &InstanceAddr| {
            let destination = self.destination(tree, &earlier.clone().into());
            destination.is_some_and(|it| it.instance == *instance)
        };
        seen.into_iter().filter(arrives).collect()
    }

    /// Adding or removing `count` moves `x` to `x[0]` or back, with no `moved` block.
    fn follow_count(&self, tree: &Tree, instance: &mut InstanceAddr) {
        let block = instance.block();
        let Some(id) = tree
            .block(&block)
            .filter(|_| !self.rekeyed.contains(&block))
        else {
            return;
        };
        match (&tree.resource(id).repetition, &instance.key) {
            (Repetition::Count(_), None) => instance.key = Some(InstanceKey::Index(0)),
            (Repetition::Once | Repetition::Enabled(_), Some(InstanceKey::Index(0))) => {
                instance.key = None
            }
            _ => {}
        }
    }

    /// Whether a statement may take away some instance of this block.
    pub(crate) fn touch(&self, block: &BlockAddr) -> bool {
        !self.touched.is_empty() && unkeyed_names_for(block).any(|it| self.touched.contains(&it))
    }

    /// Refuses an object that the files declare and also move away. It would be created, and every
    /// later run would then try to move it onto the object that went before.
    pub(crate) fn check_declared(&self, declared: &ObjectAddr) -> Result<(), Diagnostic> {
        let mut candidates = self.candidates(&declared.instance);
        match candidates.find(|one| one.apply(declared).is_some()) {
            None => Ok(()),
            Some(statement) => Err(Diagnostic::error(format!(
                "{declared} is moved, but is still declared"
            ))
            .at(statement.location.clone())
            .help("stop declaring it, or delete this `moved` block")),
        }
    }

    pub(crate) fn forgets(&self, address: &InstanceAddr) -> bool {
        unkeyed_names_for(&address.block()).any(|it| self.forgotten.contains_key(&it))
    }

    pub(crate) fn forgets_by_default(&self, address: &InstanceAddr) -> bool {
        unkeyed_names_for(&address.block()).any(|it| self.forgotten.get(&it) == Some(&false))
    }
}

impl Move {
    fn names_child(&self) -> bool {
        self.from.child.is_some() || self.to.child.is_some()
    }

    fn apply(&self, address: &ObjectAddr) -> Option<ObjectAddr> {
        let child = match self.names_child() {
            true if address.child != self.from.child => return None,
            true => &self.to.child,
            false => &address.child,
        };
        Some(ObjectAddr {
            instance: self.apply_to_instance(&address.instance)?,
            child: child.clone(),
        })
    }

    /// Where an instance was before, if this is the statement that moved it.
    fn undo(&self, address: &InstanceAddr) -> Option<InstanceAddr> {
        let Target::Resource(from) = &self.from.target else {
            return None;
        };
        let whole = is_whole(&self.from, &self.to);
        Some(InstanceAddr {
            module: [address.module.get(..self.module.len())?, &from.module].concat(),
            key: if whole { &address.key } else { &from.key }.clone(),
            ..from.clone()
        })
    }

    fn apply_to_instance(&self, address: &InstanceAddr) -> Option<InstanceAddr> {
        let (outer, inner) = address.module.split_at_checked(self.module.len())?;
        if !outer.iter().map(|step| &step.name).eq(&self.module) {
            return None;
        }
        let whole = is_whole(&self.from, &self.to);
        match (&self.from.target, &self.to.target) {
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
                let has_arrived = is_inside(&self.to.target, &self.from.target)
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

/// The instance, and each module that it is in.
fn names_for(instance: InstanceAddr) -> impl Iterator<Item = Target> {
    let ends = 1..=instance.module.len();
    let modules: Vec<_> = ends
        .map(|end| Target::Module(instance.module[..end].to_vec()))
        .collect();
    modules.into_iter().chain([Target::Resource(instance)])
}

fn unkeyed_names_for(block: &BlockAddr) -> impl Iterator<Item = Target> + use<> {
    names_for(InstanceAddr {
        module: block.module.iter().map(|name| unkeyed_step(name)).collect(),
        mode: block.mode,
        type_name: block.type_name.clone(),
        name: block.name.clone(),
        key: None,
    })
}

fn unkeyed_step(name: &str) -> ModuleStep {
    ModuleStep {
        name: name.to_owned(),
        key: None,
    }
}

fn without_last_key(mut target: Target) -> Target {
    match &mut target {
        Target::Module(steps) => steps.iter_mut().rev().take(1).for_each(|it| it.key = None),
        Target::Resource(instance) => instance.key = None,
    }
    target
}

fn without_keys(mut target: Target) -> Target {
    let (Target::Module(steps) | Target::Resource(InstanceAddr { module: steps, .. })) =
        &mut target;
    steps.iter_mut().for_each(|it| it.key = None);
    without_last_key(target)
}

/// With no key on either side, every instance moves and keeps its key.
fn is_whole(from: &Place, to: &Place) -> bool {
    [from, to]
        .iter()
        .all(|place| place.child.is_none() && !has_key(&place.target))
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
        let outer = module.iter().map(|name| unkeyed_step(name));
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
