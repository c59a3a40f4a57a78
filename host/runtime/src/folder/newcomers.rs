//! A folder may have had a vendor's blocks before trueup had its adapter. If the run has no way to
//! reach that vendor, they are still passed over, as they were then.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use trueup_config::{Block, Evaluator, ProviderRef};
use trueup_core::state::State;
use trueup_core::{Diagnostic, Mode, Value};

use super::Folder;
use crate::adapters::Adapter;

#[derive(Default)]
pub(super) struct Newcomers {
    /// The first words of the types in trueup's own state. What that holds is never passed over.
    in_state: RefCell<HashSet<String>>,
    /// For each provider that has been tried, the error that says it has no credentials.
    verdicts: RefCell<HashMap<ProviderRef, Option<Diagnostic>>>,
}

impl Newcomers {
    pub(super) fn note_state(&self, state: &State) {
        let types = state.objects.values().map(|record| &record.type_name);
        let words = types.filter_map(|name| name.split('_').next());
        (self.in_state.borrow_mut()).extend(words.map(str::to_owned));
    }
}

/// Why a block of this provider is passed over, if it is.
pub(super) fn obstacle(
    folder: &Folder<'_>,
    evaluator: &Evaluator<'_>,
    (provider, mode): (&ProviderRef, Mode),
    adapter: &Arc<Adapter>,
) -> Option<Diagnostic> {
    let (newcomers, name) = (&folder.newcomers, &adapter.manifest().name);
    let is_terraforms = folder.options.terraform.is_some();
    // A policy that lets the adapter load wants its guards met, and a checkout can hide credentials.
    if !adapter.is_newcomer()
        || folder.catalog.policy().is_some()
        || (mode == Mode::Managed && !is_terraforms)
        || newcomers.in_state.borrow().contains(name)
    {
        return None;
    }
    let is_managed = |block: &Block| {
        block.address.mode == Mode::Managed && adapter.resource(&block.address.type_name).is_some()
    };
    // Terraform's state has what its data sources read, and nothing else here needs this vendor.
    if is_terraforms && mode == Mode::Data && !folder.config.blocks().iter().any(is_managed) {
        let why =
            format!("provider {provider}: the files declare nothing that trueup manages there");
        return Some(Diagnostic::error(why));
    }
    if let Some(verdict) = newcomers.verdicts.borrow().get(provider) {
        return verdict.clone();
    }
    let block = evaluator.provider(provider, adapter.provider_fields());
    let block = block.map_or_else(|_| Value::empty_object(), |it| it.value);
    // An apply may yet make what the credentials come from.
    if !block.is_known() && !is_terraforms {
        return None;
    }
    let problems = adapter
        .configure(&block.known_part())
        .err()
        .unwrap_or_default();
    let verdict = problems
        .into_iter()
        .find(|it| it.lacks_access)
        .map(|problem| Diagnostic {
            help: problem.help,
            ..Diagnostic::error(format!("provider {provider}: {}", problem.message))
        });
    (newcomers.verdicts.borrow_mut()).insert(provider.clone(), verdict.clone());
    verdict
}

/// For a block that was passed over: a warning, if trueup could have checked it.
pub(super) fn warning(folder: &Folder<'_>, block: &Block) -> Option<Diagnostic> {
    folder.options.terraform.as_ref()?;
    let verdict = (folder.newcomers.verdicts.borrow().get(&block.provider)).cloned();
    let why = (verdict.flatten()).or_else(|| folder.catalog.ungranted(&block.address.type_name))?;
    let vendor = block.address.type_name.split('_').next()?;
    Some(Diagnostic {
        help: why.help,
        ..Diagnostic::warning(format!("{vendor}_ blocks are not checked: {}", why.message))
    })
}
