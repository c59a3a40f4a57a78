//! What the examples make is found, written tidily and taken over.

use std::fs;

use super::{assert_taken_over, discover};
use crate::harness::{Project, repository};

/// Each adapter, with the types of its clusters and pools.
const VENDORS: [(&str, [&str; 2]); 5] = [
    (
        "azurerm",
        [
            "azurerm_kubernetes_cluster",
            "azurerm_kubernetes_cluster_node_pool",
        ],
    ),
    (
        "google",
        ["google_container_cluster", "google_container_node_pool"],
    ),
    (
        "ionoscloud",
        ["ionoscloud_k8s_cluster", "ionoscloud_k8s_node_pool"],
    ),
    (
        "ovh",
        ["ovh_cloud_project_kube", "ovh_cloud_project_kube_nodepool"],
    ),
    ("scaleway", ["scaleway_k8s_cluster", "scaleway_k8s_pool"]),
];

/// The ids of the clusters and pools in a folder's state.
fn owned(project: &Project) -> Vec<String> {
    let state = project.state();
    let records = state["objects"].as_object().unwrap().values();
    let types: Vec<_> = VENDORS.iter().flat_map(|(_, types)| *types).collect();
    let records = records.filter(|it| types.iter().any(|name| it["type_name"] == *name));
    let mut ids: Vec<_> = records.map(|it| it["id"].to_string()).collect();
    ids.sort();
    ids
}

#[test]
fn every_example_is_discovered_and_taken_over_without_a_write() {
    let mut count = 0;
    for entry in fs::read_dir(repository().join("examples")).unwrap() {
        let folder = entry.unwrap().path();
        let text = fs::read_to_string(folder.join("main.tf")).unwrap_or_default();
        let vendors = VENDORS
            .iter()
            .filter(|(_, [cluster, _])| text.contains(cluster));
        let vendors: Vec<_> = vendors.map(|(vendor, _)| *vendor).collect();
        if vendors.is_empty() {
            continue;
        }
        println!("{}", folder.display());
        let maker = Project::empty();
        maker.copy_from(&folder).apply_ok();
        let project = maker.neighbour();
        for vendor in &vendors {
            discover(&project, vendor);
        }
        let files: Vec<_> = vendors.iter().map(|it| format!("{it}.tf")).collect();
        assert_taken_over(&project, &Vec::from_iter(files.iter().map(String::as_str)));
        assert!(owned(&maker).len() >= 2);
        assert_eq!(owned(&project), owned(&maker));
        count += 1;
    }
    assert!(count >= 8, "only {count} examples");
}

#[test]
fn the_file_has_references_and_no_server_defaults() {
    let maker = Project::example("gke");
    maker.apply_ok();
    let run = maker.neighbour().ok("discover google").wrote_nothing();
    assert_eq!(run.stdout, include_str!("gke.tf"));
    run.shows("Wrote 3 resources")
        .shows("node_config.taint is under ignore_changes");
}

#[test]
fn access_lists_are_written_once_they_restrict_anything() {
    let maker = Project::example("four-clouds");
    maker.apply_ok();
    for vendor in ["scaleway", "ovh"] {
        let run = maker.neighbour().ok(&format!("discover {vendor}"));
        run.shows("Wrote 2 resources");
    }
    maker.write(
        "access.tf",
        r#"
        resource "scaleway_k8s_acl" "main" {
          cluster_id = scaleway_k8s_cluster.main.id
          acl_rules { ip = "192.0.2.0/24" }
        }
        resource "ovh_cloud_project_kube_iprestrictions" "main" {
          kube_id = ovh_cloud_project_kube.main.id
          ips     = ["198.51.100.0/24"]
        }
        "#,
    );
    maker.apply_ok();
    let project = maker.neighbour();
    for (vendor, range) in [("scaleway", "192.0.2.0/24"), ("ovh", "198.51.100.0/24")] {
        discover(&project, vendor).shows("Wrote 3 resources");
        assert!(project.read(&format!("{vendor}.tf")).contains(range));
    }
    assert_taken_over(&project, &[]);
}
