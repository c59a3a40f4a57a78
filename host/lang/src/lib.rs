//! Internal to trueup: Terraform's expression language.
//!
//! Parse with [`parse_body`], implement [`Scope`] to say what names mean, and call [`evaluate`].
//! The result is a [`Value`], any part of which may be unknown or sensitive. This crate knows
//! nothing of resources, modules or schemas, and reaches files only through [`Files`].

mod error;
mod eval;
mod files;
mod functions;
pub mod limits;
mod long_objects;
mod parse;
mod references;
mod scope;
pub mod stand_in;
mod types;
mod value;

pub use error::{Error, ErrorKind, Span, did_you_mean};
pub use eval::evaluate;
pub use files::{Files, LocalFiles};
pub use functions::function_names;
pub use long_objects::{members_of, object_of};
pub use parse::{parse_body, parse_expression, parse_template, span_of};
pub use references::{as_reference, references};
pub use scope::{Constants, Reference, Resolved, Scope, Step};
pub use types::{Type, TypeConstraint, convert, unify};
pub use value::{Fields, Items, Kind, Name, Number, Value, bytes_built};
