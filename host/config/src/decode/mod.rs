//! From a block's body and its type's schema to the value that the files declare.

mod bodies;
mod declaration;
mod decoder;
mod ignored;
mod rules;
mod stand_ins;
mod values;

pub use declaration::Declaration;
pub(crate) use declaration::{declaration, timeouts_field};
pub(crate) use decoder::Subject;
pub(crate) use ignored::ignored_path;
