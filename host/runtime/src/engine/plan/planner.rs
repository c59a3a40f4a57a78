//! One pass over the files, the state and the cloud.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use tokio::sync::OnceCell;
use trueup_config::{Block, Evaluator, Phase};
use trueup_core::plan::{Deferred, OutputChange, Plan, Shown, Strategy};
use trueup_core::state::{Entry, Output, State};
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, InstanceAddr, ObjectAddr, Value, secrecy};

use super::Planned;
use super::decision::Decision;
use crate::engine::cloud::Cloud;
use crate::engine::providers::Support;
use crate::engine::walk::{upstream, walk};
use crate::engine::{Engine, Verification};
use crate::store::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::engine) enum Aim {
    Change,
    /// Only compare. Nothing is translated, and expressions see the cloud as it is.
    Inspect,
}

/// What a parent's plan means for the objects that live in it.
#[derive(Clone, Default)]
pub(super) struct Inheritance {
    pub replaced: Option<Strategy>,
    pub unknown: Vec<String>,
}

pub(in crate::engine) struct Planner<'e> {
    pub(super) engine: &'e Engine<'e>,
    pub(super) aim: Aim,
    pub(super) phase: Phase,
    pub(super) evaluator: Evaluator<'e>,
    pub(super) cloud: Cloud,
    /// With moves made and pending calls resolved.
    pub(super) state: RefCell<State>,
    pub(super) session: Option<&'e Session>,
    /// Blocks that this run has applied, so their `-replace` is spent.
    pub(super) applied: BTreeSet<BlockAddr>,
    pub(super) moved_from: HashMap<ObjectAddr, ObjectAddr>,
    pub(super) imports: HashMap<InstanceAddr, String>,
    /// Blocks that `-target` takes in whole, as dependencies.
    pub(super) needed: BTreeSet<&'e BlockAddr>,
    pub(super) refreshed: RefCell<HashMap<String, Rc<OnceCell<()>>>>,

    pub(super) decisions: RefCell<BTreeMap<ObjectAddr, Decision>>,
    /// By the parent's type and id.
    pub(super) inheritance: RefCell<HashMap<(String, String), Inheritance>>,
    /// Blocks with something to do, and those that are deleted before they are made again.
    pub(super) changing: RefCell<HashSet<BlockAddr>>,
    pub(super) vanishing: RefCell<HashSet<BlockAddr>>,
    pub(super) deferred: RefCell<BTreeMap<BlockAddr, String>>,
    /// Instances whose stored objects stay as they are, though this pass did not look at them.
    pub(super) untouched: RefCell<HashSet<InstanceAddr>>,
    /// Children that were for creation only and are still there. Their records may not be stored yet.
    pub(super) outstayed: RefCell<HashSet<ObjectAddr>>,
    pub(super) ended_successions: RefCell<Vec<ObjectAddr>>,
    pub(super) pending: RefCell<Vec<String>>,
    pub(super) unmet: RefCell<Vec<String>>,
    pub(super) diagnostics: RefCell<Diagnostics>,
    pub(in crate::engine) verification: Rc<RefCell<Verification>>,
}

impl<'e> Planner<'e> {
    pub(in crate::engine) fn new(
        engine: &'e Engine<'e>,
        mut state: State,
        aim: Aim,
        phase: Phase,
    ) -> Self {
        let mut diagnostics = engine.config.warnings().clone();
        let moved_from = make_moves(engine, &mut state, &mut diagnostics);
        let targeted = engine.config.blocks().iter().filter(|block| {
            engine
                .options
                .targets
                .iter()
                .any(|target| target.touches(&block.address))
        });
        Self {
            engine,
            aim,
            phase,
            evaluator: Evaluator::new(engine.config, phase),
            cloud: Cloud::default(),
            state: RefCell::new(state),
            session: None,
            applied: BTreeSet::new(),
            moved_from,
            imports: HashMap::new(),
            needed: upstream(engine.config, targeted),
            refreshed: RefCell::default(),
            decisions: RefCell::default(),
            inheritance: RefCell::default(),
            changing: RefCell::default(),
            vanishing: RefCell::default(),
            deferred: RefCell::default(),
            untouched: RefCell::default(),
            outstayed: RefCell::default(),
            ended_successions: RefCell::default(),
            pending: RefCell::default(),
            unmet: RefCell::default(),
            diagnostics: RefCell::new(diagnostics),
            verification: Rc::default(),
        }
    }

    pub(in crate::engine) fn resuming_into(self, session: &'e Session) -> Self {
        Self {
            session: Some(session),
            ..self
        }
    }

