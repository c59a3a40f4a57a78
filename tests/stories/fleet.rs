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

/// Only a pool's reply has its groups' names, so a request that has one took a second round trip.
#[test]
fn a_plan_asks_for_sizes_without_waiting_for_the_pools() {
    for (location, name) in [
        ("europe-west1-b", "c"),
        ("europe-west1", "c"),
        ("us-central1", "a-cluster-with-a-name-that-gke-cuts"),
    ] {
        let project = Project::new(&format!(
            r#"resource "google_container_cluster" "c" {{
                 name                     = "{name}"
                 location                 = "{location}"
                 initial_node_count       = 1
                 remove_default_node_pool = true
               }}
               resource "google_container_node_pool" "web" {{
                 name       = "web"
                 cluster    = google_container_cluster.c.id
                 node_count = 1
               }}"#
        ));
        project.apply_ok();
        project.sim.clear_requests();
        project.assert_empty_plan();
        for request in project.sim.requests() {
            let asked = format!("{}?{}", request.path, request.query);
            assert!(
                !(asked.contains("/compute/") && asked.contains("web")),
                "{asked}"
            );
        }

        let mut keys = project.sim.objects("google/").into_keys();
        let group = keys.find(|key| key.contains("/instanceGroupManagers/"));
        assert!(
            project
                .sim
                .edit(&group.unwrap(), |it| it["targetSize"] = 4.into())
        );
        project.plan().shows("node_count");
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

#[test]
fn pools_that_are_read_at_the_same_moment_share_their_clusters_reply() {
    let project = gke_fleet(5, 4);
    project.sim.clear_requests();
    project.ok("apply -auto-approve -var release=b");
    let requests = project.sim.requests();
    let is_own_read = |it: &&trueup_sim::Exchange| !it.write && it.path.contains("/nodePools/");
    let before_any_write = requests.iter().take_while(|it| !it.write);
    // Which reads meet is a matter of timing. With none shared, there would be two for each pool.
    let own_reads = before_any_write.filter(is_own_read).count();
    assert!(own_reads < 20, "{own_reads} reads of one pool");
    assert_eq!(project.sim.writes().len(), 20);
}

#[test]
fn a_first_run_works_without_compiled_code_and_a_second_keeps_some() {
    let project = gke_fleet(1, 1);
    let cache = project.path("cache");
    project.env("TRUEUP_CACHE_DIR", cache.display());
    let is_compiled = || {
        let mut files = std::fs::read_dir(cache.join("compiled")).unwrap().flatten();
        files.any(|it| it.path().extension().is_some_and(|it| it == "cwasm"))
    };
    project.ok("apply -auto-approve -var release=b");
    assert_eq!(is_compiled(), !cfg!(target_arch = "x86_64"));
    project.ok("plan -detailed-exitcode -var release=b");
    assert!(is_compiled());
}
