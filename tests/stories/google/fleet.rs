//! How many requests a plan takes, and how fresh their replies are.

use trueup_sim::{Fault, FaultKind};

use super::fixtures::*;
use crate::harness::{Project, wait_until};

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

/// The pool's own reply comes first, and then waits for that of its instance group.
#[test]
fn a_reading_that_a_retry_held_up_is_taken_again_before_a_write() {
    let files = |team| {
        with_web(&format!(
            "node_count = 1\nnode_config {{ labels = {{ team = \"{team}\" }} }}"
        ))
    };
    let project = applied(&files("a"));
    project.write("main.tf", files("b"));
    let mut running = project.spawn("apply");
    running.wait_for(|run| run.has("1 to update"));
    let throttled = Fault::new(FaultKind::RateLimit { retry_after: 2 });
    (project.sim).add_fault(throttled.path("/instanceGroupManagers").times(1));
    running.type_in("yes\n");
    wait_until("the throttled read", || {
        project.sim.requests().iter().any(|it| it.status == 429)
    });
    project.sim.edit(&pool_key("web"), |pool| {
        pool["config"]["labels"]["team"] = "b".into()
    });
    running.wait().exits(0).wrote_nothing();
    assert_eq!(
        stored_pool(&project, "web")["config"]["labels"]["team"],
        "b"
    );
}
