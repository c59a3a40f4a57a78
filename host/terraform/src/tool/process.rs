//! Running the tool so that it gets each signal exactly once. A second interrupt makes it exit
//! without saving its state.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Tool;

/// How long a signal to the whole process group may take to end the witness.
const SIGNAL_DELAY: Duration = Duration::from_millis(500);

impl Tool {
    /// Replaces this process with the tool, and so returns only if that fails.
    pub fn take_over(&self) -> io::Error {
        let mut command = std::process::Command::new(&self.program);
        command.args(&self.arguments).exec()
    }

    /// Returns its exit code. `stop` is cancelled at the first signal.
    pub(crate) async fn run(&self, providers: &str, stop: &CancellationToken) -> io::Result<u8> {
        let mut interrupts = signal(SignalKind::interrupt())?;
        let mut terminations = signal(SignalKind::terminate())?;
        let mut witness = start_witness()?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        let mut tool = command.env("TF_REATTACH_PROVIDERS", providers).spawn()?;
        let status = loop {
            let received = tokio::select! {
                status = tool.wait() => break status?,
                _ = interrupts.recv() => Signal::INT,
                _ = terminations.recv() => Signal::TERM,
            };
            stop.cancel();
            if timeout(SIGNAL_DELAY, witness.ended()).await.is_ok() {
                witness = start_witness().unwrap_or(witness);
            } else if let Some(pid) = tool.id().and_then(|it| Pid::from_raw(it.cast_signed())) {
                // It may have just exited, which the next turn finds out.
                let _ = kill_process(pid, received);
            }
        };
        witness.process.kill().await?;
        let stop = stop.clone();
        // What is left to do after the tool can be interrupted too.
        tokio::spawn(async move {
            tokio::select! {
                _ = interrupts.recv() => stop.cancel(),
                _ = terminations.recv() => stop.cancel(),
            }
        });
        let code = status.code().or(status.signal().map(|it| 128 + it));
        Ok(code.and_then(|it| it.try_into().ok()).unwrap_or(1))
    }
}

/// A process in our group that any signal ends. A terminal signals the whole group, the tool
/// included, whereas a CI runner may signal this process alone, and nothing else tells them apart.
struct Witness {
    process: Child,
    /// It waits for input for as long as this is open.
    _input: Option<tokio::process::ChildStdin>,
}

fn start_witness() -> io::Result<Witness> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "read -r line"]).stdin(Stdio::piped());
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut process = command.kill_on_drop(true).spawn()?;
    let _input = process.stdin.take();
    Ok(Witness { process, _input })
}

impl Witness {
    async fn ended(&mut self) -> io::Result<()> {
        self.process.wait().await.map(drop)
    }
}
