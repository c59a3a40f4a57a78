//! `google_container_cluster`. Its default and inline pools are made with it, and are pools in
//! their own right from then on.

mod access;
mod addons;
mod calls;
mod check;
mod create;
mod features;
mod maintenance;
mod network;
mod nodes;
mod normalize;
mod read;
mod resource;
mod rules;
mod table;

pub(crate) use read::{members, read_with};
pub(crate) use resource::{Cluster, NAME};
pub(crate) use table::settings;
