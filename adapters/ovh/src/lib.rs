//! OVHcloud Managed Kubernetes: clusters, node pools and IP restrictions, through API v1.

mod api;
mod cluster;
mod discovery;
mod duration;
mod evidence;
mod nodes;
mod pool;
mod provider;
mod restrictions;
mod waiting;

pub use evidence::EVIDENCE;
use trueup_adapter_sdk::{Adapter, export};

pub static ADAPTER: Adapter = Adapter {
    provider: provider::manifest,
    resources: &[
        &cluster::Cluster,
        &pool::NodePool,
        &restrictions::IpRestrictions,
    ],
    data_sources: &[nodes::SOURCE],
    refusal: api::refusal,
};
export!(ADAPTER, EVIDENCE);

#[cfg(test)]
mod tests;
