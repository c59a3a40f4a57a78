//! The conformance kit: takes every updatable field of an adapter through its life, on the real engine.
//!
//! [`cases`] derives the scripts from a manifest's schemas and samples, without I/O. [`Kit`] plays
//! them against whatever the catalog's environment points at.

mod case;
mod files;
mod home;
mod kit;
mod loan;
mod outputs;
mod samples;
mod script;
mod workbench;

pub use case::{Case, cases};
pub use kit::{Failure, Kit, Taken};
pub use loan::KubernetesApi;
pub use script::{Move, Step};
