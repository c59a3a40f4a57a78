//! Recordings of the vendors' real APIs, against the adapters and against the simulator.

mod aks;
mod eks;
pub(super) mod gke;
mod scaleway;
mod schema;
