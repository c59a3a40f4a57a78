//! The write loop: take the lock, read, translate, send the next call only, wait, read back.
//!
//! Each call is translated from a fresh read, so a retry never carries a stale fingerprint or count.

use std::sync::Arc;

use tokio::time::Instant;
use trueup_core::plan::Action;
use trueup_core::state::{Purpose, Record};
use trueup_core::{Call, Diagnostic, Diagnostics, Diff, FieldChange, Health, Observed, declared};

use super::Applier;
use super::locks::Held;
use super::permit::{Permit, refusal};
use super::send::{MOST_UNANSWERED, Sent, Slot, gave_up};
use crate::engine::cloud::family;
use crate::engine::job::Job;
use crate::engine::plan::shown_change;
use crate::engine::resume::fingerprint;
use crate::engine::wanted::Wanted;

/// More calls than any real object needs. It stops an adapter that makes progress for ever.
const MOST_CALLS: usize = 100;

/// One object on its way to its declared value.
pub(super) struct Convergence<'c> {
    pub job: &'c Job<'c>,
    pub wanted: &'c Wanted,
    pub permit: Permit<'c>,
    pub slot: Slot,
    pub record: Record,
    pub held: Held,
}

impl Convergence<'_> {
    fn diff(&self, live: &Observed) -> Diff {
        self.wanted.diff(
            Some(&self.record).filter(|_| self.slot != Slot::Terraform),
            &live.value,
        )
    }

    /// The changes that should have arrived by now and have not, after the first of `calls`. A field
    /// that takes several calls has only to have moved.
    fn missing(
        &self,
        before: Option<&Observed>,
        calls: &[Call],
        live: &Observed,
    ) -> Vec<FieldChange> {
        let Some((sent, later)) = calls.split_first() else {
            return Vec::new();
        };
        let mut changes = self.diff(live).changes;
        changes.retain(|change| {
            let is_stuck = sent.carries(&change.path)
                && before.is_some_and(|before| {
                    before.value.at(&change.path) == live.value.at(&change.path)
                });
            let is_for_later = later.iter().any(|call| call.carries(&change.path));
            !change.implied && (!is_for_later || is_stuck)
        });
        changes
    }

    fn mismatch(&self, change: &FieldChange, live: &Observed, sent: Option<&Call>) -> Diagnostic {
        let sensitive = self.wanted.sensitive_with(Some(&self.record), &live.value);
        let shown = shown_change(self.wanted, &self.wanted.desired, &sensitive, change);
        let wanted = shown
            .after
            .map_or_else(|| "it cleared".to_owned(), |after| after.0.to_string());
        let got = shown
            .before
            .or(shown.default)
            .map_or_else(|| "nothing".to_owned(), |before| before.0.to_string());
        let help = match sent {
            Some(call) if call.carries(&change.path) => format!(
                "the vendor accepted {} and did not do it; the next plan shows the change again",
                call.request
            ),
            Some(call) => format!(
                "it was right before {}; the next plan shows the change",
                call.request
            ),
            None => "the next plan shows the change again".to_owned(),
        };
        self.wanted
            .error(
                &change.path,
                format_args!(
                    "{} did not read back: wanted {wanted}, got {got}",
                    change.path
                ),
            )
            .help(help)
    }
}

