//! Internal to trueup: sandbox, gateway, state, refresh and apply.

pub mod store;
