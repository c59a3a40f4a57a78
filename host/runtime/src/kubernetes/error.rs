//! Why Kubernetes did not answer. Every text is safe to print.

use trueup_engine::{AdapterError, Trouble};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// From the adapter, the address rules or the policy.
    #[error(transparent)]
    Provider(#[from] AdapterError),
    #[error("{origin} cannot be used: {why}")]
    Kubeconfig { origin: String, why: String },
    #[error("{request}: {why}")]
    Unreachable { request: String, why: String },
    #[error("{request}: {message} (HTTP {status})")]
    Refused {
        request: String,
        status: u16,
        message: String,
        /// The server's name for the first cause, such as `DisruptionBudget`.
        cause: Option<String>,
    },
    #[error("Kubernetes cannot be understood: {0}")]
    Malformed(String),
}

impl Error {
    pub(crate) fn trouble(&self) -> Trouble {
        match self {
            Self::Provider(error) => Trouble::Provider(error.clone()),
            Self::Unreachable { .. } => Trouble::Unreachable,
            Self::Refused { status, .. } => Trouble::Status(*status),
            Self::Kubeconfig { .. } | Self::Malformed(_) => Trouble::Unusable,
        }
    }

    pub(super) fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }
}
