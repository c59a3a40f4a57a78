//! A pool's nodes as Kubernetes sees them. Nothing here waits: the engine keeps the clock.

use std::collections::BTreeMap;

use async_trait::async_trait;
use trueup_core::{Observed, ResourceType};

#[async_trait(?Send)]
pub trait Nodes {
    async fn locate(
        &self,
        kind: &ResourceType,
        pool: &Observed,
    ) -> Result<Box<dyn PoolNodes>, NodesError>;
}

#[async_trait(?Send)]
pub trait PoolNodes {
    /// From here on it stands only for the nodes whose name, or whose provider id's last segment,
    /// is among these. The others count as another pool's.
    fn narrow(&mut self, names: Vec<String>);

    async fn count_ready(&self) -> Result<u64, NodesError>;

    /// Whether the cluster has a node that is Ready and schedulable, outside this pool and those
    /// with these names or ids.
    async fn has_refuge(&self, leaving: &[String]) -> Result<bool, NodesError>;

    /// What would become of its pods on a successor.
    async fn survey(&self, outlook: &Outlook<'_>) -> Result<Survey, NodesError>;

    /// A workload here that no available node of any other pool would take, with the reason.
    async fn first_stranded(&self) -> Result<Option<(String, String)>, NodesError>;

    async fn cordon(&self) -> Result<(), NodesError>;

    /// Leaves alone the nodes that someone else cordoned.
    async fn uncordon(&self) -> Result<(), NodesError>;

    /// Keeps the cluster autoscaler from removing them, however long they stay empty.
    async fn reserve(&self) -> Result<(), NodesError>;

    /// Leaves alone the nodes that someone else keeps from the autoscaler.
    async fn unreserve(&self) -> Result<(), NodesError>;

    /// `journalled` are the goals of an earlier drain, whose pods may still be away.
    async fn begin_drain<'n>(
        &'n self,
        journalled: &BTreeMap<String, u32>,
    ) -> Result<Box<dyn Drain + 'n>, NodesError>;
}

/// Evicts the pods of cordoned nodes, a step at a time.
#[async_trait(?Send)]
pub trait Drain {
    /// How many pods of each workload have to be Ready again.
    fn goals(&self) -> BTreeMap<String, u32>;

    /// The pods that nothing will make again.
    fn unmanaged(&self) -> Vec<String>;

    /// How many of the nodes have no pod left to move as of the last step, and how many there are.
    fn nodes_drained(&self) -> (usize, usize);

    async fn step(&mut self) -> Result<DrainProgress, NodesError>;
}

/// In rising order of what the user needs to hear.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DrainProgress {
    Done,
    /// What is awaited, which may never come.
    Waiting(String),
    /// The pod that may not be evicted, and the budget that says so.
    Blocked(String),
    /// A pod is within its grace period, however long that is.
    Ending(String),
    Evicted(String),
}

/// How a successor's nodes will differ from its predecessor's, as far as the files say.
#[derive(Default)]
pub struct Outlook<'a> {
    /// The old name and the new, if the first successor gets a name that is known now.
    pub renaming: Option<(&'a str, &'a str)>,
    /// Empty if they stay as they are.
    pub zones: Vec<&'a str>,
    /// `None` removes a label.
    pub labels: Vec<(&'a str, Option<&'a str>)>,
}

#[derive(Default)]
pub struct Survey {
    pub node_count: usize,
    /// The workloads that could not run on the successor, each with the reason.
    pub stranded: Vec<(String, String)>,
    /// Pods that no controller would make again.
    pub unmanaged: Vec<String>,
    /// Budgets that cover one of the pods and allow no eviction at the moment.
    pub spent_budgets: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct NodesError {
    pub trouble: Trouble,
    /// Safe to print.
    pub message: String,
}

#[derive(Debug)]
pub enum Trouble {
    /// From the adapter, the address rules or the policy.
    Provider(crate::AdapterError),
    Unreachable,
    /// The server answered with this status.
    Status(u16),
    Unusable,
}
