//! The walk over an expression, and the state that it carries.

use std::cell::Cell;

use hcl_edit::expr::{Expression, Object, ObjectKey};

use crate::error::{Error, Result};
use crate::{Name, Number, Scope, Type, Value, convert, limits, span_of, stand_in};

/// Evaluates `expr`, stopping at the first error.
///
/// Whatever depends on an unknown value is unknown, and whatever is made from a sensitive value
/// is sensitive. An error's span is in the text that `expr` was parsed from.
pub fn evaluate(expr: &Expression, scope: &dyn Scope) -> Result<Value> {
    Evaluator::new(scope).eval(expr)
}

thread_local! {
    /// Kept for the thread, since a scope evaluates further expressions to resolve a reference.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

pub(crate) struct Evaluator<'a> {
    pub(crate) scope: &'a dyn Scope,
    /// The variables of the enclosing loops and template, innermost last.
    pub(super) bound: Vec<(Name, Value)>,
    /// Inside a template file or string, only `bound` is visible.
    pub(super) template_depth: usize,
    pub(super) iterations: usize,
    /// How many expressions so far have had a value with a sensitive part.
    pub(super) sensitive_seen: usize,
    /// Whether a stand-in is reshaped to avoid an error. It is not inside `try` and `can`, where
    /// the files have a better answer to the error.
    pub(super) reshapes: bool,
}

impl<'a> Evaluator<'a> {
    fn new(scope: &'a dyn Scope) -> Self {
        Self {
            scope,
            bound: Vec::new(),
            template_depth: 0,
            iterations: 0,
            sensitive_seen: 0,
            reshapes: scope.takes_stand_ins(),
        }
    }

    pub(super) fn eval(&mut self, expr: &Expression) -> Result<Value> {
        let depth = DEPTH.replace(DEPTH.get() + 1);
        let result = limits::check(
            depth,
            limits::EVALUATION_DEPTH,
            "nested expressions and references",
        )
        .and_then(|()| stacker::maybe_grow(1 << 20, 8 << 20, || self.dispatch(expr)));
        DEPTH.set(depth);
        let value = result
            .and_then(Value::within_limits)
            .map_err(|error| error.at(span_of(expr)))?;
        self.sensitive_seen += usize::from(value.has_sensitive());
        Ok(value)
    }

    fn dispatch(&mut self, expr: &Expression) -> Result<Value> {
        match expr {
            Expression::Null(_) => Ok(Value::null()),
            Expression::Bool(flag) => Ok((**flag).into()),
            Expression::Number(number) => {
                // The parsed value has been through a float; the text as written is exact.
                let text = number.as_repr().map_or_else(
                    || number.value().to_string(),
                    |repr| repr.replace([' ', '\t'], ""),
                );
                text.parse::<Number>().map(Value::from)
            }
            Expression::String(text) => Ok(text.as_str().into()),
            Expression::Array(items) => {
                let mut parts = limits::Parts::default();
                let items = items.iter().map(|item| parts.hold(self.eval(item)?));
                items.collect::<Result<Vec<_>>>().map(Value::tuple)
            }
            Expression::Object(object) => self.object(object),
            Expression::StringTemplate(template) => self.template(template),
            Expression::HeredocTemplate(heredoc) => self.template(&heredoc.template),
            Expression::Parenthesis(inner) => self.eval(inner.inner()),
            Expression::Variable(_) => self.traversal(expr, &[]),
            Expression::Traversal(traversal) => {
                self.traversal(&traversal.expr, &traversal.operators)
            }
            Expression::Conditional(conditional) => self.conditional(conditional),
            Expression::FuncCall(call) => self.call(call),
            Expression::UnaryOp(operation) => self.unary(operation),
            Expression::BinaryOp(operation) => self.binary(operation),
            Expression::ForExpr(comprehension) => self.comprehension(comprehension),
        }
    }

    /// Evaluates something that must be a `ty` and not null. `role` names it in errors.
    pub(super) fn eval_as(&mut self, expr: &Expression, ty: &Type, role: &str) -> Result<Value> {
        let value = self.eval(expr)?;
        let converted = if value.is_null() {
            Err(Error::invalid(format!(
                "{} is required, but this is null",
                ty.describe()
            )))
        } else {
            convert(&self.fitted(value, ty), ty)
        };
        converted.map_err(|error| {
            error
                .context(format_args!("invalid {role}"))
                .at(span_of(expr))
        })
    }

    pub(super) fn fitted(&self, value: Value, ty: &Type) -> Value {
        match self.reshapes {
            true => stand_in::fit(&value, ty),
            false => value,
        }
    }

    fn object(&mut self, object: &Object) -> Result<Value> {
        let (mut attributes, mut parts) = (Vec::new(), limits::Parts::default());
        let (mut known, mut sensitive) = (true, false);
        for (key, value) in object.iter() {
            let key = match key {
                ObjectKey::Ident(name) => name.as_str().into(),
                ObjectKey::Expression(Expression::Null(_)) => "null".into(),
                ObjectKey::Expression(key) => self.eval_as(key, &Type::String, "key")?,
            };
            let value = parts.hold(self.eval(value.expr())?)?;
            sensitive |= key.is_sensitive();
            known &= !key.is_unknown();
            attributes.extend(key.as_str().map(|name| (Name::from(name), value)));
        }
        Ok(if known {
            Value::object(attributes)
        } else {
            Value::unknown(Type::Any)
        }
        .sensitive_if(sensitive))
    }
}
