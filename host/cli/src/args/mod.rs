//! The command line.

mod adapter;
mod commands;
mod flags;
mod spelling;
mod wrapping;

pub(crate) use adapter::{AdapterCommand, TestArgs};
pub(crate) use commands::{
    Cli, Command, DiscoverArgs, Invocation, SimCommand, StateCommand, StateEdit, WorkspaceCommand,
};
pub(crate) use flags::{
    ApplyArgs, Detail, Global, Inputs, Locking, PlanArgs, PlanFormat, Planning, ReplaceStrategy,
    Switch, VerifyArgs,
};
pub(crate) use wrapping::Wrapping;
