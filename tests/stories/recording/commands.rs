//! What was recorded replays, with the same output.

use std::time::{Duration, Instant};

use serde_json::Value;
use trueup_sim::{Fault, FaultKind};

use super::scene::{TAPE, recipient, record, replay, round_trip};
use crate::harness::Project;
use crate::replace::scene::{SCALEWAY, Scene, Vendor, at_every_vendor};

const APPLY: &str = "apply -auto-approve";

#[test]
fn a_life_on_four_clouds_replays_with_the_simulator_switched_off() {
    let project = Project::example("four-clouds");
    let mut reports = Vec::new();
    for (command, ending) in [
        (APPLY, "10 created, all read back"),
        (
            "apply -auto-approve -var nodes=2",
            "4 updated, all read back",
        ),
        ("verify -var nodes=2", "matches the files"),
        ("destroy -auto-approve", "Destroy complete"),
    ] {
        record(&project, command).exits(0).shows(ending);
        reports.push((recipient(&project), command, ending));
    }
    drop(project);
    for (recipient, command, ending) in reports {
        replay(&recipient, command).exits(0).shows(ending);
    }
}

#[test]
fn a_plan_replays_word_for_word() {
    let project = Project::example("four-clouds");
    project.apply_ok();
    let (recorded, replayed) = round_trip(&project, "plan -detailed-exitcode -var nodes=3");
    assert_eq!(replayed.stdout, recorded.exits(2).stdout);
}

at_every_vendor!(a_replacement_replays_with_its_drains);
fn a_replacement_replays_with_its_drains(vendor: &'static Vendor) {
    let scene = Scene::new(vendor);
    let command = scene.replacing("-var big=true");
    let recorded = record(&scene, &command).exits(0);
    assert!(recorded.writes.iter().any(|it| it.vendor == "kubernetes"));
    scene.assert_settled(&["web big"]);
    let recipient = recipient(&scene);
    drop(scene);
    replay(&recipient, &command).exits(0).shows("1 replaced");
}

#[test]
fn a_failure_replays_with_its_cause() {
    let project = Project::example("gke");
    project.sim.add_fault(FaultKind::FailOperation);
    let (recorded, replayed) = round_trip(&project, APPLY);
    recorded.exits(1).shows("enough resources");
    replayed.shows("enough resources");
}

#[test]
fn lost_replies_and_retries_replay() {
    let project = Project::example("four-clouds");
    for fault in [
        Fault::new(FaultKind::LostReply).path_end("/nodePools"),
        Fault::new(FaultKind::RateLimit { retry_after: 0 })
            .method("POST")
            .path_end("/pools"),
        Fault::new(FaultKind::ServerError { status: 503 })
            .method("GET")
            .path("/kube/"),
    ] {
        project.sim.add_fault(fault.times(1));
    }
    let (_, replayed) = round_trip(&project, APPLY);
    replayed.exits(0).shows("10 created");
}

#[test]
fn a_run_on_the_built_in_simulator_replays_without_starting_it() {
    let project = Project::example("gke");
    record(&project, "apply -auto-approve --sim").exits(0);
    let recipient = recipient(&project);
    replay(&recipient, "apply -auto-approve --sim").exits(0);
    assert!(!recipient.path(".trueup/sim").exists());
}

#[test]
fn the_conformance_kit_replays() {
    let project = Project::empty();
    let command = "adapter test scaleway --sim --only scaleway_rdb_acl";
    let (recorded, replayed) = round_trip(&project, command);
    assert_eq!(replayed.stdout, recorded.shows("2 passed").stdout);
}

#[test]
fn made_up_names_and_values_come_out_the_same() {
    let project = Project::new(
        r#"
        resource "scaleway_vpc_private_network" "many" {
          count = 6
          tags  = [uuid(), timestamp()]
          lifecycle { ignore_changes = [tags] }
        }"#,
    );
    let (recorded, _) = round_trip(&project, APPLY);
    let writes = recorded.exits(0).writes;
    let mut names: Vec<_> = writes
        .iter()
        .map(|it| it.request_body["name"].as_str().unwrap())
        .collect();
    names.sort_unstable();
    names.dedup();
    assert_eq!(names.len(), 6);
}

#[test]
fn a_long_run_replays_faster() {
    let scene = Scene::new(&SCALEWAY);
    let command = scene.replacing("-var big=true -var name=front");
    record(&scene, &command).exits(0);
    let (recipient, tape) = (recipient(&scene), scene.read(TAPE));
    let (header, rest) = tape.split_once('\n').unwrap();
    let mut header: Value = serde_json::from_str(header).unwrap();
    header["recording"]["seconds"] = 3600.into();
    recipient.write(TAPE, format!("{header}\n{rest}"));
    let started = Instant::now();
    replay(&recipient, &format!("{command} --hold 2m")).exits(0);
    let taken = started.elapsed();
    assert!(
        taken > Duration::from_secs(5) && taken < Duration::from_secs(120),
        "{taken:?}"
    );
}

#[test]
fn siblings_replay_in_whichever_order_they_take_their_turns() {
    let project = Project::example("four-clouds");
    project.edit(
        "main.tf",
        r#"pool" "web" {"#,
        "pool\" \"web\" {\n  count = 6",
    );
    project.edit("main.tf", r#"= "web""#, r#"= "web${count.index}""#);
    for command in [
        APPLY,
        "apply -auto-approve -var nodes=2",
        "destroy -auto-approve",
    ] {
        round_trip(&project, command).0.exits(0);
        let one_by_one = format!("{command} -parallelism=1");
        replay(&recipient(&project), &one_by_one).exits(0);
    }
}
