use std::io;
use std::path::PathBuf;

use trueup_core::{Diagnostic, Diagnostics};

use crate::sandbox::COMPONENT_BYTES;

#[derive(Debug, thiserror::Error)]
pub enum DistributionError {
    #[error("cannot read {path}: {1}", path = .0.display())]
    Read(PathBuf, io::Error),
    #[error("cannot write {path}: {1}", path = .0.display())]
    Write(PathBuf, io::Error),
    #[error("{0} is larger than {most} MiB, the most that a component can be", most = COMPONENT_BYTES >> 20)]
    TooLarge(String),
    #[error("{0} is not a reference such as oci://registry.example.com/team/adapter:1.0.0: {1}")]
    Reference(String, String),
    #[error("cannot use Docker's credentials for {0}: {1}")]
    Credentials(String, String),
    #[error("{reference}: {cause}")]
    Registry { reference: String, cause: String },
    #[error("{0} is not one WebAssembly component")]
    NotAComponent(String),
    #[error(
        "the {name} adapter at {origin} is not the one in trueup.lock; to approve it, run `trueup adapter add {origin}`"
    )]
    Changed { name: String, origin: String },
    #[error("the {0} adapter in trueup.lock has not been fetched; run `trueup init`")]
    NotFetched(String),
    #[error(
        "the {0} adapter has not been fetched, and under a policy trueup.lock cannot say where from; first run `trueup init` in a checkout that you trust"
    )]
    NotFetchedUnderPolicy(String),
    #[error("{path} is outside the checkout, so it is not read under a policy", path = .0.display())]
    OutsideCheckout(PathBuf),
    #[error("there is no folder to keep adapters in; set TRUEUP_CACHE_DIR")]
    NoCache,
    #[error("{0}")]
    Denied(String),
}

impl From<DistributionError> for Diagnostics {
    fn from(error: DistributionError) -> Self {
        Diagnostic::error(error.to_string()).into()
    }
}
