//! One write: journal it, send it, and follow it to its end.

use std::sync::Arc;

use trueup_core::state::{Entry, Intent, Purpose, Record, State};
use trueup_core::{Call, Diagnostic, ObjectAddr, Outcome, Progress};

use super::Applier;
use crate::adapters::SendError;
use crate::engine::job::Job;
use crate::engine::resume::{entries_for_id, seconds_since_epoch};

/// Unanswered sends of one call before giving up.
pub(super) const MOST_UNANSWERED: u32 = 6;

/// Where an object's record is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    Object,
    Successor,
    /// Nowhere: the object is Terraform's, and nothing is known of what was declared before.
    Terraform,
    /// Nowhere: the write is a passing measure that must not count as declared.
    Aside,
}

impl Slot {
    pub(super) fn entries(
        self,
        state: &State,
        address: &ObjectAddr,
        record: Option<Arc<Record>>,
    ) -> Vec<Entry> {
        match self {
            Self::Object => vec![Entry::Object(address.clone(), record)],
            Self::Successor => {
                let mut succession = state.successions.get(address).cloned();
                succession
                    .iter_mut()
                    .for_each(|succession| succession.successor.clone_from(&record));
                vec![Entry::Succession(address.clone(), succession)]
            }
            Self::Terraform | Self::Aside => Vec::new(),
        }
    }
}

pub(super) enum Sent {
    /// With the object's id, if the vendor named one.
    Done(Option<String>),
    /// Nothing was written.
    Busy,
    /// The reply was lost, so it may have been written.
    Unanswered(String),
    Failed {
        id: Option<String>,
        problem: Diagnostic,
    },
}

impl Applier<'_> {
    /// `along` is journalled with the intent. The intent stays until the caller has seen the
    /// outcome, so an error here leaves it for the next run.
    pub(super) async fn send(
        &self,
        job: &Job<'_>,
        call: &Call,
        purpose: Purpose,
        mut along: Vec<Entry>,
    ) -> Result<Sent, Diagnostic> {
        job.may_go_on()?;
        let (address, kind) = (&job.address, &job.kind);
        let written = match &purpose {
            Purpose::Create { .. } => None,
            Purpose::Update { id, .. } | Purpose::Delete { id } => Some(id.clone()),
        };
        let intent = Intent {
            type_name: kind.name.clone(),
            provider: kind.provider_name.clone(),
            purpose,
            request: call.request.to_string(),
            sent_at: seconds_since_epoch(),
            repeatable: call.repeatable,
            continuation: None,
        };
        along.push(Entry::Intent(address.clone(), Some(intent.clone())));
        self.commit(along).await?;

        job.step(&call.request);
        let response = match kind.provider.send(call).await {
            Ok(response) => response,
            Err(SendError::Ambiguous(why)) => return Ok(Sent::Unanswered(why)),
            Err(SendError::NotSent(error)) => {
                return Ok(Sent::Failed {
                    id: None,
                    problem: job.adapter_failure(&error),
                });
            }
        };
        let mut progress = kind
            .provider
            .replied(&kind.name, written.as_deref(), &call.request, &response)
            .await
            .map_err(|error| job.adapter_failure(&error))?;
        if response.status >= 400 {
            // A refused create made nothing, whatever id its name would have had.
            progress.id = None;
        }
        let note = async |progress: &Progress| {
            let mut intent = intent.clone();
            let id = progress
                .id
                .as_ref()
                .filter(|id| Some(*id) != written.as_ref());
            let mut entries = id
                .map(|id| {
                    self.session
                        .with(|state| entries_for_id(state, address, &intent.purpose, id))
                })
                .unwrap_or_default();
            match (&mut intent.purpose, id) {
                (Purpose::Create { record, .. }, Some(id)) => {
                    Arc::make_mut(record).id.clone_from(id)
                }
                (Purpose::Update { id: old, .. }, Some(id)) => old.clone_from(id),
                _ => {}
            }
            if let Outcome::Poll(continuation) = &progress.outcome {
                intent.continuation = Some(continuation.clone());
            } else if id.is_none() {
                return Ok(());
            }
            entries.push(Entry::Intent(address.clone(), Some(intent)));
            self.commit(entries).await
        };
        note(&progress).await?;
        let Progress { id, outcome } = job.follow(progress, note).await?;
        Ok(match outcome {
            Outcome::Done | Outcome::Poll(_) => Sent::Done(id),
            Outcome::Failed(error) => Sent::Failed {
                id,
                problem: job.error(error),
            },
            Outcome::Busy(why) => {
                self.settle(address).await?;
                job.step(format_args!("busy: {why}"));
                Sent::Busy
            }
        })
    }

    /// Closes the journal's intent: its outcome is known.
    pub(super) async fn settle(&self, address: &ObjectAddr) -> Result<(), Diagnostic> {
        self.commit(vec![Entry::Intent(address.clone(), None)])
            .await
    }

    /// Stores a record, and closes the intent with it.
    pub(super) async fn keep(
        &self,
        address: &ObjectAddr,
        slot: Slot,
        record: Option<Arc<Record>>,
    ) -> Result<(), Diagnostic> {
        let mut entries = self
            .session
            .with(|state| slot.entries(state, address, record));
        entries.push(Entry::Intent(address.clone(), None));
        self.commit(entries).await
    }
}

pub(super) fn gave_up(job: &Job<'_>, call: &Call, why: &str) -> Diagnostic {
    job.error(format_args!(
        "{} went unanswered {MOST_UNANSWERED} times: {why}",
        call.request
    ))
    .help("the next apply finds out what became of it, and carries on")
}
