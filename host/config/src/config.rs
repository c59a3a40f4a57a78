//! A loaded configuration: all that can be known about it without a schema or a cloud.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use trueup_core::state::State;
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, InstanceAddr, Location, ObjectAddr};

use crate::awaited::AwaitedModule;
use crate::graph::{Graph, Mentions};
use crate::moves::Moves;
use crate::source::{Disk, Reader};
use crate::tree::{BlockId, NodeId, ROOT, Tree};
use crate::{Evaluator, LoadOptions, Phase, ProviderRef, Texts, eval, inputs, lone_alias};

#[derive(Debug)]
pub struct Config {
    pub(crate) tree: Tree,
    pub(crate) disk: Disk,
    pub(crate) inputs: BTreeMap<String, trueup_lang::Value>,
    /// The variables that have no value, each with the error for whatever reads it.
    pub(crate) unset: BTreeMap<String, Diagnostic>,
    pub(crate) outputs_need_variables: bool,
    pub(crate) mentions: Mentions,
    pub(crate) workspace: String,
    pub(crate) untrusted: bool,
    pub(crate) is_partial: bool,
    pub(crate) texts: Option<Arc<Texts>>,
    pub(crate) stand_ins: Option<fn(&crate::Skipped) -> serde_json::Value>,
    pub(crate) moves: Moves,
    pub(crate) awaited: BTreeMap<NodeId, AwaitedModule>,
    blocks: Vec<Block>,
    positions: BTreeMap<BlockAddr, usize>,
    tofu_file: Option<String>,
    digest: String,
    warnings: Diagnostics,
}

/// A `resource` or `data` block, whatever its instances.
#[derive(Clone, Debug)]
pub struct Block {
    pub address: BlockAddr,
    pub location: Location,
    pub provider: ProviderRef,
    /// The nearest blocks that it needs, seen through locals, variables, outputs, its modules'
    /// meta-arguments and its provider's configuration.
    pub dependencies: BTreeSet<BlockAddr>,
    /// Those of them that come from a `depends_on`. Where that names a module, see also
    /// [`Lookback`](crate::Lookback).
    pub ordered_after: BTreeSet<BlockAddr>,
    /// Whether some expression or postcondition reads it.
    pub referenced: bool,
    /// Whether a `provider` block reads it.
    pub configures_provider: bool,
    /// Whether it sits in a module that `terraform init` downloaded.
    pub downloaded: bool,
    pub prevent_destroy: bool,
    pub create_before_destroy: bool,
    /// Whether it has a provisioner, or a `lifecycle` setting that trueup does not know.
    pub has_unknown_lifecycle: bool,
    pub(crate) id: BlockId,
    pub(crate) awaited_modules: Vec<NodeId>,
}

impl Config {
    /// Fails with every problem that it finds: syntax, duplicates, undeclared names, cycles and
    /// the values of variables.
    pub fn load(options: &LoadOptions) -> Result<Self, Diagnostics> {
        let (mut config, problems) = Self::read(options)?;
        if problems.has_errors() {
            return Err(problems);
        }
        config.warnings = problems;
        Ok(config)
    }

    /// What can still be evaluated of a folder that does not load, so that one run can report those
    /// blocks' problems too. It has no outputs, and is only for validating.
    pub fn salvage(options: &LoadOptions) -> Option<Self> {
        let (mut config, _) = Self::read(options).ok()?;
        config.is_partial = true;
        config.unset.clear();
        let unknown = || trueup_lang::Value::unknown(trueup_lang::Type::Any);
        config.inputs = config.tree[ROOT]
            .module
            .variables
            .keys()
            .map(|name| (name.clone(), unknown()))
            .collect();
        Some(config)
    }

