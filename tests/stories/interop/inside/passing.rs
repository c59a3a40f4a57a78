//! What is none of trueup's business behaves as it does with the plain tool.

use std::fs;

use serde_json::{Value, json};
use trueup_sim::{Fault, FaultKind};

use super::outcome::{assert_cleaned_up, assert_settled, messages, paths_under};
use super::setup::{
    APPLY, PLAN, WEB, scaleway, scaleway_files, scene, stored_pool, with_both_tools,
};
use crate::harness::{Project, Running};
use crate::interop::providers::Provider;
use crate::interop::tofu::{Tofu, Tool};
use crate::replace::scene::{SCALEWAY, Scene};

const MIXED: &str = r#"
provider "scaleway" {
  alias  = "amsterdam"
  region = "nl-ams"
}
resource "random_pet" "name" {}
resource "scaleway_iam_application" "deployer" {
  name = random_pet.name.id
}
resource "scaleway_k8s_cluster" "paris" {
  name    = random_pet.name.id
  version = "1.32"
  cni     = "cilium"
}
resource "scaleway_k8s_cluster" "amsterdam" {
  provider = scaleway.amsterdam
  name     = "amsterdam"
  version  = "1.32"
  cni      = "cilium"
}
output "regions" {
  value = [
    provider::scaleway::region_from_id(scaleway_k8s_cluster.paris.id),
    provider::scaleway::region_from_id(scaleway_k8s_cluster.amsterdam.id),
  ]
}
"#;

with_both_tools!(other_types_aliases_and_functions);
fn other_types_aliases_and_functions(tool: Tool) {
    let project = Project::new(MIXED);
    let tofu = Tofu::before_init(tool, &project, Provider::Test);
    tofu.through(&format!("init {}", tofu.plugin_flags))
        .exits(0);
    let lock_file = project.read(".terraform.lock.hcl");
    assert!(lock_file.contains("scaleway/scaleway"), "{lock_file}");

    tofu.plain("plan -out=plain").exits(0);
    tofu.through("plan -out=through").exits(0);
    let changes = |file| {
        tofu.through(&format!("show -json {file}")).exits(0).json()["resource_changes"].take()
    };
    assert_eq!(changes("through").as_array().unwrap().len(), 4);
    assert_eq!(changes("through"), changes("plain"));
    let schemas = "providers schema -json";
    assert_eq!(
        tofu.through(schemas).exits(0).json(),
        tofu.plain(schemas).json()
    );

    let before = paths_under(&project.path(".."));
    let applied = tofu.through("apply -auto-approve -json").exits(0);
    assert!(
        messages(&applied)
            .iter()
            .any(|it| it["changes"]["add"] == 4 && it["changes"]["operation"] == "apply")
    );
    let regions = tofu.through("output -json regions").exits(0).json();
    assert_eq!(regions, json!(["fr-par", "nl-ams"]));
    let name = tofu.recorded("random_pet.name")["attributes"]["id"].take();
    let application = tofu.recorded("scaleway_iam_application.deployer");
    assert_eq!(application["attributes"]["name"], name);
    for (region, name) in [("fr-par", name), ("nl-ams", "amsterdam".into())] {
        let mut objects = project.sim.objects(&format!("scaleway/{region}/clusters/"));
        assert_eq!(objects.pop_first().unwrap().1["name"], name);
    }

    let mut added = paths_under(&project.path(".."));
    added.retain(|path| !before.contains(path));
    assert_eq!(added, [project.path("../files/terraform.tfstate")]);
    assert_eq!(project.read(".terraform.lock.hcl"), lock_file);
    assert!(!project.read("terraform.tfstate").contains("trueup"));
    assert_cleaned_up(&project);
    tofu.assert_empty_plan();
}

with_both_tools!(imports);
fn imports(tool: Tool) {
    let (scene, tofu) = scene(tool, &SCALEWAY, scaleway_files(""));
    // An import knows neither the user's spelling nor what is never sent.
    scene.edit("main.tf", "DEV1-M", "dev1_m");
    scene.edit("main.tf", "timeouts { delete = var.patience }", "");
    scene.edit("main.tf", "autoscaling = var.autoscaled", "");
    let id = tofu.recorded(WEB)["attributes"]["id"].take();
    let forget = || {
        tofu.through(&format!("state rm {WEB}"))
            .exits(0)
            .wrote_nothing()
    };

    forget();
    let command = format!("import {WEB} {}", id.as_str().unwrap());
    tofu.through(&command).exits(0).wrote_nothing();
    assert_eq!(tofu.recorded(WEB)["attributes"]["id"], id);

    forget();
    scene.write("import.tf", format!("import {{\nto = {WEB}\nid = {id}\n}}"));
    tofu.through(APPLY)
        .exits(0)
        .wrote_nothing()
        .shows("1 imported");
    assert_eq!(tofu.recorded(WEB)["attributes"]["id"], id);
    assert_settled(&scene, &tofu, &["web small"]);
}

