use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use console::style;
use tokio_util::sync::CancellationToken;
use trueup_config::Config;
use trueup_core::ObjectAddr;
use trueup_core::plan::{Action, Plan};
use trueup_runtime::folder::{Folder, Report};
use trueup_runtime::store::Session;

use super::Exit;
use crate::adapters::{self, Reach};
use crate::args::ApplyArgs;
use crate::progress::{Progress, verbs};
use crate::project::Project;
use crate::render::plan::Setting;
use crate::render::{self, report};
use crate::saved_plan::{SavedPlan, stale};
use crate::terminal::{self, confirm, inert, say};

pub(super) async fn run(
    project: &Project,
    args: &ApplyArgs,
    cancel: &CancellationToken,
) -> Result<Exit> {
    locked(
        project,
        &project.config(&args.inputs).await?,
        args,
        None,
        cancel,
    )
    .await
}

pub(super) async fn saved(
    mut project: Project,
    path: &Path,
    mut args: ApplyArgs,
    cancel: &CancellationToken,
) -> Result<Exit> {
    let saved = SavedPlan::read(path)?;
    saved.basis.check_project(&project)?;
    saved.restore_variables(&mut project);
    args.planning = saved.planning.clone();
    args.inputs.tfstate = args.inputs.tfstate.or(saved.tfstate.clone());
    if saved.plan.terraform_serial.is_some() && args.inputs.tfstate.is_none() {
        bail!("the saved plan was made with Terraform's state; give it again as --tfstate");
    }
    locked(
        &project,
        &project.config(&args.inputs).await?,
        &args,
        Some(&saved),
        cancel,
    )
    .await
}

async fn locked(
    project: &Project,
    config: &Config,
    args: &ApplyArgs,
    saved: Option<&SavedPlan>,
    cancel: &CancellationToken,
) -> Result<Exit> {
    let mut options = project.options(args.planning.options(&args.pace), &args.inputs)?;
    options.pools_at_once = args.pools_at_once.map(usize::from);
    let options = crate::trial::prepare(project, config, options).await?;
    let catalog = adapters::catalog(project, Reach::Cloud)?;
    if let Some(saved) = saved {
        saved.basis.check_inputs(config, &catalog).await?;
    }
    let progress = Progress::new();
    let observer = |event| progress.observe(event);
    let session = project.lock(&args.locking, cancel).await?;
    let run = Run {
        project,
        args,
        saved,
        folder: Folder::new(config, &catalog, options)
            .observed_by(&observer)
            .cancelled_by(cancel.clone()),
        progress: &progress,
        cancel,
    };
    let mut total = Report::default();
    let outcome = run.rounds(&session, &mut total).await;
    let outputs = session.with(|state| render::state::outputs(&state.outputs));
    // Saved before anything is called complete.
    let errors = [
        outcome.err(),
        crate::trial::note_new_pools(project, &run.folder).err(),
        session.close().await.err().map(Into::into),
    ];

    report(&total.diagnostics);
    let mut exit = match total.diagnostics.has_errors() {
        true => Exit::Failure,
        false => Exit::Success,
    };
    for error in errors.iter().flatten() {
        exit = render::failure(error);
    }
    summarise(&total, exit, args, cancel.is_cancelled());
    if exit == Exit::Success && !outputs.is_empty() {
        terminal::write(format!("\nOutputs:\n{outputs}"));
    }
    Ok(exit)
}

struct Run<'a> {
    project: &'a Project,
    args: &'a ApplyArgs,
    saved: Option<&'a SavedPlan>,
    folder: Folder<'a>,
    progress: &'a Progress,
    cancel: &'a CancellationToken,
}

