//! How many requests a fleet costs. Unlike times, these do not depend on the machine.

use std::time::Duration;

use trueup_sim::{Fault, FaultKind, Options};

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
    project.ok("plan -var release=b").shows("20 to update");
    let requests = project.sim.requests();
    let own_reads = requests.iter().filter(|it| it.path.contains("/nodePools/"));
    // Which reads meet is a matter of timing. With none shared, there would be one for each pool.
    assert!(own_reads.count() < 20);
}

/// A reading that waited for the other cluster's would be old by the time that it was written back.
#[test]
fn a_throttled_cluster_does_not_hold_up_the_pools_that_were_read_with_it() {
    let project = gke_fleet(2, 6);
    let mut running = project.spawn("apply -var release=b");
    running.wait_for(|run| run.has("12 to update"));
    let throttled = Fault::new(FaultKind::RateLimit { retry_after: 100 });
    project.sim.add_fault(throttled.path("/clusters/c1"));
    running.type_in("yes\n");
    running.wait_for(|run| run.writes.len() == 6);
    running.kill();
    project.sim.finish_operations();
    for (key, pool) in project.sim.objects("google/") {
        let release = if key.contains("/c0/") { "b" } else { "a" };
        assert!(!key.contains("/nodePools/") || pool["config"]["labels"]["release"] == release);
    }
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

#[test]
fn damaged_code_in_the_cache_is_compiled_again() {
    // This vendor's adapter is the smallest, and so the quickest to compile.
    let project = Project::example("ionos-public-ips");
    project.env("TRUEUP_CACHE_DIR", project.path("cache").display());
    (0..2).for_each(|_| drop(project.ok("validate")));
    let files = std::fs::read_dir(project.path("cache/compiled")).unwrap();
    let mut paths = files.map(|it| it.unwrap().path());
    let path = paths.find(|it| it.extension().unwrap() == "cwasm").unwrap();
    let mut code = std::fs::read(&path).unwrap();
    let third = code.len() / 3;
    code[4096..third].fill(0);
    std::fs::write(&path, &code).unwrap();
    project.apply_ok();
    assert!(std::fs::read(&path).unwrap() != code);
}
