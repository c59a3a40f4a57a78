//! Bodies, blocks and expressions, each knowing where it was written.

use hcl_edit::expr::Expression;
use trueup_core::{Diagnostic, Diagnostics, Location, closest};
use trueup_lang::{Constants, Type, Value, convert, evaluate};

#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub attributes: Vec<Attribute>,
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub name: String,
    /// Of the name.
    pub location: Location,
    pub value: Expr,
}

/// A block of any kind, at any depth.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub kind: String,
    pub labels: Vec<String>,
    /// Of the header.
    pub location: Location,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub tree: Expression,
    pub location: Location,
    /// Whether the tree's spans are offsets into the file. In JSON they are into one string.
    pub native: bool,
}

impl Body {
    pub(crate) fn get(&self, name: &str) -> Option<&Expr> {
        let found = self.attributes.iter().find(|one| one.name == name);
        found.map(|attribute| &attribute.value)
    }

    pub(crate) fn take(&mut self, name: &str) -> Option<Expr> {
        let position = self.attributes.iter().position(|one| one.name == name)?;
        Some(self.attributes.remove(position).value)
    }

    pub(crate) fn take_sections(&mut self, kind: &str) -> Vec<Section> {
        self.sections
            .extract_if(.., |one| one.kind == kind)
            .collect()
    }

    /// An error for each argument and block that is not among `known`.
    pub(crate) fn strangers(&self, owner: &str, known: &[&str]) -> Vec<Diagnostic> {
        let attributes = self.attributes.iter().map(|one| (&one.name, &one.location));
        let sections = self.sections.iter().map(|one| (&one.kind, &one.location));
        attributes
            .chain(sections)
            .filter(|(name, _)| !known.contains(&name.as_str()))
            .map(|(name, location)| {
                let error = Diagnostic::error(format!("`{name}` is not supported in {owner}"));
                suggest(error.at(location.clone()), name, known.iter().copied())
            })
            .collect()
    }
}

impl Section {
    /// The field that it sets: its kind, or the label of a `dynamic` block.
    pub(crate) fn field_name(&self) -> &str {
        match self.labels.first() {
            Some(label) if self.kind == "dynamic" => label,
            _ => &self.kind,
        }
    }

    /// The name that a `dynamic` block's content knows each element by.
    pub(crate) fn iterator(&self) -> &str {
        let named = self
            .body
            .get("iterator")
            .and_then(|expr| expr.tree.as_variable());
        named.map_or(self.field_name(), |name| name.as_str())
    }
}

impl Expr {
    pub(crate) fn place(&self, span: Option<trueup_lang::Span>) -> Location {
        match span.filter(|span| self.native && !span.is_empty()) {
            Some(span) => Location {
                file: self.location.file.clone(),
                span,
            },
            None => self.location.clone(),
        }
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.location.clone())
    }

    pub(crate) fn diagnose(&self, error: trueup_lang::Error) -> Diagnostic {
        Diagnostic {
            help: error.help,
            ..Diagnostic::error(error.message).at(self.place(error.span))
        }
    }

    pub(crate) fn constant(&self, ty: &Type) -> Result<Value, Diagnostic> {
        evaluate(&self.tree, &Constants)
            .and_then(|value| convert(&value, ty))
            .map_err(|error| self.diagnose(error))
    }

    pub(crate) fn constant_text(&self) -> Result<String, Diagnostic> {
        let value = self.constant(&Type::String)?;
        value
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| self.error("a string is required here"))
    }

    pub(crate) fn constant_flag(&self) -> Result<bool, Diagnostic> {
        let value = self.constant(&Type::Bool)?;
        value
            .as_bool()
            .ok_or_else(|| self.error("true or false is required here"))
    }

    /// A part of this expression.
    pub(crate) fn part(&self, tree: &Expression) -> Self {
        Self {
            tree: tree.clone(),
            location: self.place(trueup_lang::span_of(tree)),
            native: self.native,
        }
    }

    /// For where a bare reference belongs: JSON, and Terraform before 0.12, put it in quotes.
    pub(crate) fn unquoted(self) -> Self {
        match self.tree.as_str().map(trueup_lang::parse_expression) {
            Some(Ok(tree)) => Self {
                tree,
                location: self.location,
                native: false,
            },
            _ => self,
        }
    }

    /// The elements of a list of references, such as `depends_on`.
    pub(crate) fn listed(&self) -> Result<Vec<Self>, Diagnostic> {
        let items = self.tree.as_array().ok_or_else(|| {
            self.error("a list of references is required here, written out in [ ]")
        })?;
        Ok(items
            .iter()
            .map(|item| self.part(item).unquoted())
            .collect())
    }
}

/// Adds the likely spelling of `typed` to an error, if there is one.
pub(crate) fn suggest<'a>(
    error: Diagnostic,
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    match closest(typed, candidates) {
        Some(name) => error.help(format!("did you mean `{name}`?")),
        None => error,
    }
}

/// How many names to search for the next problem's suggestion: all of them, or after a while none.
pub(crate) fn names_to_search(problems: &Diagnostics) -> usize {
    match problems.0.len() < crate::limits::SUGGESTIONS {
        true => usize::MAX,
        false => 0,
    }
}
