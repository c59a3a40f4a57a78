//! A component, compiled and linked.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use wasmtime::Engine;
use wasmtime::component::{Component, HasSelf, Linker};

use super::bindings::{Adapter, AdapterPre};
use super::cache::Entry;
use super::instance::State;
use super::{engines, limits, wasi};
use crate::gateway::Network;

/// The newest version of the WIT package that this host speaks.
const CONTRACT: [u32; 2] = [1, 0];
const EXPORT: &str = "trueup:adapter/resources@";

#[derive(Debug, thiserror::Error)]
pub(crate) enum LoadError {
    #[error("the sandbox cannot start: {0}")]
    Engine(String),
    #[error("it is larger than {} MiB", limits::COMPONENT_BYTES >> 20)]
    TooLarge,
    #[error("it is not a WebAssembly component: {0}")]
    Invalid(String),
    #[error("it is not an adapter: it does not export trueup:adapter/resources")]
    NoAdapter,
    #[error(
        "it was built for version {version} of the adapter contract, and this trueup knows {}.{}",
        CONTRACT[0],
        CONTRACT[1]
    )]
    Contract { version: String },
    #[error("it does not fit the adapter contract: {0}")]
    Mismatch(String),
}

pub(crate) struct Program {
    pub(super) name: String,
    pub(super) linked: AdapterPre<State>,
    pub(super) network: Arc<Network>,
    cache: Option<Entry>,
}

impl Program {
    pub(crate) async fn load(
        name: &str,
        bytes: Bytes,
        digest: &str,
        is_bundled: bool,
        cache: Option<&Path>,
        network: &Arc<Network>,
    ) -> Result<Self, LoadError> {
        if bytes.len() > limits::COMPONENT_BYTES {
            return Err(LoadError::TooLarge);
        }
        let engine = engines::optimising().map_err(LoadError::Engine)?;
        let cache = cache.map(|folder| Entry::new(folder, engine, digest));
        let component = match cache.as_ref().and_then(|entry| entry.component(engine)) {
            Some(component) => component,
            None => {
                // A CI job runs once on an empty cache, so only a second run pays for faster code. Other
                // people's components are left to Cranelift, which has had far more scrutiny.
                let is_first_run = cache.as_ref().is_none_or(|it| it.manifest().is_none());
                let quick = (is_bundled && is_first_run).then(engines::quick).flatten();
                let quickly = match quick {
                    Some(quick) => compile(quick, bytes.clone(), None).await.ok(),
                    None => None,
                };
                match quickly {
                    Some(component) => component,
                    None => compile(engine, bytes, cache.clone()).await?,
                }
            }
        };
        let engine = component.engine();
        check_contract(engine, &component)?;
        Ok(Self {
            name: name.to_owned(),
            linked: link(engine, &component)
                .map_err(|error| LoadError::Mismatch(format!("{error:#}")))?,
            network: Arc::clone(network),
            cache,
        })
    }

    pub(crate) fn cached_manifest(&self) -> Option<String> {
        self.cache.as_ref()?.manifest()
    }

    pub(crate) fn cache_manifest(&self, text: &str) {
        if let Some(entry) = &self.cache {
            entry.store_manifest(text);
        }
    }
}

async fn compile(
    engine: &'static Engine,
    bytes: Bytes,
    cache: Option<Entry>,
) -> Result<Component, LoadError> {
    let compiling = tokio::task::spawn_blocking(move || match cache {
        Some(entry) => entry.compile(engine, &bytes),
        None => Component::from_binary(engine, &bytes),
    });
    (compiling.await)
        .map_err(|error| LoadError::Engine(error.to_string()))?
        .map_err(|error| LoadError::Invalid(format!("{error:#}")))
}

fn check_contract(engine: &Engine, component: &Component) -> Result<(), LoadError> {
    let shape = component.component_type();
    let mut exports = shape.exports(engine);
    let version = exports.find_map(|(name, _)| name.strip_prefix(EXPORT));
    let version = version.ok_or(LoadError::NoAdapter)?;
    let mut numbers = version.split('.').map(str::parse::<u32>);
    match (numbers.next(), numbers.next()) {
        (Some(Ok(major)), Some(Ok(minor)))
            if major == CONTRACT[0] && [major, minor] <= CONTRACT =>
        {
            Ok(())
        }
        _ => Err(LoadError::Contract {
            version: version.to_owned(),
        }),
    }
}

fn link(engine: &Engine, component: &Component) -> wasmtime::Result<AdapterPre<State>> {
    let mut linker = Linker::new(engine);
    Adapter::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    wasi::add_empty(&mut linker, component)?;
    AdapterPre::new(linker.instantiate_pre(component)?)
}
