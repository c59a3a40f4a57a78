//! The names that an expression uses, found without evaluating it.

use hcl_edit::expr::{Expression, ForExpr, TraversalOperator};
use hcl_edit::template::ForTemplateExpr;
use hcl_edit::visit::{self, Visit};
use hcl_edit::{Decorated, Ident, Span as _};

use crate::{Constants, Reference, Step, Value, evaluate};

/// Every reference in `expr`, apart from those to the variables of its own `for` loops.
pub fn references(expr: &Expression) -> Vec<Reference> {
    let mut finder = Finder::default();
    finder.visit_expr(expr);
    finder.found
}

/// The expression as a reference, if that is all it is: for `depends_on`, `moved` and the like.
pub fn as_reference(expr: &Expression) -> Option<Reference> {
    let steps = expr
        .as_traversal()
        .map_or(0, |traversal| traversal.operators.len());
    leading_reference(expr).filter(|reference| reference.steps.len() == steps)
}

fn leading_reference(expr: &Expression) -> Option<Reference> {
    let (root, operators) = match expr {
        Expression::Traversal(traversal) => (&traversal.expr, &traversal.operators[..]),
        other => (other, &[][..]),
    };
    let name = root.as_variable()?;
    let steps: Vec<_> = operators
        .iter()
        .map_while(|operator| static_step(operator))
        .collect();
    let mut span = root.span().unwrap_or_default();
    span.end = operators[..steps.len()]
        .last()
        .and_then(|last| last.span())
        .map_or(span.end, |last| last.end);
    Some(Reference {
        root: name.as_str().into(),
        steps,
        span,
    })
}

pub(crate) fn static_step(operator: &TraversalOperator) -> Option<Step> {
    match operator {
        TraversalOperator::GetAttr(name) => Some(Step::Attribute(name.as_str().into())),
        TraversalOperator::LegacyIndex(index) => Some(Step::Index(Value::from(
            i64::try_from(**index).unwrap_or(i64::MAX),
        ))),
        TraversalOperator::Index(key @ (Expression::String(_) | Expression::Number(_))) => {
            evaluate(key, &Constants).ok().map(Step::Index)
        }
        _ => None,
    }
}

#[derive(Default)]
struct Finder {
    bound: Vec<String>,
    found: Vec<Reference>,
}

impl Finder {
    fn binding(
        &mut self,
        key: Option<&Decorated<Ident>>,
        value: &Decorated<Ident>,
        body: impl FnOnce(&mut Self),
    ) {
        let outer = self.bound.len();
        self.bound.extend(
            key.into_iter()
                .chain([value])
                .map(|name| name.as_str().to_owned()),
        );
        body(self);
        self.bound.truncate(outer);
    }
}

impl Visit for Finder {
    fn visit_expr(&mut self, expr: &Expression) {
        let Some(reference) = leading_reference(expr) else {
            return visit::visit_expr(self, expr);
        };
        if !self.bound.contains(&reference.root) {
            self.found.push(reference);
        }
        for operator in expr
            .as_traversal()
            .into_iter()
            .flat_map(|traversal| &traversal.operators)
        {
            self.visit_traversal_operator(operator);
        }
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        self.visit_expr(&node.intro.collection_expr);
        self.binding(
            node.intro.key_var.as_ref(),
            &node.intro.value_var,
            |finder| {
                let condition = node.cond.as_ref().map(|cond| &cond.expr);
                node.key_expr
                    .iter()
                    .chain([&node.value_expr])
                    .chain(condition)
                    .for_each(|part| finder.visit_expr(part));
            },
        );
    }

    fn visit_for_template_expr(&mut self, node: &ForTemplateExpr) {
        self.visit_expr(&node.collection_expr);
        self.binding(node.key_var.as_ref(), &node.value_var, |finder| {
            finder.visit_template(&node.template)
        });
    }
}
