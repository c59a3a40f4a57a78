use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use console::{Style, style};
use serde_json::json;
use trueup_runtime::folder::{Folder, Options, Verification};
use trueup_runtime::store::DEFAULT_WORKSPACE;

use super::Exit;
use crate::adapters::{self, Reach};
use crate::args::{Global, PlanFormat, VerifyArgs};
use crate::project::Project;
use crate::render::markdown::Findings;
use crate::render::verification::{self, Tally};
use crate::render::{self, report};
use crate::terminal::{self, inert, say};

pub(super) async fn run(global: &Global, args: &VerifyArgs) -> Result<Exit> {
    let several = args.folders.len() > 1;
    if several && args.inputs.tfstate.as_deref() == Some(Path::new("-")) {
        bail!(
            "standard input holds one state; for several folders, give a file name that each has"
        );
    }
    let here = [PathBuf::new()];
    let folders = if args.folders.is_empty() {
        &here
    } else {
        &args.folders[..]
    };
    let (mut exits, mut results) = (Vec::new(), Vec::new());
    let (format, mut comment) = (args.format.chosen(), Findings::default());
    for folder in folders {
        let mut heading = |line: String, style: Style| match format {
            PlanFormat::Text => say(style.apply_to(line)),
            PlanFormat::Markdown => comment.add_line(&line),
            PlanFormat::Json => {}
        };
        if several {
            let gap = if exits.is_empty() { "" } else { "\n" };
            let name = folder.to_string_lossy();
            heading(format!("{gap}== {}", inert(&name)), Style::new().bold());
        }
        let looking = async {
            let project = Project::open(global, folder)?;
            if project.workspace != DEFAULT_WORKSPACE {
                heading(
                    format!("Workspace: {}", inert(&project.workspace)),
                    Style::new(),
                );
            }
            look(&project, args).await
        };
        let mut result = json!({});
        let judged = looking.await.and_then(|found| {
            match format {
                PlanFormat::Text => terminal::write(verification::text(&found)),
                PlanFormat::Markdown => comment.add(&found),
                PlanFormat::Json => result = verification::json(&found),
            }
            judge(&Tally::of(&found), args.strict)
        });
        let exit = judged.unwrap_or_else(|error| {
            comment.add_failure(&error);
            result["error"] = format!("{error:#}").into();
            render::failure(&error)
        });
        result["folder"] = match folder.to_string_lossy() {
            name if name.is_empty() => ".".into(),
            name => name.into(),
        };
        result["result"] = word(exit).into();
        exits.push(exit);
        results.push(result);
    }
    let worst = [Exit::Failure, Exit::Difference]
        .into_iter()
        .find(|e| exits.contains(e));
    let exit = worst.unwrap_or(Exit::Success);
    let verdict = match exit {
        Exit::Success => "All that was checked matches the files.",
        Exit::Difference => "The cloud does not match the files.",
        Exit::Failure => "The check failed, so do not take it for a match.",
    };
    match (format, exit) {
        (PlanFormat::Json, _) => {
            terminal::say_json(&json!({ "result": word(exit), "folders": results }));
        }
        (PlanFormat::Markdown, _) => terminal::write(comment.page(global.sim, verdict)),
        (PlanFormat::Text, Exit::Success) => say(style(verdict).green().bold()),
        (PlanFormat::Text, Exit::Difference) => say(style(verdict).red().bold()),
        (PlanFormat::Text, Exit::Failure) => {}
    }
    Ok(exit)
}

async fn look(project: &Project, args: &VerifyArgs) -> Result<Verification> {
    let config = project.config(&args.inputs).await?;
    let options = Options {
        targets: args.target.clone(),
        ignore: args.ignore.clone(),
        ..Options::default()
    };
    let options = project.options(options, &args.inputs)?;
    let options = crate::trial::prepare(project, &config, options).await?;
    let state = project.read_state().await?;
    if state.objects.is_empty() && options.terraform.is_none() {
        bail!(
            "nothing was checked, as trueup's state is empty; if Terraform manages these resources, give its state as --tfstate"
        );
    }
    let catalog = adapters::catalog(project, Reach::Cloud)?;
    let folder = Folder::new(&config, &catalog, options);
    let found = folder.verify(state).await?;
    report(&found.warnings);
    Ok(found)
}

fn judge(tally: &Tally, strict: bool) -> Result<Exit> {
    match tally {
        Tally {
            mismatches: 1.., ..
        } => Ok(Exit::Difference),
        Tally { fields: 0, .. } => {
            bail!("nothing was checked: no declared field could be compared")
        }
        _ if strict && tally.extras + tally.unchecked > 0 => Ok(Exit::Difference),
        _ => Ok(Exit::Success),
    }
}

fn word(exit: Exit) -> &'static str {
    match exit {
        Exit::Success => "match",
        Exit::Difference => "mismatch",
        Exit::Failure => "error",
    }
}
