//! Waiting on one object: its deadline, its progress line, and the polls.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::Instant;
use trueup_core::{Diagnostic, Health, ObjectAddr, Observed, Outcome, Progress, VendorError};

use super::cloud::Depth;
use super::providers::Kind;
use super::wanted::{Wanted, deepened};
use super::{Engine, Event};
use crate::adapters::AdapterError;

const FIRST_POLL: Duration = Duration::from_millis(40);
/// An hour-long operation costs about 270 polls.
const SLOWEST_POLL: Duration = Duration::from_secs(15);
/// Polls in a row that may fail, each after the gateway's own retries.
const FAILED_POLLS: u32 = 3;

pub(super) struct Job<'e> {
    engine: &'e Engine<'e>,
    pub address: ObjectAddr,
    pub kind: Rc<Kind>,
    wanted: Option<&'e Wanted>,
    depth: Depth,
    limit: Duration,
    deadline: Cell<Instant>,
    step: RefCell<String>,
}

impl<'e> Job<'e> {
    pub(super) fn new(
        engine: &'e Engine<'e>,
        address: &ObjectAddr,
        kind: &Rc<Kind>,
        limit: Duration,
    ) -> Self {
        // Far enough to be no limit, near enough for an `Instant`.
        let limit = limit.min(Duration::from_secs(365 * 24 * 3600));
        Self {
            engine,
            address: address.clone(),
            kind: kind.clone(),
            wanted: None,
            depth: Depth {
                on_demand: Vec::new(),
                raw: true,
            },
            limit,
            deadline: Cell::new(Instant::now() + limit),
            step: RefCell::default(),
        }
    }

    /// Points errors at the object's block, and reads what its diff needs.
    pub(super) fn about(self, wanted: &'e Wanted, depth: Depth) -> Self {
        Self {
            wanted: Some(wanted),
            depth: Depth { raw: true, ..depth },
            ..self
        }
    }

    /// Reads a pool's node count too, which may cost a request of its own.
    pub(super) fn counting_nodes_if(self, needed: bool) -> Self {
        if needed {
            Self {
                depth: deepened(&self.kind, self.depth),
                ..self
            }
        } else {
            self
        }
    }

    pub(super) fn settling_window(&self) -> Duration {
        self.engine.settling_window(&self.kind)
    }

    /// Time spent behind our own other work is not the vendor's.
    pub(super) fn extend(&self, by: Duration) {
        self.deadline.set(self.deadline.get() + by);
    }

    /// Starts the time limit anew, for long work that is getting somewhere.
    pub(super) fn renew(&self) {
        self.deadline.set(Instant::now() + self.limit);
    }

    pub(super) fn step(&self, step: impl Display) {
        let step = self.engine.catalog.redact(&step.to_string());
        let step = self.wanted.map_or_else(
            || step.clone(),
            |wanted| wanted.without_secrets(step.clone()),
        );
        if self.step.replace(step.clone()) != step {
            (self.engine.observer)(Event::Step {
                address: self.address.clone(),
                step,
            });
        }
    }

    pub(super) fn error(&self, message: impl Display) -> Diagnostic {
        match self.wanted {
            Some(wanted) => wanted.error("", message),
            None => Diagnostic::error(format!("{}: {message}", self.address)),
        }
    }

    pub(super) fn adapter_failure(&self, error: &AdapterError) -> Diagnostic {
        self.wanted
            .map_or_else(|| self.error(error), |wanted| wanted.adapter_failure(error))
    }

    /// Fails once the run is interrupted or the time is up.
    pub(super) fn may_go_on(&self) -> Result<(), Diagnostic> {
        let resume = "nothing is lost: the next apply carries on from here";
        if self.engine.cancel.is_cancelled() {
            return Err(self.error("interrupted").help(resume));
        }
        if Instant::now() >= self.deadline.get() {
            let (limit, step) = (humantime::format_duration(self.limit), self.step.borrow());
            return Err(self
                .error(format_args!("timed out after {limit} ({step})"))
                .help(format!("{resume}; a `timeouts` block allows longer")));
        }
        Ok(())
    }

    /// Sleeps for a fifth of the time waited so far, so polls start fast and back off.
    pub(super) async fn pause(&self, since: Instant) -> Result<(), Diagnostic> {
        self.sleep(since.elapsed() / 5).await
    }

    /// After a request's `attempts`-th failure.
    pub(super) async fn back_off(&self, attempts: u32) -> Result<(), Diagnostic> {
        self.sleep(FIRST_POLL * 3_u32.saturating_pow(attempts))
            .await
    }

    async fn sleep(&self, delay: Duration) -> Result<(), Diagnostic> {
        self.may_go_on()?;
        let delay = delay
            .clamp(FIRST_POLL, SLOWEST_POLL)
            .mul_f64(0.9 + fastrand::f64() / 5.0);
        let until = self.deadline.get().min(Instant::now() + delay);
        self.engine
            .cancel
            .run_until_cancelled(tokio::time::sleep_until(until))
            .await
            .map_or_else(|| self.may_go_on(), Ok)
    }

