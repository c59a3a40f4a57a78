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
    for (name, value) in simulator.environment() {
        say(format_args!("export {name}={value}"));
    }
    stop.cancelled().await;
    Ok(())
}
