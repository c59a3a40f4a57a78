//! The adapter reads every recorded object.

use trueup_adapter_google::ADAPTER;
use trueup_adapter_sdk::manifest::{Field, Kind};
use trueup_adapter_sdk::*;

use super::objects::{CLUSTER, Objects, POOL, schema, type_of};
use super::tapes::{replies, tapes};
use crate::interop::recordings::schema::misfit;

/// A type, one of its fields, and the place in the reply that it must equal.
#[rustfmt::skip]
const EXPECTED: &[(&str, &str, &str)] = &[
    (CLUSTER, "name", "name"),
    (CLUSTER, "master_version", "currentMasterVersion"),
    (CLUSTER, "endpoint", "endpoint"),
    (CLUSTER, "effective_labels", "resourceLabels"),
    (CLUSTER, "release_channel.channel", "releaseChannel.channel"),
    (CLUSTER, "database_encryption.state", "databaseEncryption.state"),
    (CLUSTER, "enable_shielded_nodes", "shieldedNodes.enabled"),
    (CLUSTER, "enable_autopilot", "autopilot.enabled"),
    (CLUSTER, "cluster_autoscaling.enabled", "autoscaling.enableNodeAutoprovisioning"),
    (CLUSTER, "private_cluster_config.enable_private_nodes", "privateClusterConfig.enablePrivateNodes"),
    (CLUSTER, "private_cluster_config.enable_private_endpoint", "privateClusterConfig.enablePrivateEndpoint"),
    (CLUSTER, "master_authorized_networks_config.gcp_public_cidrs_access_enabled", "masterAuthorizedNetworksConfig.gcpPublicCidrsAccessEnabled"),
    (CLUSTER, "workload_identity_config.workload_pool", "workloadIdentityConfig.workloadPool"),
    (POOL, "version", "version"),
    (POOL, "node_locations", "locations"),
    (POOL, "autoscaling.max_node_count", "autoscaling.maxNodeCount"),
    (POOL, "management.auto_upgrade", "management.autoUpgrade"),
    (POOL, "node_config.machine_type", "config.machineType"),
    (POOL, "node_config.disk_size_gb", "config.diskSizeGb"),
    (POOL, "node_config.labels", "config.labels"),
    (POOL, "node_config.tags", "config.tags"),
    (POOL, "node_config.effective_taints", "config.taints"),
];

fn problems_with(objects: &Objects, path: &str, wanted: &[&str]) -> Vec<String> {
    let (type_name, raw) = (type_of(path), objects.get(path).unwrap());
    let object = match objects.read(path, wanted) {
        Ok(object) => object,
        Err(error) => return vec![format!("{error:?}")],
    };
    let whole = Kind::Object(schema(type_name).fields.clone());
    let mut problems = Vec::from_iter(misfit(&Field::default(), &whole, &object.value));
    for (_, field, place) in EXPECTED.iter().filter(|row| row.0 == type_name) {
        let (ours, theirs) = (object.value.at(field), raw.at(place));
        let is_off = field.starts_with("master_authorized")
            && !raw.flag("masterAuthorizedNetworksConfig.enabled");
        if ours != theirs && !(theirs.is_null() || is_off || (ours.is_null() && theirs == false)) {
            problems.push(format!("{field} is {ours}, and GKE said {theirs}"));
        }
    }
    if (object.health == Health::Ready) != (raw["status"] == "RUNNING") {
        problems.push(format!("{:?} for {}", object.health, raw["status"]));
    }
    problems
}

