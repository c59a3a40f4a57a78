//! Draining and replacing pools. The engine takes the steps, and the real provider makes every
//! create and delete, so that attributes which the adapter lacks survive.

mod activity;
mod cluster;
pub(crate) mod conversion;
mod emptying;
pub(crate) mod heir;
mod hops;
mod mediator;
pub(crate) mod pending;
pub(crate) mod removal;
pub(crate) mod replacement;
pub(crate) mod stopgap;
mod writer;

pub(crate) use activity::PoolActivity;
pub(crate) use mediator::Mediator;
pub(crate) use stopgap::Listings;
