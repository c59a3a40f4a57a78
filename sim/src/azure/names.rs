//! Where objects are kept, and what Azure calls them.

use serde_json::Value;

use super::error::{Result, from_manager};
use crate::cloud::Cloud;

pub(super) const PROVIDER: &str = "providers/Microsoft.ContainerService";

/// As a request spelt it.
pub(super) struct ClusterName {
    pub subscription: String,
    pub group: String,
    pub name: String,
}

impl ClusterName {
    pub(super) fn new(subscription: &str, group: &str, name: &str) -> Self {
        Self {
            subscription: subscription.into(),
            group: group.into(),
            name: name.into(),
        }
    }

    /// The cluster that a key is in, and the pool if it is a pool's.
    pub(super) fn from_key(key: &str) -> Option<(Self, Option<&str>)> {
        let parts: Vec<_> = key.split('/').collect();
        let [
            _,
            _,
            subscription,
            _,
            group,
            "managedClusters",
            name,
            rest @ ..,
        ] = &parts[..]
        else {
            return None;
        };
        let pool = match rest {
            [] => None,
            ["agentPools", pool] => Some(*pool),
            _ => return None,
        };
        Some((Self::new(subscription, group, name), pool))
    }

    pub(super) fn key(&self) -> String {
        let group = group_key(&self.subscription, &self.group);
        format!("{group}/managedClusters/{}", self.name.to_lowercase())
    }

    pub(super) fn pool_key(&self, pool: &str) -> String {
        format!("{}/agentPools/{}", self.key(), pool.to_lowercase())
    }

    /// Replies spell `resourcegroups` in lower case, whatever the request did.
    pub(super) fn id(&self) -> String {
        format!(
            "/subscriptions/{}/resourcegroups/{}/{PROVIDER}/managedClusters/{}",
            self.subscription, self.group, self.name
        )
    }

    pub(super) fn existing(&self, cloud: &Cloud) -> Result<Value> {
        cloud.get(&self.key()).cloned().ok_or_else(|| {
            let message = format!(
                "The Resource 'Microsoft.ContainerService/managedClusters/{}' under resource \
                 group '{}' was not found.",
                self.name, self.group
            );
            from_manager(404, "ResourceNotFound", message)
        })
    }

    pub(super) fn pools(&self, cloud: &Cloud) -> Vec<Value> {
        let pools = cloud.children(&format!("{}/agentPools", self.key()));
        pools.map(|(_, pool)| pool.clone()).collect()
    }
}

pub(super) fn subscription_key(subscription: &str) -> String {
    format!("azure/subscriptions/{}", subscription.to_lowercase())
}

pub(super) fn group_key(subscription: &str, group: &str) -> String {
    let subscription = subscription_key(subscription);
    format!("{subscription}/resourceGroups/{}", group.to_lowercase())
}
