//! A pool's nodes as Kubernetes sees them, and moving their pods elsewhere.
//!
//! Start at [`Nodes`]. Every request passes the provider's address rules, policy and audit log.
//! Nothing here waits: a [`Drain`] takes one step at a time, and the engine keeps the clock.

mod access;
mod client;
mod drain;
mod error;
mod nodes;
mod placement;
mod pods;
mod survey;
mod workload;

pub(crate) use drain::Drain;
pub(crate) use error::Error;
pub(crate) use nodes::Nodes;
