use super::Holder;

/// Causes are kept as text, because one failed write is reported to every commit that shared it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot {action} {place}: {cause}")]
    Io {
        action: &'static str,
        place: String,
        cause: String,
    },
    #[error(
        "{place} is damaged ({cause}), and was left as it is; the state before it is kept in the .backup file beside it"
    )]
    Damaged { place: String, cause: String },
    #[error(
        "the journal {place} cannot be used ({cause}), and was left as it is; it holds the work of an unfinished run, so restore the state that it belongs to, or move it aside and import what that run created"
    )]
    Journal { place: String, cause: String },
    #[error(
        "{place} has format {found}, and this trueup reads formats up to {supported}; use a newer trueup"
    )]
    Newer {
        place: String,
        found: u32,
        supported: u32,
    },
    #[error("{place} is Terraform's state, not trueup's; give it as --tfstate")]
    Terraform { place: String },
    #[error("{place} is locked by {holder}; wait for that run, or pass -lock-timeout=5m")]
    Locked { place: String, holder: Holder },
    #[error(
        "this run no longer holds the lock on {place}, so it wrote nothing more; the next apply carries on from the journal"
    )]
    LockLost { place: String },
    #[error(
        "the service that holds {place} {fault}, so no lock there would keep a second run out; keep the state on a service with conditional writes, where `trueup state pull` and `trueup state push` can move it"
    )]
    Unconditional { place: String, fault: &'static str },
    #[error("cannot authenticate to the state's bucket: {0}")]
    Credentials(String),
    #[error("{place} is not locked")]
    NotLocked { place: String },
    #[error("the lock on {place} has another id: it is held by {holder}")]
    OtherLock { place: String, holder: Holder },
    #[error(
        "{place} is locked by {holder}, which is still running; the lock ends with that process"
    )]
    HolderAlive { place: String, holder: Holder },
    #[error("{0}; pass -force to overwrite it anyway")]
    Overwrite(String),
    #[error("the state's address is not usable: {0}")]
    Address(String),
    #[error("{0:?} is not a workspace name; use up to 90 letters, digits, `-`, `_` and `.`")]
    Workspace(String),
}

impl StoreError {
    pub(super) fn io(action: &'static str, place: impl ToString, cause: impl ToString) -> Self {
        Self::Io {
            action,
            place: place.to_string(),
            cause: cause.to_string(),
        }
    }
}
