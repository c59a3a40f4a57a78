//! The cloud does not do as it is told, or someone else is at work in it.

use serde_json::json;
use trueup_sim::{Fault, FaultKind};

use super::fixtures::*;

const LABELLED: &str = "node_count = 1\nnode_config {\n labels = { team = \"a\" }\n}";

#[test]
fn a_write_that_is_ignored_fails_the_apply_and_is_planned_again() {
    let project = applied(&with_web(LABELLED));
    project.sim.add_fault(Fault::ignore_field("config.labels"));
    project.edit("main.tf", "\"a\"", "\"b\"");
    project
        .apply_fails()
        .shows("google_container_node_pool.web")
        .shows("node_config.labels");
    project.plan().shows("node_config.labels");

    project.sim.clear_faults();
    converge(&project);
    assert_eq!(
        stored_pool(&project, "web")["config"]["labels"],
        json!({"team": "b"})
    );
}

#[test]
fn someone_elses_operation_is_waited_for() {
    let project = applied(&with_web(LABELLED));
    project.sim.add_fault(Fault::new(FaultKind::Busy).times(2));
    let run = change(&project, "\"a\"", "\"b\"");
    let statuses: Vec<_> = run.writes.iter().map(|write| write.status).collect();
    assert_eq!(statuses, [400, 400, 200]);
}

#[test]
fn pools_and_their_cluster_change_together_without_a_refusal() {
    let pools: String = (1..=8)
        .map(|number| pool(&format!("p{number}"), LABELLED))
        .collect();
    let project =
        applied(&(cluster("initial_node_count = 1\nresource_labels = { team = \"a\" }") + &pools));
    let run = change(&project, "\"a\"", "\"b\"");
    assert_eq!((run.writes.len(), writes(&run).len()), (9, 9));
}

#[test]
fn a_pool_that_was_deleted_in_the_console_is_the_only_thing_made_again() {
    let project = applied(&(with_web(LABELLED) + &pool("other", LABELLED)));
    assert!(project.sim.delete(&pool_key("web")));
    assert_eq!(writes(&converge(&project)), ["POST /main/nodePools"]);
    assert_eq!(
        stored_pool(&project, "web")["config"]["labels"],
        json!({"team": "a"})
    );
}

#[test]
fn a_version_that_gke_has_raised_is_left_alone() {
    let project = applied(&with_web("version = \"1.31.6-gke.1064000\""));
    project.sim.edit(&pool_key("web"), |pool| {
        pool["version"] = "1.32.4-gke.1415000".into()
    });
    project.assert_empty_plan().shows("ahead");
}

#[test]
fn a_pool_in_error_after_a_stock_out_is_shown_and_can_be_deleted() {
    let project = applied(&cluster("initial_node_count = 1"));
    project
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).times(1));
    project
        .write("main.tf", with_web(LABELLED))
        .apply_fails()
        .shows("GCE_STOCKOUT");
    assert_eq!(pool_names(&project), ["default-pool", "web"]);
    project.run("plan").shows("GCE_STOCKOUT");

    converge(project.write("main.tf", cluster("initial_node_count = 1")));
    assert_eq!(pool_names(&project), ["default-pool"]);
}

#[test]
fn a_create_whose_reply_is_lost_makes_one_pool() {
    let project = applied(&cluster("initial_node_count = 1"));
    project
        .sim
        .add_fault(Fault::new(FaultKind::LostReply).times(1));
    project.write(
        "main.tf",
        with_web(LABELLED).replace("name    = \"web\"", ""),
    );
    project.run("apply -auto-approve");
    converge(&project);
    assert_eq!(pool_names(&project).len(), 2);
}
