//! `trueup tofu` and `trueup terraform`, with the real tools.
//!
//! Google's provider takes seconds to start, so few tests outside `google` use it. The rest use
//! the one in `tests/interop/provider`.

mod access;
mod converting;
mod deleting;
mod failing_open;
mod google;
mod guards;
mod ignoring;
mod kills;
mod lock_file;
mod outcome;
mod passing;
mod plans;
mod read_back;
mod replacing;
mod reports;
mod saved_plans;
mod secrets;
mod setup;
mod terragrunt;
mod third_party;
