//! The place that an expression is evaluated in, and what its names mean there.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use sha2::{Digest, Sha256};
use trueup_core::Diagnostic;
use trueup_lang::{Error, ErrorKind, Files, Reference, Resolved, Scope, Type, Value, stand_in};

use super::frame::Frame;
use super::{Evaluator, Failure, Outcome, Phase};
use crate::module::{Condition, Referent};
use crate::source::Expr;
use crate::tree::BlockId;

#[derive(Clone)]
pub(crate) struct Context<'e, 'c> {
    evaluator: &'e Evaluator<'c>,
    pub(super) frame: Rc<Frame>,
    /// `count.index` or `each.key`, and `each.value`.
    pub(super) element: (Value, Value),
    /// `self`, and the iterators of enclosing `dynamic` blocks, innermost last.
    bound: Vec<(&'e str, Value)>,
    /// In a variable's validation, variables are read without being validated.
    pub(super) validating: bool,
    /// What is being evaluated may turn out not to exist, so its expressions may be ones that only
    /// work when it does. One that fails is unknown.
    pub(crate) speculative: bool,
}

impl<'e, 'c> Context<'e, 'c> {
    pub(super) fn new(evaluator: &'e Evaluator<'c>, frame: Rc<Frame>) -> Self {
        let element = (Value::unknown(Type::Any), Value::unknown(Type::Any));
        Self {
            evaluator,
            frame,
            element,
            bound: Vec::new(),
            validating: false,
            speculative: false,
        }
    }

    pub(crate) fn binding(&self, name: &'e str, value: Value) -> Self {
        let mut inner = self.clone();
        inner.bound.push((name, value));
        inner
    }

    pub(crate) fn is_untrusted(&self) -> bool {
        self.evaluator.config.untrusted
    }

    pub(crate) fn is_trial(&self) -> bool {
        self.evaluator.config.is_trial()
    }

    /// In a trial, a stand-in in the shape of this type.
    pub(crate) fn fitted(&self, value: Value, ty: &Type) -> Value {
        match self.is_trial() {
            true => stand_in::fit(&value, ty),
            false => value,
        }
    }

    /// What `for_each` is given, where a stand-in may have been taken for text.
    pub(crate) fn eval_collection(&self, expr: &Expr) -> Outcome<Value> {
        let value = self.eval(expr)?;
        Ok(match value.as_str() {
            Some(_) => self.fitted(value, &Type::list(Type::Any)),
            None => value,
        })
    }

    fn reads_stand_in(&self, expr: &Expr) -> bool {
        let lookup = Lookup {
            context: self,
            expr,
            failures: RefCell::default(),
            uuids: Cell::new(0),
        };
        let is_stand_in = |reference: &Reference| {
            lookup.value(reference).is_ok_and(|(value, consumed)| {
                let mut rest = reference.steps[consumed..].iter();
                let read = rest.try_fold(value.clone(), |value, step| value.step(step).ok());
                stand_in::is_in(&read.unwrap_or(value))
            })
        };
        trueup_lang::references(&expr.tree).iter().any(is_stand_in)
    }

    pub(crate) fn texts(&self) -> Option<std::sync::Arc<crate::Texts>> {
        self.evaluator.config.texts.clone()
    }

    pub(crate) fn eval(&self, expr: &Expr) -> Outcome<Value> {
        let lookup = Lookup {
            context: self,
            expr,
            failures: RefCell::default(),
            uuids: Cell::new(0),
        };
        let result = trueup_lang::evaluate(&expr.tree, &lookup);
        if self.speculative
            && result
                .as_ref()
                .is_err_and(|error| error.kind == ErrorKind::Invalid)
        {
            return Ok(Value::unknown(Type::Any));
        }
        result.map_err(|error| {
            let mut failures = lookup.failures.take();
            let ticket = error.span.as_ref().map_or(usize::MAX, |span| span.start);
            if error.kind == ErrorKind::Reported && ticket < failures.len() {
                return failures.swap_remove(ticket);
            }
            let place = expr.place(error.span.clone());
            let text = place.file.text.get(place.span).unwrap_or_default();
            let unsupported = error.kind == ErrorKind::Fatal && text.starts_with("provider::");
            Failure {
                problems: expr.diagnose(error).into(),
                unsupported,
            }
        })
    }

    /// The result may be unknown, but is not null.
    pub(crate) fn eval_as(&self, expr: &Expr, ty: &Type) -> Outcome<Value> {
        let value = self.eval(expr)?;
        if value.is_null() {
            return Err(expr
                .error(format!("{} is required, but this is null", ty.describe()))
                .into());
        }
        Ok(trueup_lang::convert(&self.fitted(value, ty), ty)
            .map_err(|error| expr.diagnose(error))?)
    }

