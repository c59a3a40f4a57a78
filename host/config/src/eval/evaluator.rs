//! The [`Evaluator`], and the declarations that it makes of blocks.

use std::rc::Rc;
use std::time::SystemTime;

use trueup_core::schema::Fields;
use trueup_core::{Diagnostic, Diagnostics, InstanceAddr, Location};
use trueup_lang::Value;

use super::Context;
use super::budget::{Budget, size_of_declared};
use super::expansion::{Keys, Repeated};
use super::frame::{Frame, FrameId, Frames, Which};
use super::memo::{Clock, Memo};
use super::names::Slot;
use super::published::Published;
use crate::decode::{self, Declaration, Subject};
use crate::tree::ROOT;
use crate::{Block, Config, ProviderRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// `uuid()` and `timestamp()` are unknown.
    Plan,
    /// Two evaluators with the same seed and time give the same `uuid()` and `timestamp()`.
    Apply { seed: u64, now: SystemTime },
}

/// Works out each value when it is first needed, and only once.
///
/// Ask about a block after publishing all the instances of its dependencies. Until a block is
/// published, references to it are unknown.
pub struct Evaluator<'c> {
    pub(super) config: &'c Config,
    pub(super) phase: Phase,
    pub(super) frames: Frames,
    pub(super) clock: Clock,
    pub(super) values: Memo<(FrameId, Slot<'c>), Value>,
    pub(super) keys: Memo<(FrameId, Repeated), Rc<Keys>>,
    pub(super) published: Published,
    pub(super) budget: Budget,
}

impl<'c> Evaluator<'c> {
    pub fn new(config: &'c Config, phase: Phase) -> Self {
        Self {
            config,
            phase,
            frames: Frames::new(),
            clock: Clock::default(),
            values: Memo::default(),
            keys: Memo::default(),
            published: Published::default(),
            budget: Budget::default(),
        }
    }

    /// What the files say about one instance, once its preconditions hold.
    pub fn declare(
        &self,
        instance: &InstanceAddr,
        fields: &Fields,
    ) -> Result<Declaration, Diagnostics> {
        let block = self.block_of(instance)?;
        let context = self.instance_context(block, instance)?;
        let preconditions = &self.config.tree.resource(block.id).lifecycle.preconditions;
        context.check(preconditions, || {
            format!("a precondition of {instance} failed")
        })?;
        self.budget.check()?;
        let mut declaration = self.declare_in(&context, block, Some(instance), fields)?;
        self.budget
            .charge(instance, size_of_declared(&declaration.value))?;
        self.add_triggers(instance, block, &mut declaration)?;
        Ok(declaration)
    }

    /// What the files say about any instance of a block: `count.index`, `each` and the keys of
    /// its modules are unknown.
    pub fn declare_unexpanded(
        &self,
        block: &Block,
        fields: &Fields,
    ) -> Result<Declaration, Diagnostics> {
        let mut context = Context::new(self, self.frames.any_of(&self.config.tree, block.id.node));
        // With variables unset, the defaults of the others need not suit this block.
        context.speculative = self.config.inputs.values().any(Value::is_unknown);
        self.declare_in(&context, block, None, fields)
    }

    /// A provider's settings. With no block for it, they are empty.
    pub fn provider(
        &self,
        provider: &ProviderRef,
        fields: &Fields,
    ) -> Result<Declaration, Diagnostics> {
        let tree = &self.config.tree;
        let node = tree.find(ROOT, &provider.module).unwrap_or(ROOT);
        let Some(block) = tree[node].module.providers.get(&provider.local) else {
            let user = self
                .config
                .blocks()
                .iter()
                .find(|block| block.provider == *provider);
            let location = user.map_or_else(|| nowhere(provider), |block| block.location.clone());
            return Ok(Declaration::empty(location));
        };
        if let Some(each) = block.repetition.expr() {
            let error = each.error("`for_each` and `count` are not supported on a provider");
            return Err(error.help("write a `provider` block for each alias").into());
        }
        let context = Context::new(self, self.frames.any_of(tree, node));
        let name = format!("provider {provider}");
        let subject = Subject {
            kind: &name,
            instance: &name,
            location: &block.location,
            is_resource: false,
            is_stand_in: false,
        };
        decode::declaration(&context, &subject, &block.body, fields)
    }

    fn declare_in(
        &self,
        context: &Context,
        block: &Block,
        instance: Option<&InstanceAddr>,
        fields: &Fields,
    ) -> Result<Declaration, Diagnostics> {
        let resource = self.config.tree.resource(block.id);
        let subject = Subject {
            kind: &resource.type_name,
            instance: instance.map_or(&block.address, |instance| instance),
            location: &block.location,
            is_resource: true,
            is_stand_in: instance.is_none(),
        };
        let mut problems = Diagnostics(resource.refusals.clone());
        // A trial goes on without them, as it does without an attribute that is not supported.
        let waived = match self.config.is_trial() {
            true => std::mem::take(&mut problems.0),
            false => Vec::new(),
        };
        let ignored = resource.lifecycle.ignore_changes.iter().filter_map(|path| {
            decode::ignored_path(path, &resource.type_name, fields)
                .map_err(|problem| problems.push(problem))
                .ok()?
        });
        let ignore_changes = ignored.collect();
        match decode::declaration(context, &subject, &resource.body, fields) {
            Ok(mut declaration) if problems.0.is_empty() => {
                let waived = waived.into_iter().map(|it| ("lifecycle".to_owned(), it));
                declaration.unsupported.extend(waived);
                declaration.ignore_all = resource.lifecycle.ignore_all;
                declaration.ignore_changes = ignore_changes;
                return Ok(declaration);
            }
            Ok(_) => {}
            Err(more) => problems.append(more),
        }
        Err(crate::config::in_reading_order(problems))
    }

    pub(super) fn block_of(&self, instance: &InstanceAddr) -> Result<&'c Block, Diagnostic> {
        self.config
            .block(&instance.block())
            .ok_or_else(|| undeclared(instance))
    }

    pub(super) fn frame_of(&self, instance: &InstanceAddr) -> Result<Rc<Frame>, Diagnostic> {
        self.frames
            .at(&self.config.tree, &instance.module)
            .ok_or_else(|| undeclared(instance))
    }

    pub(super) fn instance_context(
        &self,
        block: &Block,
        instance: &InstanceAddr,
    ) -> Result<Context<'_, 'c>, Diagnostics> {
        let mut context = Context::new(self, self.frame_of(instance)?);
        context.element = self
            .block_keys(&context.frame, block.id)?
            .element(&Which::Known(instance.key.clone()));
        Ok(context)
    }
}

fn undeclared(instance: &InstanceAddr) -> Diagnostic {
    Diagnostic::error(format!("{instance} is not declared in the files"))
}

/// For a provider that only the state names.
fn nowhere(provider: &ProviderRef) -> Location {
    let text = format!("provider {provider} has no block");
    let span = 0..text.len();
    Location {
        file: trueup_core::SourceFile::new("(state)".into(), text).into(),
        span,
    }
}
