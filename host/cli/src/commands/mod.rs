//! One file for each command, or family of commands.

mod adapter;
mod adopt;
mod apply;
pub(crate) mod demo;
mod discover;
mod dispatch;
mod plan;
mod schema;
mod show;
mod sim;
mod state;
mod validate;
mod verify;
mod workspace;
#[cfg(unix)]
pub(crate) mod wrap;

pub(crate) use dispatch::{Exit, run};
