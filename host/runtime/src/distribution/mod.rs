//! How a third party's adapter gets from its author to a run.
//!
//! A component comes from a [`Source`]: a file, or an OCI [`registry`]. The [`LockFile`] pins its
//! digest with the grants that the user approved, and the [`Shelf`] finds those bytes again without
//! a network.

mod component;
mod error;
mod image;
mod lock;
pub mod registry;
mod rivalry;
mod shelf;
mod source;

pub use component::read_component;
pub use error::DistributionError;
pub use lock::{LockFile, Locked};
pub use rivalry::clashes;
pub use shelf::Shelf;
pub use source::Source;
