//! Values worked out on demand, from the files and from what the engine has published.

mod budget;
mod built_in;
mod context;
mod edits;
mod evaluator;
mod expansion;
mod failure;
mod frame;
mod imports;
mod memo;
mod names;
mod outputs;
mod published;
mod shape;
mod stand_ins;
mod stored;
mod triggers;

pub use built_in::{Backend, BuiltIn, Setting};
pub(crate) use context::Context;
pub(crate) use edits::is_helper;
pub use evaluator::{Evaluator, Phase};
pub use expansion::Expansion;
pub(crate) use failure::{Failure, Outcome};
pub use imports::Import;
pub use outputs::OutputValue;
pub use published::ForeignInstance;
