//! A small Kubernetes API for each cluster, at `/kubernetes/{cluster key}`.

mod access;

pub use access::ApiServer;
pub(crate) use access::{api_server, kubeconfig, redirect, register, unregister};
