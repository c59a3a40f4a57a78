//! A third party's adapter: testing it, approving it, and getting it from a registry.

mod ci;
mod kit;
mod lock;
mod mock;
mod registry;
mod scaffold;
