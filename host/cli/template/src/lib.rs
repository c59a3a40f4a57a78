//! The acme adapter for trueup.

mod api;
mod cluster;
mod pool;
#[cfg(test)]
mod tests;

use trueup_adapter_sdk::{Adapter, export};

pub static ADAPTER: Adapter = Adapter {
    provider: api::provider,
    resources: &[&cluster::Cluster, &pool::NodePool],
    data_sources: &[],
    refusal: api::refusal,
};
export!(ADAPTER);
