//! `terraform_data` and `terraform_remote_state`, which need no adapter and own no object.

mod place;
mod remote_state;

use std::collections::HashMap;

pub(super) use remote_state::RemoteStates;
use trueup_config::{Block, BuiltIn, Config};
use trueup_core::{BlockAddr, Diagnostics};

use super::walk::Visitor;
use super::{Folder, TerraformState};

/// The built-in blocks, less those whose values Terraform's state gives.
pub(super) fn blocks(
    config: &Config,
    terraform: Option<&TerraformState>,
) -> HashMap<BlockAddr, BuiltIn> {
    let ours = config.blocks().iter().filter_map(|block| {
        let kind = BuiltIn::of(block)?;
        let is_ours = terraform.is_none_or(|it| it.instances_of(config, &block.address).is_empty());
        is_ours.then(|| (block.address.clone(), kind))
    });
    ours.collect()
}

pub(super) async fn visit<'c>(
    folder: &Folder<'_>,
    block: &Block,
    kind: BuiltIn,
    visitor: &impl Visitor<'c>,
) -> Result<(), Diagnostics> {
    match publish(folder, block, kind, visitor).await {
        // Terraform may have what it needs, such as a variable that trueup was not given.
        Err(mut problems) if folder.options.terraform.is_some() && !problems.0.is_empty() => {
            visitor.foreign(block, problems.0.swap_remove(0))
        }
        outcome => outcome,
    }
}

async fn publish<'c>(
    folder: &Folder<'_>,
    block: &Block,
    kind: BuiltIn,
    visitor: &impl Visitor<'c>,
) -> Result<(), Diagnostics> {
    let evaluator = visitor.evaluator();
    folder.config.check_built_in(block, kind)?;
    if kind == BuiltIn::RemoteState && !block.referenced {
        return Ok(());
    }
    let expansion = evaluator.expand(block)?;
    for instance in &expansion.instances {
        if kind == BuiltIn::TerraformData {
            evaluator.publish_terraform_data(instance, folder.options.terraform.is_none())?;
            continue;
        }
        let outputs = match evaluator.backend(instance)? {
            Some(backend) if !visitor.is_offline() => {
                match Box::pin(folder.remote_states.outputs(folder, &backend)).await {
                    Ok(outputs) => Some(outputs),
                    // Like a data source with no adapter, it fails only those that read it.
                    Err(mut problem) => {
                        problem.message = format!("{instance}: {}", problem.message);
                        return visitor.foreign(block, problem.at(block.location.clone()));
                    }
                }
            }
            _ => None,
        };
        evaluator.publish_remote_state(instance, outputs.as_deref())?;
    }
    evaluator.publish_unknown(block);
    visitor.built_in(block, expansion.deferred);
    Ok(())
}
