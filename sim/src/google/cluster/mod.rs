//! Clusters: making one, changing one, and what a read shows.

mod autoscaling;
mod build;
mod change;
mod endpoints;
mod network;
mod store;
mod telemetry;

pub(super) use build::build;
pub(super) use change::{Change, check_single_update};
pub(super) use network::choose_range;
pub(super) use store::{list, store, view};
