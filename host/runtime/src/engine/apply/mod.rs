//! Carrying out an approved plan, and proving that it took.

mod block;
mod children;
mod create;
mod delete;
mod drain;
mod finish;
mod handback;
mod hop;
mod locks;
mod object;
mod permit;
mod retire;
mod send;
mod succession;
mod successor;
mod update;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::Semaphore;
use trueup_config::{Block, Evaluator, Phase};
use trueup_core::plan::{Action, ObjectPlan};
use trueup_core::state::Entry;
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, ObjectAddr, Observed, Value};

use super::cloud::Cloud;
use super::plan::Step;
use super::walk::{upstream, walk};
use super::{Engine, Event, Planned, Report};
use crate::store::Session;

/// Objects written at once when the user sets no limit. The vendors' own limits come on top.
const DEFAULT_PARALLELISM: usize = 256;
/// How long requests in flight get after an interrupt. The journal covers any that are cut off.
const GRACE: Duration = Duration::from_secs(2);

struct Applier<'e> {
    engine: &'e Engine<'e>,
    session: &'e Session,
    phase: Phase,
    plans: HashMap<&'e ObjectAddr, &'e ObjectPlan>,
    steps: &'e HashMap<ObjectAddr, Step>,
    cloud: &'e Cloud,
    locks: locks::Locks,
    slots: Semaphore,
    retirements: retire::Retirements<'e>,

    report: RefCell<Report>,
    failed: RefCell<BTreeSet<ObjectAddr>>,
    /// Blocks in which something failed or was skipped.
    troubled: RefCell<HashSet<BlockAddr>>,
    /// The families that were written to, which the final check reads again.
    touched: RefCell<HashSet<String>>,
    /// What each finished object was made to match, and how it then read.
    finished: RefCell<HashMap<ObjectAddr, (Arc<Value>, Observed)>>,
    /// Objects that this run has made, so their create or replacement is spent.
    created: RefCell<HashSet<ObjectAddr>>,
    /// Pools whose successor is ready, to be drained once this pass has applied their dependents.
    hops: RefCell<Vec<hop::Hop>>,
    /// The one pool of each cluster that is being replaced.
    turns: RefCell<HashMap<String, succession::Turn>>,
    another_pass: Cell<bool>,
}

impl Engine<'_> {
    /// Writes only what `planned` shows, reads each write back, and then plans again.
    pub async fn apply(&self, session: &Session, planned: Planned) -> Report {
        let mut report = self
            .try_apply(session, planned)
            .await
            .unwrap_or_else(|problem| Report {
                diagnostics: problem.into(),
                ..Report::default()
            });
        report.diagnostics = self.tidy(std::mem::take(&mut report.diagnostics));
        report
    }

    async fn try_apply(
        &self,
        session: &Session,
        mut planned: Planned,
    ) -> Result<Report, Diagnostic> {
        let writes =
            planned.plan.objects.iter().any(|object| {
                !matches!(object.action, Action::NoOp | Action::Read | Action::Forget)
            });
        if writes
            && self
                .catalog
                .policy()
                .is_some_and(|policy| !policy.allows_writes())
        {
            return Err(Diagnostic::error("the policy allows no writes")
                .help("to allow them, put `writes = true` in the policy"));
        }
        let forgotten = || {
            planned
                .plan
                .objects
                .iter()
                .filter(|object| object.action == Action::Forget)
                .map(|object| object.address.clone())
        };
        let mut entries = std::mem::take(&mut planned.bookkeeping);
        entries.extend(forgotten().flat_map(|address| {
            [
                Entry::Object(address.clone(), None),
                Entry::Succession(address, None),
            ]
        }));
        session
            .commit(entries)
            .await
            .map_err(|error| Diagnostic::error(error.to_string()))?;

        let phase = match planned.phase {
            Phase::Plan => Phase::Apply {
                seed: fastrand::u64(..),
                now: SystemTime::now(),
            },
            earlier_round => earlier_round,
        };
        let applier = Applier {
            engine: self,
            session,
            phase,
            plans: planned
                .plan
                .objects
                .iter()
                .map(|object| (&object.address, object))
                .collect(),
            steps: &planned.steps,
            cloud: &planned.cloud,
            locks: locks::Locks::default(),
            slots: Semaphore::new(
                self.options
                    .parallelism
                    .unwrap_or(DEFAULT_PARALLELISM)
                    .clamp(1, Semaphore::MAX_PERMITS),
            ),
            retirements: retire::Retirements::new(self, &planned),
            report: RefCell::new(Report {
                done: forgotten()
                    .map(|address| (address, Action::Forget))
                    .collect(),
                ..Report::default()
            }),
            failed: RefCell::default(),
            troubled: RefCell::default(),
            touched: RefCell::default(),
            finished: RefCell::default(),
            created: RefCell::default(),
            hops: RefCell::default(),
            turns: RefCell::default(),
            another_pass: Cell::new(false),
        };
        tokio::select! {
            () = applier.run(&planned) => {}
            () = async { self.cancel.cancelled().await; tokio::time::sleep(GRACE).await } => {}
        }
        let (mut report, touched) = applier.into_report();
        if self.cancel.is_cancelled() {
            report.diagnostics.push(
                Diagnostic::error("interrupted")
                    .help("nothing is lost: the next apply carries on from here"),
            );
        }
        if !report.diagnostics.has_errors() {
            self.finish(session, planned, phase, &touched, &mut report)
                .await;
        }
        Ok(report)
    }
}

