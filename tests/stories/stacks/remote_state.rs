//! `terraform_remote_state`, from files and from a mock of a bucket.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;

use super::{cluster, remote, state_with, stored_cluster, text_output};
use crate::harness::{Project, Server};
use crate::sandbox::scene::{Bystander, governed};

const LABELLED: &str =
    "resource_labels = { team = data.terraform_remote_state.other.outputs.team }";
const LOCAL: &str = r#"config = { path = "../net/state.json" }"#;
const SECRET: &str = "storage-secret";

fn reader(backend: &str, lines: &str) -> Project {
    let project = Project::new(&(remote(backend, lines) + &cluster(LABELLED)));
    give_credentials(&project);
    project
}

fn give_credentials(project: &Project) {
    project.env("AWS_ACCESS_KEY_ID", SECRET);
    project.env("AWS_SECRET_ACCESS_KEY", "unchecked");
}

fn team(project: &Project) -> serde_json::Value {
    stored_cluster(project)["resourceLabels"]["team"].clone()
}

/// A bucket with one state, whose output `team` is `blue`, and the requests that it has had.
fn bucket(path: &'static str, token: String) -> (Server, Arc<Mutex<Vec<String>>>) {
    let requests = Arc::<Mutex<Vec<String>>>::default();
    let log = requests.clone();
    let server = Server::start(move |method, uri, headers, _| {
        let asked = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy();
        log.lock().unwrap().push(format!("{method} {asked}"));
        let signature = headers.get("authorization").and_then(|it| it.to_str().ok());
        if !signature.is_some_and(|it| it.contains(&token)) {
            return StatusCode::FORBIDDEN.into_response();
        }
        if asked != path {
            return StatusCode::NOT_FOUND.into_response();
        }
        let about = [
            ("etag", "\"1\""),
            ("last-modified", "Tue, 01 Dec 2026 00:00:00 GMT"),
        ];
        (about, text_output("team", "blue")).into_response()
    });
    (server, requests)
}

#[test]
fn a_cluster_follows_the_other_stacks_output_and_verify_sees_it_move() {
    let project = reader("local", LOCAL);
    project.write("../net/state.json", text_output("team", "blue"));
    project.ok("validate");
    project.apply_ok();
    assert_eq!(team(&project), "blue");
    project.assert_empty_plan();

    project.write("../net/state.json", text_output("team", "red"));
    project.run("verify").exits(2).shows("resource_labels");
    project.apply_ok();
    assert_eq!(team(&project), "red");
}

#[test]
fn a_workspace_has_its_own_state_and_defaults_fill_only_what_that_lacks() {
    let lines = "workspace = \"prod\"\ndefaults = { team = \"none\", tier = \"low\" }";
    let labels = "resource_labels = { for key in data.terraform_remote_state.other.outputs.keys :
                    key => data.terraform_remote_state.other.outputs[key] }
                  description = join(\",\", [for key, same in data.terraform_remote_state.other.outputs.keys : key])";
    let project = Project::new(&(remote("local", lines) + &cluster(labels)));
    project.write("terraform.tfstate", text_output("team", "wrong"));
    let outputs = json!({
        "team": {"value": "blue", "type": "string"},
        "keys": {"value": ["tier", "team"], "type": ["set", "string"]},
    });
    project.write(
        "terraform.tfstate.d/prod/terraform.tfstate",
        state_with(outputs),
    );
    project.apply_ok();
    let stored = stored_cluster(&project);
    assert_eq!(
        stored["resourceLabels"],
        json!({"team": "blue", "tier": "low"})
    );
    assert_eq!(stored["description"], "team,tier");
}

#[test]
fn a_sensitive_output_is_delivered_and_neither_shown_nor_stored() {
    let project = reader("local", LOCAL);
    let outputs = json!({"team": {"value": "hush-hush", "type": "string", "sensitive": true}});
    project.write("../net/state.json", state_with(outputs));
    project.ok("plan --json").lacks("hush-hush");
    project.apply_ok().lacks("hush-hush");
    assert_eq!(team(&project), "hush-hush");
    assert!(!project.read("trueup.state.json").contains("hush-hush"));
}

