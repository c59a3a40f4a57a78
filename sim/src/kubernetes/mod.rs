//! A small Kubernetes API for each cluster, at `/kubernetes/{cluster key}`: enough to drain nodes.
//!
//! Nodes come from the vendors' pools. Pods are brought into line whenever someone looks at the
//! cluster, so a fleet that nobody drains costs nothing.

mod access;
mod api;
mod budgets;
mod cluster;
mod controllers;
mod nodes;
mod scheduler;
mod selectors;
mod status;
mod workloads;

pub use access::ApiServer;
pub(crate) use access::{api_server, kubeconfig, redirect, register, unregister};
pub(crate) use api::Kubernetes;
pub(crate) use cluster::Cluster;
pub use workloads::{budget, deployment};
