//! Builds the components in `host/cli/bundled`. They are checked in, so that installing trueup
//! needs no WebAssembly toolchain, each with a digest of its sources.

mod build;
mod command;
mod sources;
mod toolchain;

pub(crate) use command::{Arguments, run};
pub(crate) use toolchain::Toolchain;
