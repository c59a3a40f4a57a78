//! `azurerm_kubernetes_cluster`.

mod access;
mod addons;
mod calls;
mod check;
mod maintenance;
mod network;
mod read;
mod resource;
mod scaling;
mod table;
mod wire;

pub(crate) use read::fields_of;
pub(crate) use resource::{Cluster, NAME};
pub(crate) use table::settings;
pub(crate) use wire::open;
