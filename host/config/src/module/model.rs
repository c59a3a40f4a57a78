//! The declarations of a module.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use trueup_core::{ChildKey, Diagnostic, Location, Mode, ObjectAddr, Target};
use trueup_lang::{TypeConstraint, Value};

use crate::source::{Attribute, Body, Expr};

#[derive(Debug, Default)]
pub(crate) struct Module {
    pub variables: BTreeMap<String, Variable>,
    pub locals: BTreeMap<String, Attribute>,
    pub outputs: BTreeMap<String, Output>,
    pub resources: Vec<Resource>,
    /// Positions in `resources`, by `TYPE.NAME` or `data.TYPE.NAME`.
    pub resource_names: BTreeMap<String, usize>,
    pub ephemerals: BTreeSet<String>,
    pub calls: BTreeMap<String, Call>,
    pub providers: BTreeMap<ProviderName, Provider>,
    /// Providers' source addresses, by the local names that `required_providers` gives them.
    pub provider_sources: BTreeMap<String, String>,
    pub moved: Vec<Moved>,
    pub removed: Vec<Removed>,
    pub imports: Vec<ImportBlock>,
    /// Some of it could not be read, so a name that it seems to lack may well be declared.
    pub incomplete: bool,
    /// It is not installed, and a trial makes up its outputs.
    pub is_missing: bool,
}

impl Module {
    pub(crate) fn provider_type<'a>(&'a self, local_name: &'a str) -> &'a str {
        let source = self.provider_sources.get(local_name);
        source
            .and_then(|source| source.rsplit('/').next())
            .unwrap_or(local_name)
    }
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub location: Location,
    pub constraint: Option<TypeConstraint>,
    pub default: Option<Value>,
    pub sensitive: bool,
    pub nullable: bool,
    pub validations: Vec<Condition>,
}

impl Variable {
    /// The value that the module sees when it is given this one.
    pub(crate) fn accept(&self, given: Value) -> Result<Value, trueup_lang::Error> {
        let value = match &self.default {
            _ if self.nullable || !given.is_null() => given,
            Some(default) if !default.is_null() => default.clone(),
            _ => return Err(trueup_lang::Error::invalid("it cannot be null")),
        };
        // Marked first, so that a failed conversion does not quote it.
        let value = value.sensitive_if(self.sensitive);
        match &self.constraint {
            Some(constraint) => constraint.apply(&value),
            None => Ok(value),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Condition {
    pub test: Expr,
    pub message: Expr,
}

#[derive(Debug)]
pub(crate) struct Output {
    pub location: Location,
    pub value: Expr,
    pub constraint: Option<TypeConstraint>,
    pub sensitive: bool,
    pub depends_on: Vec<Expr>,
    pub preconditions: Vec<Condition>,
}

#[derive(Debug)]
pub(crate) enum Repetition {
    Once,
    Count(Expr),
    ForEach(Expr),
    /// OpenTofu's `lifecycle { enabled = … }`.
    Enabled(Expr),
}

impl Repetition {
    pub(crate) fn expr(&self) -> Option<&Expr> {
        match self {
            Self::Once => None,
            Self::Count(expr) | Self::ForEach(expr) | Self::Enabled(expr) => Some(expr),
        }
    }

    pub(crate) fn is_keyed(&self) -> bool {
        matches!(self, Self::Count(_) | Self::ForEach(_))
    }
}

#[derive(Debug)]
pub(crate) struct Resource {
    pub mode: Mode,
    pub type_name: String,
    pub name: String,
    pub location: Location,
    pub repetition: Repetition,
    pub provider: ProviderName,
    pub depends_on: Vec<Expr>,
    pub lifecycle: Lifecycle,
    /// What is left for the type's schema to explain.
    pub body: Arc<Body>,
    /// Errors that only matter if trueup is to manage it.
    pub refusals: Vec<Diagnostic>,
}

#[derive(Debug, Default)]
pub(crate) struct Lifecycle {
    pub prevent_destroy: bool,
    pub create_before_destroy: bool,
    pub ignore_all: bool,
    pub ignore_changes: Vec<Expr>,
    pub replace_triggered_by: Vec<Expr>,
    pub preconditions: Vec<Condition>,
    pub postconditions: Vec<Condition>,
}

/// A `module` block.
#[derive(Debug)]
pub(crate) struct Call {
    pub location: Location,
    pub source: String,
    pub version: Option<String>,
    pub repetition: Repetition,
    pub depends_on: Vec<Expr>,
    /// The caller's providers, by their names in the module.
    pub providers: BTreeMap<ProviderName, ProviderName>,
    pub arguments: Body,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ProviderName {
    pub local: String,
    pub alias: Option<String>,
}

impl fmt::Display for ProviderName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.local)?;
        self.alias
            .iter()
            .try_for_each(|alias| write!(f, ".{alias}"))
    }
}

#[derive(Debug)]
pub(crate) struct Provider {
    pub location: Location,
    pub repetition: Repetition,
    pub body: Arc<Body>,
}

#[derive(Debug)]
pub(crate) struct Moved {
    pub location: Location,
    pub from: Place,
    pub to: Place,
}

/// One side of a `moved` block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub target: Target,
    /// A child that is declared inside the target, which is then one instance of a resource.
    pub child: Option<ChildKey>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.target {
            Target::Module(_) => self.target.fmt(f),
            Target::Resource(instance) => ObjectAddr {
                instance: instance.clone(),
                child: self.child.clone(),
            }
            .fmt(f),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Removed {
    pub location: Location,
    pub from: Target,
    /// `None` if the block does not say.
    pub destroy: Option<bool>,
}

#[derive(Debug)]
pub(crate) struct ImportBlock {
    pub location: Location,
    pub repetition: Repetition,
    pub to: Expr,
    /// Missing where the block gives an `identity` instead.
    pub id: Option<Expr>,
}
