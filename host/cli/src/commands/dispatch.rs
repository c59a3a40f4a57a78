use std::path::Path;

use anyhow::Result;
use clap::CommandFactory;
use console::style;

use super::{
    adapter, adopt, apply, demo, discover, plan, schema, show, sim, state, validate, verify,
    workspace,
};
use crate::args::{Cli, Command};
use crate::project::Project;
use crate::signals::{cancel_on_signal, keep_recording_on_signal};
use crate::terminal::{self, remark};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exit {
    Success = 0,
    /// Its cause has been reported.
    Failure = 1,
    /// The cloud is not as the files say.
    Difference = 2,
}

pub(crate) async fn run(Cli { command, global }: Cli) -> Result<Exit> {
    if global.sim {
        let notice = "Simulated cloud (--sim): nothing here reaches a real account.";
        remark(style(notice).for_stderr().cyan());
    }
    let project = || Project::open(&global, Path::new(""));
    if matches!(command, Command::Plan(_) | Command::Verify(_)) {
        keep_recording_on_signal()?;
    }
    match command {
        Command::Plan(args) => return plan::run(&project()?, args).await,
        Command::Apply {
            saved: Some(path),
            args,
            ..
        } => {
            return apply::saved(project()?, &path, args, &cancel_on_signal()?).await;
        }
        Command::Apply {
            destroy, mut args, ..
        } => {
            args.planning.destroy = destroy;
            return apply::run(&project()?, &args, &cancel_on_signal()?).await;
        }
        Command::Destroy(mut args) => {
            args.planning.destroy = true;
            return apply::run(&project()?, &args, &cancel_on_signal()?).await;
        }
        Command::Verify(args) => return verify::run(&global, &args).await,
        Command::Validate {
            coverage,
            json,
            inputs,
        } => {
            return validate::run(&project()?, &inputs, coverage, json).await;
        }
        Command::Adopt {
            target,
            inputs,
            locking,
        } => {
            adopt::adopt(&project()?, target, &inputs, &locking).await?;
        }
        Command::Import {
            address,
            id,
            inputs,
            locking,
        } => {
            adopt::import(&project()?, (address, id), &inputs, &locking).await?;
        }
        Command::Show {
            saved,
            format,
            detail,
        } => show::show(&project()?, saved, format.chosen(), detail).await?,
        Command::Discover(args) => discover::run(&project()?, &args).await?,
        Command::Output { name, json, raw } => show::output(&project()?, name, json, raw).await?,
        Command::State(command) => state::run(&project()?, command).await?,
        Command::Workspace(command) => workspace::run(&global, command).await?,
        Command::ForceUnlock { id, force } => state::force_unlock(&project()?, &id, force).await?,
        Command::Init(_) => validate::init(&project()?).await?,
        Command::Schema { name, format } => schema::run(&project()?, name, format.chosen()).await?,
        Command::Demo { story } => demo::run(story).await?,
        Command::Adapter(command) => return adapter::run(&project()?, command).await,
        Command::Sim(command) => sim::run(command).await?,
        Command::Version => terminal::write(Cli::command().render_version()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "trueup", &mut script);
            terminal::write(script);
        }
    }
    Ok(Exit::Success)
}
