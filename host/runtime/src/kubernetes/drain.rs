//! Evicting the pods of cordoned nodes, a step at a time.
//!
//! A budget is the server's to enforce. A workload that has none still loses only a few pods at a
//! time, and the next ones go when those are Ready elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::json;
use trueup_engine::DrainProgress as Progress;

use super::client::AT_ONCE;
use super::workload::{self, Groups, Workload};
use super::{Error, Nodes, nodes, pods};

/// The pods that were on the nodes when it began. One that tolerates a cordon can come back, and
/// chasing it would never end.
pub(crate) struct Drain<'n> {
    nodes: &'n Nodes,
    node_count: usize,
    left: Groups,
    /// How many pods of each workload were serving.
    goals: BTreeMap<Workload, u32>,
}

impl<'n> Drain<'n> {
    /// `journalled` are the [`goals`](Self::goals) of an earlier drain, whose pods may still be away.
    pub(crate) async fn begin(
        nodes: &'n Nodes,
        journalled: &BTreeMap<String, u32>,
    ) -> Result<Self, Error> {
        let hosts = nodes.list().await?;
        let mut present = nodes.pods_on(&hosts).await?;
        present.retain(pods::must_move);
        let left = workload::group(&nodes.client, present).await?;
        let mut goals: BTreeMap<_, _> = (journalled.iter())
            .filter_map(|(name, goal)| Some((Workload::parse(name)?, *goal)))
            .collect();
        for workload in left.keys().flatten().filter(|it| it.is_lasting()) {
            let serving = workload.census(&nodes.client).await?.serving;
            let goal = goals.entry(workload.clone()).or_default();
            *goal = serving.max(*goal);
        }
        Ok(Self {
            nodes,
            node_count: hosts.len(),
            left,
            goals,
        })
    }

    /// To be journalled before the first step.
    pub(crate) fn goals(&self) -> BTreeMap<String, u32> {
        let named = self.goals.iter().map(|(it, goal)| (it.to_string(), *goal));
        named.collect()
    }

    /// The pods that nothing will make again.
    pub(crate) fn unmanaged(&self) -> impl Iterator<Item = String> {
        let unmanaged = self.left.get(&None).into_iter().flatten();
        unmanaged.map(|pod| self.nodes.client.printable(pods::full_name(pod)))
    }

    /// How many of the nodes have no pod left to move, and how many there were when it began.
    pub(crate) fn nodes_drained(&self) -> (usize, usize) {
        let drained = self.node_count.saturating_sub(self.occupied().len());
        (drained, self.node_count)
    }

    fn occupied(&self) -> BTreeSet<&String> {
        let left = self.left.values().flatten();
        left.filter_map(pods::node_name).collect()
    }

    pub(crate) async fn step(&mut self) -> Result<Progress, Error> {
        self.refresh().await?;
        let reports: Vec<_> = if self.left.is_empty() {
            let steps = stream::iter(self.goals.keys()).map(|it| self.advance(Some(it), &[]));
            steps.buffered(AT_ONCE).try_collect().await?
        } else {
            let steps = stream::iter(&self.left).map(|(it, left)| self.advance(it.as_ref(), left));
            steps.buffered(AT_ONCE).try_collect().await?
        };
        Ok(reports.into_iter().max().unwrap_or(Progress::Done))
    }

    /// Reads the pods again, and forgets those that have gone.
    async fn refresh(&mut self) -> Result<(), Error> {
        let occupied = self.occupied();
        let mut hosts = self.nodes.list().await?;
        hosts.retain(|node| occupied.contains(&node.name_any()));
        let down = hosts.iter().filter(|node| !nodes::is_ready(node));
        let down: BTreeSet<_> = down.map(ResourceExt::name_any).collect();
        // No kubelet is there to confirm its end.
        let is_stuck = |pod: &Pod| {
            pods::is_leaving(pod)
                && !pods::is_in_grace(pod)
                && pods::node_name(pod).is_some_and(|node| down.contains(node))
        };
        let present = self.nodes.pods_on(&hosts).await?.into_iter();
        let mut present: BTreeMap<_, _> = present
            .filter(|pod| pods::must_move(pod) && !is_stuck(pod))
            .map(|pod| (pod.uid(), pod))
            .collect();
        self.left.retain(|_, left| {
            *left = left
                .iter()
                .filter_map(|pod| present.remove(&pod.uid()))
                .collect();
            !left.is_empty()
        });
        Ok(())
    }

    /// Evicts as many of one workload's pods as it can spare.
    async fn advance(&self, workload: Option<&Workload>, left: &[Pod]) -> Result<Progress, Error> {
        let client = &self.nodes.client;
        let (mut spare, mut progress) = (u32::MAX, Progress::Done);
        if let Some((workload, &goal)) = workload.and_then(|it| self.goals.get_key_value(it)) {
            let census = workload.census(client).await?;
            let (serving, goal) = (census.serving, goal.min(census.replicas.unwrap_or(goal)));
            if goal > 0 {
                spare = serving.saturating_sub(goal - workload.stride(goal));
            }
            if serving < goal {
                progress = Progress::Waiting(client.printable(format_args!(
                    "waiting for {workload}, which has {serving} of {goal} pods Ready"
                )));
            }
        }
        for pod in left {
            let name = client.printable(pods::full_name(pod));
            let ending = || format!("waiting for pod {name} to end");
            let news = if pods::is_in_grace(pod) {
                Progress::Ending(ending())
            } else if pods::is_leaving(pod) {
                Progress::Waiting(ending())
            } else if pods::is_serving(pod) && spare == 0 {
                continue;
            } else if let Some(why) = self.evict(pod).await? {
                // Its siblings would get the same answer.
                spare = if workload.is_some() { 0 } else { spare };
                Progress::Blocked(format!("pod {name} cannot be evicted: {why}"))
            } else {
                spare -= u32::from(pods::is_serving(pod));
                Progress::Evicted(format!("evicting pod {name}"))
            };
            progress = progress.max(news);
        }
        Ok(progress)
    }

    /// `Some` is the server's reason for not doing so yet. The pod keeps its own grace period.
    async fn evict(&self, pod: &Pod) -> Result<Option<String>, Error> {
        let (namespace, name) = (pods::namespace(pod), pod.name_any());
        let eviction = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": { "name": name, "namespace": namespace },
            // A StatefulSet's next pod has the same name.
            "deleteOptions": { "preconditions": { "uid": pod.uid() } },
        });
        let client = &self.nodes.client;
        match client
            .post::<Pod>(namespace, &name, "eviction", &eviction)
            .await
        {
            Ok(())
            | Err(Error::Refused {
                status: 404 | 409, ..
            }) => Ok(None),
            Err(Error::Refused {
                status,
                message,
                cause,
                ..
            }) if matches!(status, 429 | 500)
                || cause.as_deref() == Some("NamespaceTerminating") =>
            {
                Ok(Some(message))
            }
            Err(error) => Err(error),
        }
    }
}
