//! The machine that a run is on: its paused clock, its journal, and the kill that can come at any await.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use async_trait::async_trait;
use trueup_core::state::{Entry, State};
use trueup_core::{Diagnostic, ObjectAddr, Owned};
use trueup_engine::{Clock, Journal};

pub(crate) struct Machine {
    pub random: RefCell<fastrand::Rng>,
    pub state: RefCell<State>,
    now: Cell<Duration>,
    /// What the wall clock is ahead by, in seconds.
    pub skew: Cell<i64>,
    pub log: RefCell<Vec<String>>,
    pub events: RefCell<BTreeMap<&'static str, u64>>,
}

/// A point at which the run can be killed.
pub(crate) async fn breathe() {
    let mut has_waited = false;
    std::future::poll_fn(|_| match std::mem::replace(&mut has_waited, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
    .await;
}

/// `None` if it was killed, after this many awaits.
pub(crate) fn run_for<T>(awaits: u32, work: impl Future<Output = T>) -> Option<T> {
    let (mut work, mut context) = (pin!(work), Context::from_waker(Waker::noop()));
    (0..awaits).find_map(|_| match work.as_mut().poll(&mut context) {
        Poll::Ready(outcome) => Some(outcome),
        Poll::Pending => None,
    })
}

impl Machine {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            random: RefCell::new(fastrand::Rng::with_seed(seed)),
            state: RefCell::default(),
            now: Cell::default(),
            skew: Cell::new(1_800_000_000),
            log: RefCell::default(),
            events: RefCell::default(),
        }
    }

    pub(crate) fn below(&self, limit: u32) -> u32 {
        self.random.borrow_mut().u32(..limit)
    }

    pub(crate) fn one_in(&self, times: u32) -> bool {
        self.below(times) == 0
    }

    pub(crate) fn pick<T: Clone>(&self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize].clone()
    }

    pub(crate) fn pass(&self, time: Duration) {
        self.now.set(self.now.get() + time);
    }

    pub(crate) fn say(&self, line: String) {
        self.log.borrow_mut().push(line);
    }

    pub(crate) fn note(&self, event: &'static str) {
        *self.events.borrow_mut().entry(event).or_default() += 1;
        self.say(format!("    ({event})"));
    }
}

#[async_trait(?Send)]
impl Clock for Machine {
    fn now(&self) -> Duration {
        self.now.get()
    }

    fn seconds_since_epoch(&self) -> u64 {
        self.now().as_secs().saturating_add_signed(self.skew.get())
    }

    async fn sleep(&self, delay: Duration) {
        self.pass(delay);
    }

    fn is_interrupted(&self) -> bool {
        false
    }

    fn random_text(&self, _: &str, length: usize) -> String {
        std::iter::repeat_with(|| self.random.borrow_mut().digit(36))
            .take(length)
            .collect()
    }

    fn jitter(&self) -> f64 {
        self.random.borrow_mut().f64()
    }
}

#[async_trait(?Send)]
impl Journal for Machine {
    fn owned(&self, address: &ObjectAddr) -> Owned {
        Owned::at(&self.state.borrow(), address)
    }

    fn holder(&self, type_name: &str, id: &str) -> Option<ObjectAddr> {
        Owned::holder(&self.state.borrow(), type_name, id).cloned()
    }

    async fn commit(&self, entries: Vec<Entry>) -> Result<(), Diagnostic> {
        if !entries.is_empty() {
            breathe().await;
            entries
                .into_iter()
                .for_each(|entry| self.state.borrow_mut().record(entry));
            breathe().await;
        }
        Ok(())
    }
}
