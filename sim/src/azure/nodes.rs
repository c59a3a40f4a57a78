//! A pool's machines as Kubernetes sees them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::names::ClusterName;
use super::operations::STATE;
use crate::cloud::{Cloud, Node};
use crate::json::{Fields, short_hash};

/// A change to one of these reimages the nodes, which the simulator shows by giving them new names.
const REIMAGED_BY: [&str; 3] = ["currentOrchestratorVersion", "osSKU", "enableFIPS"];

pub(super) fn are_reimaged(old: &Value, new: &Value) -> bool {
    let spelling = |pool: &Value| image(pool.at("properties"));
    spelling(old) != spelling(new)
}

fn image(pool: &Value) -> String {
    REIMAGED_BY.map(|path| pool.at(path).to_string()).concat()
}

/// Gives a pool the nodes that its stored object describes.
pub(super) fn build(cloud: &mut Cloud, cluster: &ClusterName, name: &str) {
    let (cluster_key, key) = (cluster.key(), cluster.pool_key(name));
    let Some(pool) = cloud.get(&key).cloned() else {
        return cloud.set_nodes(&cluster_key, &key, Vec::new());
    };
    // A pool that is made again under the same name has another scale set, and so other node names.
    let own = format!("{key}/_scale-set");
    let scale_set = cloud.get(&own).cloned();
    let scale_set = scale_set.unwrap_or_else(|| cloud.serial().into());
    cloud.put(&own, scale_set.clone());
    let region = cloud.get(&cluster_key).map(|it| it.text("location"));
    let nodes = of_pool(&pool, &scale_set, region.unwrap_or_default());
    cloud.set_nodes(&cluster_key, &key, nodes);
}

fn of_pool(object: &Value, scale_set: &Value, region: &str) -> Vec<Node> {
    let (name, pool) = (object.text("name"), object.at("properties"));
    let mut labels = BTreeMap::deserialize(pool.at("nodeLabels")).unwrap_or_default();
    let own = [
        ("agentpool", name.to_owned()),
        ("kubernetes.azure.com/agentpool", name.to_owned()),
        (
            "kubernetes.azure.com/mode",
            pool.text("mode").to_lowercase(),
        ),
        ("topology.kubernetes.io/region", region.to_owned()),
        ("kubernetes.io/os", pool.text("osType").to_lowercase()),
        (
            "node.kubernetes.io/instance-type",
            pool.text("vmSize").into(),
        ),
    ];
    labels.extend(own.map(|(key, value)| (key.to_owned(), value)));
    let taints: Vec<_> = (pool.texts("nodeTaints").iter())
        .filter_map(|text| taint(text))
        .collect();
    let zones = pool.texts("availabilityZones");
    let scale_set = short_hash(&format!("{scale_set}{}", image(pool)));
    (0..usize::try_from(pool.number("count")).unwrap_or_default())
        .map(|index| Node {
            name: format!("aks-{name}-{scale_set}-vmss{index:06}"),
            labels: labels.clone(),
            taints: taints.clone(),
            // A node in no availability zone is labelled with its fault domain.
            zone: match zones.len() {
                0 => "0".to_owned(),
                count => format!("{region}-{}", zones[index % count]),
            },
            provider_id: String::new(),
            ready: object.text(STATE) != "Creating",
        })
        .collect()
}

/// From `key=value:Effect`, where the value may be missing.
pub(super) fn taint(text: &str) -> Option<Value> {
    let (pair, effect) = text.rsplit_once(':')?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let is_effect = matches!(effect, "NoSchedule" | "PreferNoSchedule" | "NoExecute");
    (is_effect && !key.is_empty()).then(|| json!({ "key": key, "value": value, "effect": effect }))
}
