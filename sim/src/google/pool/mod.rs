//! Node pools: making one, changing one, and the instance groups and nodes behind it.

mod build;
mod change;
mod config;
mod nodes;
mod store;

pub(super) use build::build;
pub(super) use change::Change;
pub(super) use config::scopes;
pub(super) use store::{forget_all, group_owner, insert, list, node_count, store};
