//! The vendors' own Python SDKs sign in to the simulator and read what trueup wrote there.

use serde_json::{Value, json};

use super::tools::{exits, python};
use crate::azure::fixture::{Aks, Lines};
use crate::harness::Project;

/// Applies `files`, and returns what the client then reads. With another `secret` it must be refused.
fn read_back(client: &str, secret: &str, refusal: &str, files: &str) -> Value {
    let project = Project::new(files);
    project.apply_ok();
    let mut reader = python(&format!("clients.{client}"));
    reader
        .envs(project.sim.environment())
        .env("HOME", project.path("../home"));
    let seen = serde_json::from_str(&exits(0, &mut reader)).unwrap();

    exits(
        1,
        reader.env(secret, "00000000-0000-4000-8000-000000000000"),
    );
    let last = project
        .sim
        .requests()
        .pop()
        .unwrap()
        .response_body
        .to_string();
    assert!(last.contains(refusal), "{last}");
    seen
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn scaleway() {
    let files = r#"
        resource "scaleway_vpc_private_network" "main" { name = "backbone" }
        resource "scaleway_k8s_cluster" "main" {
          name               = "main"
          version            = "1.35"
          cni                = "cilium"
          private_network_id = scaleway_vpc_private_network.main.id
        }
        resource "scaleway_k8s_pool" "web" {
          cluster_id = scaleway_k8s_cluster.main.id
          node_type  = "PRO2-XXS"
          size       = 2
          labels     = { tier = "web" }
          taints {
            key    = "dedicated"
            value  = "web"
            effect = "NoSchedule"
          }
        }
        resource "scaleway_rdb_instance" "main" {
          node_type = "DB-DEV-S"
          engine    = "PostgreSQL-17"
        }
        resource "scaleway_rdb_acl" "main" {
          instance_id = scaleway_rdb_instance.main.id
          acl_rules { ip = "192.0.2.7" }
        }
    "#;
    let expected = json!({
        "cluster": ["main", "1.35.3", "ready"], "network": "backbone",
        "pool": ["pro2_xxs", 2, { "tier": "web" }, ["dedicated"]], "nodes": 2,
        "database": ["PostgreSQL-17", ["192.0.2.7/32"]],
    });
    assert_eq!(
        read_back(
            "read_scaleway",
            "SCW_SECRET_KEY",
            "denied_authentication",
            files
        ),
        expected
    );
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn ovh() {
    let files = r#"
        resource "ovh_cloud_project_kube" "main" {
          name   = "main"
          region = "GRA9"
        }
        resource "ovh_cloud_project_kube_nodepool" "web" {
          kube_id       = ovh_cloud_project_kube.main.id
          name          = "web"
          flavor_name   = "b2-7"
          desired_nodes = 2
          template {
            metadata { labels = { tier = "web" } }
          }
        }
    "#;
    let expected =
        json!({ "cluster": ["main", "GRA9", "READY"], "pool": ["b2-7", 2, { "tier": "web" }] });
    assert_eq!(
        read_back("read_ovh", "OVH_APPLICATION_SECRET", "signature", files),
        expected
    );
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn ionos() {
    let files = r#"
        resource "ionoscloud_datacenter" "main" {
          name     = "main"
          location = "de/fra"
        }
        resource "ionoscloud_k8s_cluster" "main" { name = "main" }
        resource "ionoscloud_k8s_node_pool" "web" {
          k8s_cluster_id    = ionoscloud_k8s_cluster.main.id
          datacenter_id     = ionoscloud_datacenter.main.id
          k8s_version       = ionoscloud_k8s_cluster.main.k8s_version
          name              = "web"
          availability_zone = "AUTO"
          storage_type      = "SSD"
          storage_size      = 20
          cores_count       = 2
          ram_size          = 4096
          node_count        = 2
          labels            = { tier = "web" }
        }
    "#;
    let expected =
        json!({ "cluster": ["main", "ACTIVE"], "pool": [4096, 2, { "tier": "web" }], "nodes": 2 });
    assert_eq!(
        read_back("read_ionos", "IONOS_TOKEN", "Unauthorized", files),
        expected
    );
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn azure() {
    let aks = Aks::declared(Lines {
        cluster: r#"maintenance_window_node_os {
                      frequency = "Weekly"; interval = 1; duration = 4; day_of_week = "Friday"
                    }"#,
        system: "only_critical_addons_enabled = true",
        web: r#"node_count = 2; node_labels = { tier = "web" }"#,
    });
    let expected = json!({
        "cluster": ["main", "westeurope", "1.33.5"],
        "pools": [
            ["system", "System", 1, null, ["CriticalAddonsOnly=true:NoSchedule"]],
            ["web", "User", 2, { "tier": "web" }, null],
        ],
        "window": ["aksManagedNodeOSUpgradeSchedule", "Friday"],
    });
    let files = aks.read("main.tf");
    assert_eq!(
        read_back("read_azure", "ARM_CLIENT_SECRET", "invalid_client", &files),
        expected
    );
}
