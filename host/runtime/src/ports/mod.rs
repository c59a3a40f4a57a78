//! The real implementations of what the engine needs of the outside world.

mod clock;
mod clusters;
mod journal;
mod polls;
mod readings;
mod single;
mod together;
mod vendors;

pub(crate) use clock::SystemClock;
pub(crate) use clusters::{Clusters, OnLocate};
pub use single::SingleProvider;
pub(crate) use vendors::{Connections, Vendors, kind_of};
