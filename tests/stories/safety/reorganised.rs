//! Moving a pool about in the files loses neither the pool nor its pods.

use super::blocks::*;
use super::cloud::*;

#[test]
fn a_pool_whose_key_changes_is_drained_into_the_new_one() {
    let keyed = |key: &str| {
        let pool = gke_pool("p").set("for_each", format!("toset([\"{key}\"])"));
        files![
            gke_cluster(),
            pool.set("name", "each.key").set("node_count", 2)
        ]
    };
    let project = applied(&keyed("blue"));
    let cluster = only(&project, CLUSTERS).0;
    assert!(!project.sim.kubernetes_objects(&cluster, "Pod").is_empty());
    converge(&project, &keyed("green"));
    assert_eq!(names(&project, POOLS), ["green"]);
    assert_eq!(project.sim.lost_pods(&cluster), [""; 0]);
}

#[test]
fn a_moved_block_keeps_a_pool_that_is_taken_out_of_its_cluster_block() {
    let bare = gke_cluster()
        .set("initial_node_count", "null")
        .set("remove_default_node_pool", "null");
    let project = applied(&files![
        bare.with("node_pool {\nname = \"p\"\nnode_count = 2\n}")
    ]);
    let moved = r#"moved {
        from = google_container_cluster.c.node_pool["p"]
        to   = google_container_node_pool.p
    }"#;
    let pool = gke_pool("p").set("node_count", 2);
    project.write("main.tf", files![gke_cluster(), pool, moved]);
    project.apply_ok().wrote_nothing();
    project.assert_empty_plan();
    project
        .ok("state list")
        .shows("google_container_node_pool.p")
        .lacks("node_pool[");
    assert_eq!(nodes(&project), 2);
}
