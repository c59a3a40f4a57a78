//! The references between declarations, checked as they are collected.

use std::collections::{BTreeMap, BTreeSet};

use trueup_core::{Diagnostic, Diagnostics, Location};
use trueup_lang::Reference;

use super::Mentions;
use crate::ProviderRef;
use crate::module::{Condition, Module, ProviderName, Referent, Repetition};
use crate::source::{Body, Expr, names_to_search, suggest};
use crate::tree::{BlockId, NodeId, ROOT, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Item<'t> {
    Block(BlockId),
    /// What is passed for a variable, before its validations, which may read other arguments.
    Argument(NodeId, &'t str),
    Variable(NodeId, &'t str),
    Local(NodeId, &'t str),
    Output(NodeId, &'t str),
    Provider(NodeId, &'t ProviderName),
    /// Which instances a module has, and what it must wait for.
    Instances(NodeId),
    /// Everything in a module, as `depends_on` means it.
    Contents(NodeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Edge {
    Reads,
    Waits,
}

#[derive(Default)]
pub(super) struct Vertex<'t> {
    pub location: Option<&'t Location>,
    pub edges: BTreeSet<(Item<'t>, Edge)>,
    /// Blocks whose whole object is part of this value, for all that can be told.
    pub carries: Vec<BlockId>,
    /// It refers to something that is not there, so it cannot be evaluated.
    pub broken: bool,
}

pub(crate) struct Graph<'t> {
    pub(super) tree: &'t Tree,
    pub(super) vertices: BTreeMap<Item<'t>, Vertex<'t>>,
    pub providers: BTreeMap<BlockId, ProviderRef>,
    pub referenced: BTreeSet<BlockId>,
    pub mentions: Mentions,
}

impl<'t> Graph<'t> {
    /// `providers` has those blocks whose provider is not the one that the files give them.
    pub(crate) fn build(
        tree: &'t Tree,
        providers: BTreeMap<BlockId, ProviderRef>,
        problems: &mut Diagnostics,
    ) -> Self {
        let mut graph = Self {
            tree,
            vertices: BTreeMap::new(),
            providers,
            referenced: BTreeSet::new(),
            mentions: Mentions::default(),
        };
        for node in 0..tree.nodes.len() {
            graph.add_values(node, problems);
            graph.add_blocks(node, problems);
            graph.add_calls(node, problems);
        }
        graph.note_exported();
        graph
    }

    /// Starts on an item whose expressions are written in the module `node`.
    fn site<'s>(
        &'s mut self,
        item: Item<'t>,
        node: NodeId,
        location: &'t Location,
        problems: &'s mut Diagnostics,
    ) -> Site<'s, 't> {
        let vertex = self.vertices.entry(item).or_default();
        vertex.location = Some(location);
        vertex.edges.insert((Item::Instances(node), Edge::Reads));
        let module = &*self.tree[node].module;
        Site {
            graph: self,
            item,
            node,
            module,
            problems,
            repetition: &Repetition::Once,
            has_self: false,
            bound: Vec::new(),
        }
    }

    fn link(&mut self, from: Item<'t>, to: Item<'t>, edge: Edge) {
        self.vertices
            .entry(from)
            .or_default()
            .edges
            .insert((to, edge));
    }

    fn add_values(&mut self, node: NodeId, problems: &mut Diagnostics) {
        let module = &self.tree[node].module;
        for (name, variable) in &module.variables {
            self.site(
                Item::Variable(node, name),
                node,
                &variable.location,
                problems,
            )
            .conditions(&variable.validations);
            self.link(
                Item::Variable(node, name),
                Item::Argument(node, name),
                Edge::Reads,
            );
        }
        for (name, local) in &module.locals {
            self.site(Item::Local(node, name), node, &local.location, problems)
                .reads(&local.value);
        }
        for (name, output) in &module.outputs {
            let mut site = self.site(Item::Output(node, name), node, &output.location, problems);
            site.reads(&output.value);
            site.conditions(&output.preconditions);
            site.waits(&output.depends_on);
            self.link(Item::Contents(node), Item::Output(node, name), Edge::Waits);
        }
        for (name, provider) in &module.providers {
            let mut site = self.site(
                Item::Provider(node, name),
                node,
                &provider.location,
                problems,
            );
            site.repeats(&provider.repetition);
            site.body(&provider.body);
        }
    }

    fn add_blocks(&mut self, node: NodeId, problems: &mut Diagnostics) {
        let tree = self.tree;
        for (position, resource) in tree[node].module.resources.iter().enumerate() {
            let block = BlockId { node, position };
            let item = Item::Block(block);
            let lifecycle = &resource.lifecycle;
            let mut site = self.site(item, node, &resource.location, problems);
            site.waits(&resource.depends_on);
            site.repeats(&resource.repetition);
            site.body(&resource.body);
            lifecycle
                .replace_triggered_by
                .iter()
                .for_each(|trigger| site.reads(trigger));
            site.conditions(&lifecycle.preconditions);
            site.has_self = true;
            site.conditions(&lifecycle.postconditions);
            if !lifecycle.postconditions.is_empty() {
                self.referenced.insert(block);
                self.mentions.escaped.insert(block);
            }
            self.link(Item::Contents(node), item, Edge::Waits);
            let given = self.providers.remove(&block);
            match given.map_or_else(|| ProviderRef::serving(tree, node, &resource.provider), Ok) {
                Ok(provider) => {
                    let home = tree.find(ROOT, &provider.module).unwrap_or(ROOT);
                    if let Some((name, _)) =
                        tree[home].module.providers.get_key_value(&provider.local)
                    {
                        self.link(item, Item::Provider(home, name), Edge::Reads);
                    }
                    self.providers.insert(block, provider);
                }
                Err(problem) => problems.push(problem.at(resource.location.clone())),
            }
        }
    }

    fn add_calls(&mut self, node: NodeId, problems: &mut Diagnostics) {
        let tree = self.tree;
        for &child in tree[node].children.values() {
            let Some((_, call)) = tree.caller(child) else {
                continue;
            };
            let mut site = self.site(Item::Instances(child), node, &call.location, problems);
            site.waits(&call.depends_on);
            site.repeats(&call.repetition);
            for argument in &call.arguments.attributes {
                let mut site = self.site(
                    Item::Argument(child, &argument.name),
                    node,
                    &argument.location,
                    problems,
                );
                site.repetition = &call.repetition;
                site.reads(&argument.value);
            }
            self.link(Item::Contents(node), Item::Contents(child), Edge::Waits);
            self.link(Item::Contents(child), Item::Instances(child), Edge::Waits);
        }
    }

    /// For when the modules had problems of their own, so that their calls may not fit them.
    pub(crate) fn distrust_modules(&mut self) {
        for node in (0..self.tree.nodes.len()).filter(|&node| node != ROOT) {
            self.vertices
                .entry(Item::Instances(node))
                .or_default()
                .broken = true;
        }
    }

    /// Finds the blocks whose whole object may end up in a root output.
    fn note_exported(&mut self) {
        let outputs = self.tree[ROOT].module.outputs.keys();
        let mut pending: Vec<_> = outputs.map(|name| Item::Output(ROOT, name)).collect();
        let mut seen = BTreeSet::new();
        while let Some(item) = pending.pop() {
            let is_value = !matches!(item, Item::Block(_) | Item::Instances(_));
            if let Some(vertex) = self
                .vertices
                .get(&item)
                .filter(|_| is_value && seen.insert(item))
            {
                self.mentions.exported.extend(&vertex.carries);
                pending.extend(
                    vertex
                        .edges
                        .iter()
                        .filter(|(_, edge)| *edge == Edge::Reads)
                        .map(|(to, _)| *to),
                );
            }
        }
    }
}

/// The expressions of one item, and the names that only they can use.
struct Site<'s, 't> {
    graph: &'s mut Graph<'t>,
    item: Item<'t>,
    node: NodeId,
    module: &'t Module,
    problems: &'s mut Diagnostics,
    repetition: &'t Repetition,
    has_self: bool,
    /// The iterators of the enclosing `dynamic` blocks.
    bound: Vec<&'t str>,
}

impl<'t> Site<'_, 't> {
    fn repeats(&mut self, repetition: &'t Repetition) {
        repetition
            .expr()
            .into_iter()
            .for_each(|expr| self.reads(expr));
        self.repetition = repetition;
    }

    fn conditions(&mut self, conditions: &[Condition]) {
        for condition in conditions {
            self.reads(&condition.test);
            self.reads(&condition.message);
        }
    }

    fn body(&mut self, body: &'t Body) {
        body.attributes
            .iter()
            .for_each(|attribute| self.reads(&attribute.value));
        for section in &body.sections {
            if section.kind != "dynamic" {
                self.body(&section.body);
                continue;
            }
            section
                .body
                .get("for_each")
                .into_iter()
                .for_each(|each| self.reads(each));
            self.bound.push(section.iterator());
            section
                .body
                .sections
                .iter()
                .for_each(|content| self.body(&content.body));
            self.bound.pop();
        }
    }

    fn reads(&mut self, expr: &Expr) {
        let carried = self.graph.mentions.scan(&expr.tree, self.node, self.module);
        self.graph
            .vertices
            .entry(self.item)
            .or_default()
            .carries
            .extend(carried);
        self.refer(expr, Edge::Reads);
    }

    fn waits(&mut self, list: &[Expr]) {
        list.iter().for_each(|expr| self.refer(expr, Edge::Waits));
    }

    fn refer(&mut self, expr: &Expr, edge: Edge) {
        for reference in trueup_lang::references(&expr.tree) {
            if self.bound.contains(&reference.root.as_str()) {
                continue;
            }
            match self.items(&reference, edge) {
                Ok(items) => items
                    .into_iter()
                    .for_each(|to| self.graph.link(self.item, to, edge)),
                Err(problem) => {
                    self.graph.vertices.entry(self.item).or_default().broken = true;
                    if !self.module.incomplete {
                        self.problems
                            .push(problem.at(expr.place(Some(reference.span))));
                    }
                }
            }
        }
    }

    fn items(&mut self, reference: &Reference, edge: Edge) -> Result<Vec<Item<'t>>, Diagnostic> {
        let node = self.node;
        let only_in = |place: &str| {
            Err(Diagnostic::error(format!(
                "`{}` can only be used in {place}",
                reference.root
            )))
        };
        Ok(
            match (
                self.module
                    .referent_suggesting(reference, names_to_search(self.problems))?
                    .0,
                self.repetition,
            ) {
                (Referent::Variable(name), _) if matches!(self.item, Item::Variable(..)) => {
                    vec![Item::Argument(node, name)]
                }
                (Referent::Variable(name), _) => vec![Item::Variable(node, name)],
                (Referent::Local(name), _) => vec![Item::Local(node, name)],
                (Referent::Call(name), _) => {
                    let outputs = self.outputs(name, reference, edge)?;
                    // There are none only if the module could not be read.
                    self.graph.vertices.entry(self.item).or_default().broken |= outputs.is_empty();
                    outputs
                }
                (Referent::Resource(position), _) => {
                    let block = BlockId { node, position };
                    self.graph
                        .referenced
                        .extend((edge == Edge::Reads).then_some(block));
                    vec![Item::Block(block)]
                }
                (Referent::CountIndex, Repetition::Count(_))
                | (Referent::EachKey | Referent::EachValue, Repetition::ForEach(_)) => Vec::new(),
                (Referent::CountIndex, _) => {
                    return only_in("the arguments of a block that has `count`");
                }
                (Referent::EachKey | Referent::EachValue, _) => {
                    return only_in("the arguments of a block that has `for_each`");
                }
                (Referent::Own, _) if !self.has_self => return only_in("a postcondition"),
                _ => Vec::new(),
            },
        )
    }

    fn outputs(
        &self,
        name: &str,
        reference: &Reference,
        edge: Edge,
    ) -> Result<Vec<Item<'t>>, Diagnostic> {
        let tree = self.graph.tree;
        let Some(&child) = tree[self.node].children.get(name) else {
            return Ok(Vec::new());
        };
        let module = &tree[child].module;
        let is_keyed = self.module.calls[name].repetition.is_keyed();
        let all = module.outputs.keys();
        Ok(match reference.name(1 + usize::from(is_keyed)) {
            _ if edge == Edge::Waits => vec![Item::Contents(child)],
            None => all
                .map(|output| Item::Output(child, output))
                .chain([Item::Instances(child)])
                .collect(),
            Some(output) => match module.outputs.get_key_value(output) {
                Some((output, _)) => vec![Item::Output(child, output)],
                None if module.is_missing => vec![Item::Instances(child)],
                None if module.incomplete => Vec::new(),
                // Inside `try`, a missing output of a repeated module is no error in Terraform.
                None if is_keyed => vec![Item::Instances(child)],
                None => {
                    let error =
                        Diagnostic::error(format!("module `{name}` has no output `{output}`"));
                    let all = all.map(String::as_str).take(names_to_search(self.problems));
                    return Err(suggest(error, output, all));
                }
            },
        })
    }
}
