//! A pool is drained before it is deleted, and a drain that cannot end deletes nothing.

use serde_json::json;
use trueup_sim::{Fault, FaultKind, Moment};

use super::blocks::*;
use super::cloud::*;
use crate::harness::Project;

fn pools(labels: &[&str]) -> String {
    let pool = |label: &&str| {
        gke_pool(label)
            .with(r#"timeouts { delete = "3s" }"#)
            .to_string()
    };
    files![gke_cluster(), labels.iter().map(pool).collect::<String>()]
}

/// Every pod is on `old`, and `new` has room for them. Returns the cluster's key too.
fn with_two_pools() -> (Project, String) {
    let project = applied(&pools(&["old"]));
    converge(&project, &pools(&["old", "new"]));
    let cluster = only(&project, CLUSTERS).0;
    (project, cluster)
}

fn cordoned(project: &Project, cluster: &str) -> usize {
    let nodes = project.sim.kubernetes_objects(cluster, "Node");
    nodes
        .iter()
        .filter(|it| it["spec"]["unschedulable"] == true)
        .count()
}

const DESTROY_OLD: &str = "destroy -auto-approve -target=google_container_node_pool.old";

#[test]
fn a_blocked_drain_uncordons_and_names_a_flag_that_works() {
    let (project, cluster) = with_two_pools();
    let budget = json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": "strict", "namespace": "default"},
        "spec": {"maxUnavailable": 0, "selector": {"matchLabels": {"app": "web"}}},
    });
    assert!(project.sim.apply_manifest(&cluster, budget));
    // The pool's time limit outlasts its block.
    project.write("main.tf", pools(&["new"]));
    project.apply_fails().shows("after 3s").shows("--no-drain");
    project.write("main.tf", pools(&["old", "new"]));
    assert_eq!(names(&project, POOLS), ["new", "old"]);
    assert_eq!(cordoned(&project, &cluster), 0);
    project.assert_empty_plan();

    project.ok(&format!("{DESTROY_OLD} --no-drain"));
    assert_eq!(names(&project, POOLS), ["new"]);
}

#[test]
fn a_pool_is_deleted_with_a_warning_where_kubernetes_denies_access() {
    for method in ["GET", "PATCH"] {
        let (project, _) = with_two_pools();
        let denial = Fault::new(FaultKind::ServerError { status: 403 });
        project
            .sim
            .add_fault(denial.method(method).path("/api/v1/nodes"));
        project.ok(DESTROY_OLD).shows("without a drain");
        assert_eq!(names(&project, POOLS), ["new"]);
    }
}

#[test]
fn a_pool_that_is_put_back_after_a_killed_drain_is_uncordoned() {
    let (project, cluster) = with_two_pools();
    project.write("main.tf", pools(&["new"]));
    project.kill_at(APPLY, Moment::After, "PATCH /api/v1/nodes");
    assert_eq!(cordoned(&project, &cluster), 1);
    project
        .write("main.tf", pools(&["old", "new"]))
        .run("verify")
        .exits(2);
    project.ok(GENTLE_APPLY);
    assert_eq!(names(&project, POOLS), ["new", "old"]);
    assert_eq!(cordoned(&project, &cluster), 0);
}

#[test]
fn pools_that_go_together_are_no_refuge_for_each_other() {
    let (project, _) = with_two_pools();
    let run = project.write("main.tf", pools(&[])).apply_ok();
    assert!(run.writes.iter().all(|write| write.method == "DELETE"));
    assert_eq!(names(&project, POOLS), [""; 0]);
}
