//! Deleting one object, and seeing that it is gone.

use std::time::Duration;

use tokio::time::Instant;
use trueup_core::state::{Purpose, Record};
use trueup_core::{Change, Diagnostics, Observed, Value, holds};

use super::Applier;
use super::locks::Held;
use super::permit::{Permit, refusal};
use super::send::{MOST_UNANSWERED, Sent, gave_up};
use crate::engine::cloud::family;
use crate::engine::job::Job;

impl Applier<'_> {
    /// Returns once the object reads as gone, or a singleton as reset. The caller removes its record
    /// and closes the intent.
    pub(super) async fn delete(
        &self,
        job: &Job<'_>,
        record: &Record,
        permit: Permit<'_>,
    ) -> Result<(), Diagnostics> {
        let (kind, id) = (&job.kind, &record.id);
        let is_done = |live: Option<&Observed>| match (live, &kind.schema.singleton) {
            (None, _) => true,
            (Some(_), None) => false,
            (Some(live), Some(singleton)) => singleton.reset.iter().all(|(path, reset)| {
                let wanted = kind.schema.fields.at(path).zip(Value::from_json(reset));
                wanted.is_none_or(|(field, reset)| holds(field, &reset, live.value.at(path)))
            }),
        };
        let mut held = Held::default();
        let (mut unanswered, mut busy_since, mut calls_left) = (0, None, usize::MAX);
        // An object that is stuck partway must still be deletable, so this does not wait for rest.
        let mut reading = job.read(id).await?;
        while let Some(live) = reading.take().filter(|live| !is_done(Some(live))) {
            let change = Change::Delete {
                live: &live,
                declared: &record.declared,
            };
            let calls = kind
                .provider
                .translate(&kind.name, change)
                .await
                .map_err(|error| job.adapter_failure(&error))?;
            let Some(call) = calls.first().filter(|_| calls.len() < calls_left) else {
                self.settle(&job.address).await?;
                let what = if kind.schema.singleton.is_some() {
                    "was not reset"
                } else {
                    "is still there"
                };
                return Err(job
                    .error(format_args!(
                        "the vendor accepted the delete, and the object {what}"
                    ))
                    .help("the next plan shows the delete again")
                    .into());
            };
            permit
                .admit_call(call, Some(&live), false)
                .map_err(|why| refusal(job, why))?;
            if self.locks.hold(job, &mut held, call.lock.as_ref()).await? {
                reading = job.read(id).await?;
                continue;
            }
            self.touched.borrow_mut().insert(family(&live));
            reading = match self
                .send(job, call, Purpose::Delete { id: id.clone() }, Vec::new())
                .await?
            {
                Sent::Done(_) => {
                    calls_left = calls.len();
                    job.watch(
                        id,
                        if calls.len() > 1 {
                            Duration::ZERO
                        } else {
                            job.settling_window()
                        },
                        is_done,
                    )
                    .await?
                }
                Sent::Busy => {
                    job.pause(*busy_since.get_or_insert_with(Instant::now))
                        .await?;
                    job.read(id).await?
                }
                Sent::Unanswered(why) => {
                    unanswered += 1;
                    if unanswered >= MOST_UNANSWERED {
                        return Err(gave_up(job, call, &why).into());
                    }
                    job.back_off(unanswered).await?;
                    job.watch(
                        id,
                        if call.repeatable {
                            Duration::ZERO
                        } else {
                            job.settling_window()
                        },
                        is_done,
                    )
                    .await?
                }
                Sent::Failed { problem, .. } => {
                    // It may have been refused because it had just gone.
                    if is_done(job.read(id).await?.as_ref()) {
                        break;
                    }
                    self.settle(&job.address).await?;
                    return Err(problem.into());
                }
            };
        }
        Ok(())
    }
}
