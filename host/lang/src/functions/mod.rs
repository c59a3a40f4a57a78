//! The built-in functions. Each file has a table of signatures, and [`signature`] does what they
//! all share: it converts arguments, and passes unknown and sensitive on.

mod conversions;
mod signature;
mod table;

pub(crate) use table::find;
pub use table::function_names;
