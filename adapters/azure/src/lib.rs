//! Azure Kubernetes Service, under the names of the `azurerm` Terraform provider.
//!
//! AKS creates and updates with one PUT of the whole object. So an update starts from the object as
//! it was just read, with all that the tables do not know, and is sent on condition that nobody has
//! written since. The object shows the new values at once, and only its `provisioning_state` says
//! whether the nodes have them.

mod arm;
mod catalogue;
mod cluster;
mod data;
mod evidence;
mod ids;
mod kubeconfig;
mod operations;
mod outlook;
mod pool;
mod provider;
mod provisioning;
mod rows;

pub use evidence::EVIDENCE;
use trueup_adapter_sdk::{Adapter, export};

pub static ADAPTER: Adapter = Adapter {
    provider: provider::manifest,
    resources: &[&cluster::Cluster, &pool::NodePool],
    data_sources: &[data::CLUSTER, data::SERVICE_VERSIONS],
    refusal: arm::refusal,
};
export!(ADAPTER, EVIDENCE);

#[cfg(test)]
mod tests {
    #[test]
    fn every_field_that_changes_in_place_names_its_call() {
        assert_eq!(super::ADAPTER.audit(), Vec::<String>::new());
    }
}
