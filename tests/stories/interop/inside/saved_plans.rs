//! Plans that are saved by one run and applied by another.

use trueup_sim::Fault;

use super::kills::forget_the_journal;
use super::outcome::{ERROR, assert_settled, moves};
use super::setup::{remove_pool, scaleway, scaleway_files, scene, stored_pool, with_both_tools};
use crate::interop::tofu::Tool;
use crate::replace::scene::{HOP, SCALEWAY};

with_both_tools!(a_replacement_saved_through_trueup_is_applied_only_through_it);
fn a_replacement_saved_through_trueup_is_applied_only_through_it(tool: Tool) {
    let (scene, tofu) = scene(tool, &SCALEWAY, scaleway_files(""));
    scene.var("big", true);
    tofu.through("plan -out=saved").exits(0).wrote_nothing();
    let state = scene.read("terraform.tfstate");
    tofu.plain("apply saved").exits(1).wrote_nothing();

    // That run may have written the state, which would make the plan stale.
    scene.write("terraform.tfstate", state);
    // In CI, only the plan file goes from one job to the next.
    forget_the_journal(&scene);
    let run = tofu.through("apply saved").exits(0);
    assert_eq!(moves(&run), [HOP, HOP].join(" "), "{run}");
    assert_settled(&scene, &tofu, &["web big"]);
}

with_both_tools!(a_plan_saved_without_trueup_is_applied_as_it_is_and_read_back);
fn a_plan_saved_without_trueup_is_applied_as_it_is_and_read_back(tool: Tool) {
    let lines = "labels = { tier = \"silver\" }\ntags = [\"a\", \"b\"]";
    let (scene, tofu) = scene(tool, &SCALEWAY, scaleway_files(lines));
    let apply_plain_plan = || {
        tofu.plain("plan -out=saved").exits(0);
        tofu.through("apply saved").lacks("Provider produced")
    };

    scene.var("big", true);
    assert_eq!(moves(&apply_plain_plan().exits(0)), "delete create");
    assert_eq!(scene.inventory(), ["web big"]);

    // trueup's own plan would have had nothing to do here.
    scene.edit("main.tf", r#"["a", "b"]"#, r#"["b", "a"]"#);
    apply_plain_plan().exits(0).shows("1 changed");
    tofu.assert_empty_plan();

    scene.sim.add_fault(Fault::ignore_field("labels"));
    scene.edit("main.tf", "silver", "gold");
    apply_plain_plan().exits(1).shows(ERROR).shows("labels");
    assert_eq!(stored_pool(&scene)["labels"]["tier"], "silver");
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_plan_saved_without_trueup_does_not_escape_max_disruption() {
    let (scene, tofu) = scaleway("");
    remove_pool(&scene);
    tofu.plain("plan -out=saved").exits(0);
    let run = tofu.through_with("--max-disruption roll", "apply saved");
    run.exits(1).wrote_nothing().shows("--max-disruption");

    tofu.plain("plan -out=saved").exits(0);
    tofu.through_with("--max-disruption replace", "apply saved")
        .exits(0);
    assert_eq!(scene.inventory(), [""; 0]);
}
