//! The values of variables, locals and modules, each worked out once for a module instance.

use std::rc::Rc;

use trueup_core::{Diagnostic, Diagnostics, ModuleStep};
use trueup_lang::{Step, Type, Value, stand_in};

use super::expansion::Keys;
use super::frame::{Frame, Which};
use super::{Context, Evaluator, Failure, Outcome};
use crate::tree::{NodeId, ROOT};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot<'c> {
    Argument(&'c str),
    Variable(&'c str),
    Local(&'c str),
    Output(&'c str),
    /// All the outputs of this instance.
    Outputs,
    /// All the instances of a module that this one calls.
    Call(NodeId),
    /// All the instances of the resource or data block at this position.
    Block(usize),
}

impl<'c> Evaluator<'c> {
    pub(super) fn remember(
        &self,
        frame: &Frame,
        slot: Slot<'c>,
        work: impl FnOnce() -> Outcome<Value>,
    ) -> Outcome<Value> {
        let key = (frame.id, slot);
        self.values.get(key, &self.clock, || {
            self.budget.check()?;
            self.budget.keep(key, work)
        })
    }

    pub(crate) fn check_root_variables(&self) -> Diagnostics {
        let names = self.config.tree[ROOT].module.variables.keys();
        let failures = names.filter_map(|name| self.variable(&self.frames.root, name).err());
        Diagnostics(
            failures
                .filter(|failure| !failure.unsupported)
                .flat_map(|failure| failure.problems.0)
                .collect(),
        )
    }

    pub(super) fn argument(&self, frame: &Rc<Frame>, name: &'c str) -> Outcome<Value> {
        let tree = &self.config.tree;
        let (Some(parent), Some((_, call))) = (&frame.parent, tree.caller(frame.node)) else {
            return match self.config.unset.get(name) {
                Some(problem) => Err(Failure::unsupported(problem.clone())),
                None => Ok(self.config.inputs[name].clone()),
            };
        };
        self.remember(frame, Slot::Argument(name), || {
            let variable = &tree[frame.node].module.variables[name];
            let Some(expr) = call.arguments.get(name) else {
                return Ok(variable.default.clone().unwrap_or_else(Value::null));
            };
            let mut context = Context::new(self, parent.clone());
            if frame.which != Which::Unknown {
                context.element = self.call_keys(parent, frame.node)?.element(&frame.which);
            }
            let mut given = context.eval(expr)?;
            if let Some(constraint) = variable
                .constraint
                .as_ref()
                .filter(|_| self.config.is_trial())
            {
                given = constraint.fit(&given);
            }
            variable.accept(given).map_err(|error| {
                let message = format!("{}: {}", invalid_value(frame, name), error.message);
                Diagnostic {
                    help: error.help,
                    ..expr.error(message)
                }
                .into()
            })
        })
    }

    pub(super) fn variable(&self, frame: &Rc<Frame>, name: &'c str) -> Outcome<Value> {
        let tree = &self.config.tree;
        let validations = &tree[frame.node].module.variables[name].validations;
        if validations.is_empty() {
            return self.argument(frame, name);
        }
        self.remember(frame, Slot::Variable(name), || {
            let value = self.argument(frame, name)?;
            let mut context = Context::new(self, frame.clone());
            context.validating = true;
            match context.check(validations, || invalid_value(frame, name)) {
                Err(failure) if self.lacks_variable(&failure) => Err(failure),
                // Terraform still runs the validation; the value itself needs nothing of it.
                Err(failure) if failure.unsupported => Ok(value),
                Err(mut failure) => {
                    // The fix is in the caller, and the module may not even be the user's.
                    let passed = tree
                        .caller(frame.node)
                        .and_then(|(_, call)| call.arguments.get(name));
                    for problem in &mut failure.problems.0 {
                        if let (Some(passed), Some(rule)) = (passed, &problem.location) {
                            problem
                                .help
                                .get_or_insert_with(|| format!("the rule is at {rule}"));
                            problem.location = Some(passed.location.clone());
                        }
                    }
                    Err(failure)
                }
                Ok(()) => Ok(value),
            }
        })
    }

    pub(super) fn local(&self, frame: &Rc<Frame>, name: &'c str) -> Outcome<Value> {
        self.remember(frame, Slot::Local(name), || {
            Context::new(self, frame.clone())
                .eval(&self.config.tree[frame.node].module.locals[name].value)
        })
    }

    pub(super) fn output(&self, frame: &Rc<Frame>, name: &'c str) -> Outcome<Value> {
        self.remember(frame, Slot::Output(name), || {
            let output = &self.config.tree[frame.node].module.outputs[name];
            let context = Context::new(self, frame.clone());
            context.check(&output.preconditions, || {
                format!(
                    "a precondition of output `{name}`{} failed",
                    of_module(&frame.address)
                )
            })?;
            let value = context.eval(&output.value)?.sensitive_if(output.sensitive);
            match &output.constraint {
                Some(constraint) => Ok(constraint
                    .apply(&value)
                    .map_err(|error| output.value.diagnose(error))?),
                None => Ok(value),
            }
        })
    }

    /// `module.NAME` and as many of the steps after it as it takes to name one output, so that the
    /// others, which may not be ready, are left alone. Returns the number of steps taken.
    pub(super) fn call(
        &self,
        parent: &Rc<Frame>,
        node: NodeId,
        steps: &[Step],
    ) -> Outcome<(Value, usize)> {
        let keys = self.call_keys(parent, node)?;
        let (key, taken) = match (&*keys, steps.first().and_then(|step| keys.find(step))) {
            (Keys::Single, _) => (None, 0),
            (_, Some(key)) => (Some(key), 1),
            // No instance is picked, so only the index can be wrong: no output is needed to say so.
            (Keys::Count(_), None) if matches!(steps, [Step::Index(index), ..] if index.as_number().is_some()) =>
            {
                return Ok((keys.gather(|_| Ok(Value::unknown(Type::Any)))?, 0));
            }
            (_, None) => {
                let all = || keys.gather(|key| self.all_outputs(&self.enter(parent, node, key)?));
                return Ok((self.remember(parent, Slot::Call(node), all)?, 0));
            }
        };
        let frame = self.enter(parent, node, key)?;
        let outputs = &self.config.tree[node].module.outputs;
        match steps
            .get(taken)
            .and_then(step_name)
            .and_then(|name| outputs.get_key_value(name))
        {
            Some((name, _)) => Ok((self.output(&frame, name)?, taken + 1)),
            None => Ok((self.all_outputs(&frame)?, taken)),
        }
    }

    /// An output that needs something unsupported only counts if some expression names it.
    fn all_outputs(&self, frame: &Rc<Frame>) -> Outcome<Value> {
        if self.config.tree[frame.node].module.is_missing {
            let module = trueup_core::Target::Module(frame.address.clone());
            return Ok(stand_in::object(&module.to_string()));
        }
        self.remember(frame, Slot::Outputs, || {
            let names = self.config.tree[frame.node].module.outputs.keys();
            let outputs = names.map(|name| match self.output(frame, name) {
                Err(failure) if failure.unsupported && !self.is_picked(frame, name) => {
                    Ok((name.as_str(), Value::unknown(Type::Any)))
                }
                outcome => Ok((name.as_str(), outcome?)),
            });
            outputs.collect::<Outcome<Vec<_>>>().map(Value::object)
        })
    }

    fn is_picked(&self, frame: &Frame, output: &str) -> bool {
        frame
            .parent
            .as_ref()
            .is_some_and(|caller| self.config.mentions.has_word_in(caller.node, output))
    }
}

pub(super) fn step_name(step: &Step) -> Option<&str> {
    match step {
        Step::Attribute(name) => Some(name),
        Step::Index(key) => key.as_str(),
    }
}

fn of_module(address: &[ModuleStep]) -> String {
    match address {
        [] => String::new(),
        steps => format!(" of {}", trueup_core::Target::Module(steps.to_vec())),
    }
}

fn invalid_value(frame: &Frame, name: &str) -> String {
    format!(
        "invalid value for variable `{name}`{}",
        of_module(&frame.address)
    )
}
