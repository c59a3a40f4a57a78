//! The engine's ports for one provider configuration, where there is no folder and no store.

use std::path::PathBuf;
use std::rc::Rc;

use tokio_util::sync::CancellationToken;
use trueup_core::{Depth, Diagnostic, Observed, ResourceType};
use trueup_engine::{Answer, Clock, Cloud, Nodes, NodesError};

use super::{Clusters, Connections, SystemClock, Vendors, kind_of};
use crate::adapters::Provider;

pub struct SingleProvider {
    provider: Provider,
    fresh: Vendors,
    shared: Vendors,
    clusters: Clusters,
    clock: SystemClock,
}

impl SingleProvider {
    /// `cancel` ends the engine's waits.
    pub fn new(provider: Provider, kubeconfig: Option<PathBuf>, cancel: CancellationToken) -> Self {
        let connections = Rc::new(Connections::default());
        connections.add(&provider.adapter().manifest().name, &provider);
        let mut clock = SystemClock::new(provider.traffic());
        clock.cancel = cancel;
        Self {
            fresh: Vendors::fresh(&connections),
            shared: Vendors::sharing_reads(&connections),
            clusters: Clusters {
                on_locate: None,
                connections,
                kubeconfig,
            },
            clock,
            provider,
        }
    }

    pub fn provider(&self) -> &Provider {
        &self.provider
    }

    pub fn kind(&self, type_name: &str) -> Result<Rc<ResourceType>, Diagnostic> {
        let name = &self.provider.adapter().manifest().name;
        kind_of(&self.provider, name, type_name)
    }

    /// For applying: every answer is asked for anew.
    pub fn cloud(&self) -> &dyn Cloud {
        &self.fresh
    }

    /// For planning: equal requests share one reply, however long ago it came.
    pub fn cloud_for_planning(&self) -> &dyn Cloud {
        &self.shared
    }

    pub fn nodes(&self) -> &dyn Nodes {
        &self.clusters
    }

    pub fn clock(&self) -> &dyn Clock {
        &self.clock
    }

    /// Notes on a pool's nodes which pool it has replaced, or with `None` takes that away.
    pub async fn mark_as_heir(
        &self,
        (kind, pool): (&ResourceType, &Observed),
        predecessor: Option<&str>,
    ) -> Result<(), NodesError> {
        let nodes = self.clusters.nodes_of(kind, pool).await?;
        Ok(nodes.mark_as_heir(predecessor).await?)
    }

    pub async fn is_heir_of(
        &self,
        (kind, pool): (&ResourceType, &Observed),
        predecessor: &str,
    ) -> Result<bool, NodesError> {
        let nodes = self.clusters.nodes_of(kind, pool).await?;
        Ok(nodes.is_heir_of(predecessor).await?)
    }

    /// For planning: the objects of a `listable` type in this parent, read together.
    pub async fn objects_in(&self, kind: &ResourceType, parent: &str) -> Answer<Vec<Observed>> {
        let ids = self.shared.provider(kind)?.list(&kind.name, parent).await?;
        let depth = Depth::default();
        let failures = self.shared.read_ahead(kind, ids.clone(), &depth).await;
        failures.into_values().next().map_or(Ok(()), Err)?;
        let objects = ids.iter().filter_map(|id| self.shared.known(kind, id));
        Ok(objects.collect())
    }
}
