//! Beside Terraform: verify, repair and adopt, from Terraform's state.

mod layouts;
mod project_story;
mod repair;
mod reports;
