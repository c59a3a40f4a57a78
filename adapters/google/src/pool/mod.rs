//! `google_container_node_pool`, which also stands for a cluster's default and inline pools.

mod calls;
mod check;
mod create;
mod groups;
mod home;
mod likely_groups;
mod read;
mod resource;
mod rules;
mod table;

pub(crate) use calls::{PUT, settle_blue_green};
pub(crate) use check::{check_name, check_settings};
pub(crate) use create::{add_default_scopes, finish_new_pool};
pub(crate) use groups::add_sizes;
pub(crate) use likely_groups::fetch_with_groups;
pub(crate) use resource::{NAME, NodePool};
pub(crate) use rules::surges_without_surge_strategy;
pub(crate) use table::{
    Upgraded, network_performance_config, own_rows, pod_cidr_overprovision_config, upgrade_settings,
};
