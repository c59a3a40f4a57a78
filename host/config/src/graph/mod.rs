//! What depends on what, found without evaluating anything.

mod edges;
mod mentions;
mod order;

pub(crate) use edges::Graph;
pub(crate) use mentions::Mentions;
