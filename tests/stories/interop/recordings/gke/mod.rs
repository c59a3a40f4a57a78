//! Replies of the real GKE, as three of Google's own projects recorded them.

pub(crate) mod discovered;
mod objects;
mod reads;
mod simulator;
mod tapes;
mod writes;
