//! A third party's adapter: testing it, approving it, and getting it from a registry.

mod ci;
mod clusters;
mod inline;
mod kit;
mod lock;
mod manners;
pub(crate) mod mock;
mod registry;
mod scaffold;
