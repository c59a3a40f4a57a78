//! Bringing an object that exists to its declared value.

use std::sync::Arc;

use trueup_core::declared::declared_meanwhile;
use trueup_core::desired::{blank_record, doubt_sent, note_sent, record_of};
use trueup_core::state::{Purpose, Record};
use trueup_core::{
    Approval, Call, Desired, Diagnostic, Diagnostics, Diff, FieldChange, Health, Observed, Owned,
    Slot, Value, Write, secrecy, show,
};

use super::{Goal, Salvaged, no_progress, pursue};
use crate::job::Job;
use crate::shrink::Shrink;
use crate::{Neighbours, watch};

/// One object on its way to its declared value.
pub(super) struct Convergence<'c> {
    pub job: &'c Job<'c>,
    pub approval: &'c Approval,
    pub desired: &'c Desired,
    pub slot: Slot,
    pub record: Record,
    pub live: Observed,
    pub shrink: Shrink,
}

/// `live` is a fresh reading of the object that `record` is about.
pub(crate) async fn update(
    job: &Job<'_>,
    approval: &Approval,
    desired: &Desired,
    slot: Slot,
    mut record: Record,
    mut live: Observed,
    neighbours: &Neighbours,
) -> Result<Observed, Diagnostics> {
    if matches!(live.health, Health::Settling(_)) {
        live = watch::at_rest(job, &live.id)
            .await?
            .ok_or_else(|| vanished(job))?;
    }
    let is_recorded = matches!(slot, Slot::Current | Slot::Successor);
    let mut declared = match slot {
        Slot::Terraform => Value::empty_object(),
        _ => (*record.declared).clone(),
    };
    remember_bounds(desired, &live, &mut declared);
    if is_recorded {
        declared = declared_meanwhile(&declared, &blank_record(desired, "").declared);
    }
    record.declared = Arc::new(declared);
    let mut it = Convergence {
        job,
        approval,
        desired,
        slot,
        record,
        live,
        shrink: Shrink::among(neighbours),
    };
    let outcome = pursue(job, approval, &mut it).await;
    let shrink = std::mem::take(&mut it.shrink);
    shrink.wind_up(job, &it.live, outcome).await?;
    it.conclude(desired, false).await
}

/// New bounds move a pool's count into them, which may take a second call or a second run. By then
/// only the record can show that they are new, so it gets the bounds that the cloud had.
fn remember_bounds(desired: &Desired, live: &Observed, declared: &mut Value) {
    let pools = desired.kind.schema.pool.iter();
    for bound in pools.flat_map(trueup_core::pool::bounds) {
        if let (Some(wanted), Some(held)) = (desired.value.at(bound), live.value.at(bound))
            && wanted != held
            && !desired.ignored.covers(bound)
        {
            declared.put(bound, Some(held.clone()));
        }
    }
}

/// Of the fields that a call delivers, to tell later whether it arrived.
pub(crate) fn fingerprint(live: &Value, delivers: &[String]) -> String {
    let fields = delivers.iter().filter_map(|path| live.at(path));
    secrecy::digest("", &Value::List(fields.cloned().collect()))
}

impl Goal for Convergence<'_> {
    fn write(&self) -> Result<Option<Write>, Diagnostic> {
        let diff = self.diff(&self.live);
        if diff.changes.is_empty() {
            return Ok(None);
        }
        let permitted = self.approval.permits_changes(&self.live.id, &diff);
        permitted.map_err(|objection| self.job.refusal(objection))?;
        Ok(Some(Write::update(self.desired, &self.live, &diff)))
    }

    fn vet(&self, calls: &[Call]) -> Result<(), Diagnostic> {
        match self
            .diff(&self.live)
            .changes
            .iter()
            .any(|it| calls[0].carries(&it.path))
        {
            true => Ok(()),
            false => Err(no_progress(self.job, &calls[0])),
        }
    }

    async fn make_way(&mut self, calls: &[Call]) -> Result<bool, Diagnostic> {
        self.shrink.make_way(self.job, &self.live, calls).await
    }

    async fn look_again(&mut self) -> Result<(), Diagnostics> {
        self.live = watch::at_rest(self.job, &self.live.id)
            .await?
            .ok_or_else(|| vanished(self.job))?;
        Ok(())
    }

    fn announce(&mut self, calls: &[Call], owned: &mut Owned) -> Purpose {
        let (call, changes) = (&calls[0], self.diff(&self.live).changes);
        let is_sent = |path: &str| {
            call.carries(path)
                && changes
                    .iter()
                    .any(|it| trueup_core::overlaps(&it.path, path))
        };
        doubt_sent(self.desired, &mut self.record, is_sent);
        owned.put(self.slot, Arc::new(self.record.clone()));
        Purpose::Update {
            id: self.live.id.clone(),
            delivers: call.delivers.clone(),
            before: fingerprint(&self.live.value, &call.delivers),
        }
    }

    async fn confirm(&mut self, calls: &[Call], id: Option<String>) -> Result<(), Diagnostics> {
        self.shrink.note_done(&calls[0]);
        self.record.id = id.unwrap_or_else(|| self.live.id.clone());
        note_sent(self.desired, &mut self.record, |path| {
            calls[0].carries(path)
        });
        let before = self.live.clone();
        self.read_back(Some(&before), calls).await
    }

    async fn investigate(&mut self, call: &Call) -> Result<(), Diagnostics> {
        // An unsafe call is sent again only once the object has stayed as it was.
        let before = fingerprint(&self.live.value, &call.delivers);
        let arrived = |live: Option<&Observed>| {
            live.is_some_and(|it| {
                call.repeatable || fingerprint(&it.value, &call.delivers) != before
            })
        };
        let live =
            watch::until(self.job, &self.live.id, self.job.settling_window(), arrived).await?;
        self.live = live.ok_or_else(|| vanished(self.job))?;
        Ok(())
    }

    async fn salvage(&mut self, _: Option<String>, _: bool) -> Result<Salvaged, Diagnostics> {
        Ok(Salvaged::Nothing)
    }
}

