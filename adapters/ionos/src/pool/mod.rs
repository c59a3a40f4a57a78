//! `ionoscloud_k8s_node_pool`.

mod check;
mod fields;
mod resource;

pub(crate) use resource::{NodePool, POOLS};
