//! Finding out what became of the calls that an earlier run journalled and did not see through.
//! It only reads the cloud.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use trueup_core::state::{Entry, Intent, Purpose, Record, State};
use trueup_core::{Diagnostic, ObjectAddr, Observed, Outcome, Progress, Value, secrecy};

use super::job::Job;

pub(super) struct Resumed {
    /// The id of the object that a create made, or that an update renamed.
    pub id: Option<String>,
    /// The vendor's message, if its operation failed.
    pub failure: Option<String>,
}

pub(super) fn seconds_since_epoch() -> u64 {
    SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_secs()
}

/// Of the fields that a call delivers, to tell later whether it arrived.
pub(super) fn fingerprint(live: &Value, delivers: &[String]) -> String {
    secrecy::digest(
        "",
        &Value::List(
            delivers
                .iter()
                .filter_map(|path| live.at(path))
                .cloned()
                .collect(),
        ),
    )
}

/// With `wait`, sees the call through to an object at rest. Without, only finds the object.
pub(super) async fn resume(
    job: &Job<'_>,
    intent: &Intent,
    wait: bool,
    is_ours: impl Fn(&str) -> bool,
) -> Result<Resumed, Diagnostic> {
    // `sent_at` is rounded down, so this errs towards waiting.
    let age = Duration::from_secs(seconds_since_epoch().saturating_sub(intent.sent_at + 1));
    let mut window = if wait {
        job.settling_window().saturating_sub(age)
    } else {
        Duration::ZERO
    };
    let (mut id, mut failure) = (None, None);
    if wait && let Some(continuation) = &intent.continuation {
        let polling = Progress {
            id: None,
            outcome: Outcome::Poll(continuation.clone()),
        };
        match job.follow(polling, async |_| Ok(())).await {
            Ok(Progress {
                outcome: Outcome::Failed(error),
                ..
            }) => (failure, window) = (Some(error.to_string()), Duration::ZERO),
            Ok(progress) => id = progress.id,
            // Vendors forget old operations. The object itself tells the rest.
            Err(_) => job.may_go_on()?,
        }
    }
    match &intent.purpose {
        Purpose::Create {
            record,
            identity,
            seen,
            ..
        } => {
            id = id.or_else(|| Some(record.id.clone()).filter(|id| !id.is_empty()));
            if id.is_none() {
                let mut value = (*record.declared).clone();
                identity
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(name, member)| value.put(name, Some(member.clone())));
                id = job
                    .recover(&value, window, |id| {
                        seen.iter().any(|seen| seen == id) || is_ours(id)
                    })
                    .await?;
            }
            if wait && let Some(id) = &id {
                job.watch(id, window, |object| object.is_some()).await?;
            }
        }
        Purpose::Update {
            id: written,
            delivers,
            before,
        } if wait => {
            let arrived = |object: Option<&Observed>| {
                object.is_none_or(|object| fingerprint(&object.value, delivers) != *before)
            };
            job.watch(id.as_ref().unwrap_or(written), window, arrived)
                .await?;
            id = id.filter(|id| id != written);
        }
        Purpose::Delete { id: deleted } if wait => {
            let window = if job.kind.schema.singleton.is_some() {
                Duration::ZERO
            } else {
                window
            };
            job.watch(deleted, window, |object| object.is_none())
                .await?;
            id = None;
        }
        Purpose::Update { .. } | Purpose::Delete { .. } => {}
    }
    Ok(Resumed { id, failure })
}

/// The entries that record `id` as the object that an intent is about.
pub(super) fn entries_for_id(
    state: &State,
    address: &ObjectAddr,
    purpose: &Purpose,
    id: &str,
) -> Vec<Entry> {
    let renamed = |record: &Record| {
        Arc::new(Record {
            id: id.to_owned(),
            ..record.clone()
        })
    };
    match purpose {
        Purpose::Create {
            record,
            successor: false,
            ..
        } => vec![Entry::Object(address.clone(), Some(renamed(record)))],
        Purpose::Create {
            record,
            successor: true,
            ..
        } => {
            let mut succession = state.successions.get(address).cloned();
            succession
                .iter_mut()
                .for_each(|succession| succession.successor = Some(renamed(record)));
            vec![Entry::Succession(address.clone(), succession)]
        }
        Purpose::Update { id: written, .. } => {
            let record = state
                .objects
                .get(address)
                .filter(|record| record.id == *written && written != id);
            record
                .map(|record| Entry::Object(address.clone(), Some(renamed(record))))
                .into_iter()
                .collect()
        }
        Purpose::Delete { .. } => Vec::new(),
    }
}

/// Whether some address holds this object.
pub(super) fn holds_object(state: &State, type_name: &str, id: &str) -> bool {
    let successions = state
        .successions
        .values()
        .flat_map(|succession| succession.successor.iter().chain([&succession.old]));
    let mut records = state.objects.values().chain(successions);
    records.any(|record| {
        record.type_name == type_name
            && (record.id == id || record.deposed.iter().any(|old| old == id))
    })
}
