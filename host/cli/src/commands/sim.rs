use anyhow::Result;
use trueup_sim::{Options, Simulator};

use crate::args::SimCommand;
use crate::signals::cancel_on_signal;
use crate::terminal::say;

pub(super) async fn run(command: SimCommand) -> Result<()> {
    let SimCommand::Serve {
        listen,
        folder,
        operation_time,
        latency,
    } = command;
    let defaults = Options::default();
    let simulator = Simulator::start(Options {
        listen,
        folder,
        operation_duration: operation_time.unwrap_or(defaults.operation_duration),
        latency: latency.unwrap_or(defaults.latency),
        ..defaults
    })?;
    let stop = cancel_on_signal()?;
    // In one write, so that a script that waits for the output never reads half of it.
    let variables = simulator.environment().into_iter();
    let lines = variables.map(|(name, value)| format!("export {name}={value}"));
    say(lines.collect::<Vec<_>>().join("\n"));
    stop.cancelled().await;
    Ok(())
}
