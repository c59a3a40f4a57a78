//! `cargo xtask interop`: checks trueup and its simulator against other people's programs and specs.
//!
//! A check is a group of `#[ignore]`d tests, and one row of `checks.rs`. A program that it needs is
//! one row of `tools.rs`, and reaches the tests as a path in a `TRUEUP_INTEROP_*` variable.

mod checks;
mod install;
mod namespace;
mod run;
mod tools;

pub(crate) use install::{install, succeed};
pub(crate) use namespace::loopback_only;
pub(crate) use run::{Arguments, run};
pub(crate) use tools::{TOFU_AWS, TOFU_GOOGLE_7};
