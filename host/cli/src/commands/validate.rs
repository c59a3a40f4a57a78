//! `validate` and `init`, which need no cloud.

use anyhow::Result;
use serde_json::json;
use trueup_config::LoadOptions;
use trueup_core::Severity;
use trueup_runtime::folder::{Folder, Options, Validation};

use super::Exit;
use crate::adapters::{self, Reach};
use crate::args::Inputs;
use crate::project::Project;
use crate::render::{self, coverage, report};
use crate::terminal::{self, say};

pub(super) async fn run(
    project: &Project,
    inputs: &Inputs,
    covered: bool,
    json: bool,
) -> Result<Exit> {
    let found = validate(project, inputs, covered).await?;
    let valid = !found.diagnostics.has_errors();
    if json {
        let all = &found.diagnostics.0;
        let errors = all
            .iter()
            .filter(|each| each.severity == Severity::Error)
            .count();
        terminal::say_json(&json!({
            "format_version": "1.0",
            "valid": valid,
            "error_count": errors,
            "warning_count": all.len() - errors,
            "diagnostics": all.iter().map(render::diagnostic_json).collect::<Vec<_>>(),
            "coverage": covered.then(|| coverage::json(&found.coverage)),
        }));
    } else {
        report(&found.diagnostics);
        if covered && (valid || !found.coverage.is_empty()) {
            terminal::write(coverage::text(&found.coverage));
        } else if valid {
            say("The files are valid.");
        }
    }
    Ok(if valid { Exit::Success } else { Exit::Failure })
}

async fn validate(project: &Project, inputs: &Inputs, lenient: bool) -> Result<Validation> {
    let load = LoadOptions {
        unset_variables_unknown: true,
        ..project.load_options()
    };
    let config = match project
        .load(&load, lenient || inputs.tfstate.is_some())
        .await
    {
        Ok(config) => config,
        Err(diagnostics) => {
            return Ok(Validation {
                diagnostics,
                ..Validation::default()
            });
        }
    };
    let options = project.options(Options::default(), inputs)?;
    let catalog = adapters::catalog(project, Reach::Offline)?;
    let folder = Folder::new(&config, &catalog, options);
    let mut found = folder.validate(lenient).await;
    found.diagnostics.0.splice(..0, config.warnings().0.clone());
    Ok(found)
}

pub(super) async fn init(project: &Project) -> Result<()> {
    super::adapter::fetch_locked(project).await?;
    adapters::catalog(project, Reach::Offline)?;
    say("trueup is ready. Modules from a registry or Git are downloaded by `terraform init`.");
    Ok(())
}
