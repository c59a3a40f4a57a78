//! A third party's adapter: testing it, approving it, and getting it from a registry.

mod ci;
mod kit;
mod lock;
pub(crate) mod mock;
mod registry;
mod scaffold;
