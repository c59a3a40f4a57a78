//! Applying part of a folder: by choice with `-target`, or because instances are not known yet.

use serde_json::json;

use super::{beside_a_cluster, pool, stored_pool};

#[test]
fn a_target_takes_its_dependencies_and_leaves_the_rest() {
    let pools = pool("p", "for_each = toset([\"a\", \"b\"])\nname = each.key")
        + &pool("other", "name = \"other\"");
    let project = beside_a_cluster(&pools);
    let existing = || ["a", "b", "other"].map(|name| stored_pool(&project, name).is_some());
    project.ok("apply -auto-approve -target=google_container_node_pool.p[\"b\"]");
    assert_eq!(existing(), [false, true, false]);
    project.apply_ok();
    assert_eq!(existing(), [true, true, true]);
    project.ok("destroy -auto-approve -target=google_container_node_pool.p");
    assert_eq!(existing(), [false, false, true]);
    project
        .refuses("plan -target=google_container_node_pool.missing")
        .shows("missing");
}

const DEFERRED: &str =
    "count = google_container_cluster.main.endpoint == \"\" ? 0 : 2\nname = \"p${count.index}\"";

#[test]
fn an_unknown_count_is_planned_in_a_further_round_of_the_same_apply() {
    let output = "output \"names\" { value = google_container_node_pool.p[*].name }\n";
    let project = beside_a_cluster(&(pool("p", DEFERRED) + output));
    project
        .plan()
        .shows("google_container_node_pool.p")
        .shows("`count` is not known");
    project.apply_ok();
    assert!(stored_pool(&project, "p0").is_some() && stored_pool(&project, "p1").is_some());
    assert_eq!(project.output("names"), json!(["p0", "p1"]));
    project.assert_empty_plan();
}

#[test]
fn the_further_round_asks_again() {
    let project = beside_a_cluster(&pool("p", DEFERRED));
    project.run_with_input("apply", "yes\nno\n").exits(1);
    project
        .ok("state list")
        .shows("google_container_cluster.main");
    assert!(stored_pool(&project, "p0").is_none());
}

#[test]
fn a_mistake_in_a_deferred_block_is_found_before_the_first_round() {
    let project = beside_a_cluster(&pool("p", &format!("{DEFERRED}\nnode_cuont = 1")));
    project
        .refuses("apply -auto-approve")
        .shows("did you mean `node_count`?");
}