    /// Fails with each condition that is false. One that is unknown passes for now, and one about
    /// a stand-in passes, since it says nothing about the real value.
    pub(super) fn check(
        &self,
        conditions: &[Condition],
        subject: impl Fn() -> String,
    ) -> Outcome<()> {
        let (mut problems, mut undecided) = (Vec::new(), None);
        for condition in conditions {
            match self.eval_as(&condition.test, &Type::Bool) {
                _ if self.is_trial() && self.reads_stand_in(&condition.test) => {}
                Ok(holds) if holds.as_bool() == Some(false) => {
                    let message = self
                        .eval_as(&condition.message, &Type::String)
                        .unwrap_or_else(|_| Value::null());
                    let text = match message.as_str() {
                        _ if message.is_sensitive() => {
                            "its message is not shown, as it holds a sensitive value"
                        }
                        Some(text) => text.trim(),
                        None => "the condition is false",
                    };
                    problems.push(condition.test.error(format!("{}: {text}", subject())));
                }
                Ok(_) => {}
                // The caller may let this one pass, so it must not hide a later one that is false.
                Err(failure) if failure.unsupported => undecided = undecided.or(Some(failure)),
                Err(failure) if problems.is_empty() => return Err(undecided.unwrap_or(failure)),
                Err(_) => {}
            }
        }
        if problems.is_empty() {
            return undecided.map_or(Ok(()), Err);
        }
        Err(Failure {
            problems: trueup_core::Diagnostics(problems),
            unsupported: false,
        })
    }
}

/// The scope of one evaluation.
struct Lookup<'a, 'e, 'c> {
    context: &'a Context<'e, 'c>,
    expr: &'a Expr,
    /// Failures of the values that were read, which have places of their own. The language may
    /// drop some, so the error that stands for one carries its position here as its span.
    failures: RefCell<Vec<Failure>>,
    uuids: Cell<u64>,
}

impl Lookup<'_, '_, '_> {
    fn value(&self, reference: &Reference) -> Outcome<(Value, usize)> {
        let Context {
            evaluator,
            frame,
            element,
            bound,
            validating,
            ..
        } = self.context;
        if let Some((_, value)) = bound.iter().rfind(|(name, _)| *name == reference.root) {
            return Ok((value.clone(), 0));
        }
        let config = evaluator.config;
        let node = &config.tree[frame.node];
        let here = || self.expr.place(Some(reference.span.clone()));
        let (referent, consumed) = node
            .module
            .referent(reference)
            .map_err(|problem| problem.at(here()))?;
        let rest = &reference.steps[consumed..];
        let further = |(value, more): (Value, usize)| (value, consumed + more);
        let value = match referent {
            Referent::Variable(name) if *validating => evaluator.argument(frame, name)?,
            Referent::Variable(name) => evaluator.variable(frame, name)?,
            Referent::Local(name) => evaluator.local(frame, name)?,
            Referent::Call(name) => {
                return evaluator
                    .call(frame, node.children[name], rest)
                    .map(further);
            }
            Referent::Resource(position) => {
                let block = BlockId {
                    node: frame.node,
                    position,
                };
                return evaluator.block(frame, block, rest, here).map(further);
            }
            Referent::Ephemeral(name) if config.is_trial() => stand_in::object(name),
            Referent::Ephemeral(name) => {
                let error = Diagnostic::error(format!(
                    "`ephemeral.{name}` is needed here, and ephemeral resources are not supported"
                ));
                return Err(Failure::unsupported(
                    error
                        .at(here())
                        .help("pass the value in as a sensitive variable"),
                ));
            }
            Referent::CountIndex | Referent::EachKey => element.0.clone(),
            Referent::EachValue => element.1.clone(),
            Referent::Own => Value::unknown(Type::Any),
            Referent::ModulePath if !node.folder.as_os_str().is_empty() => {
                Value::string(node.folder.to_string_lossy())
            }
            Referent::ModulePath | Referent::RootPath => ".".into(),
            Referent::WorkingFolder => Value::string(config.disk.root().to_string_lossy()),
            Referent::Workspace => config.workspace.as_str().into(),
            Referent::Applying => matches!(evaluator.phase, Phase::Apply { .. }).into(),
        };
        Ok((value, consumed))
    }
}

impl Scope for Lookup<'_, '_, '_> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Error> {
        match self.value(reference) {
            Ok((value, consumed)) => Ok(Resolved { value, consumed }),
            Err(failure) => {
                let mut failures = self.failures.borrow_mut();
                failures.push(failure);
                Err(Error::reported().at(failures.len() - 1..failures.len()))
            }
        }
    }

    fn files(&self) -> Option<&dyn Files> {
        Some(&self.context.evaluator.config.disk)
    }

    fn timestamp(&self) -> Option<jiff::Timestamp> {
        match self.context.evaluator.phase {
            Phase::Plan => None,
            Phase::Apply { now, .. } => now.try_into().ok(),
        }
    }

    fn plan_timestamp(&self) -> Option<jiff::Timestamp> {
        self.timestamp()
    }

    /// Drawn from the seed and the place of the call, so that evaluating again gives the same.
    fn uuid(&self) -> Option<String> {
        let Phase::Apply { seed, .. } = self.context.evaluator.phase else {
            return None;
        };
        let Context {
            frame,
            element,
            bound,
            ..
        } = self.context;
        let keys: Vec<_> = bound
            .iter()
            .map(|(_, iterator)| iterator.attribute("key").ok())
            .collect();
        let location = &self.expr.location;
        let call = self.uuids.replace(self.uuids.get() + 1);
        let place = (
            seed,
            &frame.address,
            &element.0,
            keys,
            &location.file.name,
            &location.span,
            call,
        );
        let bytes = *Sha256::digest(format!("{place:?}")).first_chunk()?;
        Some(
            uuid::Builder::from_random_bytes(bytes)
                .into_uuid()
                .to_string(),
        )
    }

    fn keeps_sensitive(&self) -> bool {
        self.context.is_untrusted()
    }

    fn takes_stand_ins(&self) -> bool {
        self.context.is_trial()
    }
}
