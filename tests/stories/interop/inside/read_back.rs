//! What happens when the cloud does not hold what was written.

use serde_json::{Value, json};
use trueup_sim::Fault;

use super::outcome::{ERROR, Plan, WARNING};
use super::setup::{
    APPLY, WEB, add_to_pool, scaleway, scaleway_files, scene, stored_pool, with_both_tools,
};
use crate::interop::providers::Provider;
use crate::interop::tofu::{Tofu, Tool};
use crate::replace::scene::SCALEWAY;

const LABELS: &str = r#"labels = { tier = "silver" }"#;

with_both_tools!(an_ignored_update_fails_and_the_state_has_the_truth);
fn an_ignored_update_fails_and_the_state_has_the_truth(tool: Tool) {
    let (scene, tofu) = scene(tool, &SCALEWAY, scaleway_files(LABELS));
    let recorded = || tofu.recorded(WEB)["attributes"]["labels"]["tier"].take();
    scene.sim.add_fault(Fault::ignore_field("labels"));
    scene.edit("main.tf", "silver", "gold");
    tofu.plain(APPLY).exits(0);
    assert_eq!(recorded(), "gold");

    let run = tofu.through(APPLY).exits(1).shows(ERROR);
    assert!(run.stderr.contains("labels"), "{run}");
    run.lacks("Provider produced");
    assert_eq!(stored_pool(&scene)["labels"]["tier"], "silver");
    assert_eq!(recorded(), "silver");

    // A write that is lost only once is repaired.
    scene.sim.clear_faults();
    scene
        .sim
        .add_fault(Fault::ignore_field("labels").method("PUT").times(1));
    tofu.through(APPLY).exits(0);
    assert_eq!(stored_pool(&scene)["labels"]["tier"], "gold");
    tofu.assert_empty_plan();
}

with_both_tools!(a_difference_after_a_create_exits_1_and_taints_nothing);
fn a_difference_after_a_create_exits_1_and_taints_nothing(tool: Tool) {
    let project = scaleway_files(LABELS);
    let tofu = Tofu::init_with(tool, &project, Provider::Test);
    project.sim.add_fault(Fault::ignore_field("labels"));

    let run = tofu.through(APPLY).exits(1).shows("2 added").lacks(ERROR);
    let warnings = run.stdout.split_once("Creation complete").unwrap().1;
    assert!(
        warnings.contains(WARNING) && warnings.contains("labels"),
        "{run}"
    );
    assert_eq!(tofu.recorded(WEB)["status"], Value::Null);

    project.sim.clear_faults();
    Plan::plain(&tofu).does("update", WEB);
    tofu.through(APPLY)
        .exits(0)
        .shows("0 added, 1 changed, 0 destroyed");
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn what_the_plan_does_not_change_is_neither_compared_nor_repaired() {
    let (scene, tofu) = scaleway(&format!(
        "{LABELS}\nlifecycle {{ ignore_changes = [labels] }}"
    ));
    let key = scene.pools().remove(0).0;
    let relabel = |tier: &str| {
        scene
            .sim
            .edit(&key, |pool| pool["labels"] = json!({ "tier": tier }))
    };

    relabel("before-the-plan");
    add_to_pool(&scene, "autohealing = true");
    tofu.through("plan -out=saved").exits(0);
    relabel("after-the-plan");
    tofu.through("apply saved").exits(0);
    let pool = stored_pool(&scene);
    assert_eq!(pool["autohealing"], true);
    assert_eq!(pool["labels"]["tier"], "after-the-plan");
    tofu.assert_empty_plan();
}
