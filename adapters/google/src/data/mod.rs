//! The data sources.

mod client_config;
mod cluster;
mod engine_versions;
mod zones;

pub(crate) use client_config::CLIENT_CONFIG;
pub(crate) use cluster::CLUSTER;
pub(crate) use engine_versions::ENGINE_VERSIONS;
pub(crate) use zones::ZONES;
