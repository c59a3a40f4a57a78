//! Values, with null, unknown and sensitive as part of the model.

mod built;
mod collections;
mod compare;
mod json;
mod model;
mod number;
mod render;

pub use built::bytes_built;
pub use collections::{Fields, Items};
pub(crate) use model::normalize;
pub use model::{Kind, Name, Value};
pub use number::Number;
pub(crate) use render::quote;
