//! Creating an object exactly once, whatever becomes of the request or of this process.

use std::sync::Arc;

use trueup_core::desired::{brought_along, creation_value, new_record, note_sent};
use trueup_core::proposal::Namesake;
use trueup_core::state::{Purpose, Record};
use trueup_core::{
    Approval, Call, Desired, Diagnostic, Diagnostics, Health, Lock, Observed, Owned, Slot, Value,
    Write, naming,
};

use super::update::Convergence;
use super::{Goal, Salvaged, pursue};
use crate::job::Job;
use crate::locks::Held;
use crate::retry::Patience;
use crate::watch;

/// `deposed` are the predecessors that are to be deleted once its dependents have moved over.
pub(crate) async fn create(
    job: &Job<'_>,
    approval: &Approval,
    desired: &Desired,
    slot: Slot,
    deposed: Vec<String>,
) -> Result<Observed, Diagnostics> {
    // Until it is made, the defaults and the generated name count as declared.
    let schema = &desired.kind.schema;
    let creating = desired.with_value(creation_value(desired, |rule| {
        let length = naming::generated_suffix_length(schema);
        let suffix = (job.world.clock).random_text(&job.facts.address.to_string(), length);
        Value::String(naming::generated(schema, rule, &desired.value, &suffix))
    }));
    let mut it = Convergence {
        job,
        approval,
        desired: &creating,
        slot,
        record: Record {
            unfinished: true,
            deposed,
            brought: brought_along(desired),
            ..new_record(desired, "")
        },
        live: Observed {
            id: String::new(),
            parent: None,
            value: Arc::new(Value::empty_object()),
            health: Health::Ready,
            raw: "".into(),
        },
        shrink: Default::default(),
    };
    match schema.singleton {
        Some(_) => find_singleton(&mut it).await?,
        None => Creation::pursue(&mut it).await?,
    }
    pursue(job, approval, &mut it).await?;
    (desired.unconfirmed(&it.live.value).into_iter()).for_each(job.world.warn);
    it.conclude(desired, !schema.embedded.is_empty()).await
}

/// A singleton always exists, so creating one is an update of what is there.
async fn find_singleton(it: &mut Convergence<'_>) -> Result<(), Diagnostics> {
    let (job, kind) = (it.job, it.job.kind());
    let homeless = || job.error("the object that it belongs to does not exist");
    let id = watch::search(job, &it.desired.value, job.settling_window(), |_| false).await?;
    let id = id.ok_or_else(homeless)?;
    let holder = job.world.journal.holder(&kind.name, &id);
    if let Some(other) = holder.filter(|other| *other != job.facts.address) {
        let problem = job.error(format_args!("it is the same object as {other}"));
        return Err(problem.help("one object can have only one address").into());
    }
    it.live = watch::at_rest(job, &id).await?.ok_or_else(homeless)?;
    it.approval.note_made(&id);
    it.record.id = id;
    if let Some(write) = it.write()? {
        let verdict = job.world.cloud.check(kind, &write).await;
        let verdict = verdict.map_err(|error| job.failure(error))?;
        job.facts.heed(&verdict.value)?;
        if verdict.was_held_up {
            it.look_again().await?;
        }
    }
    Ok(())
}

/// The first call of a create, which gives the object its id.
struct Creation<'c, 'it> {
    it: &'c mut Convergence<'it>,
    identity: Value,
    /// What had this identity beforehand. None of these is ours.
    seen: Vec<String>,
    /// The calls of a send that may have arrived.
    in_doubt: Option<Vec<Call>>,
    announced: Vec<Call>,
}

impl<'c, 'it> Creation<'c, 'it> {
    async fn pursue(it: &'c mut Convergence<'it>) -> Result<(), Diagnostics> {
        let (job, approval, mut identity) = (it.job, it.approval, Value::empty_object());
        for path in &job.kind().schema.identity {
            identity.put(path, it.desired.value.at(path).cloned());
        }
        // Two creates of one identity at once could not be told apart if their replies were lost.
        let key = format!("create {} {identity}", job.kind().name);
        let mut sole_creator = Held::default();
        sole_creator
            .take(
                job,
                Some(&Lock {
                    key,
                    exclusive: true,
                }),
            )
            .await?;
        let mut creation = Self {
            it,
            identity,
            seen: Vec::new(),
            in_doubt: None,
            announced: Vec::new(),
        };
        creation.look_for_namesakes().await?;
        pursue(job, approval, &mut creation).await
    }

