//! One admitted call: journal it, send it, and follow it to its end.

use std::sync::Arc;
use std::time::Duration;

use trueup_core::state::{Entry, Intent, Purpose};
use trueup_core::{Admitted, Approval, Diagnostic, Outcome, Owned, Progress, Token};

use crate::job::Job;
use crate::{AdapterError, SendError, retry, watch};

pub(super) enum Sent {
    /// With the object's id, if the vendor named one.
    Done(Option<String>),
    /// Nothing was written, because the vendor is at work on the object or its cluster.
    Busy(String),
    /// Nothing was written, and it may be tried this many times more.
    Declined {
        problem: Diagnostic,
        retries: u32,
        after: Option<Duration>,
    },
    /// The reply was lost, so it may have been written.
    Unanswered(String),
    Failed {
        id: Option<String>,
        /// Its operation failed partway, or the refusal may not be the vendor's own.
        may_have_acted: bool,
        problem: Diagnostic,
    },
}

pub(super) async fn send(
    job: &Job<'_>,
    approval: &Approval,
    (mut admitted, token): (Admitted, Option<Token>),
    announce: impl FnOnce(&mut Owned) -> Purpose,
) -> Result<Sent, Diagnostic> {
    job.may_go_on()?;
    if let Some((place, token)) = job.kind().token_place.as_ref().zip(token.as_ref()) {
        admitted = admitted.bearing(place, token);
    }
    let (cloud, kind, request) = (job.world.cloud, job.kind(), admitted.call().request.clone());
    let written = journal_intent(job, &admitted, token, announce).await?;
    job.step(&request);
    job.has_written.set(true);
    let response = match cloud.send(kind, admitted).await {
        Ok(response) => response,
        Err(SendError::Ambiguous(why)) => return Ok(Sent::Unanswered(why)),
        Err(SendError::Throttled(why, after)) => {
            let (problem, retries) = (job.error(why), retry::RETRIES_WHEN_THROTTLED);
            return Ok(Sent::Declined {
                problem,
                retries,
                after,
            });
        }
        Err(SendError::NotSent(error)) => {
            let retries = if retry::is_passing(&error) {
                retry::RETRIES
            } else {
                0
            };
            return Ok(Sent::Declined {
                problem: job.failure(error),
                retries,
                after: None,
            });
        }
    };
    let mut progress = match cloud
        .replied(kind, written.as_deref(), &request, &response)
        .await
    {
        Ok(progress) => progress,
        Err(error @ AdapterError::Inconclusive(_)) => {
            return Ok(Sent::Unanswered(error.to_string()));
        }
        Err(error @ AdapterError::Transient(_)) if response.status == 400 => {
            return Ok(Sent::Declined {
                problem: job.failure(error),
                retries: retry::RETRIES_WHEN_THROTTLED,
                after: None,
            });
        }
        Err(error) => return Err(job.failure(error)),
    };
    if response.status >= 400 {
        // A refused create made nothing, whatever id its name would have had.
        progress.id = None;
    }
    let note = async |progress: &Progress| job.amend(|owned| note(approval, owned, progress)).await;
    note(&progress).await?;
    let Progress { id, outcome } = watch::follow(job, progress, note).await?;
    Ok(match outcome {
        Outcome::Done | Outcome::Poll(_) => Sent::Done(id),
        Outcome::Failed(error) => Sent::Failed {
            id,
            may_have_acted: response.status < 400
                || response.status == 408
                || response.is_web_page(),
            problem: job.error(error),
        },
        Outcome::Busy(why) => Sent::Busy(why),
    })
}

/// Returns the id of the object that the call is to, if that exists.
async fn journal_intent(
    job: &Job<'_>,
    admitted: &Admitted,
    token: Option<Token>,
    announce: impl FnOnce(&mut Owned) -> Purpose,
) -> Result<Option<String>, Diagnostic> {
    let (address, kind, call) = (&job.facts.address, job.kind(), admitted.call());
    let (earlier, mut owned) = (job.owned(), job.owned());
    let purpose = announce(&mut owned);
    let (written, place) = match &purpose {
        Purpose::Create {
            record, identity, ..
        } => {
            let value = crate::recovery::sought(record, identity);
            let place = kind.place_by_path(&value, &call.request.path);
            (None, Some(place.in_account(job.account().await?)))
        }
        Purpose::Update { id, .. } | Purpose::Delete { id } => (Some(id.clone()), None),
    };
    let intent = Intent {
        type_name: kind.name.clone(),
        provider: kind.provider.clone(),
        purpose,
        request: call.request.to_string(),
        sent_at: job.world.clock.seconds_since_epoch(),
        repeatable: call.repeatable,
        continuation: None,
        place,
        token,
    };
    // It is committed even if the journal has the same, so that a run that has lost its lock stops.
    let mut entries = owned.changes_from(&earlier, address);
    entries.push(Entry::Intent(address.clone(), Some(intent)));
    job.world.journal.commit(entries).await.map(|()| written)
}

/// Adds to the intent what the vendor has said about it so far.
fn note(approval: &Approval, owned: &mut Owned, progress: &Progress) {
    let Some(mut intent) = owned.intent.take() else {
        return;
    };
    if let Some(id) = &progress.id {
        match &intent.purpose {
            Purpose::Create { record, .. } if record.id == *id => {}
            purpose => owned.name(purpose, id),
        }
        match &mut intent.purpose {
            Purpose::Create { record, .. } => Arc::make_mut(record).id.clone_from(id),
            Purpose::Update { id: old, .. } => {
                approval.note_renamed(old, id);
                old.clone_from(id);
            }
            Purpose::Delete { .. } => {}
        }
    }
    if let Outcome::Poll(continuation) = &progress.outcome {
        intent.continuation = Some(continuation.clone());
    }
    owned.intent = Some(intent);
}
