//! Terraform's own syntax.

use std::sync::Arc;

use hcl_edit::Span as _;
use hcl_edit::structure::{self, Structure};
use trueup_core::{Diagnostic, Location, SourceFile};

use super::{Attribute, Body, Expr, Section};

pub(crate) fn parse(file: &Arc<SourceFile>) -> Result<Body, Diagnostic> {
    match trueup_lang::parse_body(&file.text) {
        Ok(parsed) => Ok(body(parsed, file)),
        Err(error) => {
            let location = Location {
                file: file.clone(),
                span: error.span.unwrap_or_default(),
            };
            let line = file
                .text
                .lines()
                .nth(location.line() - 1)
                .unwrap_or_default();
            let rest = file.text.get(location.span.start..).unwrap_or_default();
            Err(Diagnostic {
                help: likely_cause(line, rest).map(str::to_owned).or(error.help),
                ..Diagnostic::error(format!("syntax error: {}", error.message)).at(location)
            })
        }
    }
}

/// Causes that are hard to see in an editor, or that the parser's message does not name. `rest` is
/// the file from where the parser gave up.
fn likely_cause(line: &str, rest: &str) -> Option<&'static str> {
    if ["<<<<<<<", "=======", ">>>>>>>"]
        .iter()
        .any(|mark| line.starts_with(mark))
    {
        Some("this line is a merge conflict marker; finish the merge")
    } else if line.contains(['“', '”', '„', '‘', '’']) {
        Some("this line has curly quotes; type straight ones (\")")
    } else if line.contains(['\u{a0}', '\u{202f}', '\u{3000}']) {
        Some("this line has a non-breaking or wide space; type an ordinary one")
    } else if line.contains(['\u{200b}', '\u{feff}', '\u{1a}']) {
        Some("this line has an invisible character, such as a zero-width space; delete it")
    } else if line.contains('\'') && !line.contains('"') {
        Some("strings take double quotes")
    } else if line.contains("<<") && line.ends_with([' ', '\t']) {
        Some("delete the spaces after the heredoc's opening word")
    } else if line.replace("\\\"", "").matches('"').count() % 2 == 1 {
        Some("a string on this line has no closing quote")
    } else if rest.trim().is_empty() {
        Some("the file ends before a bracket, string or heredoc is closed")
    } else if rest.starts_with([',', ';']) {
        Some("put each argument on a line of its own, with nothing after it")
    } else if line.contains('\\') {
        Some("in a string, write each backslash twice")
    } else {
        None
    }
}

fn body(parsed: structure::Body, file: &Arc<SourceFile>) -> Body {
    let at = |span: Option<trueup_lang::Span>| Location {
        file: file.clone(),
        span: span.unwrap_or_default(),
    };
    let mut converted = Body::default();
    for structure in parsed {
        match structure {
            Structure::Attribute(attribute) => converted.attributes.push(Attribute {
                name: attribute.key.as_str().into(),
                location: at(attribute.key.span()),
                value: Expr {
                    location: at(trueup_lang::span_of(&attribute.value).or(attribute.key.span())),
                    tree: attribute.value,
                    native: true,
                },
            }),
            Structure::Block(block) => {
                let mut location = at(block.ident.span());
                if let Some(last) = block.labels.last().and_then(|label| label.span()) {
                    location.span.end = last.end;
                }
                converted.sections.push(Section {
                    kind: block.ident.as_str().into(),
                    labels: block
                        .labels
                        .iter()
                        .map(|label| label.as_str().into())
                        .collect(),
                    location,
                    body: body(block.body, file),
                });
            }
        }
    }
    converted
}
