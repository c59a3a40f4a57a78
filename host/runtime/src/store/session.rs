//! The holder of the lock. One task does all its writing, so a caller that is cancelled never
//! leaves a write half done, and commits that wait together are written together.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{mpsc, oneshot};
use trueup_core::state::{Entry, Output, State};

use super::format::{Batch, Loaded, random_id};
use super::{Store, StoreError, local, shared};

type Outcome = Result<(), StoreError>;

/// Dropping it frees the lock and leaves the journal for the next run.
pub struct Session {
    memory: Shared,
    jobs: mpsc::UnboundedSender<(Job, oneshot::Sender<Outcome>)>,
    place: String,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Memory>>);

struct Memory {
    /// Apart from its outputs, never ahead of what is durable.
    state: State,
    outputs_changed: bool,
}

enum Job {
    Commit(Vec<Entry>),
    Create,
    Checkpoint,
    Replace(State),
    Close,
}

pub(super) enum Backend {
    Local(local::Writer),
    Shared(Box<shared::Writer>),
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Memory> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Session {
    pub(super) fn start(backend: Backend, loaded: Loaded, store: &Store) -> Self {
        let memory = Shared(Arc::new(Mutex::new(Memory {
            state: loaded.state,
            outputs_changed: false,
        })));
        let (jobs, queue) = mpsc::unbounded_channel();
        let scribe = Scribe {
            backend,
            memory: memory.clone(),
            journalled: loaded.journalled,
        };
        tokio::spawn(scribe.run(queue));
        Self {
            memory,
            jobs,
            place: store.to_string(),
        }
    }

    /// A snapshot. Records are shared, not copied.
    pub fn state(&self) -> State {
        self.with(State::clone)
    }

    /// `look` must not call back into the session.
    pub fn with<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.memory.lock().state)
    }

    /// Appends to the journal, all or nothing, and returns once that is durable.
    pub async fn commit(&self, entries: Vec<Entry>) -> Outcome {
        self.ask(Job::Commit(entries)).await
    }

    /// Saved at the next checkpoint. Outputs may be sensitive, so they are never journalled.
    pub fn set_outputs(&self, outputs: BTreeMap<String, Output>) {
        let mut memory = self.memory.lock();
        memory.outputs_changed |= memory.state.outputs != outputs;
        memory.state.outputs = outputs;
    }

    /// Folds the journal into the state file and keeps the previous one as a backup. It writes
    /// nothing if nothing changed.
    pub async fn checkpoint(&self) -> Outcome {
        self.ask(Job::Checkpoint).await
    }

    /// Overwrites the whole state. Unless forced, only with a later version of the same one.
    pub async fn push(&self, pushed: State, force: bool) -> Outcome {
        let place = &self.place;
        let current = self.state();
        if pushed == current {
            return Ok(());
        }
        if !force && current.serial > 0 {
            if pushed.lineage != current.lineage {
                return Err(StoreError::Overwrite(format!(
                    "{place} holds an unrelated state"
                )));
            }
            if pushed.serial < current.serial {
                return Err(StoreError::Overwrite(format!(
                    "{place} is at serial {}, later than the pushed {}",
                    current.serial, pushed.serial
                )));
            }
        }
        self.ask(Job::Replace(pushed)).await
    }

    /// Writes an empty state if there is none, so that the workspace is listed.
    pub async fn create(&self) -> Outcome {
        self.ask(Job::Create).await
    }

    /// Checkpoints, and frees the lock even if that fails.
    pub async fn close(self) -> Outcome {
        self.ask(Job::Close).await
    }

    async fn ask(&self, job: Job) -> Outcome {
        let (reply, outcome) = oneshot::channel();
        let stopped = || StoreError::io("write", &self.place, "its writer has stopped");
        self.jobs.send((job, reply)).map_err(|_| stopped())?;
        outcome.await.map_err(|_| stopped())?
    }
}

struct Scribe {
    backend: Backend,
    memory: Shared,
    journalled: bool,
}

