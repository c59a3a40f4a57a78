//! Plans and applies: the part that joins the files, the state and the adapters.
//!
//! [`Engine::plan`] walks the blocks in dependency order and decides an action for each object.
//! [`Engine::apply`] walks them again with real values, holds each write to that plan, reads it back,
//! and ends with a fresh plan that must be empty.
//!
//! The futures here are not `Send`. One thread steers, while guest code and requests run on the
//! runtime's workers.

mod adopt;
mod apply;
mod cloud;
mod job;
mod options;
mod plan;
mod providers;
mod report;
mod resume;
mod terraform;
mod validate;
mod verify;
mod walk;
mod wanted;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use tokio_util::sync::CancellationToken;
use trueup_config::Config;
use trueup_core::{Diagnostic, Diagnostics, ObjectAddr};

pub(crate) use adopt::fill_import_id;
pub use options::{MaxDisruption, Options, ReplaceTarget};
pub use plan::Planned;
pub use report::{Adoption, Coverage, Event, Report, Validation, Verification, Verified};
pub use terraform::TerraformState;

use crate::adapters::Catalog;

/// Ends the error for a change that no call delivers.
pub(crate) const UNDELIVERED: &str = "so the change would be lost";

/// One mistake in a fleet's files can repeat for every instance.
const MOST_DIAGNOSTICS: usize = 200;

pub struct Engine<'a> {
    config: &'a Config,
    catalog: &'a Catalog,
    options: Options,
    observer: &'a dyn Fn(Event),
    cancel: CancellationToken,
    providers: providers::Configured,
    /// Terraform's pools that this run replaced, which its state still has under their old ids.
    renewed_ids: RefCell<HashMap<ObjectAddr, String>>,
    /// The `--ignore` flags that have named a field of some object.
    heeded_ignores: RefCell<HashSet<String>>,
}

impl<'a> Engine<'a> {
    pub fn new(config: &'a Config, catalog: &'a Catalog, options: Options) -> Self {
        Self {
            config,
            catalog,
            options,
            observer: &|_| {},
            cancel: CancellationToken::new(),
            providers: Default::default(),
            renewed_ids: Default::default(),
            heeded_ignores: Default::default(),
        }
    }

    pub fn observed_by(self, observer: &'a dyn Fn(Event)) -> Self {
        Self { observer, ..self }
    }

    pub fn cancelled_by(self, cancel: CancellationToken) -> Self {
        Self { cancel, ..self }
    }

    /// Ready to show: in file order, each said once, and with no credential.
    fn tidy(&self, diagnostics: Diagnostics) -> Diagnostics {
        let place = |diagnostic: &Diagnostic| {
            diagnostic
                .location
                .as_ref()
                .map(|at| (at.file.name.clone(), at.span.start))
        };
        let mut seen = HashSet::new();
        let mut all: Vec<_> = diagnostics
            .0
            .into_iter()
            .filter(|one| seen.insert((place(one), one.message.clone())))
            .collect();
        all.sort_by_cached_key(|one| {
            (
                one.severity == trueup_core::Severity::Warning,
                place(one),
                one.message.clone(),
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
            .for_each(|one| one.message = self.catalog.redact(&one.message));
        Diagnostics(all)
    }
}
