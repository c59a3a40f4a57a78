//! The command line.

mod adapter;
mod commands;
mod flags;
mod spelling;

pub(crate) use adapter::{AdapterCommand, TestArgs};
pub(crate) use commands::{Cli, Command, SimCommand, StateCommand, StateEdit, WorkspaceCommand};
pub(crate) use flags::{
    ApplyArgs, Global, Inputs, Locking, PlanArgs, PlanFormat, Planning, Switch, VerifyArgs,
};