impl Convergence<'_> {
    fn diff(&self, live: &Observed) -> Diff {
        let knows_nothing = self.slot == Slot::Terraform && self.record.declared.is_zero();
        self.desired
            .diff(Some(&self.record).filter(|_| !knows_nothing), &live.value)
    }

    /// Waits for the first of `calls` to show: its fields arrived, the other declared fields
    /// survived, and after the last call the object is healthy.
    pub(super) async fn read_back(
        &mut self,
        before: Option<&Observed>,
        calls: &[Call],
    ) -> Result<(), Diagnostics> {
        let job = self.job;
        job.step("reading back");
        let is_well = |live: &Observed| calls.len() > 1 || live.health == Health::Ready;
        let arrived = |live: Option<&Observed>| {
            live.is_some_and(|live| is_well(live) && self.missing(before, calls, live).is_empty())
        };
        let live = watch::until(job, &self.record.id, job.settling_window(), arrived).await?;
        self.live = live.ok_or_else(|| {
            job.error("the vendor accepted the write, and now says that the object does not exist")
        })?;
        let missing = self.missing(before, calls, &self.live);
        if missing.is_empty() {
            return Ok(());
        }
        self.keep_as_unmet().await?;
        let problems = missing
            .iter()
            .map(|change| self.mismatch(change, &calls[0]));
        Err(Diagnostics(
            problems.chain(unhealthy(job, &self.live)).collect(),
        ))
    }

    /// Records the object as it reads, with what was declared before, since the rest is not there.
    pub(super) async fn keep_as_unmet(&self) -> Result<(), Diagnostic> {
        let record = Record {
            declared: self.record.declared.clone(),
            unfinished: self.record.unfinished,
            brought: self.record.brought.clone(),
            ..record_of(self.desired, &self.live, Some(&self.record))
        };
        self.job
            .conclude(|owned| owned.put(self.slot, Arc::new(record)))
            .await
    }

    /// The changes that should have arrived by now and have not, after the first of `calls`. A field
    /// that takes several calls has only to have moved.
    fn missing(
        &self,
        before: Option<&Observed>,
        calls: &[Call],
        live: &Observed,
    ) -> Vec<FieldChange> {
        let (sent, later) = (&calls[0], &calls[1..]);
        let mut changes = self.diff(live).changes;
        changes.retain(|FieldChange { path, implied, .. }| {
            let is_stuck = sent.carries(path)
                && before.is_some_and(|before| before.value.at(path) == live.value.at(path));
            is_stuck || !(*implied || later.iter().any(|call| call.carries(path)))
        });
        changes
    }

    fn mismatch(&self, change: &FieldChange, sent: &Call) -> Diagnostic {
        let (desired, path, request) = (self.desired, &change.path, &sent.request);
        let sensitive = desired.sensitive_with(Some(&self.record), &self.live.value);
        let shown = show::change(desired, &desired.value, &sensitive, change);
        let wanted = shown
            .after
            .map_or_else(|| "it cleared".to_owned(), |it| it.0.to_string());
        let got = shown.before.or(shown.default);
        let got = got.map_or_else(|| "nothing".to_owned(), |it| it.0.to_string());
        let help = match sent.carries(path) {
            true => format!(
                "the vendor accepted {request} and did not do it; the next plan shows the change again"
            ),
            false => format!("it was right before {request}; the next plan shows the change"),
        };
        let message = format!("{path} did not read back: wanted {wanted}, got {got}");
        desired.error(path, message).help(help)
    }

    /// Records an object that matches `declared`, and fails if it is broken all the same.
    pub(super) async fn conclude(
        self,
        declared: &Desired,
        unfinished: bool,
    ) -> Result<Observed, Diagnostics> {
        let record = Record {
            unfinished,
            brought: if unfinished {
                self.record.brought.clone()
            } else {
                Vec::new()
            },
            ..record_of(declared, &self.live, Some(&self.record))
        };
        self.job
            .conclude(|owned| owned.put(self.slot, Arc::new(record)))
            .await?;
        match unhealthy(self.job, &self.live).filter(|_| self.slot != Slot::Aside) {
            Some(problem) => Err(problem.into()),
            None => Ok(self.live),
        }
    }
}

fn unhealthy(job: &Job<'_>, live: &Observed) -> Option<Diagnostic> {
    let Health::Failed(why) = &live.health else {
        return None;
    };
    let help = "it is in the state, so it can be repaired, deleted, or made again with -replace";
    Some(
        job.error(format_args!("it is not healthy: {why}"))
            .help(help),
    )
}

fn vanished(job: &Job<'_>) -> Diagnostic {
    job.error("it has been deleted since the plan")
        .help("plan again to make it anew")
}
