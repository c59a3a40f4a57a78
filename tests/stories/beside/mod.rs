//! Beside Terraform: verify, repair and adopt, from Terraform's state.

mod comments;
mod edits;
mod forecast;
mod inputs;
pub(crate) mod layouts;
mod project_story;
mod repair;
mod reports;
