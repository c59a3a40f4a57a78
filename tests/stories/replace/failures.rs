//! A replacement that cannot go on leaves the old pool serving.

use serde_json::json;
use trueup_sim::{Fault, FaultKind, Moment, budget};

use super::scene::{GOOGLE, OVH, SCALEWAY, Scene, TOKEN, Vendor, at_every_vendor, name, steps};

fn blocked(scene: &Scene) {
    scene.add(budget("web", 0));
    scene.var("patience", "2s");
}

fn unblocked(scene: &Scene) {
    scene.add(budget("web", 1));
    scene.var("patience", "10m");
}

at_every_vendor!(a_blocking_budget_stops_the_run_with_nothing_deleted);
fn a_blocking_budget_stops_the_run_with_nothing_deleted(vendor: &'static Vendor) {
    let project = vendor.project();
    project.var("autoscaled", true);
    let scene = Scene::of(vendor, project);
    let old = scene.pools().remove(0).0;
    blocked(&scene);
    let run = (scene.fails(&scene.replacing("")))
        .shows("the disruption budget default/web allows no eviction now")
        .shows("pod default/web-")
        .shows("The disruption budget web needs 2 healthy pods")
        .shows("the old pool is still serving");
    assert!(
        steps(&run).ends_with("update cordon uncordon update"),
        "{run}"
    );
    assert_eq!((scene.cordoned().len(), scene.serving("web")), (0, 2));
    assert!(scene.is_autoscaled(&old));

    unblocked(&scene);
    let run = scene.apply_ok().shows("an earlier run began to replace it");
    assert_eq!(steps(&run).matches("create").count(), 1, "{run}");
    scene.assert_settled(&["web big"]);
}

at_every_vendor!(a_failed_successor_is_made_again);
fn a_failed_successor_is_made_again(vendor: &'static Vendor) {
    let scene = Scene::new(vendor);
    scene
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).times(1));
    let run = scene
        .fails(&scene.replacing(""))
        .shows("the old pool is still serving");
    assert_eq!(steps(&run), "create", "{run}");
    assert_eq!(scene.inventory()[0], "web small");
    scene.ok(&scene.replacing(""));
    scene.assert_settled(&["web big"]);
}

#[test]
fn a_node_that_someone_else_cordoned_stays_cordoned() {
    let scene = Scene::new(&OVH);
    let node = name(&scene.objects("Node")[0]).to_owned();
    let url = format!(
        "{}/kubernetes/{}/api/v1/nodes/{node}",
        scene.sim.url(),
        scene.cluster
    );
    let client = reqwest::blocking::Client::builder()
        .no_proxy()
        .build()
        .unwrap();
    let cordon = (client.patch(url).bearer_auth(TOKEN))
        .header("content-type", "application/merge-patch+json")
        .json(&json!({ "spec": { "unschedulable": true } }));
    assert!(cordon.send().unwrap().status().is_success());
    blocked(&scene);
    assert_eq!(steps(&scene.apply_fails()), "create cordon uncordon");
    assert_eq!(scene.cordoned(), [node]);
}

#[test]
fn a_taint_that_repels_a_workload_stops_the_run_before_the_cordon() {
    let scene = Scene::new(&GOOGLE);
    let taint = "node_config {\n taint {\n key = \"gpu\"\n value = \"yes\"\n effect = \"NO_SCHEDULE\"\n }\n";
    scene.edit("main.tf", "node_config {", taint);
    scene.edit("main.tf", "\"e2-medium\" }", "\"e2-medium\"\n}");
    scene.var("patience", "1s");
    let run = scene
        .fails(&scene.replacing(""))
        .shows("does not tolerate the taint gpu");
    assert_eq!(steps(&run), "create");
}

#[test]
fn putting_the_files_back_drains_the_successor_and_keeps_the_old_pool() {
    let scene = Scene::new(&SCALEWAY);
    let old = scene.pools().remove(0).0;
    let running = scene.spawn(&scene.replacing("--hold 1h"));
    running.wait_for(|run| run.has("holding"));
    running.kill();
    scene.var("big", false);
    let run = scene.apply_ok().shows("keep the pool that is serving");
    assert_eq!(steps(&run), "uncordon cordon evict delete", "{run}");
    assert_eq!(scene.pools()[0].0, old);
    scene.assert_settled(&["web small"]);
}

#[test]
fn a_pool_that_stops_holds_back_the_others_of_its_cluster() {
    let project = OVH.project();
    let each = "for_each = toset([\"api\", \"web\"])\n name = each.key";
    project.edit("main.tf", "name          = var.name", each);
    let scene = Scene::of(&OVH, project);
    scene
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).times(1));
    scene.apply_fails();
    assert_eq!(scene.pools().len(), 3);
    scene.apply_ok();
    scene.assert_settled(&["api big", "web big"]);
}

#[test]
fn destroy_takes_a_half_made_successor_along() {
    let scene = Scene::new(&SCALEWAY);
    scene.kill_at_write("apply -auto-approve", 1, Moment::After);
    assert_eq!(scene.pools().len(), 2);
    scene.ok(&format!("destroy -auto-approve -target={}", SCALEWAY.pool));
    assert_eq!(scene.inventory(), [""; 0]);
    assert_eq!(scene.state().get("successions"), None);
}

at_every_vendor!(a_pool_deleted_by_hand_halfway_is_simply_created);
fn a_pool_deleted_by_hand_halfway_is_simply_created(vendor: &'static Vendor) {
    let scene = Scene::new(vendor);
    // Before its first write a replacement has no successor, and after it one that is deleted too.
    for (moment, big) in [(Moment::Before, true), (Moment::After, false)] {
        scene.var("big", big);
        scene.kill_at_write(&scene.replacing(""), 1, moment);
        scene.sim.finish_operations();
        for (key, _) in scene.pools() {
            scene.sim.delete(&key);
        }
        let run = scene.apply_ok().shows("it was deleted outside trueup");
        assert_eq!(steps(&run), "create", "{run}");
        assert_eq!(
            scene.inventory(),
            [if big { "web big" } else { "web small" }]
        );
        scene.assert_empty_plan();
    }
}

at_every_vendor!(a_successor_takes_the_place_of_a_pool_deleted_by_hand);
fn a_successor_takes_the_place_of_a_pool_deleted_by_hand(vendor: &'static Vendor) {
    let scene = Scene::new(vendor);
    let old = scene.pools().remove(0).0;
    scene.kill_at_write(&scene.replacing(""), 1, Moment::After);
    scene.sim.finish_operations();
    scene.sim.delete(&old);
    let run = scene.apply_ok().shows("the old pool is gone");
    assert_eq!(steps(&run).matches("create").count(), 1, "{run}");
    assert_eq!(scene.inventory(), ["web big"]);
    scene.assert_empty_plan();
}