    /// For the pass that follows an apply.
    pub(in crate::engine) fn after(self, applied: BTreeSet<BlockAddr>, cloud: Cloud) -> Self {
        Self {
            applied,
            cloud,
            ..self
        }
    }

    pub(super) fn report(&self, problems: impl Into<Diagnostics>) {
        self.diagnostics.borrow_mut().append(problems);
    }

    pub(super) fn block_in_scope(&self, block: &BlockAddr) -> bool {
        let targets = &self.engine.options.targets;
        targets.is_empty()
            || self.needed.contains(block)
            || targets.iter().any(|target| target.touches(block))
    }

    pub(super) fn is_targeted(&self, instance: &InstanceAddr) -> bool {
        let targets = &self.engine.options.targets;
        targets.is_empty() || targets.iter().any(|target| target.contains(instance))
    }

    pub(in crate::engine) async fn run(mut self) -> Result<Planned, Diagnostics> {
        let engine = self.engine;
        let mut foreign = HashSet::new();
        for block in engine
            .config
            .blocks()
            .iter()
            .filter(|block| self.block_in_scope(&block.address))
        {
            if let Ok(Support::Foreign(_)) = engine.support(block).await {
                foreign.insert(block.address.type_name.as_str());
            }
        }
        match self
            .evaluator
            .imports_of(|type_name| !foreign.contains(type_name))
        {
            Ok(imports) => {
                self.imports = imports
                    .into_iter()
                    .map(|import| (import.to, import.id))
                    .collect()
            }
            Err(problems) => self.report(problems),
        }
        self.imports.extend(engine.options.imports.iter().cloned());
        let blocks: Vec<&Block> = engine.config.blocks().iter().collect();
        let planning = async {
            walk(&blocks, async |block| self.block(block).await).await;
            // After an error, a missing decision does not mean that the object has left the files.
            if !self.diagnostics.borrow().has_errors() {
                self.orphans().await;
            }
        };
        if engine.cancel.run_until_cancelled(planning).await.is_none() {
            return Err(Diagnostic::error("interrupted before anything was written").into());
        }
        let (outputs, output_changes) = self.outputs();
        if !self.diagnostics.borrow().has_errors() {
            self.audit().await;
        }
        let diagnostics = engine.tidy(self.diagnostics.take());
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }

