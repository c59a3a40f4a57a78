//! `scaleway_k8s_cluster`.

mod check;
mod resource;
mod table;

pub(crate) use resource::{Cluster, kubeconfig};
