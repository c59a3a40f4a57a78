//! Amazon EKS: clusters, managed node groups, add-ons and access entries.

mod access_entry;
mod access_policy;
mod account;
mod addon;
mod api;
mod cluster;
mod data;
mod evidence;
mod group;
mod ids;
mod provider;
mod query;
mod rows;
mod tags;
mod waiting;

pub use evidence::EVIDENCE;
use trueup_adapter_sdk::{Adapter, export};

pub static ADAPTER: Adapter = Adapter {
    provider: provider::manifest,
    resources: &[
        &cluster::Cluster,
        &group::NodeGroup,
        &addon::Addon,
        &access_entry::AccessEntry,
        &access_policy::PolicyAssociation,
    ],
    data_sources: &[
        data::CLUSTER,
        data::ADDON_VERSION,
        data::CALLER_IDENTITY,
        data::PARTITION,
    ],
    refusal: api::refusal,
};
export!(ADAPTER, EVIDENCE);

#[cfg(test)]
mod tests {
    #[test]
    fn every_field_that_changes_in_place_names_its_call() {
        assert_eq!(super::ADAPTER.audit(), Vec::<String>::new());
    }
}
