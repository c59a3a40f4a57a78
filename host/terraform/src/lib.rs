//! Internal to trueup; not a stable API.
//!
//! Runs Terraform or OpenTofu with the engine between it and the real providers, which still plan,
//! write and own the state's format.
//!
//! [`wrap`] starts a `server` for each provider that has an adapter, and then the `tool`. A
//! `connection` passes most calls on. For a type that the adapter knows, `plan` and `apply` add
//! to the provider's answer, and `pools` drains and replaces by way of the engine.

#![cfg(unix)]
// The futures from a call down to an adapter's read nest deeper than the default allows.
#![recursion_limit = "256"]

mod apply;
mod change;
mod connection;
mod lifecycle;
mod notes;
mod plan;
mod plugin;
mod pools;
mod protocol;
mod rest_of_plan;
mod run;
mod server;
mod session;
mod tool;
mod wrap;

pub use run::Options;
pub use tool::Tool;
pub use wrap::wrap;
