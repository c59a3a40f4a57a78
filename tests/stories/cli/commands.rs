use std::process::Stdio;

use serde_json::json;

use super::{MAIN, NETWORK, applied, networks, tags};
use crate::harness::Project;

#[test]
fn usage_errors_exit_1_and_help_exits_0() {
    let project = Project::empty();
    for mistake in [
        "",
        "plna",
        "plan -no-such-flag",
        "plan -target=a",
        "apply -parallelism=0",
    ] {
        project.fails(mistake);
    }
    project.fails("apply -auto-aprove").shows("--auto-approve");
    project.ok("-help").shows("trueup demo");
    project.ok("plan -h").shows("--detailed-exitcode");
    project.ok("completions bash").shows("--auto-approve");
}

#[test]
fn a_terraform_script_runs_unchanged() {
    let project = Project::empty();
    project.write("infra/main.tf", NETWORK);
    project.write("infra/prod.tfvars", r#"tags = ["file"]"#);
    project.ok("-chdir=infra init -input=false -upgrade -backend-config=a=b -reconfigure");
    project.ok("-chdir=infra validate -no-color");
    project.env("TF_INPUT", "").env("TRUEUP_SETTLE", "");
    let flags = r#"-input=false -lock-timeout=5m -parallelism 4 -var 'tags=["flag"]' -var-file=prod.tfvars"#;
    project
        .run(&format!("-chdir=infra plan -detailed-exitcode {flags}"))
        .exits(2);
    project.ok(&format!("-chdir=infra apply -auto-approve {flags}"));
    assert_eq!(tags(&project), json!(["file"]));

    project.ok(r#"-chdir=infra apply --auto-approve -var-file prod.tfvars -var=tags=["flag"]"#);
    assert_eq!(tags(&project), json!(["flag"]));
    assert!(project.path("infra/trueup.state.json").exists());
}

#[test]
fn every_mistake_is_reported_with_its_line_and_no_secret() {
    let project = Project::new(
        r#"provider "scaleway" {
  secret_kye = "hush-one"
}
resource "scaleway_rdb_instance" "db" {
  password  = "hush-two"
  node_typ  = "DB-DEV-S"
  engine    = "PostgreSQL-15"
}
"#,
    );
    for command in ["validate", "plan", "apply -auto-approve"] {
        let run = project.refuses(command).lacks("hush");
        run.shows("main.tf:2").shows("main.tf:6").shows("node_type");
    }
    let found = project.fails("validate -json").json();
    assert_eq!(found["valid"], false);
    assert_eq!(found["diagnostics"][0]["range"]["start"]["line"], 2);
}

#[test]
fn coverage_needs_no_credentials_and_no_request() {
    let project = Project::new(NETWORK);
    project.write("other.tf", r#"resource "helm_release" "web" {}"#);
    project.unset_env("SCW_SECRET_KEY");
    project
        .ok("validate --coverage")
        .shows("1 of 2 blocks")
        .shows("helm_release.web no adapter");
    assert_eq!(project.sim.request_count(), 0);
}

#[test]
fn sensitive_outputs_are_shown_only_when_asked_for() {
    let project = Project::new(NETWORK);
    project.write(
        "key.tf",
        "output \"key\" {\n value = \"hush\"\n sensitive = true\n}",
    );
    project.apply_ok().shows("name = \"main\"").lacks("hush");
    for command in ["output", "show", "show -json"] {
        project.ok(command).shows("main").lacks("hush");
    }
    project.fails("output key").shows("-raw").lacks("hush");
    assert_eq!(project.ok("output -raw key").stdout, "hush");
    assert_eq!(project.ok("output -json").json()["key"]["sensitive"], true);
    project.fails("output nme").shows("did you mean `name`");
}

#[test]
fn import_takes_an_object_without_writing() {
    let first = applied();
    let id = first.state()["objects"][MAIN]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let project = first.neighbour();
    project.write("main.tf", NETWORK);
    project.ok(&format!("import {MAIN} {id}")).wrote_nothing();
    project.apply_ok().wrote_nothing();
    project
        .ok(&format!("state show {MAIN}"))
        .shows("tags [\"red\"]");
}

#[test]
fn verify_judges_each_folder_and_exits_with_the_worst() {
    let project = Project::empty();
    project.write("a/main.tf", NETWORK);
    project.write(
        "b/main.tf",
        NETWORK.replace("name = \"main\"", "name = \"b\""),
    );
    project.ok("-chdir=a apply -auto-approve");
    project.ok("-chdir=b apply -auto-approve");
    project.ok("verify a b").wrote_nothing();

    project.edit("b/main.tf", "red", "blue");
    let found = project.run("verify --json a b").exits(2).json();
    assert_eq!(found["folders"][0]["result"], "match");
    let mismatch = &found["folders"][1]["objects"][0]["mismatches"][0];
    assert_eq!(
        [&mismatch["wanted"], &mismatch["got"]],
        [&json!(["blue"]), &json!(["red"])]
    );
    let run = project.ok("verify b --ignore tags");
    assert!(!run.stderr.contains("names no field"), "{run}");
    for mistyped in ["tgas", "tags[", "no_such.block.tags"] {
        let run = project.run(&format!("verify b --ignore {mistyped}"));
        run.exits(2)
            .shows(&format!("--ignore {mistyped} names no field"));
    }
    project
        .fails("verify a missing b")
        .shows("tags files: [\"blue\"] cloud: [\"red\"]");
}

#[test]
fn sim_has_its_own_cloud_and_state_and_says_so() {
    let project = Project::new(NETWORK);
    project.env("TRUEUP_STATE", "elsewhere");
    project
        .ok("apply --sim -auto-approve")
        .shows("Simulated cloud");
    project
        .ok("--sim plan -detailed-exitcode")
        .shows("Simulated cloud");
    assert_eq!(project.sim.request_count(), 0);
    assert!(project.path(".trueup/sim/trueup.state.json").exists());
    assert!(!project.path("elsewhere").exists());
    project.plan().shows("1 to create").lacks("Simulated");
}

#[test]
fn sim_serve_prints_what_a_client_needs() {
    let project = Project::new(NETWORK);
    let server = project.spawn("sim serve");
    server.wait_for(|run| run.has("TRUEUP_SIM_URL="));
    for line in server.so_far().stdout.lines() {
        let (name, value) = line
            .strip_prefix("export ")
            .unwrap()
            .split_once('=')
            .unwrap();
        project.env(name, value);
    }
    project.apply_ok();
    project.assert_empty_plan();
    assert_eq!(project.sim.request_count(), 0);
}

#[test]
fn a_closed_pipe_does_not_stop_an_apply() {
    let project = Project::new(NETWORK);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.command("apply -auto-approve");
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer);
    assert_eq!(command.status().unwrap().code(), Some(0));
    assert_eq!(networks(&project).len(), 1);
}

#[test]
fn colour_can_be_forced_and_refused() {
    let project = Project::new(NETWORK);
    project.ok("plan").lacks("\x1b");
    project
        .env("CLICOLOR_FORCE", 1)
        .ok("plan")
        .shows("\x1b[32m+");
    project.ok("plan -no-color").lacks("\x1b");
    project.env("NO_COLOR", 1).ok("plan").lacks("\x1b");
}

#[test]
fn schema_says_what_changing_and_removing_a_field_does() {
    let project = Project::empty();
    project.ok("schema").shows("data.scaleway_k8s_version");
    let run = project.ok("schema scaleway_vpc_private_network");
    run.shows("in place cleared")
        .shows("vpc_id string vendor's choice replaces left as it is");
    project
        .fails("schema scaleway_k8s_poll")
        .shows("did you mean `scaleway_k8s_pool`");
}

#[test]
fn terraforms_state_comes_from_a_file_or_a_pipe() {
    let first = applied();
    let attributes = &first.state()["objects"][MAIN]["value"];
    let tfstate = json!({
        "version": 4, "terraform_version": "1.9.0", "serial": 7, "lineage": "l",
        "resources": [{
            "mode": "managed", "type": "scaleway_vpc_private_network", "name": "main",
            "provider": "provider[\"registry.terraform.io/scaleway/scaleway\"]",
            "instances": [{ "schema_version": 0, "attributes": attributes }],
        }],
    })
    .to_string();
    let project = first.neighbour();
    project
        .write("main.tf", NETWORK)
        .write("pulled.json", &tfstate);
    project.fails("verify").shows("--tfstate");
    project
        .run_with_input("verify --tfstate -", &tfstate)
        .exits(0);

    project.var("tags", r#"["blue"]"#);
    let unanswered = project
        .run_with_input("apply --tfstate -", &tfstate)
        .exits(1);
    unanswered
        .wrote_nothing()
        .shows("serial 7")
        .shows("differs from Terraform's state too");
    project
        .run_with_input("plan --tfstate - -out saved", &tfstate)
        .exits(0);
    project.refuses("apply saved").shows("--tfstate");
    project.ok("apply --tfstate pulled.json saved");
    assert_eq!(tags(&project), json!(["blue"]));

    let adopted = project.ok("adopt --tfstate pulled.json").wrote_nothing();
    adopted.shows(&format!("terraform state rm '{MAIN}'"));
    project.ok("verify");
    assert_eq!(project.read("pulled.json"), tfstate);
}

#[test]
fn a_saved_plan_overwrites_only_a_plan() {
    let project = Project::new(NETWORK);
    project
        .fails("plan -out main.tf")
        .shows("is not a trueup plan");
    project.ok("plan -out=next -refresh=true -compact-warnings");
    project.ok("plan -out=next").shows("1 to create");
}

#[test]
fn an_unclosed_string_is_blamed_on_its_own_line() {
    let project = Project::new("locals {\n  token = \"hush\n  b = \"x\"\n}\n");
    project
        .fails("validate")
        .shows("main.tf:2")
        .shows("not closed")
        .lacks("hush");
}