#[test]
fn a_state_that_cannot_be_read_is_an_error_that_neither_try_nor_defaults_hide() {
    let lines = format!("{LOCAL}\ndefaults = {{ team = \"none\" }}");
    let label = "description = try(data.terraform_remote_state.other.outputs.team, \"none\")";
    let project = Project::new(&(remote("local", &lines) + &cluster(label)));
    project.ok("validate");
    project
        .refuses("apply -auto-approve")
        .shows("net/state.json");
    for (content, why) in [
        ("", "not a Terraform state"),
        (r#"{"version": "hush-hush"}"#, "not a Terraform state"),
        (
            r#"{"version": 4, "outputs": {"team": 1}}"#,
            "not a Terraform state",
        ),
        (r#"{"version": 3}"#, "only version 4"),
        (
            r#"{"serial": 1, "encrypted_data": "AAAA"}"#,
            "it is encrypted",
        ),
    ] {
        project.write("../net/state.json", content);
        project
            .refuses("apply -auto-approve")
            .shows(why)
            .lacks("hush-hush");
    }
    project.edit("main.tf", "path =", "pth =");
    project.refuses("plan").shows("did you mean path?");
    project.edit("main.tf", "\"local\"", "\"consul\"");
    project.refuses("plan").shows("and not consul");
    project.edit("main.tf", "defaults =", "default =");
    project.fails("validate").shows("`default`");
}

#[test]
fn s3_is_read_once_in_an_apply_under_the_workspaces_key() {
    const PATH: &str = "/states/env:/prod/net/main.tfstate";
    let (server, requests) = bucket(PATH, SECRET.to_owned());
    let lines = format!(
        r#"workspace = "prod"
           config = {{
             bucket    = "states"
             key       = "net/main.tfstate"
             region    = "eu-west-1"
             profile   = "network"
             encrypt   = true
             endpoints = {{ s3 = "{}" }}
           }}"#,
        server.url
    );
    let project = reader("s3", &lines);
    project.ok("validate");
    project.apply_ok();
    assert_eq!(team(&project), "blue");
    assert_eq!(*requests.lock().unwrap(), [format!("GET {PATH}")]);

    project.env("AWS_ACCESS_KEY_ID", "another");
    project
        .refuses("plan")
        .shows("403")
        .shows("does not use profile");
}

#[test]
fn gcs_is_read_under_its_prefix() {
    let mut variables = Project::empty().sim.environment().into_iter();
    let (name, token) = variables
        .find(|it| it.0 == "GOOGLE_OAUTH_ACCESS_TOKEN")
        .unwrap();
    let (server, _) = bucket("/states/net/default.tfstate", token.clone());
    let lines = format!(
        r#"config = {{ bucket = "states", prefix = "net/", storage_custom_endpoint = "{}/storage/v1/" }}"#,
        server.url
    );
    let project = reader("gcs", &lines);
    project.env(&name, token);
    project.apply_ok();
    assert_eq!(team(&project), "blue");
}

fn in_bucket_at(url: &str) -> String {
    format!(r#"config = {{ bucket = "states", key = "net", endpoint = "{url}" }}"#)
}

#[test]
fn no_bucket_is_reached_under_sim_or_for_a_state_that_nothing_reads() {
    let bystander = Bystander::new();
    let project = reader("s3", &in_bucket_at(&bystander.url()));
    project
        .run("plan --sim")
        .shows("data.terraform_remote_state.other");
    project.edit("main.tf", LABELLED, "");
    project.apply_ok();
    bystander.assert_undisturbed();
}

fn governed_reader(backend: &str, lines: &str) -> Project {
    let project = governed();
    give_credentials(&project);
    project.write("other.tf", remote(backend, lines));
    let name = "data.terraform_remote_state.other.outputs.team";
    project.edit("main.tf", "\"before\"", name);
    project
}

fn grant(project: &Project, place: &str) {
    let line = format!("remote_states = [{place:?}]\nwrites =");
    project.edit(crate::sandbox::scene::POLICY, "writes =", &line);
}

#[test]
fn under_a_policy_a_bucket_is_read_only_at_the_granted_key_and_endpoint() {
    let (server, requests) = bucket("/states/net", SECRET.to_owned());
    let project = governed_reader("s3", &in_bucket_at(&server.url));
    let place = format!("s3://states/net?endpoint={}", server.url);
    project.refuses("plan").shows(&place).shows("remote_states");
    assert!(requests.lock().unwrap().is_empty());

    grant(&project, &place);
    project.apply_ok().shows("blue");
    let bystander = Bystander::new();
    project.edit("other.tf", &server.url, &bystander.url());
    project.refuses("plan").shows("remote_states");
    bystander.assert_undisturbed();
}

#[test]
fn under_a_policy_a_file_is_read_only_by_a_grant_and_not_through_the_checkouts_link() {
    let project = governed_reader("local", r#"config = { path = "net.json" }"#);
    project.write("net.json", text_output("team", "blue"));
    project.refuses("plan").shows("remote_states").lacks("blue");
    let path = project.path("net.json").canonicalize().unwrap();
    grant(&project, path.to_str().unwrap());
    project.apply_ok().shows("blue");

    project.write("../trusted/private.json", text_output("team", "hush-hush"));
    std::fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink("../trusted/private.json", &path).unwrap();
    project.refuses("plan").shows("a link").lacks("hush-hush");
}

#[test]
fn a_place_that_is_made_of_a_secret_is_not_shown() {
    let project = governed_reader("local", "config = { path = var.place }");
    project.write("variables.tf", "variable \"place\" {}");
    project.env("TF_VAR_place", "hush-hush");
    project
        .refuses("plan")
        .shows("sensitive")
        .lacks("hush-hush");
}

#[test]
fn beside_terraform_a_state_that_cannot_be_read_is_named() {
    let stack = r#"
        data "terraform_remote_state" "net" {
          backend = "local"
          config  = { path = "net.tfstate" }
        }"#;
    let labels = "resource_labels = { team = data.terraform_remote_state.net.outputs.team }";
    let project = Project::new(&(cluster(labels) + stack));
    let state = json!({
        "version": 4, "serial": 1, "lineage": "net", "resources": [],
        "outputs": { "team": { "value": "shop", "type": "string" } },
    });
    project.write("net.tfstate", state.to_string()).apply_ok();
    std::fs::rename(project.path("net.tfstate"), project.path("own.tfstate")).unwrap();
    (project
        .run("verify --strict --tfstate own.tfstate")
        .exits(2))
    .shows("the outputs of data.terraform_remote_state.net are unknown")
    .shows("cannot read");
}
