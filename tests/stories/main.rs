//! Whole-product stories: the real binary, the real components, and the simulator over HTTP.
//!
//! They are one test binary, which is linked once. Each starts from a [`harness::Project`].

pub mod harness;

// One line for each subject.
mod authors;
mod beside;
mod cli;
mod evidence;
mod fleet;
mod four_clouds;
mod google;
mod interop;
mod ionos;
mod language;
mod lifecycle;
mod ovh;
mod recording;
mod replace;
mod safety;
mod sandbox;
mod scaleway;
mod schema_walk;
mod survival;
mod team;
