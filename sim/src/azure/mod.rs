//! Azure Kubernetes Service behind the resource manager, with Entra ID's token endpoint.
//!
//! | Key under `azure/subscriptions/{s}/resourceGroups/{g}/` | Object |
//! |---|---|
//! | `managedClusters/{c}` | `ManagedCluster`, without `agentPoolProfiles` |
//! | `managedClusters/{c}/agentPools/{p}` | `AgentPool` |
//! | `managedClusters/{c}/maintenanceConfigurations/{m}` | `MaintenanceConfiguration` |
//!
//! Azure ignores the case of names, so those in a key are in lower case. A write shows in its object
//! at once, and only `provisioningState` and the nodes tell whether it has been carried out.

mod auth;
mod catalogue;
mod cluster_settings;
mod clusters;
mod credentials;
mod error;
mod maintenance;
mod models;
mod names;
mod nodes;
mod operations;
mod pool_settings;
mod pools;
mod routes;
mod throttling;

pub(crate) use auth::accepts_cluster_token;
pub(crate) use routes::Azure;
