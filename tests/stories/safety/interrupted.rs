//! Every object that a run made is owned or deleted, whatever is edited before the next run.

use std::time::Duration;

use trueup_sim::{FaultKind, Moment};

use super::blocks::*;
use super::cloud::*;
use crate::harness::Project;

#[test]
fn reverting_a_half_done_cluster_replacement_leaves_one_cluster_with_its_pool() {
    let project = half_moved_cluster();
    converge(&project, &ovh_in("GRA9"));
    let (key, cluster) = only(&project, CLUSTERS);
    assert_eq!(cluster["region"], "GRA9");
    assert!(only(&project, POOLS).0.starts_with(&key));
}

#[test]
fn a_cluster_can_be_replaced_while_its_pool_is_halfway_through_a_replacement() {
    let with = |cni, machine| {
        files![
            scaleway_network("n"),
            scaleway_cluster("c").text("cni", cni).with(CREATE_FIRST),
            scaleway_pool("p")
                .text("node_type", machine)
                .with(SHORT_DELETE),
        ]
    };
    let project = applied(&with("cilium", "DEV1-M"));
    project.write("main.tf", with("cilium", "GP1-S"));
    project.kill_at(APPLY, Moment::After, "DELETE /pools/");
    converge(&project, &with("calico", "GP1-S"));
    assert_eq!(only(&project, CLUSTERS).1["cni"], "calico");
    let pool = only(&project, POOLS).1;
    assert!(name(&pool) == "p" && pool["node_type"] == "gp1_s", "{pool}");
}

/// Beside `others`, the pool `p` and its successor both exist. Also gives the files that ask for that.
fn with_a_successor(others: &str) -> (Project, String) {
    let project = applied(&files![others, scaleway_pool("p")]);
    let bigger = files![others, scaleway_pool("p").text("node_type", "GP1-S")];
    project.write("main.tf", &bigger);
    project.kill_at(APPLY, Moment::Before, "DELETE /pools/");
    (project, bigger)
}

#[test]
fn a_removed_block_leaves_no_successor_unmentioned() {
    let (project, bigger) = with_a_successor(&scaleway());
    let removed = "removed {\nfrom = scaleway_k8s_pool.p\nlifecycle { destroy = false }\n}";
    let run = project
        .write("main.tf", files![scaleway(), removed])
        .run(APPLY);
    assert!(names(&project, POOLS).contains(&"p".to_owned()), "{run}");
    if run.code != Some(0) {
        converge(&project, &bigger);
    }
    for pool in stored(&project, POOLS).values() {
        let is_named = run.has(name(pool)) || run.has(pool["id"].as_str().unwrap());
        assert!(
            name(pool) == "p" || (run.code == Some(0) && is_named),
            "{pool}\n{run}"
        );
    }
}

#[test]
fn deleting_the_block_deletes_the_successor_too() {
    let (project, _) = with_a_successor(&scaleway());
    converge(&project, &scaleway());
    assert_eq!(names(&project, POOLS), [""; 0]);
}

#[test]
fn a_pool_that_is_sent_to_another_cluster_leaves_no_successor_in_the_first() {
    let clusters = files![scaleway(), scaleway_pool("keep"), scaleway_cluster("other")];
    let (project, bigger) = with_a_successor(&clusters);
    let pool = scaleway_pool("p").text("node_type", "GP1-S");
    let pool = pool.set("cluster_id", "scaleway_k8s_cluster.other.id");
    let run = project.write("main.tf", files![clusters, pool]).run(APPLY);
    if run.code != Some(0) {
        run.exits(1).wrote_nothing();
        converge(&project, &bigger);
    }
    assert_eq!(names(&project, POOLS), ["keep", "p"]);
}

#[test]
fn a_killed_create_is_looked_for_in_the_project_that_it_was_sent_to() {
    let project = Project::new(&files![gke_cluster()]);
    project.kill_at(APPLY, Moment::After, "POST /clusters");
    project.env("GOOGLE_PROJECT", "other-project").run(APPLY);
    assert!(only(&project, CLUSTERS).0.contains("/sim-project/"));
    if project.run("destroy -auto-approve").code != Some(0) {
        project.env("GOOGLE_PROJECT", "sim-project").destroy_ok();
    }
    assert_eq!(names(&project, CLUSTERS), [""; 0]);
}

