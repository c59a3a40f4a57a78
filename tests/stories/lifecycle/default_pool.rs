//! `remove_default_node_pool` holds even where `ignore_changes` takes in `node_pool`.

use trueup_sim::Fault;

use super::files::{applied, cluster, pool, pools};
use crate::harness::Project;

const IGNORE_POOLS: &str = "lifecycle { ignore_changes = [node_pool] }";

#[test]
fn turning_it_on_later_deletes_the_default_pool() {
    let lines = format!("remove_default_node_pool = false\n{IGNORE_POOLS}");
    let project = applied(&[&cluster("main", &lines), &pool("web", "")]);
    project
        .edit("main.tf", "pool = false", "pool = true")
        .apply_ok();
    assert_eq!(pools(&project), ["main/web"]);
    project.assert_empty_plan();
}

#[test]
fn a_create_that_failed_halfway_still_loses_its_default_pool() {
    let lines = format!(
        "remove_default_node_pool = true\nresource_labels = {{ a = \"b\" }}\n{IGNORE_POOLS}"
    );
    let project = Project::new(&(cluster("main", &lines) + &pool("web", "")));
    project.sim.add_fault(Fault::ignore_field("resourceLabels"));
    project.apply_fails();
    assert_eq!(pools(&project), ["main/default-pool"]);
    project.sim.clear_faults();
    project.apply_ok();
    assert_eq!(pools(&project), ["main/web"]);
}
