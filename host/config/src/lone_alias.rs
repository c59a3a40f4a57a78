//! Objects that the first release put under a provider whose only block has an alias.
//!
//! That release let such a block serve resources that name no provider. They now get an empty
//! default configuration, which may be another account's. An object that was looked for there would
//! seem to be gone, and would be created again or forgotten.

use std::collections::{BTreeMap, BTreeSet};

use trueup_core::state::State;
use trueup_core::{Diagnostic, Diagnostics, Mode};

use crate::tree::BlockId;
use crate::{Config, ProviderRef};

/// The blocks that stay with the alias, and a warning for each resource among them.
pub(crate) fn kept(
    config: &Config,
    state: &State,
) -> (BTreeMap<BlockId, ProviderRef>, Diagnostics) {
    let objects = state.objects.iter().map(|(at, one)| (at, &one.provider));
    let intents = state.intents.iter().map(|(at, one)| (at, &one.provider));
    let replaced = (state.successions.iter()).map(|(at, one)| (at, &one.old.provider));
    let recorded: BTreeSet<_> = (objects.chain(intents).chain(replaced))
        .map(|(address, provider)| {
            let moved = config.moved_object(address);
            (
                moved.as_ref().unwrap_or(address).instance.block(),
                provider.clone(),
            )
        })
        .collect();

    let (mut kept, mut warnings) = (BTreeMap::new(), Diagnostics::default());
    // What those blocks read stays too, or other answers from it could call for their replacement.
    let mut read = BTreeSet::new();
    for block in config.blocks().iter().rev() {
        let address = &block.address;
        if let Some(alias) = block.provider.lone_alias(&config.tree) {
            if recorded.contains(&(address.clone(), alias.to_string())) {
                let default = &block.provider;
                let warning = format!(
                    "{address} names no provider, but stays with {alias}, where the state has it"
                );
                let help = format!(
                    "write `provider = {alias}` in its block, or `providers` in its module's call; to use the default configuration, add a `provider \"{default}\"` block with no alias"
                );
                warnings.push(
                    Diagnostic::warning(warning)
                        .at(block.location.clone())
                        .help(help),
                );
                kept.insert(block.id, alias);
            } else if address.mode == Mode::Data && read.contains(address) {
                kept.insert(block.id, alias);
            }
        }
        if kept.contains_key(&block.id) || read.contains(address) {
            read.extend(&block.dependencies);
        }
    }
    (kept, warnings)
}
