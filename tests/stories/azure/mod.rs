//! AKS, judged by what the simulator stored.

mod clusters;
mod existing;
pub(crate) mod fixture;
mod pools;
mod replacing;
mod reports;
mod rotation;
mod trouble;
