//! Internal to trueup; not a stable API.
//!
//! Everything that does I/O. Start at [`folder`], which plans and applies a folder of `.tf` files. It
//! reaches the clouds through [`adapters`], whose components run in the sandbox and whose requests pass the [`gateway`],
//! and it remembers through the [`store`].

pub mod adapters;
pub mod conformance;
pub mod discovery;
pub mod distribution;
pub mod folder;
pub mod gateway;
mod kubernetes;
pub mod policy;
pub mod ports;
pub mod recording;
mod sandbox;
pub mod store;
