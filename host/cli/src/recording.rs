//! `--record` and `--replay`, around a whole command.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use console::style;
use trueup_config::{Config, Evaluator, Phase};
use trueup_runtime::recording::{Player, Recorder, Traffic};

use crate::adapters::{self, Reach, Schemas};
use crate::args::{Cli, Command};
use crate::commands::Exit;
use crate::project::Project;
use crate::render;
use crate::terminal::{inert, remark};

/// The recording in the making, for a signal that ends the process to find.
static UNDER_WAY: OnceLock<(Traffic, PathBuf)> = OnceLock::new();

/// The recording is written however the command ends, since a failure is what it is for.
pub(crate) fn around(mut cli: Cli, run: impl FnOnce(Cli) -> Result<Exit>) -> Result<Exit> {
    let traffic = open(&cli)?;
    if let Some(path) = cli.global.record.clone() {
        UNDER_WAY.get_or_init(|| (traffic.clone(), path));
    }
    cli.global.traffic = traffic.clone();
    let outcome = catch_unwind(AssertUnwindSafe(|| run(cli)));
    let exit = outcome.map(|exit| exit.unwrap_or_else(|error| render::failure(&error)));
    finish(&traffic)?;
    Ok(exit.unwrap_or_else(|panic| resume_unwind(panic)))
}

pub(crate) fn is_under_way() -> bool {
    UNDER_WAY.get().is_some()
}

/// Writes what has been recorded so far, for a process that is about to exit. A run that hangs is
/// one of those that most need a recording.
pub(crate) async fn cut_short() {
    if let Some((traffic @ Traffic::Recorded(recorder), _)) = UNDER_WAY.get() {
        recorder.cut_short().await;
        if let Err(error) = finish(traffic) {
            render::failure(&error);
        }
    }
}

fn finish(traffic: &Traffic) -> Result<()> {
    for name in traffic.finish()? {
        remark(inert(&format!(
            "Warning: the recording may show {name}. It is sensitive, but a number or a text of \
             under six characters cannot be masked everywhere."
        )));
    }
    if let Some((_, path)) = UNDER_WAY.get() {
        remark(inert(&format!(
            "Recorded in {}. It still shows names, ids and addresses, so read it before sharing it.",
            path.display()
        )));
    }
    Ok(())
}

/// A reply may show an object whose block is evaluated later or, as under `-target`, not at all. It
/// needs that block's sensitive texts all the same.
/// Problems in the files are left for the command to report.
pub(crate) async fn note_sensitive_texts(project: &Project, config: &Config) -> Result<()> {
    let catalog = adapters::catalog(project, Reach::Offline)?;
    let evaluator = Evaluator::new(config, Phase::Plan);
    for block in config.blocks() {
        let type_name = block.address.type_name.as_str();
        let Ok(schemas) = Schemas::load(&catalog, [type_name].into_iter()).await else {
            continue;
        };
        let fields = schemas.fields(block.address.mode, type_name);
        if let (Some(fields), Ok(expansion)) = (fields, evaluator.expand(block)) {
            for instance in &expansion.instances {
                let _ = evaluator.declare(instance, fields);
            }
        }
    }
    Ok(())
}

fn open(cli: &Cli) -> Result<Traffic> {
    let is_self_contained = matches!(cli.command, Command::Demo { .. } | Command::Sim(_));
    Ok(match (&cli.global.record, &cli.global.replay) {
        (None, None) => Traffic::Live,
        _ if is_self_contained => {
            bail!("this command only runs the simulator, so it has nothing to record or replay")
        }
        (Some(_), Some(_)) => bail!("--record and --replay cannot be used together"),
        (Some(path), None) => Traffic::Recorded(Arc::new(Recorder::create(path)?)),
        (None, Some(path)) => {
            let player = Player::open(path)?;
            let notice = "Replay (--replay): nothing here reaches a cloud or changes the state.";
            remark(style(notice).for_stderr().cyan());
            Traffic::Replayed(Arc::new(player))
        }
    })
}
