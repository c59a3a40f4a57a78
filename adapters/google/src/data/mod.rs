//! The data sources.

mod cluster;
mod engine_versions;
mod zones;

pub(crate) use cluster::CLUSTER;
pub(crate) use engine_versions::ENGINE_VERSIONS;
pub(crate) use zones::ZONES;
