//! The controller behind a pod, and how many of its pods are serving.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::api::apps::v1::{Deployment, ReplicaSet, StatefulSet};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::ListParams;
use kube::core::Selector;

use super::client::Client;
use super::{Error, pods};

/// Printed, and journalled, as `Deployment default/web`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Workload {
    /// With its API group, unless that is one of Kubernetes' own.
    kind: String,
    pub namespace: String,
    pub name: String,
}

#[derive(Clone, Copy)]
pub(super) struct Census {
    pub serving: u32,
    /// `None` for a kind of controller that is not known here.
    pub replicas: Option<u32>,
}

impl Workload {
    fn controlling(pod: &Pod) -> Option<Self> {
        Some(Self::new(pods::controller(pod)?, pods::namespace(pod)?))
    }

    fn new(owner: &OwnerReference, namespace: &str) -> Self {
        let kind = match owner.api_version.split_once('/') {
            None | Some(("apps" | "batch", _)) => owner.kind.clone(),
            Some((group, _)) => format!("{}.{group}", owner.kind),
        };
        Self {
            kind,
            namespace: namespace.to_owned(),
            name: owner.name.clone(),
        }
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let (kind, rest) = text.split_once(' ')?;
        let (namespace, name) = rest.split_once('/')?;
        let [kind, namespace, name] = [kind, namespace, name].map(str::to_owned);
        Some(Self {
            kind,
            namespace,
            name,
        })
    }

    /// A Job's pods end by themselves, so their number says nothing.
    pub(super) fn is_lasting(&self) -> bool {
        self.kind != "Job"
    }

    /// How many of `goal` pods may be away at once: what its own rolling update would allow by default.
    pub(super) fn stride(&self, goal: u32) -> u32 {
        match self.kind.as_str() {
            "Deployment" | "ReplicaSet" => (goal / 4).max(1),
            _ => 1,
        }
    }

    /// Counts the pods themselves, since a controller's status lags behind an eviction.
    pub(super) async fn census(&self, client: &Client) -> Result<Census, Error> {
        let (namespace, name) = (Some(self.namespace.as_str()), &self.name);
        let spec = match self.kind.as_str() {
            "Deployment" => (client.get::<Deployment>(namespace, name).await?)
                .and_then(|it| it.spec.map(|spec| (spec.selector, spec.replicas))),
            "ReplicaSet" => (client.get::<ReplicaSet>(namespace, name).await?)
                .and_then(|it| it.spec.map(|spec| (spec.selector, spec.replicas))),
            "StatefulSet" => (client.get::<StatefulSet>(namespace, name).await?)
                .and_then(|it| it.spec.map(|spec| (spec.selector, spec.replicas))),
            _ => {
                let mut all = client.list(namespace, ListParams::default()).await?;
                all.retain(|pod| Self::controlling(pod).as_ref() == Some(self));
                return Ok(Census::of(&all, None));
            }
        };
        let Some((selector, replicas)) = spec else {
            return Ok(Census::of(&[], Some(0)));
        };
        let selector = Selector::try_from(selector).map_err(|error| client.malformed(error))?;
        let filter = ListParams::default().labels_from(&selector);
        let replicas = replicas.map_or(1, i32::unsigned_abs);
        Ok(Census::of(
            &client.list(namespace, filter).await?,
            Some(replicas),
        ))
    }
}

impl Census {
    fn of(all: &[Pod], replicas: Option<u32>) -> Self {
        let serving = all.iter().map(|pod| u32::from(pods::is_serving(pod))).sum();
        Self { serving, replicas }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

/// Pods by their workload. Those with no controller are under `None`.
pub(super) type Groups = BTreeMap<Option<Workload>, Vec<Pod>>;

/// A ReplicaSet's pods count as its Deployment's, so that a rollout meanwhile is followed.
pub(super) async fn group(client: &Client, all: Vec<Pod>) -> Result<Groups, Error> {
    let mut by_controller = Groups::new();
    for pod in all {
        by_controller
            .entry(Workload::controlling(&pod))
            .or_default()
            .push(pod);
    }
    let mut groups = Groups::new();
    for (mut workload, members) in by_controller {
        if let Some(set) = workload.as_mut().filter(|it| it.kind == "ReplicaSet")
            && let Some(found) = client
                .get::<ReplicaSet>(Some(&set.namespace), &set.name)
                .await?
            && let Some(owner) = pods::controller(&found).filter(|it| it.kind == "Deployment")
        {
            *set = Workload::new(owner, &set.namespace);
        }
        groups.entry(workload).or_default().extend(members);
    }
    Ok(groups)
}