with_both_tools!(prompts_and_exit_codes);
fn prompts_and_exit_codes(tool: Tool) {
    let (scene, tofu) = scene(
        tool,
        &SCALEWAY,
        scaleway_files("labels = { tier = \"silver\" }"),
    );
    let answer = |text: &str| {
        let mut running = tofu.start_through("", "apply");
        running.wait_for(|run| run.has("Enter a value"));
        running.type_in(text);
        running.wait()
    };
    tofu.through(PLAN).exits(0);
    scene.edit("main.tf", "silver", "gold");
    tofu.through(PLAN).exits(2).wrote_nothing();
    answer("no\n")
        .exits(1)
        .wrote_nothing()
        .shows("Apply cancelled");
    answer("yes\n").exits(0).shows("1 changed");
    assert_eq!(stored_pool(&scene)["labels"]["tier"], "gold");

    let link = tofu.link();
    let assert_same = |arguments: &str| {
        let plain = tofu.plain(arguments);
        for run in [tofu.through(arguments), tofu.start(&link, arguments).wait()] {
            let expected = (plain.code, &plain.stdout, &plain.stderr);
            assert_eq!(
                (run.code, &run.stdout, &run.stderr),
                expected,
                "{arguments}"
            );
        }
    };
    for arguments in [
        "-version",
        "--help",
        "no-such-command",
        "plan -no-such-option",
        "validate",
    ] {
        assert_same(arguments);
    }
    scene.edit("main.tf", "labels", "no_such_argument");
    assert_same("plan");
    assert_cleaned_up(&scene);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn another_working_folder_data_folder_and_workspace() {
    let project = scaleway_files("");
    let tofu = Tofu::before_init(Tool::OpenTofu, &project, Provider::Test);
    fs::create_dir(project.path("live")).unwrap();
    for file in ["main.tf", "variables.tf", "versions.tf"] {
        fs::rename(project.path(file), project.path("live").join(file)).unwrap();
    }
    project.env("TF_DATA_DIR", "data");
    let through =
        |arguments: &str| tofu.through_with("--must-check", &format!("-chdir=live {arguments}"));
    through(&format!("init {}", tofu.plugin_flags)).exits(0);
    through("workspace new staging").exits(0);
    through(APPLY).exits(0);

    let scene = Scene::around(&SCALEWAY, project.clone());
    through(APPLY).exits(0);
    scene.assert_undisturbed(&["web big"]);
    tofu.plain(&format!("-chdir=live {PLAN}")).exits(0);
}

/// Interrupts an apply whose provider is waiting for a new pool.
fn assert_stops_gracefully(start: fn(&Tofu) -> Running, interrupt: fn(&Running)) {
    let (scene, tofu) = scaleway("lifecycle { create_before_destroy = true }");
    scene.sim.add_fault(Fault::new(FaultKind::HangOperation));
    scene.var("name", "front");
    let running = start(&tofu);
    running.wait_for(|run| run.writes.iter().any(|write| write.status < 300));
    interrupt(&running);
    let run = running
        .wait()
        .exits(1)
        .shows("Interrupt received")
        .lacks("Two interrupts");
    // The provider heard the stop request, and the tool lived to record its answer.
    run.shows("stopped while waiting for the cloud");
    let state: Value = serde_json::from_str(&scene.read("terraform.tfstate")).unwrap();
    assert!(state.to_string().contains(r#""name":"front""#), "{state:#}");
    assert_cleaned_up(&scene);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn ctrl_c_reaches_the_tool_once() {
    assert_stops_gracefully(|tofu| tofu.start_plain(APPLY), Running::press_ctrl_c);
    assert_stops_gracefully(|tofu| tofu.start_through("", APPLY), Running::press_ctrl_c);
}

/// A CI runner signals only the process that it started.
#[test]
#[ignore = "needs cargo xtask interop"]
fn sigterm_for_trueup_alone_reaches_the_tool() {
    assert_stops_gracefully(
        |tofu| tofu.start_through("", APPLY),
        |running| running.signal("TERM"),
    );
}