    fn read(options: &LoadOptions) -> Result<(Self, Diagnostics), Diagnostics> {
        let mut problems = Diagnostics::default();
        let disk = Disk::new(options)?;
        let mut reader = Reader::new(&disk);
        let tree = Tree::load(&mut reader, options, &mut problems)?;
        let tree_has_errors = problems.has_errors();
        let mut graph = Graph::build(&tree, BTreeMap::new(), &mut problems);
        if tree_has_errors {
            graph.distrust_modules();
        }
        let (blocks, awaited) = blocks(&tree, &mut graph, &mut problems);
        let can_evaluate = !problems.has_errors();
        let (inputs, unset) =
            inputs::resolve(&tree[ROOT].module, &mut reader, options, &mut problems);
        let config = Self {
            is_partial: false,
            texts: options.texts.clone(),
            stand_ins: options.stand_ins,
            inputs,
            unset,
            outputs_need_variables: options.outputs_need_variables,
            moves: Moves::collect(&tree, &mut problems),
            tofu_file: reader.tofu_file.take(),
            digest: reader.digest(),
            mentions: graph.mentions,
            positions: positions(&blocks),
            workspace: options.workspace.clone(),
            untrusted: options.untrusted,
            warnings: Diagnostics::default(),
            blocks,
            awaited,
            tree,
            disk,
        };
        if let Some(texts) = &config.texts {
            for (name, value) in &config.inputs {
                texts.note_variable(&format!("var.{name}"), value, false);
            }
        }
        if can_evaluate {
            let evaluator = Evaluator::new(&config, Phase::Plan);
            problems.append(evaluator.check_root_variables());
            problems.append(evaluator.check_moves());
        }
        Ok((config, in_reading_order(problems)))
    }

    /// Whether [`keeping_recorded_providers`](Self::keeping_recorded_providers) could change anything.
    pub fn providers_depend_on_state(&self) -> bool {
        let mut providers = self.blocks.iter().map(|block| &block.provider);
        providers.any(|provider| provider.lone_alias(&self.tree).is_some())
    }

    /// A block that names no provider, where the only `provider` block has an alias, stays with that
    /// alias if the state has its objects there. Each such block gets a warning.
    pub fn keeping_recorded_providers(mut self, state: &State) -> Result<Self, Diagnostics> {
        let (kept, mut problems) = lone_alias::kept(&self, state);
        let mut graph = Graph::build(&self.tree, kept, &mut problems);
        (self.blocks, self.awaited) = blocks(&self.tree, &mut graph, &mut problems);
        self.positions = positions(&self.blocks);
        if problems.has_errors() {
            return Err(problems);
        }
        self.warnings.append(problems);
        self.warnings = in_reading_order(self.warnings);
        Ok(self)
    }

    /// The folder of the root module, as an absolute path.
    pub fn root(&self) -> &std::path::Path {
        self.disk.root()
    }

    /// Whether stand-ins take the place of values that cannot be had.
    pub fn is_trial(&self) -> bool {
        self.stand_ins.is_some()
    }

    /// The modules that a trial skips, since `terraform init` has not downloaded them.
    pub fn missing_modules(&self) -> Vec<String> {
        let nodes = (0..self.tree.nodes.len()).filter(|&node| self.tree[node].module.is_missing);
        let name = |node| self.tree.prefix(node).trim_end_matches('.').to_owned();
        nodes.map(name).collect()
    }

    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// Every resource and data block of every module, each after its dependencies.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Whether its `ignore_changes` covers the whole of this top-level attribute.
    pub fn ignores(&self, block: &Block, attribute: &str) -> bool {
        let lifecycle = &self.tree.resource(block.id).lifecycle;
        let mut listed =
            (lifecycle.ignore_changes.iter()).filter_map(|it| trueup_lang::as_reference(&it.tree));
        lifecycle.ignore_all || listed.any(|it| it.root == attribute && it.steps.is_empty())
    }

    pub fn block(&self, address: &BlockAddr) -> Option<&Block> {
        self.positions
            .get(address)
            .map(|&position| &self.blocks[position])
    }

    /// Covers every module's files, and the variable files that load by themselves.
    pub fn digest(&self) -> String {
        self.digest.clone()
    }

    /// Whether any expression may need this top-level attribute. In doubt, yes.
    pub fn refers_to(&self, block: &BlockAddr, attribute: &str) -> bool {
        self.block(block)
            .is_some_and(|block| self.mentions.may_read(block.id, attribute))
    }

    /// Whether evaluation may use this attribute of a block's instances in Terraform's state.
    pub fn needs_stored(&self, block: &Block, attribute: &str) -> bool {
        let is_written = || self.tree.resource(block.id).body.get(attribute).is_some();
        eval::is_helper(&block.address.type_name)
            || block.referenced
                && (attribute == "id" || is_written() || self.mentions.may_see(block.id, attribute))
    }

    /// Where `moved` blocks take an address in the state, or adding or removing `count` does. An
    /// inline child follows its parent, unless a block names the child itself.
    pub fn moved_object(&self, address: &ObjectAddr) -> Option<ObjectAddr> {
        self.moves.destination(&self.tree, address)
    }

