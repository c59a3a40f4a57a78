//! Whole-product stories: the real binary, the real components, and the simulator over HTTP.
//!
//! They are one test binary, which is linked once. Each starts from a [`harness::Project`].

// The futures from a command down to an adapter's read nest deeper than the default allows.
#![recursion_limit = "256"]

pub mod harness;

// One line for each subject.
mod access;
mod authors;
mod aws;
mod azure;
mod beside;
mod cli;
mod discover;
mod evidence;
mod fleet;
mod four_clouds;
mod freshness;
mod getting_started;
mod google;
mod interop;
mod ionos;
mod language;
mod lifecycle;
mod long_runs;
mod memory;
mod ovh;
mod recording;
mod replace;
mod safety;
mod sandbox;
mod scaleway;
mod schema_walk;
mod stacks;
mod strays;
mod survival;
mod team;
mod trial;
