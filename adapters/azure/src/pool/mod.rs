//! `azurerm_kubernetes_cluster_node_pool`, which is also what a cluster's `default_node_pool` is.

mod check;
mod default;
mod node_config;
mod read;
mod resource;
mod table;
mod wire;

pub(crate) use default::{default_pool_row, profile_of_default, read_default};
pub(crate) use resource::{NAME, NodePool};
pub(crate) use table::summary_rows;
use table::table;
