//! Strings with interpolations and directives.

use std::collections::BTreeMap;

use hcl_edit::template::{Directive, Element, Template};

use super::Evaluator;
use super::loops::Taint;
use crate::error::{Error, ErrorKind, Result};
use crate::{Name, Type, Value, limits, parse_template};

impl Evaluator<'_> {
    pub(super) fn template(&mut self, template: &Template) -> Result<Value> {
        if let Some(Element::Interpolation(only)) = template.as_single_element() {
            return self.eval(&only.expr);
        }
        let (mut text, mut taint) = (String::new(), Taint::default());
        self.write(template, &mut text, &mut taint)?;
        Ok(taint.apply(text.into(), Type::String))
    }

    fn write(&mut self, template: &Template, text: &mut String, taint: &mut Taint) -> Result<()> {
        for element in template.iter() {
            match element {
                Element::Literal(literal) => limits::push(text, literal)?,
                Element::Interpolation(interpolation) => {
                    let part = self.eval_as(&interpolation.expr, &Type::String, "interpolation")?;
                    taint.note(&part);
                    limits::push(text, part.as_str().unwrap_or_default())?;
                }
                Element::Directive(directive) => self.write_directive(directive, text, taint)?,
            }
        }
        Ok(())
    }

    fn write_directive(
        &mut self,
        directive: &Directive,
        text: &mut String,
        taint: &mut Taint,
    ) -> Result<()> {
        match directive {
            Directive::If(directive) => {
                let condition =
                    self.eval_as(&directive.if_expr.cond_expr, &Type::Bool, "condition")?;
                taint.note(&condition);
                match (condition.as_bool(), &directive.else_expr) {
                    (Some(true), _) => self.write(&directive.if_expr.template, text, taint),
                    (Some(false), Some(otherwise)) => self.write(&otherwise.template, text, taint),
                    _ => Ok(()),
                }
            }
            Directive::For(directive) => {
                let node = &directive.for_expr;
                self.for_each(
                    (node.key_var.as_ref(), &node.value_var),
                    &node.collection_expr,
                    taint,
                    |this, taint| this.write(&node.template, text, taint),
                )
            }
        }
    }

    /// Renders a template that sees only `variables`. An error names its line in `source`.
    pub(crate) fn render(
        &mut self,
        source: &str,
        variables: &BTreeMap<Name, Value>,
    ) -> Result<Value> {
        limits::check(
            self.template_depth + 1,
            limits::TEMPLATE_DEPTH,
            "templates within templates",
        )?;
        let outer = std::mem::replace(&mut self.bound, variables.clone().into_iter().collect());
        self.template_depth += 1;
        let result = parse_template(source)
            .map_err(|error| Error {
                kind: ErrorKind::Invalid,
                ..error
            })
            .and_then(|template| self.eval(&template));
        self.template_depth -= 1;
        self.bound = outer;
        result.map_err(|mut error| {
            let offset = error.span.take().map_or(0, |span| span.start);
            let line = 1 + source
                .bytes()
                .take(offset)
                .filter(|byte| *byte == b'\n')
                .count();
            error.context(format_args!("line {line} of the template"))
        })
    }
}
