//! What can go wrong with a provider. Every text is safe to print and holds no credential.

use std::time::Duration;

use trueup_core::{Remark, VendorError};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AdapterError {
    /// The user's input cannot work.
    #[error("{}", .0.message)]
    Invalid(Remark),
    #[error("{0}")]
    Vendor(VendorError),
    /// The vendor still refused for now after the last retry.
    #[error("{0}")]
    Transient(VendorError),
    /// The reply proves nothing: it is junk, another object, or a 404 that may not be the vendor's.
    /// A read was tried several times. A write may or may not have taken effect.
    #[error("{0}")]
    Inconclusive(VendorError),
    /// By the manifest, the address rules or the policy.
    #[error("denied: {0}")]
    Denied(String),
    #[error("cannot authenticate: {0}")]
    Credentials(String),
    #[error("{0}")]
    Transport(String),
    /// The adapter crashed, passed a limit or returned something malformed.
    #[error("{0}")]
    Sandbox(String),
    /// The adapter reported a bug of its own, or a reply that it cannot understand.
    #[error("{0}")]
    Internal(String),
}

impl AdapterError {
    /// The field that it is about, or else nothing.
    pub fn path(&self) -> &str {
        match self {
            Self::Invalid(remark) => remark.path.as_deref().unwrap_or_default(),
            _ => "",
        }
    }

    pub fn malformed(adapter: &str, what: &str) -> Self {
        Self::Sandbox(format!("the {adapter} adapter returned {what}"))
    }
}

/// Why a write has no reply for the adapter to follow.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SendError {
    /// Nothing was written.
    #[error("{0}")]
    NotSent(AdapterError),
    /// Nothing was written, because the vendor asks for fewer requests. It may say for how long.
    #[error("{0}")]
    Throttled(String, Option<Duration>),
    /// It may have been written: a timeout, a reset after sending, or a server's error.
    #[error("{0}")]
    Ambiguous(String),
}