impl<'e> Applier<'e> {
    async fn run(&self, planned: &Planned) {
        let config = self.engine.config;
        let working: HashSet<_> = self
            .plans
            .values()
            .filter(|plan| !matches!(plan.action, Action::NoOp | Action::Delete | Action::Forget))
            .map(|plan| plan.address.instance.block())
            .collect();
        let needed = upstream(
            config,
            working.iter().filter_map(|address| config.block(address)),
        );
        let is_involved = |block: &&Block| {
            planned.blocks.contains(&block.address)
                && (working.contains(&block.address) || needed.contains(&block.address))
        };
        let blocks: Vec<_> = config.blocks().iter().filter(is_involved).collect();
        // A pool's replacement takes a pass for each hop, and one more for its dependents to settle.
        loop {
            let evaluator = Evaluator::new(config, self.phase);
            walk(&blocks, async |block| self.block(&evaluator, block).await).await;
            self.finish_hops().await;
            if !self.another_pass.take() || self.engine.cancel.is_cancelled() {
                break;
            }
        }
        if !planned.postpones_deletes() {
            self.retire_the_rest().await;
        }
    }

    /// Runs one object's work in a free slot, and accounts for its outcome. `None` if it failed or
    /// was never started. Work that leaves more to do returns `Stage::Partly`.
    async fn attempt<T>(
        &self,
        address: &ObjectAddr,
        action: Action,
        work: impl AsyncFnOnce() -> Result<(T, Stage), Diagnostics>,
    ) -> Option<T> {
        let slot = self
            .engine
            .cancel
            .run_until_cancelled(self.slots.acquire())
            .await;
        if slot.is_none() || self.engine.cancel.is_cancelled() {
            self.troubled.borrow_mut().insert(address.instance.block());
            return None;
        }
        self.report.borrow_mut().done.remove(address);
        (self.engine.observer)(Event::Started {
            address: address.clone(),
            action,
        });
        // Boxed, or a fleet would hold a large future for every object that is only queued.
        match Box::pin(work()).await {
            Ok((value, Stage::Partly)) => Some(value),
            Ok((value, Stage::Done)) => {
                self.report
                    .borrow_mut()
                    .done
                    .insert(address.clone(), action);
                (self.engine.observer)(Event::Finished {
                    address: address.clone(),
                    succeeded: true,
                });
                Some(value)
            }
            Err(problems) => {
                self.fail(address, problems);
                (self.engine.observer)(Event::Finished {
                    address: address.clone(),
                    succeeded: false,
                });
                None
            }
        }
    }

    fn fail(&self, address: &ObjectAddr, problems: impl Into<Diagnostics>) {
        self.report.borrow_mut().diagnostics.append(problems);
        self.report.borrow_mut().done.remove(address);
        self.failed.borrow_mut().insert(address.clone());
        self.troubled.borrow_mut().insert(address.instance.block());
    }

    async fn commit(&self, entries: Vec<Entry>) -> Result<(), Diagnostic> {
        self.session
            .commit(entries)
            .await
            .map_err(|error| Diagnostic::error(error.to_string()))
    }

    fn into_report(self) -> (Report, HashSet<String>) {
        let (mut report, failed) = (self.report.into_inner(), self.failed.into_inner());
        let is_left = |plan: &&&ObjectPlan| {
            !matches!(plan.action, Action::NoOp | Action::Read)
                && !report.done.contains_key(&plan.address)
                && !failed.contains(&plan.address)
        };
        report.skipped = self
            .plans
            .values()
            .filter(is_left)
            .map(|plan| plan.address.clone())
            .collect();
        report.skipped.sort();
        report.failed = failed.into_iter().collect();
        (report, self.touched.into_inner())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Partly,
    Done,
}
