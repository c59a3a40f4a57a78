//! What would become of a pool's pods if they were evicted. It only reads.

use k8s_openapi::api::apps::v1::DaemonSet;
use k8s_openapi::api::core::v1::{
    Node, NodeSelector, PersistentVolume, PersistentVolumeClaim, Pod,
};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::ResourceExt;
use kube::api::ListParams;
use kube::core::{Selector, SelectorExt};
use trueup_engine::{Outlook, Survey};

use super::placement::Needs;
use super::workload::{self, Groups};
use super::{Error, Nodes, nodes, pods};

const ZONE: &str = "topology.kubernetes.io/zone";
/// Stands for a name that is not chosen yet. No label can have this value.
const UNCHOSEN: &str = "?";

impl Nodes {
    pub(crate) async fn survey(&self, outlook: &Outlook<'_>) -> Result<Survey, Error> {
        let hosts = self.list().await?;
        let present = self.pods_on(&hosts).await?.into_iter();
        let (daemons, mut moving): (Vec<_>, Vec<_>) = present
            .filter(|pod| !pods::is_leaving(pod))
            .partition(pods::is_daemon);
        moving.retain(pods::must_move);
        let spent_budgets = self.spent_budgets(&moving).await?;
        let moving = workload::group(&self.client, moving).await?;

        let renamed = hosts.iter().map(|node| self.renamed(node, outlook));
        let renamed: Vec<_> = renamed.collect();
        let foreseen: Vec<_> = renamed
            .iter()
            .flat_map(|it| variants(outlook, it))
            .collect();
        let mut stranded = self.stranded(&moving, &hosts, &foreseen).await?;
        stranded.extend(self.stranded_daemons(daemons, &hosts, &renamed).await?);
        let unmanaged = moving.get(&None).into_iter().flatten();
        Ok(Survey {
            node_count: hosts.len(),
            stranded,
            unmanaged: (unmanaged.map(|pod| self.client.printable(pods::full_name(pod)))).collect(),
            spent_budgets,
        })
    }

    /// A workload here that no available node of any other pool would take, with the reason.
    pub(crate) async fn first_stranded(&self) -> Result<Option<(String, String)>, Error> {
        Ok(self.stranded_without(&[]).await?.into_iter().next())
    }

    /// All such workloads, if the pools with these names or ids go too.
    pub(crate) async fn stranded_without(
        &self,
        leaving: &[String],
    ) -> Result<Vec<(String, String)>, Error> {
        let all: Vec<Node> = self.client.list(None, ListParams::default()).await?;
        let (hosts, mut others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| self.includes(it));
        others.retain(|node| nodes::is_available(node) && !self.is_in_any(node, leaving));
        let mut moving = self.pods_on(&hosts).await?;
        moving.retain(|pod| pods::must_move(pod) && !pods::is_leaving(pod));
        let moving = workload::group(&self.client, moving).await?;
        self.stranded(&moving, &hosts, &others).await
    }

    async fn stranded(
        &self,
        moving: &Groups,
        hosts: &[Node],
        candidates: &[Node],
    ) -> Result<Vec<(String, String)>, Error> {
        let mut stranded = Vec::new();
        // A pod with no controller is not made again, so it needs no node.
        for (workload, members) in moving {
            let Some(workload) = workload else { continue };
            for pod in members {
                let Some((spec, home)) = pod.spec.as_ref().zip(home(pod, hosts)) else {
                    continue;
                };
                let volumes = self.volumes(pod).await?;
                if let Some(why) = (Needs { spec, volumes }).unmet(home, candidates) {
                    stranded.push((self.client.printable(workload), self.client.printable(why)));
                    break;
                }
            }
        }
        Ok(stranded)
    }

    /// DaemonSets that are tied to the pool's name. Their pods' affinity names only their own node,
    /// so this goes by the template.
    async fn stranded_daemons(
        &self,
        daemons: Vec<Pod>,
        hosts: &[Node],
        renamed: &[Node],
    ) -> Result<Vec<(String, String)>, Error> {
        let mut stranded = Vec::new();
        for (workload, members) in workload::group(&self.client, daemons).await? {
            if let Some(workload) = workload
                && let Some(home) = members.first().and_then(|pod| home(pod, hosts))
                && let Some(set) = (self.client)
                    .get::<DaemonSet>(Some(&workload.namespace), &workload.name)
                    .await?
                && let Some(spec) = &set.spec.and_then(|spec| spec.template.spec)
                && let Some(why) = (Needs {
                    spec,
                    volumes: Vec::new(),
                })
                .unmet(home, renamed)
            {
                stranded.push((self.client.printable(workload), self.client.printable(why)));
            }
        }
        Ok(stranded)
    }

