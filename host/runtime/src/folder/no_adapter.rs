//! The blocks that have no adapter, and which of them the others depend on.

use std::collections::BTreeSet;

use trueup_config::{Config, Evaluator, Phase};
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, Fault, Mode, Severity};

use super::Folder;
use super::providers::Support;

/// A module can have hundreds.
const MOST_NAMED: usize = 20;

/// Addresses on one line.
pub fn named<'a>(blocks: impl IntoIterator<Item = &'a BlockAddr>) -> String {
    let mut names: Vec<_> = blocks.into_iter().map(ToString::to_string).collect();
    if names.len() > MOST_NAMED {
        let rest = names.drain(MOST_NAMED..).count();
        names.push(format!("and {rest} more"));
    }
    names.join(", ")
}

/// The blocks whose values the `served` ones read, or that they wait for, however indirectly.
pub(super) fn needed_by<'c>(
    config: &'c Config,
    served: impl IntoIterator<Item = &'c BlockAddr>,
) -> BTreeSet<&'c BlockAddr> {
    let managed = served.into_iter().filter(|it| it.mode == Mode::Managed);
    super::walk::upstream(config, managed.filter_map(|it| config.block(it)))
}

/// Which of these blocks the clusters depend on, and the commands that work all the same.
pub fn advice(needed: &[&BlockAddr], others: &[&BlockAddr]) -> Vec<String> {
    let mut lines = vec![match needed {
        [] => "The clusters depend on nothing that lacks an adapter.".to_owned(),
        _ => format!("The clusters depend on: {}", named(needed.iter().copied())),
    }];
    if !needed.is_empty() && !others.is_empty() {
        let others = named(others.iter().copied());
        lines.push(format!("They do not depend on: {others}"));
    }
    lines.extend([
        "To try the folder on the simulator, which skips them: trueup apply --sim".to_owned(),
        "To leave them to Terraform: terraform state pull | trueup plan --tfstate -".to_owned(),
        "To manage them with someone else's adapter: trueup adapter add".to_owned(),
    ]);
    lines
}

/// Fails before any request if the run is sure to fail for a block with no adapter. Errors about
/// credentials would only hide that one.
pub(super) async fn check(folder: &Folder<'_>) -> Result<(), Diagnostics> {
    let (config, options) = (folder.config, &folder.options);
    let is_whole = options.targets.is_empty() && !options.destroy;
    if !is_whole || options.terraform.is_some() || config.is_trial() {
        return Ok(());
    }
    let evaluator = Evaluator::new(config, Phase::Plan);
    for block in config.blocks() {
        if block.address.mode == Mode::Managed
            && let Ok(Support::Foreign(_)) = folder.providers.support(block).await
            && (evaluator.expand(block)).is_ok_and(|it| !it.instances.is_empty())
        {
            let mut problems = Box::pin(folder.validate(false)).await.diagnostics;
            problems.0.retain(|it| it.severity == Severity::Error);
            return if problems.has_errors() {
                Err(problems)
            } else {
                Ok(())
            };
        }
    }
    Ok(())
}

/// Turns the errors about single blocks into one.
pub(super) fn grouped(
    Diagnostics(all): Diagnostics,
    config: &Config,
    served: &BTreeSet<BlockAddr>,
) -> Diagnostics {
    let (ours, mut rest): (Vec<_>, Vec<_>) =
        (all.into_iter()).partition(|it| lacking(it).is_some() && it.severity == Severity::Error);
    if ours.is_empty() {
        return Diagnostics(rest);
    }
    let errors = (ours.iter()).filter_map(|it| Some((config.block(lacking(it)?)?, it)));
    let mut errors: Vec<_> = errors.collect();
    let needed = needed_by(config, served);
    errors.sort_by_key(|(block, _)| (!needed.contains(&block.address), &block.address));
    errors.dedup_by_key(|(block, _)| &block.address);
    let blocks: Vec<_> = errors.iter().map(|(block, _)| &block.address).collect();
    let (needed, others): (Vec<_>, Vec<_>) = blocks.iter().partition(|it| needed.contains(*it));
    let message = match errors[..] {
        [] => return Diagnostics([rest, ours].concat()),
        [(_, only)] => only.message.clone(),
        _ if needed.is_empty() => {
            let (count, names) = (blocks.len(), named(blocks));
            format!("trueup has no adapter for {count} blocks: {names}")
        }
        _ => format!("trueup has no adapter for {} blocks", blocks.len()),
    };
    let slips: BTreeSet<_> = errors
        .iter()
        .filter_map(|(_, it)| it.help.clone())
        .collect();
    let help: Vec<_> = slips.into_iter().chain(advice(&needed, &others)).collect();
    let error = Diagnostic::error(message).at(errors[0].0.location.clone());
    rest.push(error.help(help.join("\n")));
    Diagnostics(rest)
}

/// The block that a [`problem`] is about.
fn lacking(problem: &Diagnostic) -> Option<&BlockAddr> {
    match &problem.fault {
        Some(Fault::NoAdapter(block)) => Some(block),
        _ => None,
    }
}

/// About one block. Its help is only the type that may have been meant.
pub(super) fn problem(block: &trueup_config::Block, meant: Option<String>) -> Diagnostic {
    let (address, type_name) = (&block.address, &block.address.type_name);
    let what = match address.mode {
        Mode::Data => "data source",
        Mode::Managed => "resource type",
    };
    let message = format!("{address}: trueup has no adapter for the {what} {type_name}");
    let error = Diagnostic::error(message).at(block.location.clone());
    Diagnostic {
        help: meant.map(|meant| format!("For {type_name}, did you mean {meant}?")),
        ..error.because(Fault::NoAdapter(Box::new(address.clone())))
    }
}
