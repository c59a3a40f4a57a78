//! The state that all vendors share: objects, running operations, nodes, tokens and the clock.
//!
//! Objects are the vendor's own JSON under a path-like key that starts with the vendor's name, with
//! children under their parent's key. A key with a segment that starts with `_` is bookkeeping:
//! faults never alter it, and listings for tests leave it out.

mod disk;
mod ignore;
mod lag;
mod leniency;
mod nodes;
mod objects;
mod tasks;
mod tokens;

pub(crate) use disk::Disk;
pub use nodes::Node;
pub(crate) use objects::{Cloud, is_bookkeeping};
pub(crate) use tasks::{Cause, Task};
