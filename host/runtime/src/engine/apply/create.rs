//! Creating an object exactly once, whatever becomes of the request or of this process.

use std::sync::Arc;

use tokio::time::Instant;
use trueup_core::plan::Action;
use trueup_core::state::{Purpose, Record};
use trueup_core::{Call, Change, Diagnostics, Lock, ObjectAddr, Observed, Value, embedded};

use super::Applier;
use super::locks::Held;
use super::permit::{Permit, refusal};
use super::send::{MOST_UNANSWERED, Sent, Slot, gave_up};
use super::update::Convergence;
use crate::engine::job::{Job, Patience};
use crate::engine::resume::holds_object;
use crate::engine::wanted::Wanted;

pub(super) fn random_suffix(length: usize) -> String {
    std::iter::repeat_with(|| fastrand::digit(36))
        .take(length)
        .collect()
}

fn creation_value(wanted: &Wanted) -> Value {
    wanted.for_creation(|naming| {
        Value::String(embedded::generated_name(
            naming,
            &wanted.desired,
            &random_suffix(8),
        ))
    })
}

impl Applier<'_> {
    /// Runs the checks that the plan could not, for want of known values. Nothing is written.
    pub(super) async fn vet_creation(&self, wanted: &Wanted) -> Result<(), Diagnostics> {
        if wanted.kind.schema.singleton.is_none() {
            self.calls_to_create(wanted, &creation_value(wanted), true)
                .await?;
        }
        Ok(())
    }

    async fn calls_to_create(
        &self,
        wanted: &Wanted,
        value: &Value,
        must_check: bool,
    ) -> Result<Vec<Call>, Diagnostics> {
        let (kind, change) = (&wanted.kind, Change::Create { desired: value });
        let failure = |error| wanted.adapter_failure(&error);
        if must_check {
            wanted.heed(
                &kind
                    .provider
                    .check(&kind.name, change)
                    .await
                    .map_err(failure)?,
            )?;
        }
        let calls = kind
            .provider
            .translate(&kind.name, change)
            .await
            .map_err(failure)?;
        wanted.require_delivery(
            wanted.paths_to_send(value).iter().map(String::as_str),
            &calls,
        )?;
        if calls.is_empty() {
            return Err(wanted
                .error("", "its adapter has no call that creates it")
                .into());
        }
        Ok(calls)
    }

    /// `deposed` are the predecessors that are to be deleted once its dependents have moved over.
    pub(super) async fn create(
        &self,
        wanted: &Wanted,
        permit: Permit<'_>,
        slot: Slot,
        deposed: Vec<String>,
    ) -> Result<Observed, Diagnostics> {
        // Until it is made, the defaults and the generated name count as declared.
        let creating = Wanted::clone(wanted).with_desired(creation_value(wanted));
        let job = self.job(&creating, Action::Create);
        let record = Record {
            unfinished: true,
            deposed,
            ..wanted.blank_record("")
        };
        let mut it = Convergence {
            job: &job,
            wanted: &creating,
            permit,
            slot,
            record,
            held: Held::default(),
        };
        let live = if wanted.kind.schema.singleton.is_some() {
            self.find_singleton(&mut it).await?
        } else {
            let calls = self
                .calls_to_create(wanted, &creating.desired, permit.is_unchecked())
                .await?;
            permit
                .admit_call(&calls[0], None, true)
                .map_err(|why| refusal(&job, why))?;
            creating.note_as_sent(&mut it.record, |path| {
                calls[0].carries(path) && !calls[1..].iter().any(|later| later.carries(path))
            });
            it.record.id = self.send_create(&mut it, &calls[0]).await?;
            self.read_back(&mut it, None, &calls).await?
        };
        if slot == Slot::Object {
            self.created.borrow_mut().insert(wanted.address.clone());
        }
        let live = self.converge(&mut it, live).await?;
        self.conclude(&it, wanted, live, !wanted.kind.schema.embedded.is_empty())
            .await
    }

    async fn find_singleton(&self, it: &mut Convergence<'_>) -> Result<Observed, Diagnostics> {
        let job = it.job;
        let id = job
            .recover(&it.wanted.desired, job.settling_window(), |_| false)
            .await?;
        let id = id.ok_or_else(|| job.error("the object that it belongs to does not exist"))?;
        let is_taken = |(address, record): (&ObjectAddr, &Arc<Record>)| {
            address != &job.address && record.id == id && record.type_name == job.kind.name
        };
        if let Some(other) = self.session.with(|state| {
            state
                .objects
                .iter()
                .find(|entry| is_taken(*entry))
                .map(|(address, _)| address.clone())
        }) {
            return Err(job
                .error(format_args!("it is the same object as {other}"))
                .help("one object can have only one address")
                .into());
        }
        it.record.id = id;
        let live = job
            .watch(&it.record.id, job.settling_window(), |live| live.is_some())
            .await?;
        Ok(live.ok_or_else(|| job.error("the object that it belongs to does not exist"))?)
    }

    /// Returns the new object's id.
    async fn send_create(
        &self,
        it: &mut Convergence<'_>,
        call: &Call,
    ) -> Result<String, Diagnostics> {
        let (job, value, schema) = (it.job, &it.wanted.desired, &it.wanted.kind.schema);
        let mut identity = Value::empty_object();
        schema
            .identity
            .iter()
            .for_each(|path| identity.put(path, value.at(path).cloned()));
        // Two creates of one identity at once could not be told apart if their replies were lost.
        let mut sole_creator = Held::default();
        let own_lock = Lock {
            key: format!("create {} {identity}", job.kind.name),
            exclusive: true,
        };
        self.locks
            .hold(job, &mut sole_creator, Some(&own_lock))
            .await?;
        self.locks
            .hold(job, &mut it.held, call.lock.as_ref())
            .await?;

        let mut seen = self.namesakes(job, value).await?;
        let (mut unanswered, mut busy_since) = (0, None);
        loop {
            let record = Arc::new(it.record.clone());
            let purpose = Purpose::Create {
                record,
                identity: identity.clone(),
                seen: seen.clone(),
                successor: it.slot == Slot::Successor,
            };
            let (lost, problem) = match self.send(job, call, purpose, Vec::new()).await? {
                Sent::Done(Some(id)) => return Ok(id),
                Sent::Done(None) => (
                    true,
                    Some(job.error("the vendor accepted the create, but nothing came of it")),
                ),
                Sent::Busy => {
                    job.pause(*busy_since.get_or_insert_with(Instant::now))
                        .await?;
                    if unanswered == 0 {
                        seen = self.namesakes(job, value).await?;
                        continue;
                    }
                    (true, None)
                }
                Sent::Unanswered(why) => {
                    unanswered += 1;
                    job.back_off(unanswered).await?;
                    (
                        true,
                        (unanswered >= MOST_UNANSWERED).then(|| gave_up(job, call, &why)),
                    )
                }
                Sent::Failed {
                    id: Some(id),
                    problem,
                } => {
                    self.note_failed_create(it, id).await?;
                    return Err(problem.into());
                }
                // The refusal may be of a second copy of what an unanswered send did make.
                Sent::Failed { id: None, problem } => (unanswered > 0, Some(problem)),
            };
            let is_spoken_for = |id: &str| {
                seen.iter().any(|seen| seen == id)
                    || self
                        .session
                        .with(|state| holds_object(state, &job.kind.name, id))
            };
            if lost
                && let Some(id) = job
                    .recover(value, job.settling_window(), is_spoken_for)
                    .await?
            {
                let record = Arc::new(Record {
                    id: id.clone(),
                    ..it.record.clone()
                });
                self.commit(
                    self.session
                        .with(|state| it.slot.entries(state, &job.address, Some(record))),
                )
                .await?;
                return Ok(id);
            }
            if let Some(problem) = problem {
                if unanswered == 0 {
                    self.settle(&job.address).await?;
                }
                return Err(problem.into());
            }
        }
    }

    /// What has this identity already. Where the vendor allows only one, there must be none.
    async fn namesakes(&self, job: &Job<'_>, value: &Value) -> Result<Vec<String>, Diagnostics> {
        let (since, mut patience) = (Instant::now(), Patience::new(job.settling_window()));
        loop {
            let found = job.find(value).await?;
            let Some(id) = found.first().filter(|_| job.kind.schema.unique) else {
                return Ok(found);
            };
            // A predecessor that was just deleted can linger in reads.
            if patience.is_spent() {
                let help = format!(
                    "take it over with `trueup import '{}' '{id}'`, or choose another name",
                    job.address.instance
                );
                return Err(job
                    .error(format_args!(
                        "{id} already exists and is not this resource's"
                    ))
                    .help(help)
                    .into());
            }
            job.pause(since).await?;
        }
    }

    /// A failed create can leave the object behind. If so it stays on record, to be repaired or deleted.
    async fn note_failed_create(
        &self,
        it: &Convergence<'_>,
        id: String,
    ) -> Result<(), Diagnostics> {
        let record = match it
            .job
            .watch(&id, it.job.settling_window(), |live| live.is_some())
            .await?
        {
            Some(live) => Some(Record {
                unfinished: true,
                ..it.wanted.record(&live, Some(&it.record))
            }),
            None if it.record.deposed.is_empty() => None,
            None => Some(Record {
                id,
                ..it.record.clone()
            }),
        };
        let record = record.map(|record| {
            Arc::new(Record {
                declared: it.record.declared.clone(),
                ..record
            })
        });
        Ok(self.keep(&it.job.address, it.slot, record).await?)
    }
}
