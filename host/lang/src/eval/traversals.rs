//! References, and chains of attributes, indexes and splats.

use hcl_edit::expr::{Expression, TraversalOperator};
use hcl_edit::{Decorated, Span as _};

use super::Evaluator;
use crate::error::{Error, Result, did_you_mean};
use crate::references::static_step;
use crate::{Kind, Reference, Span, Step, Type, Value, convert, stand_in};

type Operators = [Decorated<TraversalOperator>];

impl Evaluator<'_> {
    pub(super) fn traversal(&mut self, root: &Expression, operators: &Operators) -> Result<Value> {
        let Some(name) = root.as_variable() else {
            let value = self.eval(root)?;
            return self.follow(value, operators);
        };
        match self
            .bound
            .iter()
            .rfind(|(bound, _)| **bound == *name.as_str())
        {
            Some((_, value)) => self.follow(value.clone(), operators),
            None if self.template_depth > 0 => {
                let help = did_you_mean(name, self.bound.iter().map(|(bound, _)| &**bound));
                let message = format!(
                    "the template's variables do not include {:?}",
                    name.as_str()
                );
                Err(Error::invalid(message).with_help(help).at(root.span()))
            }
            None => self.reference(name, root.span().unwrap_or_default(), operators),
        }
    }

    fn reference(&mut self, root: &str, mut span: Span, operators: &Operators) -> Result<Value> {
        let mut steps = Vec::new();
        // The first key that the scope is not shown, kept so that it is evaluated only once.
        let mut withheld = None;
        for operator in operators {
            match self.step(operator)? {
                Some(Step::Index(key))
                    if key.is_sensitive()
                        || key.as_str().is_none() && key.as_number().is_none() =>
                {
                    withheld = Some(Step::Index(key));
                    break;
                }
                Some(step) => steps.push(step),
                None => break,
            }
            span.end = operator.span().map_or(span.end, |own| own.end);
        }
        let reference = Reference {
            root: root.into(),
            steps,
            span,
        };
        let resolved = self
            .scope
            .resolve(&reference)
            .map_err(|error| error.at(reference.span.clone()))?;
        let mut value = resolved.value;
        for (step, operator) in reference
            .steps
            .iter()
            .chain(&withheld)
            .zip(operators)
            .skip(resolved.consumed)
        {
            value = self.take_step(&value, step, operator)?;
        }
        self.follow(
            value,
            &operators[reference.steps.len() + usize::from(withheld.is_some())..],
        )
    }

    /// `None` for a splat.
    fn step(&mut self, operator: &TraversalOperator) -> Result<Option<Step>> {
        match operator {
            TraversalOperator::Index(key) => Ok(Some(Step::Index(self.eval(key)?))),
            other => Ok(static_step(other)),
        }
    }

    fn take_step(
        &mut self,
        value: &Value,
        step: &Step,
        operator: &Decorated<TraversalOperator>,
    ) -> Result<Value> {
        self.sensitive_seen += usize::from(value.is_sensitive());
        value.step(step).or_else(|error| {
            let made_up = self.reshapes.then(|| stand_in::step(value, step));
            made_up.flatten().ok_or_else(|| error.at(operator.span()))
        })
    }

    fn follow(&mut self, mut value: Value, mut operators: &Operators) -> Result<Value> {
        while let Some((operator, rest)) = operators.split_first() {
            operators = rest;
            if let Some(step) = self.step(operator)? {
                value = self.take_step(&value, &step, operator)?;
                continue;
            }
            // `.*` takes in only the dotted steps after it; `[*]` takes in everything.
            let is_dotted = |next: &&Decorated<TraversalOperator>| {
                matches!(
                    next.value(),
                    TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
                )
            };
            let reach = match operator.value() {
                TraversalOperator::AttrSplat(_) => rest.iter().take_while(is_dotted).count(),
                _ => rest.len(),
            };
            operators = &rest[reach..];
            self.sensitive_seen += usize::from(value.is_sensitive());
            let results = stacker::maybe_grow(1 << 20, 8 << 20, || {
                self.splat(&value.unmarked(), &rest[..reach])
            });
            value = results
                .and_then(Value::within_limits)
                .map_err(|error| error.concealed_if(value.is_sensitive()).at(operator.span()))?
                .sensitive_if(value.is_sensitive());
        }
        Ok(value)
    }

    fn splat(&mut self, source: &Value, each: &Operators) -> Result<Value> {
        let mut follow = |item: &Value| self.follow(item.clone(), each);
        match source.kind() {
            Kind::Null(ty) if ty.is_sequence() => Err(Error::invalid(
                "a splat cannot be applied to a null list, set or tuple",
            )),
            Kind::Null(_) => Ok(Value::tuple([])),
            Kind::Unknown(Type::List(element) | Type::Set(element)) => Ok(Value::unknown(
                Type::list(follow(&Value::unknown(Type::clone(element)))?.ty()),
            )),
            _ if source.has_unknown_length() => Ok(Value::unknown(Type::Any)),
            Kind::List(items) | Kind::Set(items) if items.is_empty() => {
                let element = Value::unknown(source.ty().element().cloned().unwrap_or(Type::Any));
                Ok(Value::list(
                    follow(&element).map_or(Type::Any, |result| result.ty()),
                    [],
                ))
            }
            Kind::List(items) | Kind::Set(items) => {
                let results = items.iter().map(follow).collect::<Result<Vec<_>>>()?;
                convert(&Value::tuple(results), &Type::list(Type::Any))
            }
            Kind::Tuple(items) => items
                .iter()
                .map(follow)
                .collect::<Result<Vec<_>>>()
                .map(Value::tuple),
            _ => Ok(Value::tuple([follow(source)?])),
        }
    }
}
