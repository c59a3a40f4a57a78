//! A GKE pool's size is in Compute Engine, which may not answer when GKE does.

use serde_json::json;
use trueup_sim::{Fault, Foreign, Junk};

use super::scene::{Scene, path_end};
use crate::survival::clouds::Cloud;

fn groups(scene: &Scene) -> Vec<String> {
    let keys = scene.project.sim.objects("google/").into_keys();
    keys.filter(|key| key.contains("/instanceGroupManagers/"))
        .collect()
}

#[test]
fn a_group_that_cannot_be_read_is_not_zero_nodes() {
    let scene = Scene::applied(Cloud::Google, &["web"]);
    let foreign = Foreign::ALL.map(Fault::foreign_404);
    let junk = [Junk::EmptyObject, Junk::OtherObject].map(Fault::junk);
    for fault in foreign.into_iter().chain(junk) {
        scene.project.sim.add_fault(fault.path("/compute/"));
        let run = scene.misled("apply -auto-approve").exits(1);
        run.wrote_nothing().shows("instanceGroupManagers");
    }

    let missing = json!({"error": {"code": 404, "message": "The resource was not found"}});
    let group = groups(&scene).remove(0);
    let group = path_end(&group);
    scene.project.sim.add_fault(Fault::short_list(&group[1..]));
    let proxy = scene.behind_proxy(group, 404, missing);
    let run = scene.project.refuses("apply -auto-approve");
    run.shows("its size is not known");
    drop(proxy);
    scene.project.sim.clear_faults();
    scene.assert_intact();
}

#[test]
fn a_group_that_a_list_leaves_out_is_read_alone() {
    let scene = Scene::applied(Cloud::Google, &["a", "b", "c"]);
    let group = groups(&scene).remove(0);
    let short = Fault::short_list(&path_end(&group)[1..]);
    let empty = Fault::junk(Junk::EmptyObject).path_end("/instanceGroupManagers");
    for fault in [short, empty] {
        scene.project.sim.add_fault(fault);
        scene.misled("plan -detailed-exitcode").exits(0);
    }
}

#[test]
fn a_plan_goes_on_when_it_cannot_list_the_groups_ahead() {
    let scene = Scene::applied(Cloud::Google, &["web"]);
    let refusal = json!({"error": {"code": 403, "message": "Required 'list' permission"}});
    let _proxy = scene.behind_proxy("/instanceGroupManagers", 403, refusal);
    scene.project.assert_empty_plan();
    let resize = |group: &mut serde_json::Value| group["targetSize"] = json!(7);
    assert!(scene.project.sim.edit(&groups(&scene)[0], resize));
    scene.project.plan().shows("7 → ");
}
