//! Results as text, Markdown and JSON.

pub(crate) mod coverage;
mod diagnostic;
mod field;
mod json_context;
pub(crate) mod markdown;
pub(crate) mod plan;
mod request;
mod rows;
pub(crate) mod schema;
pub(crate) mod state;
pub(crate) mod terraform_json;
pub(crate) mod verification;

pub(crate) use diagnostic::{diagnostic_json, failure, report, suggests_secret};
pub(crate) use json_context::JsonContext;