impl Scribe {
    async fn run(mut self, mut queue: mpsc::UnboundedReceiver<(Job, oneshot::Sender<Outcome>)>) {
        let mut waiting = Vec::new();
        while queue.recv_many(&mut waiting, usize::MAX).await > 0 {
            let mut jobs = waiting.drain(..).peekable();
            while let Some((job, reply)) = jobs.next() {
                let mut replies = vec![reply];
                let outcome = match job {
                    Job::Commit(mut entries) => {
                        while let Some((Job::Commit(more), reply)) =
                            jobs.next_if(|(job, _)| matches!(job, Job::Commit(_)))
                        {
                            entries.extend(more);
                            replies.push(reply);
                        }
                        self.commit(entries).await
                    }
                    Job::Create => self.create().await,
                    Job::Checkpoint => self.checkpoint().await,
                    Job::Replace(state) => self.replace(state).await,
                    Job::Close => {
                        let saved = self.checkpoint().await;
                        self.backend.unlock().await;
                        let _ = replies.remove(0).send(saved);
                        return;
                    }
                };
                for reply in replies {
                    let _ = reply.send(outcome.clone());
                }
            }
        }
        self.backend.unlock().await;
    }

    async fn create(&mut self) -> Outcome {
        if self.memory.lock().state.lineage.is_empty() {
            let mut first = State::default();
            self.write(&mut first).await?;
            self.memory.lock().state.lineage = first.lineage;
        }
        Ok(())
    }

    async fn commit(&mut self, entries: Vec<Entry>) -> Outcome {
        if entries
            .iter()
            .all(|entry| holds(&self.memory.lock().state, entry))
        {
            return Ok(());
        }
        // A journal always continues a snapshot, which is how a missing one is noticed.
        self.create().await?;
        let batch = Batch::after(&self.memory.lock().state, entries);
        self.backend.append(batch.encode()).await?;
        self.journalled = true;
        batch.apply(&mut self.memory.lock().state);
        Ok(())
    }

    async fn checkpoint(&mut self) -> Outcome {
        let (mut state, outputs_changed) = {
            let mut memory = self.memory.lock();
            if !memory.outputs_changed && !self.journalled {
                return Ok(());
            }
            let changed = std::mem::take(&mut memory.outputs_changed);
            (memory.state.clone(), changed)
        };
        state.serial += u64::from(outputs_changed);
        let written = self.write(&mut state).await;
        let mut memory = self.memory.lock();
        match written {
            Ok(()) => (memory.state.lineage, memory.state.serial) = (state.lineage, state.serial),
            Err(_) => memory.outputs_changed |= outputs_changed,
        }
        written
    }

    async fn replace(&mut self, mut state: State) -> Outcome {
        // The backup should have all that is overwritten, and the journal none of it.
        self.checkpoint().await?;
        state.serial = state.serial.max(self.memory.lock().state.serial + 1);
        self.write(&mut state).await?;
        self.memory.lock().state = state;
        Ok(())
    }

    async fn write(&mut self, state: &mut State) -> Outcome {
        if state.lineage.is_empty() {
            state.lineage = random_id();
        }
        self.backend.write(state).await?;
        self.journalled = false;
        Ok(())
    }
}

fn holds(state: &State, entry: &Entry) -> bool {
    match entry {
        Entry::Object(address, record) => state.objects.get(address) == record.as_ref(),
        // An intent announces a call, which a holder that was fenced off must not get to send.
        Entry::Intent(_, Some(_)) => false,
        Entry::Intent(address, None) => !state.intents.contains_key(address),
        Entry::Succession(address, step) => state.successions.get(address) == step.as_ref(),
        Entry::Inheritance(address, kept) => state.inheritances.get(address) == kept.as_ref(),
    }
}

impl Backend {
    async fn append(&mut self, batch: Vec<u8>) -> Outcome {
        match self {
            Self::Local(writer) => writer.append(batch).await,
            Self::Shared(writer) => writer.append(batch).await,
        }
    }

    async fn write(&mut self, state: &State) -> Outcome {
        match self {
            Self::Local(writer) => writer.write(state).await,
            Self::Shared(writer) => writer.write(state).await,
        }
    }

    async fn unlock(self) {
        match self {
            Self::Local(writer) => drop(writer),
            Self::Shared(writer) => writer.unlock().await,
        }
    }
}
