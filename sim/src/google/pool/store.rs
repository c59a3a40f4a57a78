//! Keeps a pool's instance groups, one for each zone, and its nodes in line with the pool.

use serde_json::{Value, json};

use super::nodes;
use crate::cloud::Cloud;
use crate::google::names::{self, ClusterName};
use crate::google::{compute, messages};
use crate::json::{Fields, short_hash};

/// Holds a pool's place in the order of creation and its groups' keys. It outlives a pool that is
/// deleted from outside, so that the groups can be found.
fn record_key(pool_key: &str) -> String {
    format!("google/_pools/{pool_key}")
}

fn owner_key(group_key: &str) -> String {
    format!("google/_group-owners/{group_key}")
}

/// The key of the pool whose instance group has this key.
pub(crate) fn group_owner(cloud: &Cloud, key: &str) -> Option<String> {
    cloud.get(&owner_key(key))?.as_str().map(str::to_owned)
}

fn groups(cloud: &Cloud, pool_key: &str) -> Vec<String> {
    cloud
        .get(&record_key(pool_key))
        .map(|record| record.texts("groups"))
        .unwrap_or_default()
}

/// A cluster's pools, oldest first.
pub(crate) fn list(cloud: &Cloud, name: &ClusterName) -> Vec<Value> {
    let mut pools: Vec<_> = cloud
        .children(&format!("{}/nodePools", name.key()))
        .collect();
    pools.sort_by_cached_key(|(key, _)| {
        cloud
            .get(&record_key(key))
            .map(|record| record.number("order"))
    });
    pools.into_iter().map(|(_, pool)| pool.clone()).collect()
}

pub(crate) fn node_count(cloud: &Cloud, name: &ClusterName, pool: &str) -> i64 {
    let groups = groups(cloud, &name.pool_key(pool));
    groups
        .iter()
        .filter_map(|key| cloud.get(key))
        .map(|group| group.number("targetSize"))
        .sum()
}

pub(crate) fn insert(cloud: &mut Cloud, name: &ClusterName, pool: Value) {
    let pool_name = pool.text("name").to_owned();
    store(cloud, name, &pool_name, Some(pool), None);
}

/// Removes the groups of a deleted cluster's pools.
pub(crate) fn forget_all(cloud: &mut Cloud, name: &ClusterName) {
    let prefix = record_key(&name.pool_key(""));
    let pools: Vec<_> = cloud
        .under(&prefix)
        .map(|(key, _)| key[prefix.len()..].to_owned())
        .collect();
    for pool in pools {
        store(cloud, name, &pool, None, None);
    }
}

/// Stores a pool, or deletes it, and brings its groups and nodes into line. `size` resizes each zone.
pub(crate) fn store(
    cloud: &mut Cloud,
    name: &ClusterName,
    pool_name: &str,
    pool: Option<Value>,
    size: Option<i64>,
) {
    let key = name.pool_key(pool_name);
    let old_groups = groups(cloud, &key);
    let Some(mut pool) = pool else {
        old_groups
            .iter()
            .for_each(|group| remove_group(cloud, group));
        cloud.remove(&record_key(&key));
        cloud.remove(&key);
        return cloud.set_nodes(&name.key(), &key, Vec::new());
    };
    pool.pull("etag");
    messages::drop_defaults("NodePool", &mut pool);
    cloud.put(&key, pool);
    let pool = cloud.get(&key).cloned().unwrap_or_default();

    let order = cloud
        .get(&record_key(&key))
        .map(|record| record.at("order").clone());
    let order = order.unwrap_or_else(|| cloud.serial().into());
    let autopilot = cloud
        .get(&name.key())
        .is_some_and(|cluster| cluster.flag("autopilot.enabled"));
    let stem = format!(
        "{}-{:.16}-{pool_name:.16}",
        if autopilot { "gk3" } else { "gke" },
        name.name
    );
    // A new zone starts with as many nodes as the others have.
    let usual_size = old_groups
        .iter()
        .find_map(|group| cloud.get(group))
        .map(|group| group.number("targetSize"));
    let usual_size = usual_size.unwrap_or(pool.number("initialNodeCount"));

    let mut new_groups = Vec::new();
    let mut nodes = Vec::new();
    for zone in pool.texts("locations") {
        let base = format!("{stem}-{}", short_hash(&format!("{key}/{zone}/{order}")));
        let group_key = format!(
            "google/projects/{}/zones/{zone}/instanceGroupManagers/{base}-grp",
            name.project
        );
        if !old_groups.contains(&group_key) {
            cloud.put(&owner_key(&group_key), key.as_str().into());
            cloud.put(
                &group_key,
                new_group(&name.project, &zone, &base, usual_size),
            );
        }
        if let Some(size) = size {
            cloud.update(&group_key, |group| group.set("targetSize", size));
        }
        nodes.extend(
            cloud
                .get(&group_key)
                .into_iter()
                .flat_map(|group| nodes::of_group(&pool, &zone, group)),
        );
        new_groups.push(group_key);
    }
    old_groups
        .iter()
        .filter(|group| !new_groups.contains(group))
        .for_each(|group| remove_group(cloud, group));

    let urls: Vec<_> = new_groups
        .iter()
        .map(|group| compute::link(&names::resource(group)))
        .collect();
    cloud.update(&key, |pool| {
        pool.set("instanceGroupUrls", urls);
        pool.set("etag", short_hash(&pool.to_string()));
    });
    cloud.put(
        &record_key(&key),
        json!({ "order": order, "groups": new_groups }),
    );
    cloud.set_nodes(&name.key(), &key, nodes);
}

fn remove_group(cloud: &mut Cloud, key: &str) {
    cloud.remove(key);
    cloud.remove(&owner_key(key));
}

fn new_group(project: &str, zone: &str, base: &str, size: i64) -> Value {
    let zone = compute::link(&format!("projects/{project}/zones/{zone}"));
    json!({
        "kind": "compute#instanceGroupManager",
        "name": format!("{base}-grp"),
        "baseInstanceName": base,
        "instanceGroup": format!("{zone}/instanceGroups/{base}-grp"),
        "selfLink": format!("{zone}/instanceGroupManagers/{base}-grp"),
        "zone": zone,
        "targetSize": size,
        "status": { "isStable": true },
    })
}
