//! A stretch of work on one object: its deadline, its progress line and its place in the journal.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::time::Duration;

use trueup_core::decide::Facts;
use trueup_core::plan::Action;
use trueup_core::state::Succession;
use trueup_core::{Depth, Diagnostic, Fault, Objection, Owned, ResourceType};

use crate::retry::{FIRST_POLL, SLOWEST_POLL};
use crate::{AdapterError, Event, World};

/// Far enough to be no limit, near enough to add to a time.
const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

pub(crate) struct Job<'j> {
    pub world: World<'j>,
    pub facts: &'j Facts,
    pub depth: Depth,
    /// Whether a call of this job, or of the run that it resumes, has been sent.
    pub has_written: Cell<bool>,
    limit: Duration,
    deadline: Cell<Duration>,
    step: RefCell<String>,
}

impl<'j> Job<'j> {
    /// It has as long as the object's timeouts allow for `action`.
    pub(crate) fn new(world: World<'j>, facts: &'j Facts, action: Action) -> Self {
        let (given, default) = (facts.situation.timeouts, facts.kind.schema.timeouts);
        let (given, minutes) = match action {
            Action::Create | Action::Replace(_) => (given.create, default.create),
            Action::Delete => {
                let record = facts
                    .owned
                    .current
                    .as_ref()
                    .filter(|_| facts.desired.is_none());
                let recorded = record
                    .and_then(|it| it.seconds_to_delete)
                    .map(Duration::from_secs);
                (given.delete.or(recorded), default.delete)
            }
            _ => (given.update, default.update),
        };
        let limit = given
            .unwrap_or(Duration::from_secs(u64::from(minutes) * 60))
            .min(A_YEAR);
        Self {
            world,
            facts,
            depth: Depth {
                raw: true,
                ..facts.depth()
            },
            has_written: Cell::new(false),
            limit,
            deadline: Cell::new(world.clock.now() + limit),
            step: RefCell::default(),
        }
    }

    /// Reads a pool's node count too, which may cost a request of its own.
    pub(crate) fn counting_nodes_if(mut self, needed: bool) -> Self {
        if needed {
            self.depth = self.depth.counting_nodes(&self.facts.kind.schema);
        }
        self
    }

    pub(crate) fn kind(&self) -> &'j ResourceType {
        &self.facts.kind
    }

    /// The account that its credentials are for. Asking may take a request.
    pub(crate) async fn account(&self) -> Result<Option<String>, Diagnostic> {
        let Some(accounts) = self.world.accounts else {
            return Ok(None);
        };
        accounts.current(self.kind()).await.map_err(|error| {
            self.error(format_args!(
                "cannot tell which account the credentials are for: {error}"
            ))
        })
    }

    pub(crate) fn now(&self) -> Duration {
        self.world.clock.now()
    }

    pub(crate) fn settling_window(&self) -> Duration {
        self.world.settling_window(self.kind())
    }

    /// Time spent behind our own other work is not the vendor's.
    pub(crate) fn extend(&self, by: Duration) {
        self.deadline.set(self.deadline.get() + by);
    }

    /// Starts the time limit anew, for long work that is getting somewhere.
    pub(crate) fn renew(&self) {
        self.deadline.set(self.now() + self.limit);
    }

    pub(crate) fn is_overdue(&self) -> bool {
        self.now() >= self.deadline.get()
    }

    /// Fails once the run is interrupted or the time is up.
    pub(crate) fn may_go_on(&self) -> Result<(), Diagnostic> {
        let resume = "nothing is lost: the next apply carries on from here";
        let problem = if self.world.clock.is_interrupted() {
            self.error("interrupted").help(resume)
        } else if self.is_overdue() {
            let (limit, step) = (humantime::format_duration(self.limit), self.step.borrow());
            self.error(format_args!("timed out after {limit} ({step})"))
                .help(format!("{resume}; a `timeouts` block allows longer"))
        } else {
            return Ok(());
        };
        Err(problem.because(Fault::Stopped))
    }

    /// Sleeps for a fifth of the time waited so far, so polls start fast and back off.
    pub(crate) async fn pause(&self, since: Duration) -> Result<(), Diagnostic> {
        let delay = ((self.now() - since) / 5).clamp(FIRST_POLL, SLOWEST_POLL);
        let delay = delay.mul_f64(0.9 + self.world.clock.jitter() / 5.0);
        self.sleep(delay.max(self.kind().least_poll)).await
    }

    /// The deadline cuts it short, so that what is awaited gets a last look.
    pub(crate) async fn sleep(&self, delay: Duration) -> Result<(), Diagnostic> {
        self.may_go_on()?;
        let clock = self.world.clock;
        clock
            .sleep(delay.min(self.deadline.get().saturating_sub(self.now())))
            .await;
        if clock.is_interrupted() {
            self.may_go_on()
        } else {
            Ok(())
        }
    }

    pub(crate) fn step(&self, step: impl Display) {
        let step = self.facts.without_secrets(step.to_string());
        if self.step.replace(step.clone()) != step {
            let address = self.facts.address.clone();
            (self.world.observer)(Event::Step { address, step });
        }
    }

    /// Counts the start of a numbered step. `steps_left` includes it.
    pub(crate) fn advance(&self, steps_left: usize) {
        let address = self.facts.address.clone();
        (self.world.observer)(Event::Advanced {
            address,
            steps_left,
        });
    }

    pub(crate) fn warn(&self, message: impl Display) {
        let message = self.facts.without_secrets(message.to_string());
        (self.world.warn)(Diagnostic::warning(format!(
            "{}: {message}",
            self.facts.address
        )));
    }

    pub(crate) fn error(&self, message: impl Display) -> Diagnostic {
        self.facts.error("", message)
    }

    pub(crate) fn failure(&self, error: AdapterError) -> Diagnostic {
        self.facts.error(error.path(), &error)
    }

    pub(crate) fn refusal(&self, objection: Objection) -> Diagnostic {
        self.error(objection.why).help(objection.help)
    }

    pub(crate) fn owned(&self) -> Owned {
        self.world.journal.owned(&self.facts.address)
    }

    /// Journals a change to what the address owns.
    pub(crate) async fn amend(&self, change: impl FnOnce(&mut Owned)) -> Result<(), Diagnostic> {
        let (earlier, mut owned) = (self.owned(), self.owned());
        change(&mut owned);
        let entries = owned.changes_from(&earlier, &self.facts.address);
        self.world.journal.commit(entries).await
    }

    /// The same for its succession, if it has one.
    pub(crate) async fn amend_succession(
        &self,
        change: impl FnOnce(&mut Succession),
    ) -> Result<(), Diagnostic> {
        self.amend(|owned| owned.succession.as_mut().map_or((), change))
            .await
    }

    /// Closes the journal's intent, whose outcome is known, and records that outcome with it.
    pub(crate) async fn conclude(
        &self,
        outcome: impl FnOnce(&mut Owned),
    ) -> Result<(), Diagnostic> {
        self.amend(|owned| {
            outcome(owned);
            owned.intent = None;
        })
        .await
    }
}
