//! `prevent_destroy` and `--max-disruption`.

use super::outcome::{ERROR, Plan};
use super::setup::{
    APPLY, PLAN, WEB, add_spare_pool, applied, remove_pool, scaleway, scaleway_files, scene,
    with_both_tools,
};
use crate::harness::Run;
use crate::interop::providers::Provider;
use crate::interop::tofu::{Tofu, Tool};
use crate::replace::scene::SCALEWAY;

const PROTECTION: &str = "lifecycle { prevent_destroy = true }";

#[track_caller]
fn assert_protected(tofu: &Tofu) {
    for run in [tofu.plain(APPLY), tofu.through(APPLY)] {
        run.exits(1).wrote_nothing().shows("prevent_destroy");
    }
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_protected_pool_is_not_replaced() {
    let (scene, tofu) = scaleway(PROTECTION);
    scene.var("big", true);
    assert_protected(&tofu);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn nor_is_one_that_an_override_file_protects_in_a_module() {
    let project = scaleway_files("");
    let (files, variables) = (project.read("main.tf"), project.read("variables.tf"));
    Provider::Test.offer(&project);
    project
        .write("shop/main.tf", files)
        .write("shop/variables.tf", variables);
    project.write("shop/versions.tf", project.read("versions.tf"));
    let protection = format!("resource \"scaleway_k8s_pool\" \"web\" {{\n{PROTECTION}\n}}");
    project.write("shop/override.tf", protection);
    project.write(
        "main.tf",
        r#"resource "scaleway_iam_application" "deployer" { name = "deployer" }
           module "shop" {
             for_each = toset(["eu"])
             source   = "./shop"
             big      = var.big
           }"#,
    );
    let tofu = applied(Tool::OpenTofu, &project, Provider::Test);
    project.var("big", true);
    assert_protected(&tofu);
}

#[track_caller]
fn assert_refused(run: Run) {
    run.exits(1)
        .wrote_nothing()
        .shows(ERROR)
        .shows("--max-disruption");
}

with_both_tools!(max_disruption_counts_resizes_replacements_and_deletes);
fn max_disruption_counts_resizes_replacements_and_deletes(tool: Tool) {
    let (scene, tofu) = scene(tool, &SCALEWAY, scaleway_files(""));
    add_spare_pool(&scene, &tofu);
    let (none, roll) = ("--max-disruption none", "--max-disruption roll");

    tofu.through_with(none, &format!("{PLAN} -var size=3"))
        .exits(2);
    assert_refused(tofu.through_with(none, &format!("{APPLY} -var size=1")));
    tofu.through_with(roll, &format!("{PLAN} -var size=1"))
        .exits(2);

    assert_refused(tofu.through_with(roll, &format!("{APPLY} -var big=true")));
    assert_refused(tofu.through_with(roll, &format!("{APPLY} -replace={WEB}")));
    assert_refused(tofu.through_with(roll, "destroy -auto-approve"));

    remove_pool(&scene);
    scene.env("TRUEUP_MAX_DISRUPTION", "roll");
    assert_refused(tofu.through(PLAN));
    assert_refused(tofu.through(APPLY));
    scene.env("TRUEUP_MAX_DISRUPTION", "replace");
    Plan::through(&tofu, "").does("delete", WEB);
}

/// The tool would run it only for a replacement of its own.
#[test]
#[ignore = "needs cargo xtask interop"]
fn a_pool_with_a_provisioner_is_left_to_the_tool() {
    let (scene, tofu) = scaleway("provisioner \"local-exec\" { command = \"true\" }");
    scene.var("big", true);
    Plan::through(&tofu, "")
        .does("replace", WEB)
        .warns_of("provisioner");
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_destroy_is_not_held_up_by_an_edit_that_it_will_never_make() {
    let (scene, tofu) = scaleway("");
    scene.var("big", true);
    tofu.through_with("--kubeconfig missing", APPLY)
        .exits(1)
        .wrote_nothing();
    tofu.through_with("--kubeconfig missing", "destroy -auto-approve")
        .exits(0);
    assert_eq!(scene.sim.object(&scene.cluster), None);
}
