//! A pool has a size in each zone, which its limits and its count apply to.

use serde_json::json;

use super::fixtures::*;
use crate::harness::Project;

const ZONES: &str = r#"node_locations = ["us-central1-a", "us-central1-b", "us-central1-c"]"#;

fn in_three_zones(lines: &str) -> String {
    cluster("initial_node_count = 1\nremove_default_node_pool = true")
        + &pool("web", &format!("{ZONES}\n{lines}"))
}

fn per_zone(least: u64, most: u64) -> String {
    format!("autoscaling {{\n min_node_count = {least}\n max_node_count = {most}\n}}")
}

fn in_total(least: u64, most: u64) -> String {
    format!("autoscaling {{\n total_min_node_count = {least}\n total_max_node_count = {most}\n}}")
}

/// A pool that the autoscaler has brought to these sizes.
fn scaled_to(sizes: [u64; 3]) -> Project {
    let project = applied(&in_three_zones(&per_zone(0, 6)));
    scale_zones(&project, "web", &sizes);
    project
}

#[test]
fn a_raised_minimum_never_shrinks_the_busiest_zone() {
    let project = scaled_to([5, 0, 0]);
    project.write("main.tf", in_three_zones(&per_zone(2, 6)));
    let run = project.ok("apply -auto-approve --max-disruption none");
    run.shows("5 in us-central1-a, 0 in us-central1-b");
    assert_eq!(sizes(&project, "web"), [5, 0, 0]);
    assert_eq!(
        stored_pool(&project, "web")["autoscaling"]["minNodeCount"],
        2
    );
    project.assert_empty_plan();
}

#[test]
fn a_minimum_above_every_zone_raises_them_all() {
    let project = scaled_to([2, 0, 1]);
    converge(project.write("main.tf", in_three_zones(&per_zone(2, 6))));
    assert_eq!(sizes(&project, "web"), [2, 2, 2]);
}

#[test]
fn total_limits_move_the_size_as_limits_for_a_zone_do() {
    let project = scaled_to([1, 0, 1]);
    converge(project.write("main.tf", in_three_zones(&in_total(5, 12))));
    assert_eq!(sizes(&project, "web"), [2, 2, 2]);
    converge(project.write("main.tf", in_three_zones(&in_total(0, 4))));
    assert_eq!(sizes(&project, "web"), [1, 1, 1]);
}

#[test]
fn a_count_holds_for_each_zone_and_not_for_their_mean() {
    let project = applied(&in_three_zones("node_count = 2"));
    scale_zones(&project, "web", &[4, 1, 1]);
    project.run("verify").exits(2);
    project.plan().shows("4 in us-central1-a");
    project.refuses("apply -auto-approve --max-disruption none");
    converge(&project);
    assert_eq!(sizes(&project, "web"), [2, 2, 2]);
}

#[test]
fn an_autoscaled_pool_starts_at_its_minimum() {
    let project = applied(&in_three_zones(&per_zone(2, 6)));
    assert_eq!(sizes(&project, "web"), [2, 2, 2]);

    let project = applied(&in_three_zones(&in_total(4, 9)));
    assert_eq!(sizes(&project, "web"), [2, 2, 2]);

    let inline = format!("node_pool {{\n name = \"only\"\n{}\n}}", per_zone(1, 3));
    assert_eq!(size(&applied(&cluster(&inline)), "only"), 1);
}

#[test]
fn a_starting_count_below_the_minimum_is_kept_with_a_warning() {
    let lines = format!("initial_node_count = 1\n{}", per_zone(2, 6));
    let project = Project::new(&in_three_zones(&lines));
    converge(&project).shows("starts below its min_node_count");
    assert_eq!(sizes(&project, "web"), [1, 1, 1]);
}

#[test]
fn an_expression_can_read_each_zones_size() {
    let project = scaled_to([3, 0, 1]);
    let output = "output \"sizes\" { value = google_container_node_pool.web.node_count_by_zone }";
    project.write("output.tf", output).apply_ok();
    assert_eq!(
        project.output("sizes"),
        json!({"us-central1-a": 3, "us-central1-b": 0, "us-central1-c": 1})
    );
}

#[test]
fn a_successor_has_room_for_the_busiest_zone() {
    let project = scaled_to([4, 0, 1]);
    converge(project.edit(
        "main.tf",
        "autoscaling {",
        "node_config { preemptible = true }\nautoscaling {",
    ));
    assert_eq!(stored_pool(&project, "web")["config"]["preemptible"], true);
    assert_eq!(sizes(&project, "web"), [4, 4, 4]);
}

#[test]
fn a_queued_pool_is_replaced_with_its_autoscaler_on() {
    let project = applied(&with_web(
        r#"initial_node_count = 0
        queued_provisioning { enabled = true }
        autoscaling { max_node_count = 3 }
        node_config {
          preemptible = false
          reservation_affinity { consume_reservation_type = "NO_RESERVATION" }
        }"#,
    ));
    let run = change(&project, "preemptible = false", "preemptible = true");
    assert!(
        writes(&run).iter().all(|write| !write.contains(":set")),
        "{run}"
    );
    assert_eq!(stored_pool(&project, "web")["config"]["preemptible"], true);
}

#[test]
fn the_plan_warns_of_a_successor_that_starts_above_the_total_maximum() {
    let limits = in_total(0, 6);
    let project = applied(&in_three_zones(&limits));
    project.write(
        "main.tf",
        in_three_zones(&format!("{limits}\nnode_config {{ spot = true }}")),
    );
    scale_zones(&project, "web", &[2, 0, 1]);
    project.plan().lacks("total maximum");
    scale_zones(&project, "web", &[5, 0, 1]);
    converge(&project).shows("starts with 15 nodes, above its total maximum of 6");
    assert_eq!(sizes(&project, "web"), [5, 5, 5]);
}
