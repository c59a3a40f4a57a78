//! Replacing a node pool without an outage.

mod access;
mod autoscaler;
mod choices;
pub(crate) mod dependents;
mod draining;
mod failures;
mod flow;
mod gke;
mod kills;
mod preflight;
pub(crate) mod scene;
mod terraform;