/// The paths of a cluster or a pool, and of the pools in it.
fn paths_in(path: &str, reply: &Value) -> Vec<String> {
    let names = reply
        .items("nodePools")
        .iter()
        .filter_map(|pool| pool.text("name"));
    let pools = names.map(|name| format!("{path}/nodePools/{name}"));
    [path.to_owned()].into_iter().chain(pools).collect()
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_adapter_reads_every_recorded_cluster_and_pool() {
    let mut found = Vec::new();
    for (name, tape) in tapes() {
        let reads = (1..).zip(tape).filter(|(_, one)| one.reads_object());
        found.extend(reads.map(|(line, one)| {
            (
                format!("{name}:{line}"),
                one.path().to_owned(),
                one.response_body,
            )
        }));
    }
    for (name, reply) in replies() {
        let clusters = reply.items("clusters").iter().chain([&reply]);
        for cluster in clusters.filter(|cluster| cluster.text("location").is_some()) {
            let [location, own] = ["location", "name"].map(|key| cluster.text(key).unwrap());
            let path = format!("projects/sim-project/locations/{location}/clusters/{own}");
            found.push((name.clone(), path, cluster.clone()));
        }
    }

    let (mut problems, mut count) = (Vec::new(), 0);
    for (place, path, reply) in found {
        let mut objects = Objects::default();
        objects.insert(&path, &reply);
        for path in paths_in(&path, &reply) {
            let own = problems_with(&objects, &path, &["node_pool", "node_config"]);
            problems.extend(own.iter().map(|problem| format!("{place}: {problem}")));
            count += 1;
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    assert!(count > 300, "only {count} objects");
    println!("{count} recorded objects read");
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn a_pools_size_is_that_of_its_recorded_instance_groups() {
    let mut count = 0;
    for (name, tape) in tapes() {
        let mut objects = Objects::default();
        let groups: Vec<_> =
            (tape.iter().filter(|one| one.reads("instanceGroupManagers"))).collect();
        for group in &groups {
            objects.insert(group.path(), &group.response_body);
        }
        for one in tape.iter().filter(|one| one.reads_object()) {
            objects.insert(one.path(), &one.response_body);
            for path in paths_in(one.path(), &one.response_body) {
                let links = objects.get(&path).unwrap().items("instanceGroupUrls");
                let size = |link: &Value| {
                    let link = link.as_str()?;
                    let group = objects.get(&link[link.find("projects/")?..])?;
                    Some((link.rsplit('/').nth(2)?.into(), group["targetSize"].clone()))
                };
                let sizes: Option<Map<_, _>> = links.iter().map(size).collect();
                if let Some(sizes) = sizes.filter(|_| type_of(&path) == POOL) {
                    let pool = objects.read(&path, &["node_count"]).unwrap().value;
                    assert_eq!(pool["node_count_by_zone"], Value::Object(sizes), "{name}");
                    count += 1;
                }
            }
        }
    }
    assert!(count > 100, "only {count} pools");
}

fn reply_with(key: &str) -> Value {
    let mut replies = replies().into_iter().map(|(_, reply)| reply);
    replies.find(|reply| !reply[key].is_null()).unwrap()
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn a_recorded_list_of_instance_groups_sizes_many_pools_at_once() {
    let list = reply_with("items");
    let pool =
        |group: &Value| json!({"name": group["name"], "instanceGroupUrls": [group["selfLink"]]});
    let pools: Vec<_> = list.items("items").iter().map(pool).collect();
    let cluster = json!({"name": "c", "status": "RUNNING", "network": "n", "nodePools": pools});
    let path = "projects/p/locations/europe-west4-a/clusters/c";
    let link = list.text("selfLink").unwrap();
    let mut objects = Objects::default();
    objects.insert(path, &cluster);
    objects.insert(&link[link.find("projects/").unwrap()..], &list);

    let read = objects.read(path, &["node_pool"]).unwrap().value;
    let column =
        |rows: &[Value], key: &str| Vec::from_iter(rows.iter().map(|row| row[key].clone()));
    assert_eq!(
        column(read.items("node_pool"), "node_count"),
        column(list.items("items"), "targetSize")
    );
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_recorded_server_config_gives_the_versions() {
    let config = reply_with("validMasterVersions");
    let mut objects = Objects::default();
    objects.insert(
        "projects/sim-project/locations/europe-west10/serverConfig",
        &config,
    );
    let arguments = json!({"location": "europe-west10"});
    let read = ADAPTER.read_data(
        &objects.host(),
        "google_container_engine_versions",
        &arguments,
    );
    let versions = read.unwrap();
    assert_eq!(
        versions["valid_master_versions"],
        config["validMasterVersions"]
    );
    assert_eq!(
        versions["default_cluster_version"],
        config["defaultClusterVersion"]
    );
}
