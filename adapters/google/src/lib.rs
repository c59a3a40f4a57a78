//! Google Kubernetes Engine, under the names of the `google` Terraform provider.
//!
//! GKE has no PATCH and no field mask: a request's key is replaced whole, and a cluster takes one
//! update at a time. So most blocks here are [`whole`](trueup_adapter_sdk::Row::whole) and have a
//! request to themselves.

mod catalogue;
mod cluster;
mod data;
mod discovery;
mod evidence;
mod ids;
mod node_config;
mod operations;
mod pool;
mod provider;
mod rows;
mod rules;
mod versions;

pub use evidence::EVIDENCE;
use trueup_adapter_sdk::{Adapter, export};

pub static ADAPTER: Adapter = Adapter {
    provider: provider::manifest,
    resources: &[&cluster::Cluster, &pool::NodePool],
    data_sources: &[
        data::CLIENT_CONFIG,
        data::CLUSTER,
        data::ENGINE_VERSIONS,
        data::ZONES,
    ],
    refusal: operations::refusal,
};
export!(ADAPTER, EVIDENCE);
