//! Arithmetic, comparison, logic and the conditional.

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Conditional, Expression, ObjectKey, UnaryOp, UnaryOperator,
};

use super::Evaluator;
use crate::error::{Error, Result};
use crate::{Number, Type, Value, convert, members_of, span_of, stand_in, unify};

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, operation: &UnaryOp) -> Result<Value> {
        let ty = match *operation.operator {
            UnaryOperator::Neg => Type::Number,
            UnaryOperator::Not => Type::Bool,
        };
        let operand = self.eval_as(&operation.expr, &ty, "operand")?;
        let result = match (operand.as_number(), operand.as_bool()) {
            (Some(number), _) => number.negated()?.into(),
            (_, Some(flag)) => (!flag).into(),
            _ => Value::unknown(ty),
        };
        Ok(result.sensitive_if(operand.is_sensitive()))
    }

    pub(super) fn binary(&mut self, operation: &BinaryOp) -> Result<Value> {
        match *operation.operator {
            BinaryOperator::Eq => self.equality(operation, true),
            BinaryOperator::NotEq => self.equality(operation, false),
            BinaryOperator::And => self.logic(operation, false),
            BinaryOperator::Or => self.logic(operation, true),
            BinaryOperator::Less => self.numeric(operation, |a, b| Ok(a < b), Type::Bool),
            BinaryOperator::LessEq => self.numeric(operation, |a, b| Ok(a <= b), Type::Bool),
            BinaryOperator::Greater => self.numeric(operation, |a, b| Ok(a > b), Type::Bool),
            BinaryOperator::GreaterEq => self.numeric(operation, |a, b| Ok(a >= b), Type::Bool),
            BinaryOperator::Plus => self.numeric(operation, Number::plus, Type::Number),
            BinaryOperator::Minus => self.numeric(operation, Number::minus, Type::Number),
            BinaryOperator::Mul => self.numeric(operation, Number::times, Type::Number),
            BinaryOperator::Div => self.numeric(operation, Number::divided_by, Type::Number),
            BinaryOperator::Mod => self.numeric(operation, Number::remainder, Type::Number),
        }
    }

    fn equality(&mut self, operation: &BinaryOp, wanted: bool) -> Result<Value> {
        let (left, right) = (
            self.eval(&operation.lhs_expr)?,
            self.eval(&operation.rhs_expr)?,
        );
        let result = left
            .equals(&right)
            .map_or(Value::unknown(Type::Bool), |equal| (equal == wanted).into());
        Ok(result.sensitive_if(left.has_sensitive() || right.has_sensitive()))
    }

    fn numeric<T: Into<Value>>(
        &mut self,
        operation: &BinaryOp,
        apply: fn(&Number, &Number) -> Result<T>,
        returns: Type,
    ) -> Result<Value> {
        let left = self.eval_as(&operation.lhs_expr, &Type::Number, "operand")?;
        let right = self.eval_as(&operation.rhs_expr, &Type::Number, "operand")?;
        let result = match left.as_number().zip(right.as_number()) {
            Some((left, right)) => apply(left, right)?.into(),
            None => Value::unknown(returns),
        };
        Ok(result.sensitive_if(left.is_sensitive() || right.is_sensitive()))
    }

    /// An operand equal to `decisive` settles the result even if the other one fails, so
    /// `x != null && x.a` is safe.
    fn logic(&mut self, operation: &BinaryOp, decisive: bool) -> Result<Value> {
        let left = self.logic_operand(&operation.lhs_expr)?;
        let right = self.logic_operand(&operation.rhs_expr)?;
        let any = |test: &dyn Fn(&Value) -> bool| left.iter().chain(&right).any(test);
        let sensitive = any(&Value::is_sensitive);
        // To `&&`, null is as good as false.
        if any(&|value| !value.is_unknown() && value.as_bool().unwrap_or(false) == decisive) {
            return Ok(Value::from(decisive).sensitive_if(sensitive));
        }
        let is_unknown = any(&Value::is_unknown);
        for operand in [Ok(left?), right] {
            match operand {
                Err(error) if !(is_unknown && error.is_catchable()) => return Err(error),
                Ok(value) if value.is_null() && !is_unknown => {
                    return Err(Error::invalid("an operand of `||` is null"));
                }
                _ => {}
            }
        }
        Ok(if is_unknown {
            Value::unknown(Type::Bool)
        } else {
            (!decisive).into()
        }
        .sensitive_if(sensitive))
    }

    /// The outer error is a wrong type, which always counts. The inner one may turn out not to.
    fn logic_operand(&mut self, expr: &Expression) -> Result<Result<Value>> {
        match self.eval(expr) {
            Ok(value) => convert(&self.fitted(value, &Type::Bool), &Type::Bool)
                .map(Ok)
                .map_err(|error| error.context("invalid operand").at(span_of(expr))),
            failed => Ok(failed),
        }
    }

    pub(super) fn conditional(&mut self, conditional: &Conditional) -> Result<Value> {
        let condition = self.eval_as(&conditional.cond_expr, &Type::Bool, "condition")?;
        let choice = condition.as_bool();
        let yes = self.branch(&conditional.true_expr, choice)?;
        let no = self.branch(&conditional.false_expr, choice.map(|flag| !flag))?;
        let ty = match result_type(&yes, &no) {
            Err(_) if self.reshapes && (stand_in::is_in(&yes) || stand_in::is_in(&no)) => Type::Any,
            ty => ty?,
        };
        let result = match choice {
            Some(flag) => convert(if flag { &yes } else { &no }, &ty)?,
            None => Value::unknown(ty),
        };
        Ok(
            result
                .sensitive_if(condition.is_sensitive() || yes.is_sensitive() || no.is_sensitive()),
        )
    }

    /// Unless the branch is chosen, a part of it that fails becomes unknown, and the rest still
    /// has a say in the result's type.
    fn branch(&mut self, expr: &Expression, chosen: Option<bool>) -> Result<Value> {
        match expr {
            _ if chosen == Some(true) => self.eval(expr),
            Expression::Parenthesis(inner) => self.branch(inner.inner(), chosen),
            Expression::Array(items) => {
                let mut parts = crate::limits::Parts::default();
                let items = items
                    .iter()
                    .map(|item| parts.hold(self.branch(item, chosen)?));
                items.collect::<Result<Vec<_>>>().map(Value::tuple)
            }
            _ if let Some(members) = members_of(expr)
                && members.iter().all(|(key, _)| literal_key(key).is_some()) =>
            {
                let named = members
                    .into_iter()
                    .filter_map(|(key, value)| Some((literal_key(key)?, value)));
                let mut parts = crate::limits::Parts::default();
                named
                    .map(|(name, value)| Ok((name, parts.hold(self.branch(value, chosen)?)?)))
                    .collect::<Result<Vec<_>>>()
                    .map(Value::object)
            }
            _ => self.eval(expr).or_else(|error| {
                if chosen.is_none() && !error.is_catchable() {
                    return Err(error);
                }
                let is_text =
                    matches!(expr, Expression::StringTemplate(template) if template.len() > 1);
                Ok(Value::unknown(if is_text {
                    Type::String
                } else {
                    Type::Any
                }))
            }),
        }
    }
}

fn literal_key(key: &ObjectKey) -> Option<&str> {
    match key {
        ObjectKey::Ident(name) => Some(name.as_str()),
        ObjectKey::Expression(expr) => expr.as_str(),
    }
}

fn result_type(yes: &Value, no: &Value) -> Result<Type> {
    match (yes.ty(), no.ty()) {
        (Type::Any, other) if yes.is_null() => Ok(other),
        (other, Type::Any) if no.is_null() => Ok(other),
        (Type::Any, _) | (_, Type::Any) => Ok(Type::Any),
        (a, b) => unify(&[a.clone(), b.clone()]).ok_or_else(|| {
            let (a, b) = (a.describe(), b.describe());
            let found = if a == b {
                format!("each is {a}, but their contents differ in type")
            } else {
                format!("one is {a} and the other {b}")
            };
            Error::invalid(format!(
                "the two results of a conditional must have one type: {found}"
            ))
        }),
    }
}
