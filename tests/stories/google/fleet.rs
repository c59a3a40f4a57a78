//! How many requests a plan takes.

use super::fixtures::*;
use crate::harness::Project;

fn fleet(clusters: usize, pools_each: usize) -> Project {
    applied(&format!(
        r#"
resource "google_container_cluster" "all" {{
  count              = {clusters}
  name               = "c${{count.index}}"
  location           = "us-central1-a"
  initial_node_count = 1
}}
resource "google_container_node_pool" "all" {{
  count      = {clusters} * {pools_each}
  name       = "p${{count.index}}"
  cluster    = google_container_cluster.all[count.index % {clusters}].id
  node_count = 1
  node_config {{ machine_type = "e2-standard-2" }}
}}"#
    ))
}

#[test]
fn a_plan_reads_each_cluster_once_and_the_sizes_in_one_list() {
    let project = fleet(6, 2);
    project.sim.clear_requests();
    project.assert_empty_plan();
    let paths: Vec<_> = project
        .sim
        .requests()
        .into_iter()
        .map(|read| read.path)
        .collect();
    assert_eq!(paths.len(), 6 + 1, "{paths:#?}");
}

#[test]
fn one_pool_is_read_without_the_rest_of_its_cluster() {
    let owner = applied(&cluster("initial_node_count = 1"));
    let project = owner.neighbour();
    let id = format!("\"{}\"", &CLUSTER["google/".len()..]);
    converge(project.write(
        "main.tf",
        pool("web", "node_count = 1").replace("google_container_cluster.main.id", &id),
    ));
    project.sim.clear_requests();
    project.assert_empty_plan();
    let paths: Vec<_> = project
        .sim
        .requests()
        .into_iter()
        .map(|read| read.path)
        .collect();
    assert!(
        paths.len() == 2 && paths.iter().any(|it| it.ends_with("/nodePools/web")),
        "{paths:#?}"
    );
}
