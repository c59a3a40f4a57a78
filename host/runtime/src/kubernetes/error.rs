//! Why Kubernetes did not answer. Every text is safe to print.

use crate::adapters::AdapterError;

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
    /// Whether asking again later may work, as when a control plane restarts.
    pub(crate) fn is_passing(&self) -> bool {
        match self {
            Self::Unreachable { .. } => true,
            // 410 is a listing whose next page has expired.
            Self::Refused { status, .. } => matches!(status, 408 | 410 | 429 | 500..),
            Self::Provider(error) => {
                matches!(
                    error,
                    AdapterError::Transport(_) | AdapterError::Transient(_)
                )
            }
            Self::Kubeconfig { .. } | Self::Malformed(_) => false,
        }
    }

    pub(super) fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }
}
