use std::fs;

use serde_json::{Value, json};

use super::stored_in;
use crate::harness::Project;

const APPLY: &str = "apply --sim --tfstate real.tfstate -auto-approve";
const NO_CHANGES: &str = "plan --sim --tfstate real.tfstate -detailed-exitcode";

fn with_state(files: &str, resources: &[(&str, &str, Value)]) -> Project {
    let resources = resources.iter().map(|(type_name, name, attributes)| {
        let instances = [json!({ "attributes": attributes })];
        json!({ "mode": "managed", "type": type_name, "name": name, "instances": instances })
    });
    let state = json!({ "version": 4, "serial": 7, "resources": resources.collect::<Value>() });
    let project = Project::new(files);
    project.write("real.tfstate", state.to_string());
    project
}

fn rehearsed(project: &Project, collection: &str) -> Vec<Value> {
    let mut folders = fs::read_dir(project.path(".trueup/sim")).unwrap();
    let folder = folders.next().unwrap().unwrap().path();
    stored_in(project, folder.to_str().unwrap(), collection)
}

#[test]
fn an_upgrade_starts_from_the_version_that_runs() {
    let files = r#"
        resource "google_compute_network" "vpc" { name = "shop" }
        resource "google_container_cluster" "main" {
          project                  = "shop"
          name                     = "main"
          location                 = "europe-west4-a"
          network                  = google_compute_network.vpc.id
          description              = "costs $${5}"
          min_master_version       = "1.23"
          initial_node_count       = 1
          remove_default_node_pool = true
          ip_allocation_policy { cluster_secondary_range_name = "pods" }
        }
        resource "google_container_node_pool" "web" {
          name       = "web"
          cluster    = google_container_cluster.main.id
          node_count = 2
        }"#;
    let (id, network) = (
        "projects/shop/locations/europe-west4-a/clusters/main",
        "projects/shop/global/networks/shop",
    );
    let pool = json!({
        "id": format!("{id}/nodePools/web"), "name": "web", "name_prefix": "", "cluster": id,
        "project": "shop", "location": "europe-west4-a", "node_count": 2, "initial_node_count": 2,
        "version": "1.24.9-gke.3200", "autoscaling": [],
    });
    let cluster = json!({
        "id": id, "name": "main", "project": "shop", "location": "europe-west4-a",
        "network": network, "description": "costs ${5}", "min_master_version": "1.23",
        "master_version": "1.24.9-gke.3200", "initial_node_count": 1,
        "remove_default_node_pool": true, "node_pool": [pool],
        "cluster_ipv4_cidr": "10.4.0.0/14",
        "ip_allocation_policy": [{ "cluster_secondary_range_name": "pods" }],
    });
    let project = with_state(
        files,
        &[
            ("google_compute_network", "vpc", json!({ "id": network })),
            ("google_container_node_pool", "web", pool),
            ("google_container_cluster", "main", cluster),
        ],
    );
    let state = project.read("real.tfstate");
    project.ok(NO_CHANGES).shows("starts with 2 resources");
    let version = || rehearsed(&project, "clusters")[0]["currentMasterVersion"].take();
    assert_eq!(version(), "1.24.9-gke.3200");
    assert_eq!(rehearsed(&project, "nodePools").len(), 1);

    project.edit("main.tf", "1.23", "1.25");
    project.ok(APPLY).shows("1 updated");
    assert!(version().as_str().unwrap().starts_with("1.25."));
    project.ok(NO_CHANGES);
    (project.ok("adopt --sim --tfstate real.tfstate"))
        .shows("Adopted 2 resources")
        .lacks("terraform state rm");
    assert_eq!(project.read("real.tfstate"), state);
    assert_eq!(project.sim.request_count(), 0);
}

#[test]
fn a_replaced_pool_is_remembered_and_its_made_up_id_is_kept_from_terraform() {
    let [network, cluster, pool] =
        [1, 2, 3].map(|n| format!("nl-ams/0000000{n}-2222-4333-8444-555555555555"));
    let files = format!(
        r#"
        provider "scaleway" {{ region = "nl-ams" }}
        resource "scaleway_k8s_cluster" "main" {{
          name                        = "main"
          version                     = "1.31.2"
          cni                         = "cilium"
          private_network_id          = "{network}"
          delete_additional_resources = false
        }}
        resource "scaleway_k8s_pool" "web" {{
          cluster_id = scaleway_k8s_cluster.main.id
          name       = "web"
          node_type  = "DEV1-M"
          size       = 2
        }}"#
    );
    let project = with_state(
        &files,
        &[
            (
                "scaleway_k8s_cluster",
                "main",
                json!({
                    "id": cluster, "name": "main", "version": "1.31.2", "cni": "cilium",
                    "private_network_id": network, "delete_additional_resources": false,
                    "kubeconfig": [{ "token": "hush-hush" }],
                }),
            ),
            (
                "scaleway_k8s_pool",
                "web",
                json!({ "id": pool, "cluster_id": cluster, "name": "web", "node_type": "dev1_m", "size": 2 }),
            ),
        ],
    );
    let state = project.read("real.tfstate");
    project.ok(NO_CHANGES);
    project.edit("main.tf", "DEV1-M", "GP1-S");
    project
        .ok(&format!("{APPLY} -replace scaleway_k8s_pool.web"))
        .shows("a new pool in the simulator")
        .lacks("terraform import");
    let pools = rehearsed(&project, "pools");
    assert_eq!(pools.len(), 1);
    assert_eq!(pools[0]["node_type"], "gp1_s");
    assert!(cluster.ends_with(pools[0]["cluster_id"].as_str().unwrap()));
    project.ok(NO_CHANGES);
    assert_eq!(project.read("real.tfstate"), state);
    assert_eq!(project.sim.request_count(), 0);
}
