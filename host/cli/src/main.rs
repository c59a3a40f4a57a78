//! The `trueup` binary.
//!
//! `args` reads the command line, and each of `commands` opens a `project::Project`, calls the
//! engine and has `render` put the answer into words.

// The futures from a command down to an adapter's read nest deeper than the default allows.
#![recursion_limit = "256"]

mod adapters;
mod args;
mod commands;
mod progress;
mod project;
mod recording;
mod render;
mod saved_plan;
mod signals;
mod terminal;
mod trial;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use anyhow::{Context, Result};

use args::{Cli, Invocation};
use commands::Exit;

/// Evaluation recurses as deep as the files nest, and the main thread's stack is small on Windows.
const STACK_BYTES: usize = 64 << 20;

fn main() -> ExitCode {
    let invocation = match Invocation::from_process() {
        Ok(invocation) => invocation,
        Err(usage) => {
            let _ = usage.print();
            // Not clap's 2, which scripts would take for "changes pending".
            return u8::from(usage.use_stderr()).into();
        }
    };
    // Not on a thread of its own, whose heap glibc would grow with a system call for each page.
    let run = || match invocation {
        Invocation::Own(cli) => run(*cli).map(|exit| exit as u8),
        Invocation::Wrapping(wrapping) => run_tool(wrapping),
    };
    let running = AssertUnwindSafe(|| stacker::grow(STACK_BYTES, run));
    let exit = match catch_unwind(running) {
        Ok(Ok(_)) if terminal::output_was_lost() => {
            terminal::remark("Error: the output could not be written");
            Exit::Failure
        }
        Ok(Ok(code)) => return code.into(),
        Ok(Err(error)) => render::failure(&error),
        Err(_panic) => Exit::Failure,
    };
    (exit as u8).into()
}

fn run(cli: Cli) -> Result<Exit> {
    if cli.global.no_color || std::env::var_os("NO_COLOR").is_some_and(|set| !set.is_empty()) {
        terminal::disable_colour();
    }
    start_log()?;
    let (title, simulated) = (cli.command.comment_title(), cli.global.sim);
    let comment = |error: &anyhow::Error| {
        if let Some(title) = title {
            terminal::write(render::markdown::failure(title, simulated, error));
        }
    };
    if let Some(folder) = &cli.global.chdir {
        std::env::set_current_dir(folder)
            .with_context(|| format!("cannot switch to {}", folder.display()))
            .inspect_err(comment)?;
    }
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = recording::around(cli, |cli| {
        runtime.block_on(commands::run(cli)).inspect_err(comment)
    });
    // All that matters is saved, so a name lookup or a compilation need not be waited for.
    runtime.shutdown_background();
    exit
}

#[cfg(unix)]
fn run_tool(wrapping: args::Wrapping) -> Result<u8> {
    start_log()?;
    let runtime = tokio::runtime::Runtime::new()?;
    let code = runtime.block_on(commands::wrap::run(wrapping));
    runtime.shutdown_background();
    code
}

#[cfg(not(unix))]
fn run_tool(wrapping: args::Wrapping) -> Result<u8> {
    anyhow::bail!("trueup can run {} only on Linux and macOS", wrapping.tool)
}

fn start_log() -> Result<()> {
    use tracing_subscriber::prelude::*;

    let Some(level) = std::env::var("TRUEUP_LOG").ok().filter(|l| !l.is_empty()) else {
        return Ok(());
    };
    let level: tracing::level_filters::LevelFilter =
        level.parse().context("TRUEUP_LOG is not a level")?;
    // Only our own events: the libraries' may hold headers and bodies.
    let ours = tracing_subscriber::filter::Targets::new().with_target("trueup", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(lines.log_internal_errors(false))
        .with(ours)
        .init();
    Ok(())
}
