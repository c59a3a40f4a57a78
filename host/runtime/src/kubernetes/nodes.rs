//! One pool's nodes: counting them, cordoning them, and finding their pods.

use std::path::Path;

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::ResourceExt;
use kube::api::ListParams;
use kube::core::{Selector, SelectorExt};
use serde_json::json;
use trueup_core::Observed;

use super::Error;
use super::client::{AT_ONCE, Client};
use crate::adapters::Provider;

/// Set in the same patch as a cordon, so that any later run can tell ours from someone else's.
const CORDON_MARK: &str = "trueup/cordoned";

/// The cluster autoscaler leaves a node alone that has this annotation.
const NO_SCALE_DOWN: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
/// Tells our use of that annotation from someone else's.
const RESERVE_MARK: &str = "trueup/reserved";

/// The id of the pool that this node's pool has replaced, until Terraform's state has caught up.
const HEIR_MARK: &str = "trueup/replaces";

pub(crate) struct Nodes {
    pub(super) client: Client,
    selector: Selector,
    /// The names and machine ids of the only nodes that count, if not all do.
    only: Option<Vec<String>>,
    /// The labels whose value is the pool's name or id.
    pub(super) identity_labels: Vec<String>,
}

impl Nodes {
    /// `kubeconfig` stands in for the access that the adapter offers.
    pub(crate) async fn locate(
        provider: &Provider,
        type_name: &str,
        pool: &Observed,
        kubeconfig: Option<&Path>,
    ) -> Result<Self, Error> {
        let group = provider.locate_nodes(type_name, pool).await?;
        Ok(Self {
            client: Client::connect(provider, &group.access, kubeconfig).await?,
            selector: group.selector.into_iter().collect(),
            only: None,
            identity_labels: group.identity_labels,
        })
    }

    pub(crate) fn narrow(&mut self, names: Vec<String>) {
        self.only = Some(names);
    }

    /// A deleted namesake's nodes may linger, but they bear our mark.
    pub(crate) async fn count_ready(&self) -> Result<u64, Error> {
        let nodes = self.list().await?;
        let ready = nodes
            .iter()
            .filter(|node| is_ready(node) && !is_marked(node));
        Ok(ready.count() as u64)
    }

    /// Whether a node outside this pool, and outside those with these names or ids, would take pods.
    pub(crate) async fn has_refuge(&self, leaving: &[String]) -> Result<bool, Error> {
        let all: Vec<Node> = self.client.list(None, ListParams::default()).await?;
        let is_leaving = |node: &Node| self.includes(node) || self.is_in_any(node, leaving);
        Ok(all
            .iter()
            .any(|node| is_available(node) && !is_leaving(node)))
    }

    /// Whether the node is in one of the pools with these names or ids.
    pub(super) fn is_in_any(&self, node: &Node, pools: &[String]) -> bool {
        let labels = self.identity_labels.iter();
        (labels.filter_map(|key| node.labels().get(key))).any(|name| pools.contains(name))
    }

    pub(crate) async fn cordon(&self) -> Result<(), Error> {
        let patch = json!({
            "metadata": { "annotations": { CORDON_MARK: "true" } },
            "spec": { "unschedulable": true },
        });
        self.patch(|node| !is_cordoned(node), &patch).await
    }

    /// Leaves alone the nodes that someone else cordoned.
    pub(crate) async fn uncordon(&self) -> Result<(), Error> {
        let patch = json!({
            "metadata": { "annotations": { CORDON_MARK: null } },
            "spec": { "unschedulable": null },
        });
        self.patch(is_marked, &patch).await
    }

    pub(crate) async fn reserve(&self) -> Result<(), Error> {
        let annotations = json!({ NO_SCALE_DOWN: "true", RESERVE_MARK: "true" });
        let patch = json!({ "metadata": { "annotations": annotations } });
        let is_free = |node: &Node| !node.annotations().contains_key(NO_SCALE_DOWN);
        self.patch(is_free, &patch).await
    }

    pub(crate) async fn unreserve(&self) -> Result<(), Error> {
        let annotations = json!({ NO_SCALE_DOWN: null, RESERVE_MARK: null });
        let patch = json!({ "metadata": { "annotations": annotations } });
        let is_reserved = |node: &Node| node.annotations().contains_key(RESERVE_MARK);
        self.patch(is_reserved, &patch).await
    }

    /// `None` takes the mark away.
    pub(crate) async fn mark_as_heir(&self, predecessor: Option<&str>) -> Result<(), Error> {
        let patch = json!({ "metadata": { "annotations": { HEIR_MARK: predecessor } } });
        self.patch(|node| heir_mark(node) != predecessor, &patch)
            .await
    }

    pub(crate) async fn is_heir_of(&self, predecessor: &str) -> Result<bool, Error> {
        let nodes = self.list().await?;
        Ok(nodes.iter().any(|it| heir_mark(it) == Some(predecessor)))
    }

    async fn patch(
        &self,
        applies: impl Fn(&Node) -> bool,
        patch: &serde_json::Value,
    ) -> Result<(), Error> {
        for node in self.list().await?.iter().filter(|node| applies(node)) {
            self.client.patch::<Node>(&node.name_any(), patch).await?;
        }
        Ok(())
    }

    pub(super) async fn list(&self) -> Result<Vec<Node>, Error> {
        let filter = ListParams::default().labels_from(&self.selector);
        let mut nodes = self.client.list(None, filter).await?;
        // An adapter's label with a comma in it must not widen the selection.
        nodes.retain(|node| self.includes(node));
        Ok(nodes)
    }

    pub(super) fn includes(&self, node: &Node) -> bool {
        let is_named = |names: &Vec<String>| {
            let provider_id = node.spec.as_ref().and_then(|it| it.provider_id.as_deref());
            let machine = provider_id.and_then(|id| id.rsplit('/').next());
            (names.iter()).any(|it| Some(it.as_str()) == machine || *it == node.name_any())
        };
        self.selector.matches(node.labels()) && self.only.as_ref().is_none_or(is_named)
    }

    pub(super) async fn pods_on(&self, nodes: &[Node]) -> Result<Vec<Pod>, Error> {
        let lists = stream::iter(nodes).map(|node| {
            let on_node = format!("spec.nodeName={}", node.name_any());
            self.client
                .list(None, ListParams::default().fields(&on_node))
        });
        lists.buffered(AT_ONCE).try_concat().await
    }
}

pub(super) fn is_ready(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|it| &it.conditions).flatten();
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

pub(super) fn is_available(node: &Node) -> bool {
    is_ready(node) && !is_cordoned(node) && node.metadata.deletion_timestamp.is_none()
}

fn heir_mark(node: &Node) -> Option<&str> {
    node.annotations().get(HEIR_MARK).map(String::as_str)
}

fn is_marked(node: &Node) -> bool {
    node.annotations().contains_key(CORDON_MARK)
}

fn is_cordoned(node: &Node) -> bool {
    node.spec.as_ref().and_then(|spec| spec.unschedulable) == Some(true)
}
