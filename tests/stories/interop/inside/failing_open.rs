//! When trueup cannot check, Terraform goes on, but never at the cost of a guarantee.

use trueup_sim::{Fault, Foreign};

use super::kills::{CREATE, kill_during};
use super::outcome::{ERROR, WARNING, assert_settled, moves};
use super::setup::{APPLY, add_spare_pool, remove_pool, scaleway, stored_pool};
use crate::harness::Project;

fn give_the_key_to_the_provider_alone(project: &Project) {
    let mut variables = project.sim.environment().into_iter();
    let (name, key) = variables
        .find(|(name, _)| name == "SCW_SECRET_KEY")
        .unwrap();
    project
        .unset_env(&name)
        .env("TEST_PROVIDER_SECRET_KEY", key);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn without_credentials_only_an_unguarded_update_goes_on() {
    let (scene, tofu) = scaleway(r#"labels = { tier = "silver" }"#);
    give_the_key_to_the_provider_alone(&scene);
    tofu.assert_empty_plan();

    for (flags, change) in [("", "big=true"), ("--max-disruption none", "size=1")] {
        let run = tofu.through_with(flags, &format!("{APPLY} -var {change}"));
        run.exits(1).wrote_nothing().shows(ERROR);
    }

    scene.edit("main.tf", "silver", "gold");
    tofu.through(APPLY).exits(0).shows(WARNING);
    assert_eq!(stored_pool(&scene)["labels"]["tier"], "gold");

    scene.edit("main.tf", "gold", "bronze");
    tofu.through_with("--must-check", APPLY)
        .exits(1)
        .shows(ERROR);
    scene
        .env("TRUEUP_MUST_CHECK", 1)
        .edit("main.tf", "bronze", "iron");
    tofu.through(APPLY).exits(1).shows(ERROR);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn without_credentials_pending_work_is_an_error() {
    let (scene, tofu) = scaleway("");
    scene.var("big", true);
    kill_during(&scene, &tofu, &CREATE, 0);
    give_the_key_to_the_provider_alone(&scene);
    // The files match the old pool again, so only the successor is left to deal with.
    scene.var("big", false);
    tofu.through(APPLY).exits(1).wrote_nothing().shows(ERROR);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn without_kubernetes_a_replacement_stops_and_a_delete_goes_on() {
    let (scene, tofu) = scaleway("");
    add_spare_pool(&scene, &tofu);
    scene
        .sim
        .add_fault(Fault::foreign_404(Foreign::Html).path("/api/v1/"));

    let run = tofu.through(&format!("{APPLY} -var big=true"));
    run.exits(1)
        .wrote_nothing()
        .shows(ERROR)
        .shows("--no-drain");
    assert_settled(&scene, &tofu, &["spare small", "web small"]);

    remove_pool(&scene);
    assert_eq!(
        moves(&tofu.through(APPLY).exits(0).shows(WARNING)),
        "delete"
    );
    assert_eq!(scene.inventory(), ["spare small"]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn remote_execution_is_refused() {
    let (scene, tofu) = scaleway("");
    // Nothing listens on this port, so `init` cannot run, and its record is written here.
    let host = "127.0.0.1:9";
    for (kind, block) in [("cloud", "cloud"), ("remote", "backend \"remote\"")] {
        let settings = format!("hostname = {host:?}\norganization = \"shop\"");
        let block = format!("{block} {{\n{settings}\nworkspaces {{ name = \"main\" }}\n}}");
        scene.write("backend.tf", format!("terraform {{\n{block}\n}}"));
        let config = serde_json::json!({ "hostname": host, "organization": "shop" });
        let record =
            serde_json::json!({ "version": 3, "backend": { "type": kind, "config": config } });
        scene.write(".terraform/terraform.tfstate", record.to_string());

        let run = tofu.through(APPLY).exits(1).wrote_nothing();
        let is_ours = run.stderr.contains("trueup") && run.stderr.contains("remote");
        assert!(is_ours, "{run}");
    }
}
