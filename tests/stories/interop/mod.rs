//! Checks against other people's programs, specs and recordings.
//!
//! They are all `#[ignore]`d. `cargo xtask interop` installs what they need and runs them.

pub(crate) mod tofu;
pub(crate) mod tools;

mod authors;
mod aws;
mod azurerm;
mod clients;
mod discover;
mod handback;
mod inside;
mod judge;
mod kubernetes;
mod minio;
mod opentofu;
mod providers;
mod python_lints;
mod recordings;
mod specs;
