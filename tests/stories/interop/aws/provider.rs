//! The real AWS provider on the simulator. Each of its runs takes seconds to start, so the stories
//! are few and long.

use std::collections::BTreeMap;

use serde_json::json;
use trueup_sim::Fault;

use crate::aws::fixture::{
    ADDON, API_ACCESS, APPLY, CREATOR, ENTRY, GROUP, applied, everything, stored,
};
use crate::interop::providers::Provider;
use crate::interop::tofu::Tofu;
use crate::interop::tools::{exits, python};
use crate::replace::scene::{AWS, HOP, Scene, steps};

#[test]
#[ignore = "run by cargo xtask interop"]
fn under_trueup_it_applies_a_cluster_and_replaces_a_group() {
    let project = AWS.project();
    project.edit(
        "main.tf",
        "  vpc_config",
        &format!("{API_ACCESS}\nvpc_config"),
    );
    project.edit(
        "main.tf",
        "  timeouts {",
        "labels = { team = \"a\" }\ntimeouts {",
    );
    let provider = "provider \"aws\" {\ndefault_tags {\ntags = { owner = \"platform\" }\n}\n}";
    project.write("more.tf", [provider, ADDON, ENTRY].concat());
    let tofu = Tofu::init(&project, Provider::Aws);
    let run = tofu.through_with("--must-check", APPLY).exits(0);
    run.shows("5 added").lacks("Warning");
    project.ok(&format!(
        "verify --strict --tfstate terraform.tfstate --ignore {CREATOR}"
    ));

    let scene = Scene::around(&AWS, project);
    let run = tofu.through_with("--must-check", APPLY).exits(0);
    assert_eq!(steps(&run), [HOP, HOP].join(" "), "{run}");
    scene.assert_undisturbed(&["web big"]);
    assert_eq!(
        stored(&scene, GROUP)["tags"],
        json!({ "owner": "platform" })
    );
    tofu.assert_empty_plan();

    scene.edit("main.tf", "team = \"a\"", "team = \"b\"");
    scene.sim.add_fault(Fault::ignore_field("labels"));
    tofu.through(APPLY).exits(1).shows("labels");
    assert_eq!(stored(&scene, GROUP)["labels"], json!({ "team": "a" }));
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn it_takes_back_a_group_that_trueup_named_and_replaced() {
    let project = AWS.project();
    project.edit(
        "main.tf",
        "node_group_name = var.name",
        "node_group_name_prefix = \"web-\"",
    );
    project.apply_ok();
    let scene = Scene::around(&AWS, project);
    scene.apply_ok();
    let name = scene.pools().remove(0).1["nodegroupName"].take();
    let imports = format!(
        "import {{\nto = aws_eks_cluster.main\nid = \"main\"\n}}\nimport {{\nto = aws_eks_node_group.web\nid = \"main:{}\"\n}}",
        name.as_str().unwrap()
    );
    scene.write("imports.tf", imports);
    let tofu = Tofu::init(&scene, Provider::Aws);
    tofu.plain("plan")
        .exits(0)
        .shows("2 to import, 0 to add")
        .shows("0 to destroy");
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn with_credentials_that_only_it_can_use_it_is_left_alone() {
    let project = AWS.project();
    let tofu = Tofu::init(&project, Provider::Aws);
    tofu.plain(APPLY).exits(0);
    let variables: BTreeMap<_, _> = project.sim.environment().into_iter().collect();
    let keys = json!({
        "Version": 1,
        "AccessKeyId": variables["AWS_ACCESS_KEY_ID"],
        "SecretAccessKey": variables["AWS_SECRET_ACCESS_KEY"],
    });
    project.write("keys.json", keys.to_string());
    project.write(
        "config",
        "[profile own]\ncredential_process = cat keys.json\n",
    );
    let provider = "provider \"aws\" {\nprofile = \"own\"\nshared_config_files = [\"config\"]\n}";
    project.write("provider.tf", provider).var("big", true);

    let run = tofu.through("plan -detailed-exitcode").exits(2);
    run.shows("are not checked").shows("must be replaced");
    let run = tofu.through_with("--must-check", "plan").exits(1);
    run.shows("may name no command");
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn it_plans_only_the_imports_of_what_discover_writes() {
    let project = applied(&everything()).neighbour();
    project.ok("discover aws --out main.tf");
    let run = Tofu::init(&project, Provider::Aws).plain("plan");
    (run.exits(0)).shows("to import, 0 to add, 0 to change, 0 to destroy");
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn it_judges_omitted_attributes() {
    let tools = std::env::vars().filter(|(name, _)| name.starts_with("TRUEUP_INTEROP_"));
    let mut judge = python("judge");
    judge.arg(env!("CARGO_BIN_EXE_trueup")).envs(tools);
    print!("{}", exits(0, judge.args(["--vendor", "aws"])));
}