impl Applier<'_> {
    pub(super) async fn update(
        &self,
        wanted: &Wanted,
        permit: Permit<'_>,
        slot: Slot,
        record: Arc<Record>,
    ) -> Result<Observed, Diagnostics> {
        let job = self
            .job(wanted, Action::Update)
            .counting_nodes_if(bounds_may_change(wanted, &record, slot));
        let live = job
            .watch(&record.id, job.settling_window(), |live| live.is_some())
            .await?
            .ok_or_else(|| vanished(&job))?;
        let mut record = (*record).clone();
        if matches!(slot, Slot::Object | Slot::Successor) {
            record.declared = Arc::new(declared::declared_meanwhile(
                &record.declared,
                &wanted.blank_record("").declared,
            ));
        }
        let mut convergence = Convergence {
            job: &job,
            wanted,
            permit,
            slot,
            record,
            held: Held::default(),
        };
        let live = self.converge(&mut convergence, live).await?;
        self.conclude(&convergence, wanted, live, false).await
    }

    pub(super) async fn converge(
        &self,
        it: &mut Convergence<'_>,
        mut live: Observed,
    ) -> Result<Observed, Diagnostics> {
        let (job, wanted, kind) = (it.job, it.wanted, &it.wanted.kind);
        let (mut sent, mut unanswered, mut busy_since) = (0, 0, None);
        let mut must_check = it.permit.is_unchecked();
        loop {
            let diff = it.diff(&live);
            if diff.changes.is_empty() {
                return Ok(live);
            }
            if let Err(problem) = it.permit.admit_changes(wanted, &diff) {
                self.settle(&job.address).await?;
                return Err(problem.into());
            }
            let update = wanted.update(&live, &diff);
            if std::mem::take(&mut must_check) {
                let verdict = update.check(&kind.provider).await?;
                wanted.heed(&verdict)?;
                if let Some(path) = verdict.replace.first() {
                    return Err(refusal(
                        job,
                        format!("{path} needs a replacement, which the plan did not show"),
                    )
                    .into());
                }
            }
            let calls = update.calls(&kind.provider).await?;
            let call = &calls[0];
            if sent >= MOST_CALLS || !diff.changes.iter().any(|change| call.carries(&change.path)) {
                return Err(job
                    .error(format_args!("{} would make no progress", call.request))
                    .into());
            }
            it.permit
                .admit_call(call, Some(&live), sent == 0)
                .map_err(|why| refusal(job, why))?;
            if self
                .locks
                .hold(job, &mut it.held, call.lock.as_ref())
                .await?
            {
                live = job.at_rest(&live.id).await?.ok_or_else(|| vanished(job))?;
                continue;
            }

            self.touched.borrow_mut().insert(family(&live));
            let before = fingerprint(&live.value, &call.delivers);
            let purpose = Purpose::Update {
                id: live.id.clone(),
                delivers: call.delivers.clone(),
                before: before.clone(),
            };
            let along = self.session.with(|state| {
                it.slot
                    .entries(state, &job.address, Some(Arc::new(it.record.clone())))
            });
            match self.send(job, call, purpose, along).await? {
                Sent::Done(id) => {
                    it.record.id = id.unwrap_or(live.id.clone());
                    wanted.note_as_sent(&mut it.record, |path| call.carries(path));
                    live = self.read_back(it, Some(&live), &calls).await?;
                    (sent, unanswered, busy_since) = (sent + 1, 0, None);
                }
                Sent::Busy => {
                    job.pause(*busy_since.get_or_insert_with(Instant::now))
                        .await?;
                    live = job.at_rest(&live.id).await?.ok_or_else(|| vanished(job))?;
                }
                Sent::Unanswered(why) => {
                    unanswered += 1;
                    if unanswered >= MOST_UNANSWERED {
                        return Err(gave_up(job, call, &why).into());
                    }
                    job.back_off(unanswered).await?;
                    // An unsafe call is sent again only once the object has stayed as it was.
                    let arrived = |live: Option<&Observed>| {
                        live.is_some_and(|live| {
                            call.repeatable || fingerprint(&live.value, &call.delivers) != before
                        })
                    };
                    live = job
                        .watch(&live.id, job.settling_window(), arrived)
                        .await?
                        .ok_or_else(|| vanished(job))?;
                }
                Sent::Failed { problem, .. } => {
                    self.settle(&job.address).await?;
                    return Err(problem.into());
                }
            }
        }
    }

    /// Waits for the first of `calls` to show: its fields arrived, the other declared fields
    /// survived, and after the last call the object is healthy.
    pub(super) async fn read_back(
        &self,
        it: &mut Convergence<'_>,
        before: Option<&Observed>,
        calls: &[Call],
    ) -> Result<Observed, Diagnostics> {
        let job = it.job;
        job.step("reading back");
        let is_well = |live: &Observed| calls.len() > 1 || live.health == Health::Ready;
        let arrived = |live: Option<&Observed>| {
            live.is_some_and(|live| is_well(live) && it.missing(before, calls, live).is_empty())
        };
        let live = job
            .watch(&it.record.id, job.settling_window(), arrived)
            .await?;
        let live = live.ok_or_else(|| {
            job.error("the vendor accepted the write, and now says that the object does not exist")
        })?;
        it.held = Held::default();
        self.touched.borrow_mut().insert(family(&live));
        let missing = it.missing(before, calls, &live);
        if missing.is_empty() {
            return Ok(live);
        }
        let seen = it.wanted.record(&live, Some(&it.record));
        let record = Record {
            declared: it.record.declared.clone(),
            unfinished: it.record.unfinished,
            ..seen
        };
        self.keep(&job.address, it.slot, Some(Arc::new(record)))
            .await?;
        let mut problems = Diagnostics(
            missing
                .iter()
                .map(|change| it.mismatch(change, &live, calls.first()))
                .collect(),
        );
        problems.0.extend(unhealthy(job, &live));
        Err(problems)
    }

    /// Records an object that matches the files, and fails if it is broken all the same.
    pub(super) async fn conclude(
        &self,
        it: &Convergence<'_>,
        wanted: &Wanted,
        live: Observed,
        unfinished: bool,
    ) -> Result<Observed, Diagnostics> {
        let record = Record {
            unfinished,
            ..wanted.record(&live, Some(&it.record))
        };
        self.keep(&wanted.address, it.slot, Some(Arc::new(record)))
            .await?;
        match unhealthy(it.job, &live).filter(|_| it.slot != Slot::Aside) {
            Some(problem) => Err(problem.into()),
            None => Ok(live),
        }
    }
}

/// The live count matters only to clamp it, and may cost a request of its own.
fn bounds_may_change(wanted: &Wanted, record: &Record, slot: Slot) -> bool {
    let Some(pool) = &wanted.kind.schema.pool else {
        return false;
    };
    let is_unsure = |bound: &&String| {
        wanted.desired.at(bound).is_some()
            && (slot == Slot::Terraform || wanted.desired.at(bound) != record.value.at(bound))
    };
    pool.minimum
        .iter()
        .chain(&pool.maximum)
        .any(|bound| is_unsure(&bound) || wanted.desired.at(bound) != record.declared.at(bound))
}

fn unhealthy(job: &Job<'_>, live: &Observed) -> Option<Diagnostic> {
    let Health::Failed(why) = &live.health else {
        return None;
    };
    Some(
        job.error(format_args!("it is not healthy: {why}")).help(
            "it is in the state, so it can be repaired, deleted, or made again with -replace",
        ),
    )
}

fn vanished(job: &Job<'_>) -> Diagnostic {
    job.error("it has been deleted since the plan")
        .help("plan again to make it anew")
}