impl Run<'_> {
    async fn rounds(&self, session: &Session, total: &mut Report) -> Result<()> {
        if let Some(saved) = self.saved {
            session.with(|state| saved.basis.check_state(state))?;
        }
        let planning = self.folder.plan_for_apply(session);
        let mut planned = self.progress.during(planning).await?;
        if let Some(SavedPlan { plan: saved, .. }) = self.saved {
            if saved.terraform_serial != planned.plan.terraform_serial {
                return Err(stale("Terraform's state has changed"));
            }
            saved.admits(&planned.plan).map_err(stale)?;
        }
        loop {
            report(&planned.warnings);
            self.show(&planned.plan);
            self.approve(&planned.plan).await?;
            let round = self
                .progress
                .during(self.folder.apply(session, planned))
                .await;
            total.done.extend(round.done);
            total.failed.extend(round.failed);
            total.skipped.extend(round.skipped);
            total.advice.extend(round.advice);
            total.settings_left = round.settings_left;
            total.settings_unheeded = round.settings_unheeded;
            total.diagnostics.append(round.diagnostics);
            planned = match round.next {
                Some(next) if !total.diagnostics.has_errors() => next,
                _ => return Ok(()),
            };
            if !planned.plan.has_work() {
                continue;
            }
            say("\nThe deferred work can now be planned:\n");
            if self.saved.is_some() {
                self.show(&planned.plan);
                bail!(
                    "the saved plan was applied, and the work above remains; plan and apply again"
                );
            }
        }
    }

    fn show(&self, plan: &Plan) {
        let setting = Setting::of(self.project, &self.args.planning, self.args.detail);
        terminal::write(render::plan::text(plan, setting));
    }

    async fn approve(&self, plan: &Plan) -> Result<()> {
        if !plan.has_work() {
            return Ok(());
        }
        if !self.args.auto_approve && self.saved.is_none() {
            let question = match self.args.planning.destroy {
                true => "Destroy all of this? There is no undo.",
                false => "Apply this plan?",
            };
            confirm(&self.project.global, question, "-auto-approve", self.cancel).await?;
        }
        say("");
        Ok(())
    }
}

fn summarise(total: &Report, exit: Exit, args: &ApplyArgs, interrupted: bool) {
    let planning = &args.planning;
    let mut tally = BTreeMap::new();
    for action in total.done.values() {
        if !matches!(action, Action::NoOp | Action::Read) {
            *tally.entry(verbs(*action).1).or_insert(0) += 1;
        }
    }
    let tally: Vec<_> = tally
        .iter()
        .map(|(verb, n)| format!("{n} {verb}"))
        .collect();
    let command = if planning.destroy { "Destroy" } else { "Apply" };
    if exit == Exit::Success {
        let changes = match tally.is_empty() {
            true => "nothing written".to_owned(),
            false => format!("{}, all read back", tally.join(", ")),
        };
        let line = format!(
            "{command} complete: {changes}. {}",
            planning.assurance(total.settings_left, total.settings_unheeded)
        );
        say(format_args!("\n{}", style(line).green().bold()));
    } else if total.done.len() + total.failed.len() + total.skipped.len() > 0 {
        let (done, failed, skipped) = (total.done.len(), total.failed.len(), total.skipped.len());
        let (ending, left) = match (interrupted, failed) {
            (true, _) => ("interrupted", "stopped"),
            (false, 0) => ("incomplete", "failed"),
            (false, _) => ("failed", "failed"),
        };
        let line = format!("{command} {ending}: {done} done, {failed} {left}, {skipped} skipped.");
        say(style(line).red().bold());
        list("done", total.done.keys());
        list(left, &total.failed);
        list("skipped", &total.skipped);
        if args.pools_at_once.is_some() && !interrupted && skipped > 0 {
            say("\nUnder --pools-at-once, no pool was begun after the first failure.");
        }
    }
    if !total.advice.is_empty() {
        say("");
    }
    for line in total.advice.iter().flat_map(|advice| advice.lines()) {
        say(inert(line));
    }
}

fn list<'a>(outcome: &str, addresses: impl IntoIterator<Item = &'a ObjectAddr>) {
    for address in addresses {
        say(format_args!(
            "  {outcome:8} {}",
            inert(&address.to_string())
        ));
    }
}
