//! `validate` and `init`, which need no cloud.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::json;
use trueup_config::LoadOptions;
use trueup_core::{Diagnostic, Severity};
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

/// A caller may set any variable, so only what is wrong whatever the defaults are is a mistake. The
/// defaults still say which blocks and attributes are in use, and so what trueup has to support.
async fn validate(project: &Project, inputs: &Inputs, lenient: bool) -> Result<Validation> {
    let catalog = adapters::catalog(project, Reach::Offline)?;
    let check = async |ignores_defaults: bool, options: Options, lenient: bool| {
        let load = LoadOptions {
            unset_variables_unknown: true,
            ignores_defaults,
            ..project.load_options()
        };
        let loading = project.load(&load, lenient || options.terraform.is_some());
        let config = match loading.await {
            Ok(config) => config,
            Err(diagnostics) => {
                return Validation {
                    diagnostics,
                    ..Validation::default()
                };
            }
        };
        let folder = Folder::new(&config, &catalog, options);
        let mut found = folder.validate(lenient).await;
        found.diagnostics.0.splice(..0, config.warnings().0.clone());
        found
    };
    let mut found = check(false, project.options(Options::default(), inputs)?, lenient).await;
    let mut mistakes = check(true, Options::default(), true).await.diagnostics.0;
    mistakes.retain(|it| it.severity == Severity::Error);
    let mistaken = places_of_errors(&mistakes);
    if !places_of_errors(&found.diagnostics.0).is_subset(&mistaken) {
        let with_defaults = check(false, Options::default(), true).await.diagnostics.0;
        let said = |it: &Diagnostic| (it.place(), it.message.clone());
        let with_defaults: HashSet<_> = with_defaults
            .iter()
            .filter(|it| it.severity == Severity::Error)
            .map(said)
            .collect();
        for problem in &mut found.diagnostics.0 {
            if with_defaults.contains(&said(problem)) && !mistaken.contains(&problem.place()) {
                excuse(problem);
            }
        }
    }
    let reported = places_of_errors(&found.diagnostics.0);
    mistakes.retain(|it| !reported.contains(&it.place()));
    found.diagnostics.0.extend(mistakes);
    Ok(found)
}

/// The same fault may be worded differently once an instance's key is unknown.
fn places_of_errors(all: &[Diagnostic]) -> HashSet<Option<(String, usize, usize)>> {
    let errors = all.iter().filter(|it| it.severity == Severity::Error);
    errors.map(Diagnostic::place).collect()
}

fn excuse(problem: &mut Diagnostic) {
    if problem.severity == Severity::Error {
        problem.severity = Severity::Warning;
        problem.message = format!("with the variables' defaults, {}", problem.message);
    }
}

pub(super) async fn init(project: &Project) -> Result<()> {
    super::adapter::fetch_locked(project).await?;
    adapters::catalog(project, Reach::Offline)?;
    say("trueup is ready. Modules from a registry or Git are downloaded by `terraform init`.");
    Ok(())
}
