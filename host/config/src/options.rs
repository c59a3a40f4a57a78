//! What to load, and how far to trust it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::Texts;

#[derive(Clone, Debug)]
pub struct LoadOptions {
    pub root: PathBuf,
    pub workspace: String,
    /// In command-line order.
    pub variables: Vec<VariableSource>,
    pub environment: BTreeMap<String, String>,
    /// Keeps `file()`, modules and symbolic links inside the checkout, makes `TF_VAR_*` values
    /// sensitive, and stops `nonsensitive()` from removing the mark.
    pub untrusted: bool,
    /// The folder that untrusted files are kept inside, if it is wider than `root`.
    pub checkout: Option<PathBuf>,
    /// Stands in for `.terraform/modules`, such as that of a trusted commit.
    pub modules: Option<PathBuf>,
    /// Whether a variable with no value is unknown rather than an error.
    pub unset_variables_unknown: bool,
    /// Whether defaults count as no value, as for a module whose callers are not known.
    pub ignores_defaults: bool,
    /// Whether a variable with no value is an error only for an expression that reads it. Many are
    /// for blocks that are never evaluated.
    pub variables_on_demand: bool,
    /// Whether an output that reads such a variable is an error too, rather than left out.
    pub outputs_need_variables: bool,
    /// Where to note the texts of variables and fields, for a recording or its replay.
    pub texts: Option<Arc<Texts>>,
    /// Makes the run a trial, in which stand-ins take the place of values that cannot be had. The
    /// function gives an object of the attributes whose usual form it knows. Only for a simulator.
    pub stand_ins: Option<fn(&Skipped) -> serde_json::Value>,
}

/// An instance of a block that a trial skips.
pub struct Skipped<'a> {
    pub address: &'a trueup_core::InstanceAddr,
    /// The value of one of its arguments or nested blocks, if that is written.
    pub argument: &'a dyn Fn(&str) -> Option<serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VariableSource {
    /// `NAME=VALUE`
    Assignment(String),
    /// A relative path starts at the root folder.
    File(PathBuf),
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            root: ".".into(),
            workspace: "default".into(),
            variables: Vec::new(),
            environment: BTreeMap::new(),
            untrusted: false,
            checkout: None,
            modules: None,
            unset_variables_unknown: false,
            ignores_defaults: false,
            variables_on_demand: false,
            outputs_need_variables: false,
            texts: None,
            stand_ins: None,
        }
    }
}