        let bookkeeping = self.bookkeeping();
        let deferred = self.deferred.take();
        let planned =
            |block: &&BlockAddr| self.block_in_scope(block) && !deferred.contains_key(block);
        let blocks = blocks
            .iter()
            .map(|block| &block.address)
            .filter(planned)
            .cloned()
            .collect();
        let sorted = |mut sentences: Vec<String>| {
            sentences.sort();
            sentences
        };
        let decisions = self.decisions.take();
        let mut plan = Plan {
            objects: Vec::with_capacity(decisions.len()),
            outputs: output_changes,
            deferred: deferred
                .into_iter()
                .map(|(block, reason)| Deferred { block, reason })
                .collect(),
            pending: sorted(self.pending.take()),
            unmet: sorted(self.unmet.take()),
            terraform_serial: engine
                .options
                .terraform
                .as_ref()
                .map(|terraform| terraform.serial),
        };
        let mut steps = HashMap::with_capacity(decisions.len());
        for (address, Decision { mut shown, step }) in decisions {
            shown.moved_from = self.moved_from.get(&address).cloned();
            plan.objects.push(shown);
            steps.extend(step.map(|step| (address, step)));
        }
        Ok(Planned {
            plan,
            warnings: diagnostics,
            steps,
            bookkeeping,
            outputs,
            blocks,
            cloud: self.cloud,
            phase: self.phase,
        })
    }

    fn bookkeeping(&self) -> Vec<Entry> {
        let state = self.state.borrow();
        let mut entries = Vec::new();
        for old in self.moved_from.values() {
            entries.extend([
                Entry::Object(old.clone(), None),
                Entry::Intent(old.clone(), None),
                Entry::Succession(old.clone(), None),
            ]);
        }
        for new in self.moved_from.keys() {
            entries.push(Entry::Object(new.clone(), state.objects.get(new).cloned()));
            entries.push(Entry::Intent(new.clone(), state.intents.get(new).cloned()));
            entries.push(Entry::Succession(
                new.clone(),
                state.successions.get(new).cloned(),
            ));
        }
        let ended = self.ended_successions.take().into_iter();
        entries.extend(ended.map(|address| Entry::Succession(address, None)));
        for (address, decision) in self.decisions.borrow().iter() {
            if let Some(record) = decision.record_to_keep()
                && (state.objects.get(address) != Some(record)
                    || self.outstayed.borrow().contains(address))
            {
                entries.push(Entry::Object(address.clone(), Some(record.clone())));
            }
        }
        entries
    }

    fn outputs(&self) -> (Option<BTreeMap<String, Output>>, Vec<OutputChange>) {
        let (options, state) = (&self.engine.options, self.state.borrow());
        let all_terraforms = options.terraform.is_some() && state.objects.is_empty();
        if self.aim == Aim::Inspect
            || all_terraforms
            || (options.destroy && !options.targets.is_empty())
        {
            return (None, Vec::new());
        }
        let (mut evaluated, problems) = if options.destroy {
            Default::default()
        } else {
            self.evaluator.outputs()
        };
        self.report(problems);
        // With part of the folder out of sight, what is unknown now stays unknown.
        let mut outputs = BTreeMap::new();
        if !options.targets.is_empty() || options.terraform.is_some() {
            let out_of_sight = evaluated.extract_if(.., |_, output| output.known.is_none());
            outputs.extend(
                out_of_sight.filter_map(|(name, _)| {
                    Some((name.clone(), state.outputs.get(&name)?.clone()))
                }),
            );
        }
        let show = |output: &Output| -> Shown {
            let value = if output.sensitive {
                None
            } else {
                Value::from_json(&output.value)
            };
            value.unwrap_or_else(|| secrecy::MASK.into()).into()
        };
        let mut changes = Vec::new();
        for name in evaluated
            .keys()
            .chain(state.outputs.keys())
            .filter(|name| !outputs.contains_key(*name))
            .collect::<BTreeSet<_>>()
        {
            let (before, after) = (state.outputs.get(name), evaluated.get(name));
            if before.is_none() || before != after.and_then(|after| after.known.as_ref()) {
                changes.push(OutputChange {
                    name: name.clone(),
                    before: before.map(show),
                    after: after.map(|after| {
                        after
                            .known
                            .as_ref()
                            .map_or_else(|| Value::Unknown.into(), show)
                    }),
                    sensitive: before.is_some_and(|before| before.sensitive)
                        || after.is_some_and(|after| after.sensitive),
                });
            }
        }
        outputs.extend(
            evaluated
                .into_iter()
                .filter_map(|(name, output)| Some((name, output.known?))),
        );
        (Some(outputs), changes)
    }
}

/// The address of an object whose block has traded an alias of its type for the type's own name.
fn respelled(
    engine: &Engine<'_>,
    state: &State,
    old: &ObjectAddr,
    held: &BTreeSet<ObjectAddr>,
) -> Option<trueup_core::InstanceAddr> {
    let record = state.objects.get(old).filter(|_| old.child.is_none())?;
    if record.type_name == old.instance.type_name || engine.config.forgets(&old.instance) {
        return None;
    }
    let mut new = old.clone();
    new.instance.type_name.clone_from(&record.type_name);
    let is_declared =
        |address: &ObjectAddr| engine.config.block(&address.instance.block()).is_some();
    (!is_declared(old) && is_declared(&new) && !held.contains(&new)).then_some(new.instance)
}

/// Follows the `moved` blocks, and returns where each moved object came from.
fn make_moves(
    engine: &Engine<'_>,
    state: &mut State,
    diagnostics: &mut Diagnostics,
) -> HashMap<ObjectAddr, ObjectAddr> {
    let held: BTreeSet<_> = state
        .objects
        .keys()
        .chain(state.intents.keys())
        .chain(state.successions.keys())
        .cloned()
        .collect();
    let mut moved_from = HashMap::new();
    for old in &held {
        let moved = engine.config.moved(&old.instance);
        let Some(instance) = moved.or_else(|| respelled(engine, state, old, &held)) else {
            continue;
        };
        let new = ObjectAddr {
            instance,
            child: old.child.clone(),
        };
        if held.contains(&new) || moved_from.contains_key(&new) {
            let help = "remove the `moved` block, or one of the two with `trueup state rm`";
            diagnostics.push(
                Diagnostic::error(format!(
                    "{old} cannot move to {new}, which the state already has"
                ))
                .help(help),
            );
            continue;
        }
        let entries = [
            Entry::Object(new.clone(), state.objects.remove(old)),
            Entry::Intent(new.clone(), state.intents.remove(old)),
            Entry::Succession(new.clone(), state.successions.remove(old)),
        ];
        entries.into_iter().for_each(|entry| state.record(entry));
        moved_from.insert(new, old.clone());
    }
    moved_from
}
