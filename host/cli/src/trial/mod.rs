//! What `--sim` does so that files that were written for the real cloud work as they are.

mod rehearsal;
mod usual;

use anyhow::{Result, bail};
use trueup_config::Config;
use trueup_core::{Diagnostic, Mode};
use trueup_runtime::folder::{Folder, Options, Validation, named};

pub(crate) use self::rehearsal::note_new_pools;
pub(crate) use self::usual::attributes as usual_attributes;
use crate::adapters;
use crate::project::Project;
use crate::render::report;
use crate::terminal::{count, inert, remark};

/// Tells the user what is skipped, and the simulator what the files and Terraform's state need of it.
pub(crate) async fn prepare(
    project: &Project,
    config: &Config,
    options: Options,
) -> Result<Options> {
    if !project.global.sim || project.global.replay.is_some() {
        return Ok(options);
    }
    let is_rehearsal = options.terraform.is_some();
    let catalog = adapters::unrecorded_catalog(project)?;
    let folder = Folder::new(config, &catalog, options);
    // The files' mistakes are for the command itself to report.
    let found = folder.validate(!is_rehearsal).await;
    name_missing_modules(config, &found)?;
    for (type_name, arguments) in &found.arguments {
        project.simulator()?.expect(type_name, arguments);
    }
    if !is_rehearsal {
        name_skipped_blocks(&found);
        return Ok(folder.into_options());
    }
    let renewed_ids = rehearsal::start(project, &catalog, folder.seeds().await?).await?;
    Ok(Options {
        renewed_ids,
        ..folder.into_options()
    })
}

fn name_missing_modules(config: &Config, found: &Validation) -> Result<()> {
    let modules = config.missing_modules();
    if modules.is_empty() {
        return Ok(());
    }
    let (modules, init) = (modules.join(", "), "`terraform init` or `tofu init`");
    let mut blocks = found.coverage.iter();
    if !blocks.any(|it| it.has_adapter && it.block.mode == Mode::Managed) {
        bail!("there is nothing to try until these modules are installed: {modules}; run {init}");
    }
    let warning = Diagnostic::warning(format!(
        "these modules are skipped, as they are not installed, and their outputs are stand-ins: {modules}"
    ));
    report(&warning.help(format!("to try them too, run {init}")).into());
    Ok(())
}

fn name_skipped_blocks(found: &Validation) {
    let skipped: Vec<_> = found.coverage.iter().filter(|it| !it.has_adapter).collect();
    if skipped.is_empty() {
        return;
    }
    let (blocks, names) = (count(skipped.len(), "block"), skipped.iter());
    let names = named(names.map(|it| &it.block));
    remark(inert(&format!("Skipped {blocks} with no adapter: {names}")));
    let needed = named(skipped.iter().filter(|it| it.is_needed).map(|it| &it.block));
    if !needed.is_empty() {
        remark(inert(&format!(
            "Made-up stand-ins take the place of the values of: {needed}"
        )));
    }
    for slip in skipped.iter().filter_map(|it| it.suggestion.as_ref()) {
        remark(inert(slip));
    }
}
