//! What an expression can see of the world around it.

use std::fmt;

use crate::{Error, Files, Span, Value};

/// Gives names their values, and functions their surroundings.
pub trait Scope {
    /// The value of `reference.root` after as many of the leading steps as the scope cares to
    /// follow. The evaluator follows the rest, and places an error that has no span.
    ///
    /// Both results of a conditional are evaluated, since both decide its type. An error from the
    /// one that is not chosen is dropped, whatever its kind.
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Error>;

    /// Where file functions read. Without it they fail.
    fn files(&self) -> Option<&dyn Files> {
        None
    }

    /// The result of `timestamp()`. `None`, as at plan time, makes it unknown.
    fn timestamp(&self) -> Option<jiff::Timestamp> {
        None
    }

    /// The result of `plantimestamp()`. `None` makes it unknown.
    fn plan_timestamp(&self) -> Option<jiff::Timestamp> {
        None
    }

    /// The result of one call of `uuid()`. `None`, as at plan time, makes it unknown.
    fn uuid(&self) -> Option<String> {
        None
    }

    /// For files that are not trusted: `nonsensitive()` keeps the mark, and `try` and `can` give
    /// a sensitive result when they looked at a sensitive value.
    fn keeps_sensitive(&self) -> bool {
        false
    }

    /// For a trial: a [stand-in](crate::stand_in) takes the shape that an expression needs of it.
    fn takes_stand_ins(&self) -> bool {
        false
    }
}

/// A name and the attributes and keys that follow it, such as `module.net["a"].id`.
#[derive(Debug, Clone, PartialEq)]
pub struct Reference {
    pub root: String,
    /// From [`references`](crate::references), these end before the first splat or computed key.
    /// [`Scope::resolve`] also sees computed keys, when they are known and not sensitive.
    pub steps: Vec<Step>,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Attribute(String),
    /// A known string or number.
    Index(Value),
}

impl Reference {
    /// The name at `position` among the steps, whether it is written `.name` or `["name"]`.
    pub fn name(&self, position: usize) -> Option<&str> {
        match self.steps.get(position)? {
            Step::Attribute(name) => Some(name),
            Step::Index(key) => key.as_str(),
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.root)?;
        self.steps.iter().try_for_each(|step| match step {
            Step::Attribute(name) => write!(f, ".{name}"),
            Step::Index(key) => write!(f, "[{key}]"),
        })
    }
}

/// A scope's answer.
#[derive(Debug, Clone)]
pub struct Resolved {
    pub value: Value,
    /// How many steps after the root lead to `value`: one for `var.x`.
    pub consumed: usize,
}

/// The scope with no names in it, for defaults and variable files.
#[derive(Debug, Clone, Copy)]
pub struct Constants;

impl Scope for Constants {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Error> {
        let help = reference
            .steps
            .is_empty()
            .then(|| format!("if this is text, write \"{reference}\""));
        Err(Error::fatal(format!(
            "`{reference}` is a reference, but only a constant is allowed here"
        ))
        .with_help(help))
    }
}
