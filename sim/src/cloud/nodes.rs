//! Every cluster's nodes, in one form for all vendors. Clusters and pools go by their object keys.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Cloud;
use crate::kubernetes;

/// A machine of a pool, as Kubernetes would know it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    /// Its `spec.providerID`, where a client needs one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub provider_id: String,
    /// The pool's labels and the vendor's own. Host name and zone labels are added for Kubernetes.
    pub labels: BTreeMap<String, String>,
    /// In Kubernetes' form: `{"key", "value", "effect": "NoSchedule"}`.
    pub taints: Vec<Value>,
    pub zone: String,
    pub ready: bool,
}

fn pool_key(cluster: &str, pool: &str) -> String {
    format!("_nodes/{cluster}/#{pool}")
}

fn parse(nodes: &Value) -> Vec<Node> {
    Vec::deserialize(nodes).unwrap_or_default()
}

fn ready(nodes: &[Node]) -> usize {
    nodes.iter().filter(|node| node.ready).count()
}

impl Cloud {
    /// Gives a new cluster its Kubernetes API, or tells that API of a new `version`, such as `1.31.4`.
    pub(crate) fn register_cluster(&mut self, cluster: &str, version: &str) {
        kubernetes::register(self, cluster, version);
    }

    /// Removes a cluster's nodes and its Kubernetes API.
    pub(crate) fn unregister_cluster(&mut self, cluster: &str) {
        self.record_capacity(cluster, |_| 0);
        self.remove(&format!("_nodes/{cluster}"));
        kubernetes::unregister(self, cluster);
    }

    /// Replaces a pool's nodes. A deleted pool has none.
    pub(crate) fn set_nodes(&mut self, cluster: &str, pool: &str, nodes: Vec<Node>) {
        let before = ready(&self.pool_nodes(cluster, pool));
        self.record_capacity(cluster, |total| total + ready(&nodes) - before);
        if nodes.is_empty() {
            self.remove(&pool_key(cluster, pool));
        } else {
            self.put(&pool_key(cluster, pool), json!(nodes));
        }
    }

    pub(crate) fn pool_nodes(&self, cluster: &str, pool: &str) -> Vec<Node> {
        self.get(&pool_key(cluster, pool))
            .map(parse)
            .unwrap_or_default()
    }

    pub(crate) fn cluster_nodes(&self, cluster: &str) -> Vec<Node> {
        self.under(&pool_key(cluster, ""))
            .flat_map(|(_, nodes)| parse(nodes))
            .collect()
    }

    pub(crate) fn node_names(&self) -> BTreeSet<String> {
        let pools = self.under("_nodes/");
        let named = |(pool, nodes): (&str, &Value)| {
            let nodes = parse(nodes).into_iter();
            nodes
                .map(|node| format!("{pool}/{}", node.name))
                .collect::<Vec<_>>()
        };
        pools.flat_map(named).collect()
    }

    /// A cluster's count of Ready nodes after each change, from its first or from the last reset.
    pub(crate) fn capacity_history(&self, cluster: &str) -> Vec<usize> {
        let history = self.capacity.get(cluster).cloned();
        history.unwrap_or_else(|| vec![ready(&self.cluster_nodes(cluster))])
    }

    pub(crate) fn reset_capacity_history(&mut self) {
        self.capacity.clear();
    }

    fn record_capacity(&mut self, cluster: &str, change: impl FnOnce(usize) -> usize) {
        let mut history = self
            .capacity
            .remove(cluster)
            .unwrap_or_else(|| self.capacity_history(cluster));
        let before = history.last().copied().unwrap_or_default();
        let after = change(before);
        if after != before {
            history.push(after);
        }
        self.capacity.insert(cluster.to_owned(), history);
    }
}
