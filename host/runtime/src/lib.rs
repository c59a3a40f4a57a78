//! Internal to trueup: sandbox, gateway, state, refresh and apply.

pub mod store;

pub mod adapters;
pub mod gateway;
pub mod policy;
mod sandbox;