    /// Where the vendor allows only one object with this identity, there must be none.
    async fn look_for_namesakes(&mut self) -> Result<(), Diagnostic> {
        let (job, kind) = (self.it.job, self.it.job.kind());
        let (since, mut patience) = (job.now(), Patience::new(job.settling_window()));
        loop {
            self.seen = watch::find(job, &self.it.desired.value).await?;
            let Some(id) = self.seen.first().filter(|_| kind.schema.unique) else {
                return Ok(());
            };
            // A predecessor that was just deleted can linger in reads.
            if patience.is_spent(job.now()) {
                let live = watch::read(job, id).await?;
                let import_id = live.map_or(id.clone(), |it| kind.import_id(&it.value, id));
                let advice = Namesake {
                    id: id.clone(),
                    import_id,
                }
                .advice(job.facts);
                return Err(job
                    .error(format_args!(
                        "{id} already exists and is not this resource's"
                    ))
                    .help(advice));
            }
            job.pause(since).await?;
        }
    }

    /// Takes up what a send that may have arrived has made. False if it has made nothing.
    async fn search(&mut self) -> Result<bool, Diagnostics> {
        let (job, Some(calls)) = (self.it.job, self.in_doubt.clone()) else {
            return Ok(false);
        };
        let is_spoken_for = |id: &str| crate::recovery::is_spoken_for(job, &self.purpose(), id);
        let value = &self.it.desired.value;
        let Some(id) = watch::search(job, value, job.settling_window(), is_spoken_for).await?
        else {
            return Ok(false);
        };
        job.amend(|owned| {
            owned.name(&self.purpose(), &id);
            if let Some(Purpose::Create { record, .. }) =
                owned.intent.as_mut().map(|it| &mut it.purpose)
            {
                Arc::make_mut(record).id.clone_from(&id);
            }
        })
        .await?;
        self.take(id, &calls).await.map(|()| true)
    }

    async fn take(&mut self, id: String, calls: &[Call]) -> Result<(), Diagnostics> {
        self.it.approval.note_made(&id);
        self.it.record.id = id;
        self.it.read_back(None, calls).await
    }

    fn purpose(&self) -> Purpose {
        Purpose::Create {
            record: Arc::new(self.it.record.clone()),
            identity: self.identity.clone(),
            seen: self.seen.clone(),
            successor: self.it.slot == Slot::Successor,
        }
    }
}

impl Goal for Creation<'_, '_> {
    fn write(&self) -> Result<Option<Write>, Diagnostic> {
        let value = self.it.desired.value.clone();
        Ok(self
            .it
            .record
            .id
            .is_empty()
            .then_some(Write::Create { value }))
    }

    fn vet(&self, _: &[Call]) -> Result<(), Diagnostic> {
        Ok(())
    }

    async fn look_again(&mut self) -> Result<(), Diagnostics> {
        match self.in_doubt {
            Some(_) => self.search().await.map(drop),
            None => Ok(self.look_for_namesakes().await?),
        }
    }

    fn announce(&mut self, calls: &[Call], _: &mut Owned) -> Purpose {
        let is_sent =
            |path: &str| calls[0].carries(path) && !calls[1..].iter().any(|it| it.carries(path));
        note_sent(self.it.desired, &mut self.it.record, is_sent);
        self.announced = calls.to_vec();
        self.purpose()
    }

    async fn confirm(&mut self, calls: &[Call], id: Option<String>) -> Result<(), Diagnostics> {
        if let Some(id) = id {
            return self.take(id, calls).await;
        }
        self.in_doubt = Some(calls.to_vec());
        match self.search().await? {
            true => Ok(()),
            false => Err(self
                .it
                .job
                .error("the vendor accepted the create, but nothing came of it")
                .into()),
        }
    }

    async fn investigate(&mut self, _: &Call) -> Result<(), Diagnostics> {
        self.in_doubt = Some(self.announced.clone());
        self.search().await.map(drop)
    }

    async fn salvage(
        &mut self,
        id: Option<String>,
        may_have_acted: bool,
    ) -> Result<Salvaged, Diagnostics> {
        if may_have_acted {
            self.in_doubt = Some(self.announced.clone());
        }
        let Some(id) = id else {
            return Ok(if self.search().await? {
                Salvaged::Reached
            } else {
                Salvaged::Nothing
            });
        };
        // A failed create can leave the object behind. If so it stays on record, to be repaired or deleted.
        let job = self.it.job;
        match watch::at_rest(job, &id).await? {
            Some(live) => {
                self.it.live = live;
                self.it.keep_as_unmet().await?;
            }
            None => job.conclude(|owned| owned.release(&id)).await?,
        }
        Ok(Salvaged::Nothing)
    }
}
