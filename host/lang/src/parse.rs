//! Parsing, with the literal text of templates put into its final form.
//!
//! hcl-edit leaves `~` to its callers, does not decode escapes inside a quoted string's
//! directives, and strips a heredoc's indent by other rules than Terraform's. So each literal is
//! read again from the source here, and the evaluator only has to join the pieces.

use hcl_edit::expr::{Expression, Object, ObjectKey};
use hcl_edit::structure::Body;
use hcl_edit::template::{Directive, Element, ForTemplateExpr, StringTemplate, Strip, Template};
use hcl_edit::visit_mut::{self, VisitMut};
use hcl_edit::{Span as _, Spanned, parser};

use crate::error::{Error, Result, Span};
use crate::long_objects;

/// Parses a file. Only trees from this crate's parsers evaluate as they do in Terraform.
pub fn parse_body(source: &str) -> Result<Body> {
    let parsed = long_objects::parse_body(source).map_or_else(|| parser::parse_body(source), Ok);
    let mut body = parsed.map_err(|error| {
        unclosed_string(&error, source).unwrap_or_else(|| syntax_error(&error, source))
    })?;
    Literals::repair(source, |literals| literals.visit_body_mut(&mut body))?;
    Ok(body)
}

/// Parses one expression, such as the value of a `-var` flag.
pub fn parse_expression(source: &str) -> Result<Expression> {
    let mut expr = parser::parse_expr(source).map_err(|error| syntax_error(&error, source))?;
    Literals::repair(source, |literals| literals.visit_expr_mut(&mut expr))?;
    Ok(expr)
}

/// Parses a template with no quotes around it: a template file, or a string in a `.tf.json` file.
pub fn parse_template(source: &str) -> Result<Expression> {
    let mut template =
        parser::parse_template(source).map_err(|error| syntax_error(&error, source))?;
    Literals::repair(source, |literals| {
        literals.finish(&mut template, Form::Lines);
        literals.visit_template_mut(&mut template);
    })?;
    Ok(template.into_iter().collect::<StringTemplate>().into())
}

/// Where an expression is. Unlike hcl-edit's own spans, this covers the inner parts of `a + b * c`.
pub fn span_of(expr: &Expression) -> Option<Span> {
    expr.span().or_else(|| match expr {
        Expression::BinaryOp(op) => Some(span_of(&op.lhs_expr)?.start..span_of(&op.rhs_expr)?.end),
        _ => None,
    })
}

fn syntax_error(error: &parser::Error, source: &str) -> Error {
    let start = source.floor_char_boundary(error.location().offset());
    Error::fatal(error.message()).at(start..source.ceil_char_boundary(start + 1))
}

/// hcl-edit lets a string run on to the next quote, and so blames a later line. The line at fault
/// is the nearest with an odd number of quotes, if closing it gets the parser further.
fn unclosed_string(error: &parser::Error, source: &str) -> Option<Error> {
    let failed_at = error.location().offset();
    let lines = source.split_inclusive('\n').scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        (start <= failed_at).then_some((start, line.trim_end()))
    });
    let is_odd = |line: &str| (line.matches('"').count() - line.matches("\\\"").count()) % 2 == 1;
    let (start, line) = lines.filter(|(_, line)| is_odd(line)).last()?;
    let (quote, end) = (start + line.rfind('"')?, start + line.len());
    let closed = format!("{}\"{}", &source[..end], &source[end..]);
    let helps = (parser::parse_body(&closed).err())
        .is_none_or(|next| next.location().offset() > failed_at.max(end) + 1);
    helps.then(|| {
        Error::fatal("this string is not closed")
            .with_help("end it with a quote on the same line".to_owned())
            .at(quote..end)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Quoted,
    Lines,
    IndentedLines,
}

struct Literals<'a> {
    source: &'a str,
    /// hcl-edit reads an empty heredoc as running on to the end of the next one with its delimiter.
    overrun: Option<Span>,
}

