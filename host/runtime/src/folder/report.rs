//! What a folder's commands tell their caller.

use std::collections::{BTreeMap, HashSet};

use trueup_core::plan::Action;
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, ObjectAddr, Severity, Verified};

use super::Planned;
use crate::adapters::Catalog;

/// One mistake in a fleet's files can repeat for every instance.
const MOST_DIAGNOSTICS: usize = 200;

/// How an apply went.
#[derive(Default)]
pub struct Report {
    pub done: BTreeMap<ObjectAddr, Action>,
    pub failed: Vec<ObjectAddr>,
    /// Not started, because of a failure or an interrupt.
    pub skipped: Vec<ObjectAddr>,
    /// The apply succeeded if, and only if, there is no error here.
    pub diagnostics: Diagnostics,
    /// What the user has to do next, such as commands for Terraform.
    pub advice: Vec<String>,
    /// How many settings the files leave out and the cloud still has.
    pub settings_left: usize,
    /// How many settings the files declare and the run went without.
    pub settings_unheeded: usize,
    /// The plan for the deferred work, which needs an approval of its own.
    pub next: Option<Planned>,
}

#[derive(Debug, Default)]
pub struct Validation {
    pub diagnostics: Diagnostics,
    pub coverage: Vec<Coverage>,
    /// In a trial, each instance's type and what is known of its arguments.
    pub arguments: Vec<(String, serde_json::Value)>,
}

#[derive(Debug)]
pub struct Coverage {
    pub block: BlockAddr,
    pub has_adapter: bool,
    /// Whether a resource that has an adapter depends on it.
    pub is_needed: bool,
    /// A sentence about the type that may have been meant.
    pub suggestion: Option<String>,
    /// The fields that it sets and trueup can manage.
    pub supported: Vec<String>,
    /// Those that it sets, or may set, and trueup cannot.
    pub unsupported: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Verification {
    pub objects: Vec<Verified>,
    pub strays: Vec<Stray>,
    /// Blocks and instances that could not be looked at, each with the reason.
    pub unchecked: Vec<(String, String)>,
    /// Resources that have no adapter. They are not trueup's to check, even under `--strict`.
    pub foreign: Vec<BlockAddr>,
    pub warnings: Diagnostics,
}

/// A pool that is in a declared cluster, and in no file or state.
#[derive(Debug)]
pub struct Stray {
    pub cluster: ObjectAddr,
    pub type_name: String,
    pub name: String,
    pub import_id: String,
    pub nodes: u64,
}

#[derive(Debug, Default)]
pub struct Adoption {
    /// Each with the id that `terraform import` takes, for the way back.
    pub adopted: Vec<(ObjectAddr, String)>,
    pub warnings: Diagnostics,
}

/// Ready to show: in file order, each said once, and with no credential.
pub(super) fn tidy(Diagnostics(mut all): Diagnostics, catalog: &Catalog) -> Diagnostics {
    let place = |it: &Diagnostic| {
        it.location
            .as_ref()
            .map(|at| (at.file.name.clone(), at.span.start))
    };
    let mut seen = HashSet::new();
    all.retain(|it| seen.insert((place(it), it.message.clone())));
    all.sort_by_cached_key(|it| {
        (
            it.severity == Severity::Warning,
            place(it),
            it.message.clone(),
        )
    });
    if let Some(first_cut) = all.get(MOST_DIAGNOSTICS) {
        let rest = Diagnostic {
            severity: first_cut.severity,
            ..Diagnostic::error(format!("and {} more", all.len() - MOST_DIAGNOSTICS))
        };
        all.truncate(MOST_DIAGNOSTICS);
        all.push(rest);
    }
    all.iter_mut()
        .for_each(|it| it.message = catalog.redact(&it.message));
    Diagnostics(all)
}
