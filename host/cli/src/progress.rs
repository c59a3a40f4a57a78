//! A line for each object that is being worked on, with its step and the time so far.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use trueup_core::ObjectAddr;
use trueup_core::plan::Action;
use trueup_runtime::folder::Event;

use crate::terminal::{inert, remark};

/// How often plain output repeats a step, so that a CI job is not taken for hung.
const REMINDER: Duration = Duration::from_secs(30);
/// More bars than this would not fit on a screen.
const MOST_BARS: usize = 20;

pub(crate) struct Progress {
    /// `None` when the output is no terminal.
    bars: Option<MultiProgress>,
    running: RefCell<HashMap<ObjectAddr, Work>>,
}

struct Work {
    action: Action,
    step: String,
    /// Which of how many numbered steps this is.
    position: Option<(usize, usize)>,
    started: Instant,
    bar: Option<ProgressBar>,
}

/// What is being done, and what has been.
pub(crate) fn verbs(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::NoOp => ("checking", "checked"),
        Action::Read => ("reading", "read"),
        Action::Create => ("creating", "created"),
        Action::Update => ("updating", "updated"),
        Action::Replace(_) => ("replacing", "replaced"),
        Action::Delete => ("deleting", "deleted"),
        Action::Forget => ("forgetting", "forgotten"),
    }
}

impl Progress {
    pub(crate) fn new() -> Self {
        let bars = std::io::stderr().is_terminal().then(MultiProgress::new);
        Self {
            bars: bars.filter(|bars| !bars.is_hidden()),
            running: RefCell::default(),
        }
    }

    pub(crate) fn observe(&self, event: Event) {
        let mut running = self.running.borrow_mut();
        let (address, work) = match event {
            // A replacement starts again for each of its parts, which is no news.
            Event::Started { address, action }
                if running.get(&address).is_some_and(|it| it.action == action) =>
            {
                return;
            }
            Event::Started { address, action } => {
                let entry = running.entry(address.clone());
                let work = entry.or_insert_with(|| Work::new(action));
                (work.action, work.step) = (action, verbs(action).0.to_owned());
                (address, work)
            }
            Event::Resuming { address, action } => {
                let entry = running.entry(address.clone());
                let work = entry.or_insert_with(|| Work::new(action));
                work.step = format!("still {} since an earlier run", verbs(action).0);
                (address, work)
            }
            Event::Resumed { address } => return drop(running.remove(&address)),
            Event::Advanced {
                address,
                steps_left,
            } => {
                // What the step does is said next, and is shown with its number.
                if let Some(work) = running.get_mut(&address) {
                    let done = work.position.map_or(0, |(number, _)| number);
                    work.position = Some((done + 1, done + steps_left));
                }
                return;
            }
            Event::Step { address, step } => {
                let entry = running.entry(address.clone());
                let work = entry.or_insert_with(|| Work::new(Action::NoOp));
                work.step = step;
                (address, work)
            }
            Event::Finished { address, succeeded } => {
                let Some(mut work) = running.remove(&address) else {
                    return;
                };
                work.step = match (succeeded, work.action) {
                    (false, _) => "failed".to_owned(),
                    (true, action @ (Action::Create | Action::Update | Action::Replace(_))) => {
                        format!("{} and read back", verbs(action).1)
                    }
                    (true, action) => verbs(action).1.to_owned(),
                };
                work.position = work.position.filter(|_| !succeeded);
                let line = work.line(&address);
                drop(work);
                return match &self.bars {
                    Some(bars) => bars.suspend(|| remark(line)),
                    None => remark(line),
                };
            }
        };
        let Some(bars) = &self.bars else {
            return remark(work.line(&address));
        };
        let message = work.message(&address);
        if let Some(bar) = &work.bar {
            return bar.set_message(message);
        }
        let shown = running.values().filter(|work| work.bar.is_some()).count();
        if shown < MOST_BARS
            && let Some(work) = running.get_mut(&address)
            && let Ok(style) = ProgressStyle::with_template("{spinner} {elapsed:>4} {msg}")
        {
            let bar = ProgressBar::new_spinner().with_style(style);
            work.bar = Some(
                bars.add(
                    bar.with_elapsed(work.started.elapsed())
                        .with_message(message),
                ),
            );
        }
    }

    /// Keeps the lines fresh until `work` ends.
    pub(crate) async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let period = match self.bars {
            Some(_) => Duration::from_millis(120),
            None => REMINDER,
        };
        let refresh = async {
            loop {
                tokio::time::sleep(period).await;
                for (address, work) in self.running.borrow().iter() {
                    match (&work.bar, &self.bars) {
                        (Some(bar), _) => bar.tick(),
                        (None, None) => remark(work.line(address)),
                        (None, Some(_)) => {}
                    }
                }
            }
        };
        let outcome = tokio::select! {
            outcome = work => outcome,
            never = refresh => never,
        };
        self.running.borrow_mut().clear();
        outcome
    }
}

impl Work {
    fn new(action: Action) -> Self {
        Self {
            action,
            step: verbs(action).0.to_owned(),
            position: None,
            started: Instant::now(),
            bar: None,
        }
    }

    fn message(&self, address: &ObjectAddr) -> String {
        let step = &self.step;
        let message = match self.position {
            Some((number, total)) => format!("{address}: step {number} of {total}: {step}"),
            None => format!("{address}: {step}"),
        };
        inert(&message).into_owned()
    }

    fn line(&self, address: &ObjectAddr) -> String {
        let elapsed = Duration::from_secs(self.started.elapsed().as_secs());
        let elapsed = humantime::format_duration(elapsed);
        format!("{} [{elapsed}]", self.message(address))
    }
}
