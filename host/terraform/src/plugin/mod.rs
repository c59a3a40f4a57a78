//! The real providers: finding them, starting them and calling them.

mod codec;
mod installed;
mod process;

pub(crate) use codec::Verbatim;
pub(crate) use installed::{Locked, locked_providers};
pub(crate) use process::{Children, Launcher, Process};
