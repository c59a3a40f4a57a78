//! How many requests a fleet costs. Unlike times, these do not depend on the machine.

use std::time::Duration;

use trueup_sim::Options;

use crate::harness::Project;

fn gke_fleet(clusters: usize, pools_each: usize) -> Project {
    let project = Project::with_options(Options {
        operation_duration: Duration::ZERO,
        ..Options::default()
    });
    let files = format!(
        r#"variable "release" {{ default = "a" }}

           resource "google_container_cluster" "all" {{
             count                    = {clusters}
             name                     = "c${{count.index}}"
             location                 = "europe-west1-b"
             initial_node_count       = 1
             remove_default_node_pool = true
           }}

           resource "google_container_node_pool" "all" {{
             count      = {clusters} * {pools_each}
             name       = "p${{count.index}}"
             cluster    = google_container_cluster.all[count.index % {clusters}].id
             node_count = 1
             node_config {{
               labels = {{ release = var.release }}
             }}
           }}"#
    );
    project.write("main.tf", files).apply_ok();
    project
}

fn requests_for(project: &Project, command: &str) -> usize {
    let before = project.sim.request_count();
    project.ok(command);
    project.sim.request_count() - before
}

#[test]
fn a_plan_takes_a_request_for_each_cluster_and_at_most_two_more() {
    for (clusters, pools_each) in [(1, 1), (10, 10), (1, 60)] {
        let requests = requests_for(&gke_fleet(clusters, pools_each), "plan -detailed-exitcode");
        assert!(
            requests <= clusters + 2,
            "{clusters} × {pools_each} pools took {requests} requests"
        );
    }
}

#[test]
fn a_label_change_takes_one_write_and_a_few_reads_for_each_pool() {
    let project = gke_fleet(2, 10);
    project.sim.clear_requests();
    let requests = requests_for(&project, "apply -auto-approve -var release=b");
    assert_eq!(project.sim.writes().len(), 20);
    assert!(requests <= 20 * 10, "{requests} requests");
    let pools = project
        .sim
        .objects("google/")
        .into_iter()
        .filter(|(key, _)| key.contains("/nodePools/"));
    assert_eq!(
        pools
            .filter(|(_, pool)| pool["config"]["labels"]["release"] == "b")
            .count(),
        20
    );
}
