use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use console::style;
use serde_json::json;
use trueup_runtime::folder::{Folder, Options, Verification};
use trueup_runtime::store::DEFAULT_WORKSPACE;

use super::Exit;
use crate::adapters::{self, Reach};
use crate::args::{Global, VerifyArgs};
use crate::project::Project;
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
    for folder in folders {
        if several && !args.json {
            let gap = if exits.is_empty() { "" } else { "\n" };
            say(style(format!("{gap}== {}", inert(&folder.to_string_lossy()))).bold());
        }
        let mut result = json!({});
        let judged = look(global, folder, args).await.and_then(|found| {
            match args.json {
                true => result = verification::json(&found),
                false => terminal::write(verification::text(&found)),
            }
            judge(&Tally::of(&found), args.strict)
        });
        let exit = judged.unwrap_or_else(|error| {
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
    match exit {
        _ if args.json => terminal::say_json(&json!({ "result": word(exit), "folders": results })),
        Exit::Success => say(style("All that was checked matches the files.")
            .green()
            .bold()),
        Exit::Difference => say(style("The cloud does not match the files.").red().bold()),
        Exit::Failure => {}
    }
    Ok(exit)
}

async fn look(global: &Global, folder: &Path, args: &VerifyArgs) -> Result<Verification> {
    let project = Project::open(global, folder)?;
    if project.workspace != DEFAULT_WORKSPACE && !args.json {
        say(format_args!("Workspace: {}", inert(&project.workspace)));
    }
    let config = project.config(&args.inputs).await?;
    let options = Options {
        targets: args.target.clone(),
        ignore: args.ignore.clone(),
        ..Options::default()
    };
    let options = project.options(options, &args.inputs)?;
    let state = project.read_state().await?;
    if state.objects.is_empty() && options.terraform.is_none() {
        bail!(
            "nothing was checked, as trueup's state is empty; if Terraform manages these resources, give its state as --tfstate"
        );
    }
    let catalog = adapters::catalog(&project, Reach::Cloud)?;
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
