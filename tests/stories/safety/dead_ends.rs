//! What applies can be destroyed, and a command that a message suggests works.

use super::blocks::*;
use super::cloud::*;

#[test]
fn a_provider_that_reads_a_data_source_can_destroy() {
    let providers = r#"
        provider "google" {}
        data "google_compute_zones" "all" { region = "us-central1" }
        provider "google" {
          alias = "zonal"
          zone  = data.google_compute_zones.all.names[0]
        }"#;
    let project = applied(&files![
        providers,
        gke_cluster().set("provider", "google.zonal")
    ]);
    project.destroy_ok();
    assert_eq!(names(&project, CLUSTERS), [""; 0]);
}

#[test]
fn the_import_that_a_plan_suggests_works() {
    for (files, pool) in [
        (
            files![scaleway(), scaleway_pool("p")],
            "scaleway_k8s_pool.p",
        ),
        (
            files![gke_cluster(), gke_pool("p")],
            "google_container_node_pool.p",
        ),
        (
            files![ovh_cluster(), ovh_pool()],
            "ovh_cloud_project_kube_nodepool.p",
        ),
        (files![ionos(), ionos_pool()], "ionoscloud_k8s_node_pool.p"),
    ] {
        let project = applied(&files);
        project.ok(&format!("state rm {pool}"));
        let plan = project.run("plan").shows("trueup import ");
        let text = plan.stdout + &plan.stderr;
        let suggested = text.split("trueup import ").nth(1).unwrap();
        let suggested = suggested.split(['`', '\n']).next().unwrap();
        let words: Vec<_> = suggested.split_whitespace().take(2).collect();
        project
            .ok(&format!("import {}", words.join(" ")))
            .wrote_nothing();
        project.assert_empty_plan();
    }
}

#[test]
fn an_object_can_be_imported_and_replaced_in_one_apply() {
    let project = applied(&files![scaleway_network("n")]);
    let (old, network) = only(&project, NETWORKS);
    project.ok("state rm scaleway_vpc_private_network.n");
    let id = network["id"].as_str().unwrap();
    let import =
        format!("import {{\n to = scaleway_vpc_private_network.n\n id = \"fr-par/{id}\"\n}}");
    project.write("import.tf", import);
    project.ok(&format!("{APPLY} -replace=scaleway_vpc_private_network.n"));
    assert_ne!(only(&project, NETWORKS).0, old);
}
