use super::{cluster, only, stored_in, try_out};
use crate::harness::Project;

const ID: &str = "11111111-2222-4333-8444-555555555555";

#[test]
fn any_well_formed_version_can_be_had_and_upgraded_from() {
    let scaleway = r#"resource "scaleway_k8s_cluster" "main" {
        name                        = "main"
        version                     = "1.19.3"
        cni                         = "cilium"
        delete_additional_resources = false
    }"#;
    let ovh = r#"resource "ovh_cloud_project_kube" "main" {
        region  = "GRA11"
        version = "1.19"
    }"#;
    let ionos = r#"resource "ionoscloud_k8s_cluster" "main" {
        name        = "main"
        k8s_version = "1.19.3"
    }"#;
    for (files, collection, pointer) in [
        (
            &*cluster("min_master_version = \"1.19\""),
            "clusters",
            "/currentMasterVersion",
        ),
        (scaleway, "clusters", "/version"),
        (ovh, "kube", "/version"),
        (ionos, "k8s", "/properties/k8sVersion"),
    ] {
        let project = Project::new(files);
        for minor in ["1.19", "1.20"] {
            project.edit("main.tf", "1.19", minor);
            try_out(&project);
            let made = only(&project, collection);
            let version = made.pointer(pointer).unwrap().as_str().unwrap();
            assert!(version.starts_with(minor), "{version} in {files}");
        }
        // The simulator that the other stories use stays strict.
        project.edit("main.tf", "1.20", "1.12").apply_fails();
    }
    let project = Project::new(&cluster("min_master_version = \"1.x\""));
    project.fails("apply --sim -auto-approve").shows("1.x");
}

#[test]
fn a_cluster_with_no_version_gets_one_that_suits_its_pool() {
    let pool = r#"resource "google_container_node_pool" "web" {
        name    = "web"
        cluster = google_container_cluster.main.id
        version = "1.22"
        node_config { image_type = "COS" }
    }"#;
    let project = Project::new(&(cluster("remove_default_node_pool = true") + pool));
    try_out(&project);
    assert_eq!(
        only(&project, "clusters")["currentMasterVersion"],
        "1.22.0-gke.1000"
    );
}

#[test]
fn a_placeholder_for_a_project_reads_back_as_it_is_written() {
    let files = r#"resource "ovh_cloud_project_kube" "main" {
        service_name = "<your project>"
        region       = "RBX-A"
    }"#;
    let project = Project::new(files);
    try_out(&project);
    assert_eq!(only(&project, "kube")["region"], "RBX-A");
}

#[test]
fn a_pool_can_be_tried_without_its_cluster() {
    let google = r#"resource "google_container_node_pool" "web" {
        name       = "web"
        cluster    = "elsewhere"
        node_count = 1
    }"#;
    let scaleway = r#"resource "scaleway_k8s_pool" "web" {
        name       = "web"
        cluster_id = "fr-par/ID"
        node_type  = "L40S-1-48G"
        size       = 1
    }"#;
    let ovh = r#"resource "ovh_cloud_project_kube_nodepool" "web" {
        name        = "web"
        kube_id     = "ID"
        flavor_name = "t1-45"
    }"#;
    let ionos = r#"resource "ionoscloud_k8s_node_pool" "web" {
        name              = "web"
        k8s_cluster_id    = "ID"
        datacenter_id     = "22222222-2222-4333-8444-555555555555"
        k8s_version       = "1.31.9"
        cpu_family        = "INTEL_SIERRAFOREST"
        availability_zone = "AUTO"
        storage_type      = "SSD"
        node_count        = 1
        cores_count       = 2
        ram_size          = 4096
        storage_size      = 40
        public_ips        = ["192.0.2.1", "192.0.2.2"]
        lans { id = 7 }
    }"#;
    for (files, collection) in [
        (google, "nodePools"),
        (scaleway, "pools"),
        (ovh, "nodepool"),
        (ionos, "nodepools"),
    ] {
        let project = Project::new(&files.replace("ID", ID));
        try_out(&project);
        assert!(only(&project, collection).to_string().contains("\"web\""));
        project.ok("destroy --sim -auto-approve");
        assert!(stored_in(&project, ".trueup/sim", collection).is_empty());
    }
}

#[test]
fn a_cluster_that_leaves_the_files_stays_deleted() {
    let pool = r#"resource "google_container_node_pool" "web" {
        name    = "web"
        cluster = google_container_cluster.main.name
    }"#;
    let project = Project::new(&(cluster("deletion_protection = false") + pool));
    try_out(&project);
    project.write("main.tf", "");
    try_out(&project);
    assert!(stored_in(&project, ".trueup/sim", "clusters").is_empty());
}
