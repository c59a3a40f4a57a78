//! Terraform or OpenTofu itself: its command line, its process, and what it can be asked.

mod command_line;
mod process;
mod questions;

pub use command_line::Tool;
pub(crate) use command_line::Verb;
pub(crate) use questions::{InState, SavedChange};
