//! Replacements that stay Terraform's own, with a drain before their delete.

use super::outcome::{Plan, assert_settled, moves};
use super::setup::{APPLY, WEB, add_spare_pool, add_to_pool, scaleway, scene};
use crate::interop::tofu::{Tofu, Tool};
use crate::replace::dependents::{assert_admits_exactly_the_nodes, with_database};
use crate::replace::scene::{SCALEWAY, Scene};

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_new_name_lets_terraform_update_dependents_between_the_two_pools() {
    let project = with_database();
    add_to_pool(&project, "lifecycle { create_before_destroy = true }");
    let (scene, tofu) = scene(Tool::OpenTofu, &SCALEWAY, project);
    scene.var("big", true).var("name", "front");

    Plan::through(&tofu, "").does("replace", WEB);
    let run = tofu.through(APPLY).exits(0);
    assert_eq!(moves(&run), "create admit cordon evict delete", "{run}");
    assert_admits_exactly_the_nodes(&scene);
    assert_settled(&scene, &tofu, &["front big"]);
}

#[track_caller]
fn assert_deletes_first_after_a_drain(scene: &Scene, tofu: &Tofu, arguments: &str) {
    Plan::through(tofu, arguments).does("replace", WEB);
    let run = tofu.through(&format!("{APPLY} {arguments}")).exits(0);
    let run = run.shows("The delete comes first").lacks("1. Create");
    assert_eq!(moves(&run), "cordon evict delete create", "{run}");
    assert_eq!(scene.sim.lost_pods(&scene.cluster), [""; 0]);
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_name_that_is_not_known_yet_is_not_taken_for_the_same() {
    let (scene, tofu) = scaleway("");
    add_spare_pool(&scene, &tofu);
    scene.write(
        "name.tf",
        "resource \"terraform_data\" \"name\" { input = var.name }",
    );
    scene.edit("main.tf", "= var.name", "= terraform_data.name.output");
    scene.var("big", true);
    assert_deletes_first_after_a_drain(&scene, &tofu, "");
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn the_replace_option() {
    let (scene, tofu) = scaleway("");
    add_spare_pool(&scene, &tofu);
    // The provider asks for a replacement too, which trueup would otherwise turn into an update.
    scene.var("big", true);
    assert_deletes_first_after_a_drain(&scene, &tofu, &format!("-replace={WEB}"));
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn replace_triggered_by() {
    let (scene, tofu) = scaleway("");
    scene.write(
        "trigger.tf",
        "resource \"terraform_data\" \"trigger\" { input = 1 }",
    );
    add_spare_pool(&scene, &tofu);
    add_to_pool(
        &scene,
        "lifecycle { replace_triggered_by = [terraform_data.trigger] }",
    );
    scene.edit("trigger.tf", "1", "2");
    assert_deletes_first_after_a_drain(&scene, &tofu, "");
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_tainted_pool() {
    let (scene, tofu) = scaleway("");
    add_spare_pool(&scene, &tofu);
    tofu.through(&format!("taint {WEB}")).exits(0);
    assert_deletes_first_after_a_drain(&scene, &tofu, "");
}