#[test]
fn a_create_that_was_lost_a_month_ago_does_not_claim_a_colleagues_namesake() {
    let project = Project::new(&files![ovh_cluster()]);
    project.kill_at(APPLY, Moment::Before, "POST /kube");
    date_journal(&project, Duration::from_secs(30 * 86_400));
    let colleague = project.neighbour();
    converge(&colleague, &files![ovh_cluster(), ovh_pool()]);
    project.write("main.tf", "").run(APPLY).wrote_nothing();
    colleague.assert_empty_plan();
}

#[test]
fn a_password_whose_change_was_killed_is_sent_again_when_it_is_put_back() {
    let database = scaleway_database().set("password", "var.password");
    let project = Project::new(&files![
        r#"variable "password" { sensitive = true }"#,
        database
    ]);
    project.var("password", "Old-Passw0rd!").apply_ok();
    project.var("password", "New-Passw0rd!");
    project.kill_at(APPLY, Moment::After, "PATCH /users");
    let run = project.var("password", "Old-Passw0rd!").apply_ok();
    let last = run
        .writes
        .last()
        .map(|write| &write.request_body["password"]);
    assert!(last.is_some_and(|sent| sent == "Old-Passw0rd!"), "{run}");
    project.assert_empty_plan();
}

#[test]
fn a_resumed_operation_has_its_resources_timeout() {
    let sized = |nodes: usize| {
        let pool = gke_pool("p").set("node_count", nodes);
        files![gke_cluster(), pool.with(r#"timeouts { update = "2s" }"#)]
    };
    let project = applied(&sized(1));
    project.sim.add_fault(FaultKind::HangOperation);
    project.write("main.tf", sized(2)).apply_fails();
    // With the default timeout this would outlast the harness's patience.
    project.refuses(APPLY);
    project.sim.clear_faults();
    project.sim.release();
    converge(&project, &sized(2));
    assert_eq!(nodes(&project), 2);
}

#[test]
fn an_inline_pool_that_is_renamed_after_its_clusters_create_was_killed_is_deleted() {
    let with_pool = |name: &str| {
        format!(
            r#"resource "google_container_cluster" "c" {{
                 name                = "c"
                 location            = "us-central1-a"
                 deletion_protection = false
                 node_pool {{
                   name       = "{name}"
                   node_count = 1
                 }}
               }}"#
        )
    };
    let project = Project::new(&with_pool("a"));
    project.kill_at(APPLY, Moment::After, "POST /clusters");
    converge(&project, &with_pool("b"));
    assert_eq!(names(&project, POOLS), ["b"]);
}

#[test]
fn a_vanished_cluster_that_is_made_again_is_recognised_after_a_kill() {
    let project = applied(&files![gke_cluster(), gke_pool("p")]);
    assert!(project.sim.delete(&only(&project, CLUSTERS).0));
    project.kill_at(APPLY, Moment::After, "POST /clusters");
    project.apply_ok();
    assert_eq!(names(&project, POOLS), ["p"]);
}

/// Both clusters have their pool, and the old ones are still to be deleted.
fn with_two_of_each() -> Project {
    let project = applied(&ovh_in("GRA9"));
    project.write("main.tf", ovh_in("SBG5"));
    project.kill_at(APPLY, Moment::Before, "DELETE /nodepool/");
    project
}

#[test]
fn a_predecessor_that_is_let_go_is_not_deleted_with_its_cluster() {
    let project = with_two_of_each();
    let cluster = ovh_cluster().text("region", "SBG5").with(CREATE_FIRST);
    let removed =
        "removed {\n from = ovh_cloud_project_kube_nodepool.p\n lifecycle { destroy = false }\n}";
    project
        .write("main.tf", files![cluster, removed])
        .refuses(APPLY)
        .shows("says to keep it");
}

#[test]
fn a_pool_can_be_edited_while_its_clusters_replacement_is_reverted() {
    let project = with_two_of_each();
    converge(&project, &ovh_in("GRA9").replace("b3-8", "b3-16"));
    assert_eq!(only(&project, CLUSTERS).1["region"], "GRA9");
    assert_eq!(only(&project, POOLS).1["flavor"], "b3-16");
}
