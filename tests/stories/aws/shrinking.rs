//! A smaller group. EKS would end nodes whatever their budgets say, so trueup drains the ones that go.

use serde_json::json;
use trueup_sim::{Moment, budget, deployment};

use super::fixture::{APPLY, GROUP, IGNORE_SIZE, calls, group, stored};
use crate::beside::layouts::{resource, state};
use crate::replace::scene::{AWS, Scene, steps};

/// Four nodes, each with pods of a workload that has a budget.
fn crowded(lines: &str) -> Scene {
    let project = AWS.project();
    project.var("size", 4);
    let timeouts = format!("{lines}\ntimeouts {{ update = var.patience }}");
    project.edit("main.tf", "timeouts { delete = var.patience }", &timeouts);
    let scene = Scene::of(&AWS, project);
    scene.var("big", false);
    scene.add(deployment("shop", 8));
    scene.add(budget("shop", 2));
    scene
}

#[track_caller]
fn assert_moved(scene: &Scene, nodes: usize) {
    assert_eq!(stored(scene, GROUP)["scalingConfig"]["desiredSize"], nodes);
    assert_eq!(scene.sim.nodes(&scene.cluster).len(), nodes);
    assert_eq!(scene.sim.lost_pods(&scene.cluster), [""; 0]);
    assert_eq!(scene.cordoned(), [""; 0]);
    assert_eq!(scene.serving("shop"), 8);
    scene.assert_empty_plan();
}

#[test]
fn the_nodes_that_go_are_drained_first() {
    let scene = crowded("");
    scene.var("size", 2);
    scene.plan().shows("2 nodes removed");
    assert_eq!(steps(&scene.apply_ok()), "cordon evict terminate");
    assert_moved(&scene, 2);
    let nodes = scene.sim.nodes(&scene.cluster);
    assert_ne!(nodes[0].zone, nodes[1].zone);
}

#[test]
fn without_the_drain_pods_are_lost() {
    let scene = crowded("");
    scene.var("size", 2);
    assert_eq!(
        steps(&scene.ok("apply -auto-approve --no-drain")),
        "terminate"
    );
    assert!(!scene.sim.lost_pods(&scene.cluster).is_empty());
}

#[test]
fn a_budget_that_blocks_leaves_every_node_at_work() {
    let scene = crowded("");
    scene.add(budget("shop", 0));
    scene.var("size", 2).var("patience", "2s");
    let run = scene
        .apply_fails()
        .shows("cannot be evicted")
        .shows("--no-drain");
    assert_eq!(calls(&run), [""; 0]);
    scene.var("size", 4);
    assert_moved(&scene, 4);
}

#[test]
fn the_minimum_is_lowered_before_and_the_maximum_after() {
    let scene = crowded("");
    scene
        .edit("main.tf", "min_size     = 1", "min_size     = 4")
        .apply_ok();
    scene.edit("main.tf", "min_size     = 4", "min_size     = 1");
    scene
        .edit("main.tf", "max_size     = 5", "max_size     = 3")
        .var("size", 3);
    assert_eq!(
        calls(&scene.apply_ok()),
        ["update-config", "autoscaling", "update-config"]
    );
    assert_moved(&scene, 3);
}

#[test]
fn a_lower_maximum_drains_although_the_size_is_ignored() {
    let scene = crowded(IGNORE_SIZE);
    scene.edit("main.tf", "max_size     = 5", "max_size     = 2");
    assert_eq!(steps(&scene.apply_ok()), "cordon evict terminate update");
    assert_moved(&scene, 2);
}

#[test]
fn a_shrink_meets_the_limit_on_disruption() {
    let scene = crowded("");
    scene.var("size", 3);
    scene
        .refuses("apply -auto-approve --max-disruption none")
        .shows("--max-disruption");
}

#[test]
fn a_killed_shrink_is_finished_or_taken_back() {
    for write in ["PATCH /nodes/", "POST /eviction", "POST /autoscaling"] {
        for size in [2, 4] {
            let scene = crowded("");
            scene.var("size", 2).kill_at(APPLY, Moment::After, write);
            scene.var("size", size).apply_ok();
            assert_moved(&scene, size);
        }
    }
}

const BESIDE: &str = "apply -auto-approve --tfstate tf.json";

/// As if Terraform had made it all, and a shrink to two nodes was killed after this write.
fn killed_beside_terraform(write: &str) -> Scene {
    let scene = crowded("");
    let group = json!({ "cluster_name": "main", "node_group_name": "web" });
    let resources = [
        resource("aws_eks_cluster.main", json!({ "name": "main" })),
        resource("aws_eks_node_group.web", group),
    ];
    scene.write("tf.json", state(&resources));
    std::fs::remove_file(scene.path("trueup.state.json")).unwrap();
    scene.var("size", 2).kill_at(BESIDE, Moment::After, write);
    assert!(!scene.cordoned().is_empty());
    scene
}

