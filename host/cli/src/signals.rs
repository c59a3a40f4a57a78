//! Ctrl-C and SIGTERM: the first asks the run to stop, and the second ends it.

use std::io;

use tokio_util::sync::CancellationToken;

use crate::recording;
use crate::terminal::remark;

/// Until this is called, a signal ends the process at once, which suits commands that only read.
pub(crate) fn cancel_on_signal() -> io::Result<CancellationToken> {
    let mut signals = Signals::new()?;
    let token = CancellationToken::new();
    let cancel = token.clone();
    tokio::spawn(async move {
        signals.next().await;
        cancel.cancel();
        remark("\nStopping: nothing new is started. Interrupt again to exit at once.");
        signals.next().await;
        remark("Exiting at once. The next apply carries on from the journal.");
        exit().await;
    });
    Ok(token)
}

/// For a command that only reads, and so has nothing to finish but its recording.
pub(crate) fn keep_recording_on_signal() -> io::Result<()> {
    if recording::is_under_way() {
        let mut signals = Signals::new()?;
        tokio::spawn(async move {
            signals.next().await;
            exit().await;
        });
    }
    Ok(())
}

async fn exit() {
    recording::cut_short().await;
    std::process::exit(1);
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        ]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
