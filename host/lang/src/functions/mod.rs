//! The built-in functions. Each file has a table of signatures, and [`signature`] does what they
//! all share: it converts arguments, and passes unknown and sensitive on.

mod conversions;
mod dates;
mod encodings;
mod filesystem;
mod format;
mod hashes;
mod json;
mod lists;
mod maps;
mod networks;
mod numbers;
mod patterns;
mod sets;
mod signature;
mod strings;
mod table;
mod yaml_decode;
mod yaml_encode;

pub(crate) use table::find;
pub use table::function_names;
