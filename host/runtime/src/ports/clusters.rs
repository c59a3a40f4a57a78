//! The clusters' Kubernetes APIs, as the engine's view of nodes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use async_trait::async_trait;
use trueup_core::{Observed, ResourceType};
use trueup_engine::{Drain, DrainProgress, Nodes, NodesError, Outlook, PoolNodes, Survey, Trouble};

use super::Connections;
use crate::adapters::NodeGroup;
use crate::kubernetes::{self, Error};

pub(crate) struct Clusters {
    pub(crate) connections: Rc<Connections>,
    /// Stands in for the access that the adapter offers.
    pub(crate) kubeconfig: Option<PathBuf>,
    pub(crate) on_locate: Option<Rc<OnLocate>>,
}

/// Hears where an adapter says that a pool's nodes are, before they are looked for, and may object.
pub(crate) type OnLocate = dyn Fn(&ResourceType, &Observed, &NodeGroup) -> Result<(), String>;

impl From<Error> for NodesError {
    fn from(error: Error) -> Self {
        Self {
            trouble: error.trouble(),
            message: error.to_string(),
        }
    }
}

impl Clusters {
    pub(super) async fn nodes_of(
        &self,
        kind: &ResourceType,
        pool: &Observed,
    ) -> Result<kubernetes::Nodes, Error> {
        let provider = self.connections.serving(kind)?;
        kubernetes::Nodes::locate(&provider, &kind.name, pool, self.kubeconfig.as_deref()).await
    }
}

#[async_trait(?Send)]
impl Nodes for Clusters {
    async fn locate(
        &self,
        kind: &ResourceType,
        pool: &Observed,
    ) -> Result<Box<dyn PoolNodes>, NodesError> {
        if let Some(on_locate) = &self.on_locate {
            let provider = self.connections.serving(kind).map_err(Error::from)?;
            let group = provider.locate_nodes(&kind.name, pool).await;
            on_locate(kind, pool, &group.map_err(Error::from)?).map_err(|message| NodesError {
                trouble: Trouble::Unusable,
                message,
            })?;
        }
        Ok(Box::new(Located(self.nodes_of(kind, pool).await?)))
    }
}

struct Located(kubernetes::Nodes);

#[async_trait(?Send)]
impl PoolNodes for Located {
    fn narrow(&mut self, names: Vec<String>) {
        self.0.narrow(names);
    }

    async fn count_ready(&self) -> Result<u64, NodesError> {
        Ok(self.0.count_ready().await?)
    }

    async fn has_refuge(&self, leaving: &[String]) -> Result<bool, NodesError> {
        Ok(self.0.has_refuge(leaving).await?)
    }

    async fn survey(&self, outlook: &Outlook<'_>) -> Result<Survey, NodesError> {
        Ok(self.0.survey(outlook).await?)
    }

    async fn first_stranded(&self) -> Result<Option<(String, String)>, NodesError> {
        Ok(self.0.first_stranded().await?)
    }

    async fn cordon(&self) -> Result<(), NodesError> {
        Ok(self.0.cordon().await?)
    }

    async fn reserve(&self) -> Result<(), NodesError> {
        Ok(self.0.reserve().await?)
    }

    async fn unreserve(&self) -> Result<(), NodesError> {
        Ok(self.0.unreserve().await?)
    }

    async fn uncordon(&self) -> Result<(), NodesError> {
        Ok(self.0.uncordon().await?)
    }

    async fn begin_drain<'n>(
        &'n self,
        journalled: &BTreeMap<String, u32>,
    ) -> Result<Box<dyn Drain + 'n>, NodesError> {
        Ok(Box::new(Draining(
            kubernetes::Drain::begin(&self.0, journalled).await?,
        )))
    }
}

struct Draining<'n>(kubernetes::Drain<'n>);

#[async_trait(?Send)]
impl Drain for Draining<'_> {
    fn goals(&self) -> BTreeMap<String, u32> {
        self.0.goals()
    }

    fn unmanaged(&self) -> Vec<String> {
        self.0.unmanaged().collect()
    }

    fn nodes_drained(&self) -> (usize, usize) {
        self.0.nodes_drained()
    }

    async fn step(&mut self) -> Result<DrainProgress, NodesError> {
        Ok(self.0.step().await?)
    }
}
