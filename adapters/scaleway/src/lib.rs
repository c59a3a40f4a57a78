//! Scaleway for trueup: Kubernetes Kapsule and Kosmos, managed databases and private networks.
//!
//! There are no operations to poll. A write answers with the object in a transient status, and the
//! host waits for the health that `read` reports.

mod acl;
mod api;
mod check;
mod cidr;
mod cluster;
mod cluster_acl;
mod database;
mod database_acl;
mod discovery;
mod evidence;
mod ids;
mod network;
mod pool;
mod provider;
mod rows;
mod versions;

#[cfg(test)]
mod tests;

pub use evidence::EVIDENCE;
use trueup_adapter_sdk::{Adapter, export};

pub static ADAPTER: Adapter = Adapter {
    provider: provider::manifest,
    resources: &[
        &cluster::Cluster,
        &pool::Pool,
        &cluster_acl::ClusterAcl,
        &database::Database,
        &database_acl::DatabaseAcl,
        &network::Network,
    ],
    data_sources: &[versions::DATA_SOURCE],
    refusal: api::refusal,
};
export!(ADAPTER, EVIDENCE);