    /// Like [`moved_object`](Self::moved_object), for an instance that stays an instance.
    pub fn moved(&self, address: &InstanceAddr) -> Option<InstanceAddr> {
        let moved = self.moved_object(&address.clone().into())?;
        moved.child.is_none().then_some(moved.instance)
    }

    /// Refuses a declared object that a `moved` block takes away. [`Evaluator::expand`] does this
    /// for instances. Inline children are known only with a schema, so the engine asks about those.
    pub fn check_not_moved(&self, declared: &ObjectAddr) -> Result<(), Diagnostic> {
        self.moves.check_declared(declared)
    }

    /// Whether a `removed` block says to forget it and leave it in the cloud.
    pub fn forgets(&self, address: &InstanceAddr) -> bool {
        self.moves.forgets(address)
    }

    /// Whether it is forgotten only because a `removed` block leaves `destroy` out.
    pub fn forgets_by_default(&self, address: &InstanceAddr) -> bool {
        self.moves.forgets_by_default(address)
    }

    /// The first of the loaded files that OpenTofu reads and Terraform does not.
    pub fn tofu_file(&self) -> Option<&str> {
        self.tofu_file.as_deref()
    }

    /// The provider with this printed form, for an object whose block is gone.
    pub fn provider_named(&self, name: &str) -> ProviderRef {
        ProviderRef::parse(&self.tree, name)
    }

    /// Its `source`, as written in the first module that requires a provider of its type.
    pub fn provider_source(&self, provider: &ProviderRef) -> Option<&str> {
        (self.tree.nodes.iter())
            .flat_map(|node| node.module.provider_sources.values())
            .map(String::as_str)
            .find(|source| source.rsplit('/').next() == Some(provider.name()))
    }

    /// The root module's variables, **sensitive ones included**. An unknown one is null.
    pub fn variables(&self) -> impl Iterator<Item = (&str, serde_json::Value)> {
        let inputs = self.inputs.iter();
        inputs.map(|(name, value)| (name.as_str(), value.to_json().unwrap_or_default()))
    }

    pub fn is_sensitive_variable(&self, name: &str) -> bool {
        self.inputs
            .get(name)
            .is_some_and(trueup_lang::Value::has_sensitive)
    }
}

fn positions(blocks: &[Block]) -> BTreeMap<BlockAddr, usize> {
    let addresses = blocks.iter().map(|block| block.address.clone());
    addresses.zip(0..).collect()
}

fn blocks(
    tree: &Tree,
    graph: &mut Graph,
    problems: &mut Diagnostics,
) -> (Vec<Block>, BTreeMap<NodeId, AwaitedModule>) {
    let addresses = |ids: Vec<BlockId>| ids.into_iter().map(|id| tree.address(id));
    let order = graph.order(problems);
    let modules = order.modules.into_iter().map(|(node, module)| {
        let module = AwaitedModule {
            blocks: addresses(module.blocks).collect(),
            ordered_after: addresses(module.ordered_after).collect(),
            awaited_modules: module.awaited_modules,
        };
        (node, module)
    });
    let blocks = order
        .blocks
        .into_iter()
        .filter(|ordered| ordered.is_sound)
        .filter_map(|ordered| {
            let id = ordered.block;
            let resource = tree.resource(id);
            Some(Block {
                address: tree.address(id),
                location: resource.location.clone(),
                provider: graph.providers.remove(&id)?,
                dependencies: addresses(ordered.dependencies).collect(),
                ordered_after: addresses(ordered.ordered_after).collect(),
                awaited_modules: ordered.awaited_modules,
                referenced: graph.referenced.contains(&id),
                configures_provider: order.read_by_providers.contains(&id),
                downloaded: tree[id.node].downloaded,
                prevent_destroy: resource.lifecycle.prevent_destroy,
                create_before_destroy: resource.lifecycle.create_before_destroy,
                has_unknown_lifecycle: !resource.refusals.is_empty(),
                id,
            })
        });
    (blocks.collect(), modules.collect())
}

/// By file and line, and once each: a module that is called twice has its faults found twice.
pub(crate) fn in_reading_order(mut problems: Diagnostics) -> Diagnostics {
    let mut seen = HashSet::new();
    problems
        .0
        .retain(|problem| seen.insert((problem.place(), problem.message.clone())));
    problems.0.sort_by_cached_key(Diagnostic::place);
    problems
}
