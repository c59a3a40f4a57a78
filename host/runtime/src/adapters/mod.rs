//! Adapters as the engine sees them.
//!
//! The [`Catalog`] loads an [`Adapter`] when one of its types is first used. Configuring it with a
//! `provider` block gives a [`Provider`], whose methods are the adapter's exports: sandboxed, with
//! their output checked, and with credentials added on the way out.

mod adapter;
mod catalog;
mod cluster;
mod config_file;
mod connection;
mod error;
mod evidence;
mod ini_text;
mod manifest;
mod provider;
mod reading;
mod settings;
mod shape;
mod surroundings;
#[cfg(test)]
mod tests;

pub use adapter::Adapter;
pub use catalog::{Bundled, Catalog, CatalogOptions, digest_of};
pub use cluster::{ClusterAccess, NodeGroup};
pub use error::ProviderProblem;
pub(crate) use ini_text::plain_ini;
pub use manifest::is_adapter_name;
pub use provider::{IdSource, Provider};
pub(crate) use settings::Settings;
pub(crate) use shape::unknown_paths;
pub(crate) use surroundings::Surroundings;
pub use trueup_engine::{AdapterError, SendError};