    /// The pod's claims whose volumes can be used from some nodes only.
    async fn volumes(&self, pod: &Pod) -> Result<Vec<(String, NodeSelector)>, Error> {
        let volumes = pod.spec.iter().flat_map(|spec| &spec.volumes).flatten();
        let mut tied = Vec::new();
        for source in volumes.flat_map(|volume| &volume.persistent_volume_claim) {
            let (client, name) = (&self.client, &source.claim_name);
            let claim = client.get::<PersistentVolumeClaim>(pods::namespace(pod), name);
            if let Some(volume) = claim.await?.and_then(|claim| claim.spec?.volume_name)
                && let Some(volume) = client.get::<PersistentVolume>(None, &volume).await?
                && let Some(reach) = volume.spec.and_then(|spec| spec.node_affinity?.required)
            {
                tied.push((name.clone(), reach));
            }
        }
        Ok(tied)
    }

    async fn spent_budgets(&self, moving: &[Pod]) -> Result<Vec<String>, Error> {
        let all: Vec<PodDisruptionBudget> = self.client.list(None, ListParams::default()).await?;
        let spent = all.iter().filter(|budget| {
            let selector = budget.spec.as_ref().and_then(|spec| spec.selector.clone());
            let covers = |selector: Selector| {
                moving.iter().any(|pod| {
                    pod.metadata.namespace == budget.metadata.namespace
                        && selector.matches(pod.labels())
                })
            };
            budget
                .status
                .as_ref()
                .is_some_and(|it| it.disruptions_allowed == 0)
                && selector
                    .and_then(|it| it.try_into().ok())
                    .is_some_and(covers)
        });
        Ok(spent
            .map(|it| self.client.printable(pods::full_name(it)))
            .collect())
    }

    /// A node like this one in a pool of another name. Its taints are not foreseen.
    fn renamed(&self, node: &Node, outlook: &Outlook<'_>) -> Node {
        let (name, mut labels) = (node.name_any(), node.labels().clone());
        for (key, value) in &mut labels {
            if self.identity_labels.contains(key) || *value == name {
                let renaming = outlook.renaming.filter(|(old, _)| old == value);
                *value = renaming.map_or(UNCHOSEN, |(_, new)| new).to_owned();
            }
        }
        let mut renamed = Node::default();
        renamed.metadata.labels = Some(labels);
        renamed
    }
}

/// The node with the successor's labels, in each of its zones.
fn variants(outlook: &Outlook<'_>, node: &Node) -> Vec<Node> {
    let mut node = node.clone();
    for &(key, value) in &outlook.labels {
        match value {
            Some(value) => node.labels_mut().insert(key.to_owned(), value.to_owned()),
            None => node.labels_mut().remove(key),
        };
    }
    let Some(zone) = node
        .labels()
        .get(ZONE)
        .filter(|_| !outlook.zones.is_empty())
    else {
        return vec![node];
    };
    let region = node.labels().get("topology.kubernetes.io/region");
    let in_zone = |other: &&str| {
        let mut moved = node.clone();
        // Storage drivers repeat the zone under keys of their own.
        let copies = moved
            .labels_mut()
            .values_mut()
            .filter(|value| *value == zone);
        copies.for_each(|value| *value = zone_label(other, region));
        moved
    };
    outlook.zones.iter().map(in_zone).collect()
}

/// Some vendors number a region's zones, and label a node in zone `2` as `westeurope-2`.
fn zone_label(zone: &str, region: Option<&String>) -> String {
    match region.filter(|_| zone.bytes().all(|byte| byte.is_ascii_digit())) {
        Some(region) => format!("{region}-{zone}"),
        None => zone.to_owned(),
    }
}

fn home<'n>(pod: &Pod, hosts: &'n [Node]) -> Option<&'n Node> {
    let name = pods::node_name(pod);
    hosts
        .iter()
        .find(|node| node.metadata.name.as_ref() == name)
}