    /// Rides out a vendor's bad minute in the middle of a long wait.
    async fn patiently<T>(
        &self,
        attempt: impl AsyncFn() -> Result<T, AdapterError>,
    ) -> Result<T, Diagnostic> {
        let (since, mut failures) = (Instant::now(), 0);
        loop {
            let error = match attempt().await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            let passing = matches!(
                &error,
                AdapterError::Transport(_)
                    | AdapterError::Vendor(VendorError {
                        status: Some(429 | 500..),
                        ..
                    })
            );
            failures += 1;
            if !passing || failures >= FAILED_POLLS {
                return Err(self.adapter_failure(&error));
            }
            self.pause(since).await?;
        }
    }

    /// Always afresh. `None` only if the vendor says that it is gone.
    pub(super) async fn read(&self, id: &str) -> Result<Option<Observed>, Diagnostic> {
        self.patiently(async || {
            let mut readings = self
                .kind
                .provider
                .read(
                    &self.kind.name,
                    &[id.to_owned()],
                    &self.depth.on_demand,
                    self.depth.raw,
                )
                .await?;
            readings
                .pop()
                .unwrap_or_else(|| Err(AdapterError::Internal("`read` gave no reading".to_owned())))
        })
        .await
    }

    pub(super) async fn find(&self, value: &trueup_core::Value) -> Result<Vec<String>, Diagnostic> {
        self.patiently(async || self.kind.provider.find(&self.kind.name, value).await)
            .await
    }

    /// Reads until the object is at rest and `goal` holds. Reads can lag, so a miss is believed only
    /// once the object has been at rest for `window`; the last reading is returned either way.
    pub(super) async fn watch(
        &self,
        id: &str,
        window: Duration,
        goal: impl Fn(Option<&Observed>) -> bool,
    ) -> Result<Option<Observed>, Diagnostic> {
        let since = Instant::now();
        let mut patience = Patience::new(window);
        loop {
            let object = self.read(id).await?;
            if let Some(Observed {
                health: Health::Settling(status),
                ..
            }) = &object
            {
                patience = Patience::new(window);
                self.step(format_args!("waiting while it is {status}"));
            } else if goal(object.as_ref())
                || patience.is_spent()
                || Instant::now() >= self.deadline.get()
            {
                return Ok(object);
            } else {
                self.step("reading back");
            }
            self.pause(since).await?;
        }
    }

    /// The object once the vendor has finished whatever it is doing to it.
    pub(super) async fn at_rest(&self, id: &str) -> Result<Option<Observed>, Diagnostic> {
        self.watch(id, Duration::ZERO, |_| true).await
    }

    /// Polls a continuation until its outcome is something else. `note` hears of each new id or
    /// continuation, to journal it.
    pub(super) async fn follow(
        &self,
        mut progress: Progress,
        note: impl AsyncFn(&Progress) -> Result<(), Diagnostic>,
    ) -> Result<Progress, Diagnostic> {
        let since = Instant::now();
        while let Outcome::Poll(continuation) = &progress.outcome {
            self.step("waiting for the operation");
            self.pause(since).await?;
            let mut next = self
                .patiently(async || {
                    self.kind
                        .provider
                        .resumed(&self.kind.name, continuation)
                        .await
                })
                .await?;
            next.id = next.id.or(progress.id.clone());
            if next.id != progress.id
                || matches!(&next.outcome, Outcome::Poll(new) if new != continuation)
            {
                note(&next).await?;
            }
            progress = next;
        }
        Ok(progress)
    }

    /// What a create whose reply was lost has made, if anything: an object with its identity that
    /// was not there before and is nobody's.
    pub(super) async fn recover(
        &self,
        value: &trueup_core::Value,
        window: Duration,
        is_spoken_for: impl Fn(&str) -> bool,
    ) -> Result<Option<String>, Diagnostic> {
        self.step("finding its id");
        let (since, mut patience) = (Instant::now(), Patience::new(window));
        loop {
            let mut found = self.find(value).await?;
            found.retain(|id| !is_spoken_for(id));
            if found.len() > 1 {
                let message = format!(
                    "a create went unanswered, and any of these may be its result: {}",
                    found.join(", ")
                );
                return Err(self.error(message).help(format!(
                    "say which with `trueup import '{}' ID`",
                    self.address
                )));
            }
            if !found.is_empty() || patience.is_spent() {
                return Ok(found.pop());
            }
            self.pause(since).await?;
        }
    }
}

/// How long to disbelieve reads that may be lagging.
pub(super) struct Patience {
    window: Duration,
    first_miss: Option<Instant>,
    misses: u32,
}

impl Patience {
    /// Time alone is not enough: a laptop can sleep, or a read stall, through the whole window.
    const LEAST_MISSES: u32 = 5;

    pub(super) fn new(window: Duration) -> Self {
        Self {
            window,
            first_miss: None,
            misses: 0,
        }
    }

    /// Counts a read that missed.
    pub(super) fn is_spent(&mut self) -> bool {
        self.misses += 1;
        let waited = self.first_miss.get_or_insert_with(Instant::now).elapsed();
        self.window.is_zero() || (waited >= self.window && self.misses >= Self::LEAST_MISSES)
    }
}

pub(super) fn minutes(count: u32) -> Duration {
    Duration::from_secs(u64::from(count) * 60)
}
