//! Internal to trueup; not a stable API.
//!
//! Everything that does I/O. Start at [`engine`], which plans and applies. It reaches the clouds
//! through [`adapters`], whose components run in the sandbox and whose requests pass the [`gateway`],
//! and it remembers through the [`store`].

pub mod adapters;
pub mod conformance;
pub mod distribution;
pub mod engine;
pub mod gateway;
mod kubernetes;
pub mod policy;
pub mod recording;
mod sandbox;
pub mod store;