#[test]
fn a_killed_shrink_of_terraforms_group_is_finished_or_taken_back() {
    for write in ["PATCH /nodes/", "POST /autoscaling"] {
        for size in [2, 4] {
            let scene = killed_beside_terraform(write);
            scene.var("size", size).ok(BESIDE);
            assert_eq!(stored(&scene, GROUP)["scalingConfig"]["desiredSize"], size);
            assert_eq!(scene.cordoned(), [""; 0]);
            assert_eq!(scene.sim.lost_pods(&scene.cluster), [""; 0]);
            scene.ok(BESIDE).wrote_nothing();
            let state = scene.state();
            assert_eq!(state["objects"], json!({}));
            assert!(state["successions"].is_null());
        }
    }
}

#[test]
fn a_shrink_of_terraforms_group_may_be_killed_twice() {
    let scene = killed_beside_terraform("PATCH /nodes/");
    scene.kill_at(BESIDE, Moment::After, "POST /eviction");
    assert!(!scene.cordoned().is_empty());
    scene.var("size", 4).ok(BESIDE);
    assert_eq!(scene.cordoned(), [""; 0]);
}

#[test]
fn a_killed_shrink_is_no_leave_to_replace_terraforms_group() {
    let scene = killed_beside_terraform("PATCH /nodes/");
    let run = scene.var("size", 4).var("big", true).fails(BESIDE);
    assert_eq!(calls(&run.shows("stays Terraform's")), [""; 0]);
    assert_eq!(scene.inventory(), ["web small"]);
    assert_eq!(scene.cordoned(), [""; 0]);
}

#[test]
fn the_last_nodes_of_a_cluster_go_as_they_are() {
    let scene = crowded("");
    scene
        .edit("main.tf", "min_size     = 1", "min_size     = 0")
        .var("size", 0);
    assert_eq!(steps(&scene.apply_ok()), "update terminate");
    assert_eq!(scene.sim.nodes(&scene.cluster).len(), 0);
}

#[test]
fn with_no_auto_scaling_group_to_read_the_plan_warns_and_eks_chooses() {
    let scene = crowded("");
    scene
        .sim
        .edit(GROUP, |group| group["resources"] = json!({}));
    scene.var("size", 3);
    let run = scene.apply_ok().shows("EKS picks the nodes that go");
    assert_eq!(steps(&run), "update");
    assert_eq!(scene.sim.nodes(&scene.cluster).len(), 3);
}

/// Declares the group `green`, whose block has these further lines.
fn declare_green(scene: &Scene, size: usize, lines: &str) {
    let green = group("green", lines).replace("min_size = 1", "min_size = 0");
    let size = format!("desired_size = {size}");
    scene.write("green.tf", green.replace("desired_size = 2", &size));
}

fn declare_web_empty(scene: &Scene) {
    scene
        .edit("main.tf", "min_size     = 1", "min_size     = 0")
        .var("size", 0);
}

#[test]
fn a_group_that_the_same_apply_creates_or_enlarges_takes_the_pods() {
    // By the files alone, `web` would go first.
    let after_web = "depends_on = [aws_eks_node_group.web]";
    for (is_there, flags) in [(false, ""), (true, ""), (false, "--pools-at-once 1")] {
        let scene = crowded("");
        if is_there {
            declare_green(&scene, 0, after_web);
            scene.apply_ok();
        }
        declare_green(&scene, 4, after_web);
        declare_web_empty(&scene);
        let run = scene.ok(&format!("{APPLY} {flags}"));
        assert!(steps(&run).ends_with("cordon evict terminate"), "{run}");
        assert_eq!(stored(&scene, GROUP)["scalingConfig"]["desiredSize"], 0);
        assert_eq!(scene.sim.lost_pods(&scene.cluster), [""; 0]);
        assert_eq!(scene.serving("shop"), 8);
        scene.assert_empty_plan();
    }
}

#[test]
fn nothing_shrinks_if_the_group_that_was_to_take_the_pods_fails() {
    let scene = crowded("");
    declare_green(&scene, 4, "");
    scene.edit(
        "green.tf",
        "arn:aws:iam::123456789012:role/nodes",
        "no-role",
    );
    declare_web_empty(&scene);
    let run = scene.apply_fails();
    assert!(run.writes.iter().any(|it| it.status == 400), "{run}");
    assert_eq!(calls(&run), [""; 0]);
    assert_eq!(scene.sim.nodes(&scene.cluster).len(), 4);
}

#[test]
fn groups_that_are_emptied_together_do_not_wait_for_each_other() {
    let scene = crowded("");
    let patience = "timeouts { update = var.patience }";
    declare_green(&scene, 2, patience);
    scene.apply_ok();
    declare_green(&scene, 0, patience);
    declare_web_empty(&scene);
    let run = scene.var("patience", "30s").apply_ok();
    assert!(!steps(&run).contains("cordon"), "{run}");
    assert_eq!(scene.sim.nodes(&scene.cluster).len(), 0);
}
