//! The stored form of snapshots, journal batches and lock holders.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use trueup_core::state::{Entry, State};

use super::StoreError;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot<S = State> {
    format: u32,
    /// In a bucket, the folder of the journal that continues this snapshot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub journal: Option<String>,
    pub state: S,
}

/// The commits that were made durable together. It raises the serial by one.
#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    format: u32,
    lineage: String,
    serial: u64,
    entries: Vec<Entry>,
}

/// Who has a lock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Holder {
    pub id: String,
    pub who: String,
    pub since: String,
}

impl Holder {
    pub(super) fn new(who: &str) -> Self {
        Self {
            id: random_id(),
            who: who.to_owned(),
            since: format!("{:.0}", jiff::Timestamp::now()),
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { id, .. } if id.is_empty() => f.write_str("another run"),
            Self { id, who, since } => write!(f, "{who} since {since} (lock id {id})"),
        }
    }
}

pub(super) fn random_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// A state as its file holds it.
pub fn encode(state: &State) -> Vec<u8> {
    encode_snapshot(state, None)
}

/// Reads what [`encode`] wrote. `place` names the source in errors.
pub fn decode(bytes: &[u8], place: &str) -> Result<State, StoreError> {
    decode_snapshot(bytes, place).map(|snapshot| snapshot.state)
}

pub(super) fn encode_snapshot(state: &State, journal: Option<String>) -> Vec<u8> {
    let snapshot = Snapshot {
        format: FORMAT,
        journal,
        state,
    };
    line(serde_json::to_vec_pretty(&snapshot))
}

pub(super) fn decode_snapshot(bytes: &[u8], place: &str) -> Result<Snapshot, StoreError> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let damaged = |cause| StoreError::Damaged {
        place: place.to_owned(),
        cause,
    };
    versioned(bytes, place, |snapshot: &Snapshot| snapshot.format, damaged)
}

pub(super) fn line(json: serde_json::Result<Vec<u8>>) -> Vec<u8> {
    let mut bytes = json.expect("stored types have only text keys");
    bytes.push(b'\n');
    bytes
}

fn versioned<T: DeserializeOwned>(
    bytes: &[u8],
    place: &str,
    format: fn(&T) -> u32,
    damaged: impl FnOnce(String) -> StoreError,
) -> Result<T, StoreError> {
    #[derive(Default, Deserialize)]
    struct Header {
        format: Option<u32>,
        terraform_version: Option<String>,
    }
    let parsed = serde_json::from_slice(bytes);
    if parsed.as_ref().is_ok_and(|value| format(value) <= FORMAT) {
        return parsed.map_err(|cause| damaged(cause.to_string()));
    }
    let header: Header = serde_json::from_slice(bytes).unwrap_or_default();
    let place = place.to_owned();
    Err(match (header.format, parsed) {
        (Some(found), _) if found > FORMAT => StoreError::Newer {
            place,
            found,
            supported: FORMAT,
        },
        _ if header.terraform_version.is_some() => StoreError::Terraform { place },
        (_, Err(cause)) if cause.is_eof() => damaged("it ends too soon".to_owned()),
        // The parser's own message may quote a stored secret.
        (_, Err(cause)) => damaged(format!(
            "unexpected content at line {}, column {}",
            cause.line(),
            cause.column()
        )),
        (_, Ok(_)) => damaged("its format is unclear".to_owned()),
    })
}

impl Batch {
    pub(super) fn after(state: &State, entries: Vec<Entry>) -> Self {
        Self {
            format: FORMAT,
            lineage: state.lineage.clone(),
            serial: state.serial + 1,
            entries,
        }
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        line(serde_json::to_vec(self))
    }

    pub(super) fn apply(self, state: &mut State) {
        state.serial = self.serial;
        self.entries
            .into_iter()
            .for_each(|entry| state.record(entry));
    }

    /// Folds a stored batch in, and says whether the snapshot lacked it.
    pub(super) fn replay(bytes: &[u8], place: &str, state: &mut State) -> Result<bool, StoreError> {
        let unusable = |cause| StoreError::Journal {
            place: place.to_owned(),
            cause,
        };
        let batch = versioned(bytes, place, |batch: &Self| batch.format, unusable)?;
        if batch.lineage != state.lineage {
            return Err(unusable("its state is missing or was swapped".to_owned()));
        }
        if batch.serial > state.serial.saturating_add(1) {
            return Err(unusable(format!(
                "it goes on at serial {}, and the state ends at {}",
                batch.serial, state.serial
            )));
        }
        let new = batch.serial > state.serial;
        if new {
            batch.apply(state);
        }
        Ok(new)
    }
}

/// What a backend read.
#[derive(Default)]
pub(super) struct Loaded {
    pub state: State,
    /// Whether the journal holds commits that the snapshot lacks.
    pub journalled: bool,
}
