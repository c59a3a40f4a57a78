//! IONOS Cloud Managed Kubernetes, and the data centers, LANs and IP blocks that its pools use,
//! through Cloud API v6. Each type also answers to its older `profitbricks_*` name.

mod api;
mod cluster;
mod datacenter;
mod evidence;
mod ipblock;
mod kubernetes;
mod lan;
mod maintenance;
mod nodes;
mod pool;
mod provider;
mod waiting;

pub use evidence::EVIDENCE;
use trueup_adapter_sdk::{Adapter, export};

pub static ADAPTER: Adapter = Adapter {
    provider: provider::manifest,
    resources: &[
        &cluster::Cluster,
        &pool::NodePool,
        &datacenter::Datacenter,
        &ipblock::IpBlock,
        &lan::Lan,
    ],
    data_sources: &[nodes::SOURCE],
    refusal: api::refusal,
};
export!(ADAPTER, EVIDENCE);

#[cfg(test)]
mod tests;
