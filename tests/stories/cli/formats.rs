//! Files that an earlier release wrote, which every later one must open. Never regenerate them:
//! a new format gets a new folder.

use serde_json::json;

use super::MAIN;
use crate::harness::{Project, repository};

fn format_1() -> Project {
    let project = Project::empty();
    for name in [
        "trueup.state.json",
        "trueup.state.json.journal",
        "saved.plan",
    ] {
        let path = repository().join("tests/formats/1").join(name);
        project.write(name, std::fs::read(path).unwrap());
    }
    project
}

#[test]
fn a_state_and_its_journal_still_open() {
    let project = format_1();
    let state = project.state();
    assert_eq!(state["objects"][MAIN]["declared"]["tags"], json!(["red"]));
    let intent = &state["intents"]["scaleway_vpc_private_network.second"];
    assert_eq!(intent["purpose"]["kind"], "create");
    assert_eq!(project.output("name"), "main");
}

#[test]
fn a_saved_plan_still_opens() {
    let project = format_1();
    project
        .ok("show saved.plan")
        .shows("+ \"blue\"")
        .shows("1 to create, 1 to update");
}
