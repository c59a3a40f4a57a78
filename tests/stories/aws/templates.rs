//! Launch templates, which are Terraform's and are only read.

use serde_json::{Value, json};

use super::fixture::*;
use crate::harness::Project;

fn block(version: &str) -> String {
    format!("launch_template {{\nid = \"lt-0aaa\"\nversion = \"{version}\"\n}}")
}

fn with_template(lines: &str, versions: Value) -> Project {
    let project = Project::new(&files(lines));
    put_template(&project, 1, versions);
    project
}

#[test]
fn latest_is_no_diff_until_there_is_a_newer_version() {
    let project = with_template(&block("$Latest"), json!([{}, { "keyName": "a" }]));
    project.apply_ok();
    assert_eq!(stored(&project, GROUP)["launchTemplate"]["version"], "2");
    project.assert_empty_plan();
    project.ok("validate");

    put_template(
        &project,
        1,
        json!([{}, { "keyName": "a" }, { "keyName": "b" }]),
    );
    let plan = project
        .plan()
        .shows("version 3 of its launch template replaces all of its nodes");
    plan.lacks("gives them nothing");
    let before = project.sim.node_names();
    project.apply_ok();
    assert!(project.sim.node_names().is_disjoint(&before));
    project.assert_empty_plan();
}

#[test]
fn the_plan_says_that_a_new_description_rolls_every_node() {
    let lines = block("$Default").replace("id = \"lt-0aaa\"", "name = \"nodes\"");
    let [old, new] = ["old", "new"].map(|text| json!({ "keyName": "a", "description": text }));
    let project = with_template(&lines, json!([old, new]));
    project.apply_ok();
    project.assert_empty_plan();
    put_template(&project, 2, json!([old, new]));
    project
        .plan()
        .shows("gives them nothing that version 1 did not")
        .shows("2 nodes rolled");
    project.refuses("apply -auto-approve --max-disruption none");
}

#[test]
fn a_new_template_does_not_take_the_group_to_the_clusters_version() {
    let project = with_template(&block("1"), json!([{}, { "keyName": "a" }]));
    project.apply_ok();
    project.edit("main.tf", "1.33", "1.34").apply_ok();
    project.edit("main.tf", &block("1"), &block("2")).apply_ok();
    let group = stored(&project, GROUP);
    assert_eq!(group["launchTemplate"]["version"], "2");
    assert_eq!(group["version"], "1.33");
}

#[test]
fn a_new_image_of_the_users_own_rolls_once() {
    let images = json!([{ "imageId": "ami-01" }, { "imageId": "ami-02" }]);
    let project = with_template(&block("1"), images);
    project.apply_ok();
    project.edit("main.tf", &block("1"), &block("2"));
    let body = json!({ "launchTemplate": { "id": "lt-0aaa", "version": "2" } });
    assert_eq!(sent(&project.apply_ok()), [("update-version", body)]);
    assert_eq!(stored(&project, GROUP)["releaseVersion"], "ami-02");
    project.assert_empty_plan();

    project.edit(
        "main.tf",
        "launch_template",
        "release_version = \"ami-01\"\nlaunch_template",
    );
    project.refuses(APPLY).shows("has an image of its own");
}

#[test]
fn taking_the_template_away_fails_the_plan_until_a_new_group_is_asked_for() {
    let project = with_template(&block("1"), json!([{}]));
    project.apply_ok();
    project.write("main.tf", files(""));
    project
        .refuses(APPLY)
        .shows("no call takes a group's launch template away");
    project.ok("apply -auto-approve -replace=aws_eks_node_group.web");
    assert!(stored(&project, GROUP)["launchTemplate"].is_null());

    project
        .write("main.tf", files(&block("1")))
        .plan()
        .shows("successor");
}

#[test]
fn what_a_template_rules_out_fails_the_plan() {
    let versions = json!([{ "instanceType": "m6i.large", "imageId": "ami-01" }]);
    let project = with_template("", versions);
    for (version, line, message) in [
        ("1", "disk_size = 30", "belongs in the template"),
        (
            "1",
            "instance_types = [\"t3.large\"]",
            "has an instance type already",
        ),
        ("1", "version = \"1.33\"", "takes no version"),
        ("7", "", "version 7 is not found"),
    ] {
        project.write("main.tf", files(&format!("{line}\n{}", block(version))));
        project.refuses(APPLY).shows(message);
    }
}
