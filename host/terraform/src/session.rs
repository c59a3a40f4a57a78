//! The engine, set up for one object. Terraform owns the state, so the journal is only in memory.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use async_trait::async_trait;
use trueup_core::decide::Facts;
use trueup_core::state::{Entry, State};
use trueup_core::{Approval, Diagnostic, Diagnostics, ObjectAddr, Owned, Proposal};
use trueup_engine::{Cloud, Event, Journal, Neighbours, Outcome, Task, World, propose};
use trueup_runtime::ports::SingleProvider;

use crate::change::Change;
use crate::notes::{Notes, Reason};
use crate::run::Run;
use crate::tool::Verb;

pub(crate) struct EngineSession {
    pub access: Rc<SingleProvider>,
    run: Rc<Run>,
    journal: Notebook,
    observer: Box<dyn Fn(Event)>,
    /// Which of how many steps of the plan's list is under way.
    position: Rc<Cell<Option<(u8, u8)>>>,
    warn: Box<dyn Fn(Diagnostic)>,
    warnings: Rc<RefCell<Vec<String>>>,
}

impl EngineSession {
    /// For work that is soon over.
    pub(crate) fn quiet(change: &Change) -> Result<Self, Reason> {
        let (connection, warnings) = (
            &change.resource.connection,
            Rc::<RefCell<Vec<_>>>::default(),
        );
        let heard = warnings.clone();
        Ok(Self {
            access: connection.access()?,
            run: connection.run.clone(),
            journal: Notebook::default(),
            observer: Box::new(drop),
            position: Rc::default(),
            warn: Box::new(move |it| heard.borrow_mut().push(it.message)),
            warnings,
        })
    }

    /// The tool says only that it is still at work, so each step is printed.
    pub(crate) fn with_progress(change: &Change) -> Result<Self, Reason> {
        let (run, name) = (
            change.resource.connection.run.clone(),
            change.name().to_owned(),
        );
        let quiet = Self::quiet(change)?;
        let position = quiet.position.clone();
        let observer = Box::new(move |event| {
            if let Event::Step { step, .. } = event {
                run.say(&match position.get() {
                    Some((number, total)) => format!("{name}: step {number} of {total}: {step}"),
                    None => format!("{name}: {step}"),
                });
            }
        });
        Ok(Self { observer, ..quiet })
    }

    pub(crate) fn begin_step(&self, number: u8, total: u8) {
        self.position.set(Some((number, total)));
    }

    pub(crate) fn world<'w>(&'w self, cloud: &'w dyn Cloud) -> World<'w> {
        World {
            cloud,
            journal: &self.journal,
            accounts: None,
            nodes: self.access.nodes(),
            clock: self.access.clock(),
            locks: &self.run.locks,
            observer: &self.observer,
            warn: &self.warn,
            settle: self.run.options.settle,
            hold: Default::default(),
            only_plans: self.run.tool.verb() == Verb::Plan,
        }
    }

    /// Starts the journal afresh, from these facts.
    pub(crate) async fn propose(
        &self,
        cloud: &dyn Cloud,
        facts: Facts,
    ) -> Result<Proposal, Diagnostics> {
        self.journal.0.take();
        let entries = facts.owned.changes_from(&Owned::default(), &facts.address);
        self.journal.commit(entries).await?;
        propose(self.world(cloud), facts).await
    }

    /// Decides again on a fresh read, and does that as far as it is approved.
    pub(crate) async fn carry_out<'w>(
        &'w self,
        cloud: &'w dyn Cloud,
        (proposal, approval): (&'w Proposal, &'w Approval),
        neighbours: &Neighbours,
    ) -> Result<Outcome<'w>, Diagnostics> {
        let (world, facts) = (self.world(cloud), &proposal.facts);
        let (desired, parents) = (facts.desired.clone(), facts.situation.parents.clone());
        let mut task = Task::new(world, approval, facts, desired, parents);
        let decided = task.reconsider().await?;
        task.carry_out(decided, neighbours).await
    }

    pub(crate) fn owned(&self, address: &ObjectAddr) -> Owned {
        self.journal.owned(address)
    }

    pub(crate) fn pass_on_warnings(&self, notes: &Notes) {
        let warnings = self.warnings.take();
        if !warnings.is_empty() {
            notes.warn("while moving its pods", warnings.join("\n"));
        }
    }
}

#[derive(Default)]
struct Notebook(RefCell<State>);

#[async_trait(?Send)]
impl Journal for Notebook {
    fn owned(&self, address: &ObjectAddr) -> Owned {
        Owned::at(&self.0.borrow(), address)
    }

    fn holder(&self, type_name: &str, id: &str) -> Option<ObjectAddr> {
        Owned::holder(&self.0.borrow(), type_name, id).cloned()
    }

    async fn commit(&self, entries: Vec<Entry>) -> Result<(), Diagnostic> {
        let mut state = self.0.borrow_mut();
        entries.into_iter().for_each(|entry| state.record(entry));
        Ok(())
    }
}
