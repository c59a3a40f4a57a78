//! Writing, testing, publishing and installing adapters.

mod build;
mod dispatch;
mod inspect;
mod install;
mod new;
mod paths;
mod sdk;
mod test;

pub(super) use dispatch::run;
pub(super) use install::fetch_locked;