impl VisitMut for Literals<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expression) {
        let text = expr
            .span()
            .and_then(|span| self.source.get(span))
            .unwrap_or_default();
        match expr {
            Expression::StringTemplate(template) => self.finish(template, Form::Quoted),
            Expression::HeredocTemplate(heredoc) => {
                let form = if text.starts_with("<<-") {
                    Form::IndentedLines
                } else {
                    Form::Lines
                };
                self.finish(&mut heredoc.template, form);
                let mut lines = text.lines();
                if let (Some(opening), Some(first), Some(_)) =
                    (lines.next(), lines.next(), lines.next())
                    && first.trim() == heredoc.delimiter.as_str()
                {
                    self.overrun = heredoc
                        .span()
                        .map(|span| span.start..span.start + opening.len());
                }
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    /// hcl-edit's own walk leaves the collection out.
    fn visit_for_template_expr_mut(&mut self, node: &mut ForTemplateExpr) {
        self.visit_expr_mut(&mut node.collection_expr);
        self.visit_template_mut(&mut node.template);
    }

    /// A key cannot be changed in place, so each member is taken out and put back.
    fn visit_object_mut(&mut self, object: &mut Object) {
        visit_mut::visit_object_mut(self, object);
        let is_computed =
            |key: &ObjectKey| matches!(key, ObjectKey::Expression(it) if it.as_str().is_none());
        if !object.iter().any(|(key, _)| is_computed(key)) {
            return;
        }
        let keys: Vec<_> = object.iter().map(|(key, _)| key.clone()).collect();
        let members: Vec<_> = (keys.iter().filter_map(|key| object.remove_entry(key))).collect();
        for (mut key, value) in members {
            if let ObjectKey::Expression(key) = &mut key {
                self.visit_expr_mut(key);
            }
            object.insert(key, value);
        }
    }
}

/// A template in reading order, whatever the nesting of its directives.
enum Piece<'a> {
    Literal(&'a mut Spanned<String>),
    Marker(Strip),
}

fn flatten<'a>(template: &'a mut Template, pieces: &mut Vec<Piece<'a>>) {
    for element in template.iter_mut() {
        match element {
            Element::Literal(literal) => pieces.push(Piece::Literal(literal)),
            Element::Interpolation(interpolation) => {
                pieces.push(Piece::Marker(interpolation.strip))
            }
            Element::Directive(directive) => match &mut **directive {
                Directive::If(directive) => {
                    pieces.push(Piece::Marker(directive.if_expr.strip));
                    flatten(&mut directive.if_expr.template, pieces);
                    if let Some(otherwise) = &mut directive.else_expr {
                        pieces.push(Piece::Marker(otherwise.strip));
                        flatten(&mut otherwise.template, pieces);
                    }
                    pieces.push(Piece::Marker(directive.endif_expr.strip));
                }
                Directive::For(directive) => {
                    pieces.push(Piece::Marker(directive.for_expr.strip));
                    flatten(&mut directive.for_expr.template, pieces);
                    pieces.push(Piece::Marker(directive.endfor_expr.strip));
                }
            },
        }
    }
}

impl<'a> Literals<'a> {
    fn repair(source: &'a str, visit: impl FnOnce(&mut Self)) -> Result<()> {
        let mut literals = Self {
            source,
            overrun: None,
        };
        visit(&mut literals);
        literals.overrun.map_or(Ok(()), |span| {
            Err(Error::fatal("a heredoc with no lines cannot be read here")
                .with_help("write \"\" instead".to_owned())
                .at(span))
        })
    }

    fn finish(&self, template: &mut Template, form: Form) {
        let mut pieces = Vec::new();
        flatten(template, &mut pieces);
        let strip = |at: usize| {
            if let Some(Piece::Marker(strip)) = pieces.get(at) {
                *strip
            } else {
                Strip::None
            }
        };

        // Each piece's lines, since `~` reaches no further than one line. A marker has none.
        let mut lines: Vec<Vec<String>> = Vec::new();
        for (at, piece) in pieces.iter().enumerate() {
            let mut own = if let Piece::Literal(literal) = piece {
                self.lines(literal, form)
            } else {
                Vec::new()
            };
            if let Some(first) = own
                .first_mut()
                .filter(|_| at > 0 && strip(at - 1).strip_end())
            {
                *first = first.trim_start().into();
            }
            if let Some(last) = own.last_mut().filter(|_| strip(at + 1).strip_start()) {
                *last = last.trim_end().into();
            }
            lines.push(own);
        }
        if form == Form::IndentedLines {
            remove_indent(&mut lines);
        }
        for (piece, lines) in pieces.into_iter().zip(lines) {
            if let Piece::Literal(literal) = piece {
                *literal.value_mut() = lines.concat();
            }
        }
    }

    fn lines(&self, literal: &Spanned<String>, form: Form) -> Vec<String> {
        let raw = literal
            .span()
            .and_then(|span| self.source.get(span))
            .unwrap_or(literal.as_str());
        if form != Form::Quoted {
            let text = raw.replace("$${", "${").replace("%%{", "%{");
            return text.split_inclusive('\n').map(String::from).collect();
        }
        let decoded = parser::parse_expr(&format!("\"{raw}\"")).ok();
        vec![
            decoded
                .as_ref()
                .and_then(Expression::as_str)
                .unwrap_or(literal.as_str())
                .into(),
        ]
    }
}

/// Removes the indent that all lines share. Blank lines neither count nor change.
fn remove_indent(pieces: &mut [Vec<String>]) {
    let mut indent = usize::MAX;
    let mut indented = Vec::new();
    let mut at_line_start = true;
    for lines in pieces {
        if lines.is_empty() && std::mem::take(&mut at_line_start) {
            return;
        }
        for line in lines {
            let ends_line = line.ends_with('\n');
            if std::mem::replace(&mut at_line_start, ends_line)
                && !(ends_line && line.trim().is_empty())
            {
                indent = indent.min(line.chars().take_while(|c| c.is_whitespace()).count());
                indented.push(line);
            }
        }
    }
    for line in indented {
        *line = line.chars().skip(indent).collect();
    }
}
