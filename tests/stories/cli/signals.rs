#![cfg(unix)]

use trueup_sim::{Fault, FaultKind};

use super::NETWORK;
use crate::harness::{Project, Running};

const CLUSTER: &str = r#"
resource "google_container_cluster" "main" {
  name               = "main"
  location           = "us-central1-a"
  initial_node_count = 1
}

resource "google_container_node_pool" "extra" {
  name       = "extra"
  cluster    = google_container_cluster.main.id
  node_count = 1
}
"#;

fn waiting_apply() -> (Project, Running) {
    let project = Project::new(CLUSTER);
    project
        .sim
        .add_fault(Fault::new(FaultKind::HangOperation).times(1));
    let running = project.spawn("apply -auto-approve");
    running.wait_for(|run| !run.writes.is_empty());
    (project, running)
}

#[test]
fn a_signal_saves_and_stops_and_the_next_apply_carries_on() {
    for signal in ["INT", "TERM"] {
        let (project, running) = waiting_apply();
        running.signal(signal);
        let run = running.wait().exits(1).shows("Stopping");
        assert_eq!(run.writes.len(), 1, "{run}");
        assert!(!project.path("trueup.state.json.journal").exists());
        project.plan().shows("pending");

        project.sim.release();
        assert_eq!(project.apply_ok().writes.len(), 1, "only the pool is left");
        project.assert_empty_plan();
    }
}

#[test]
fn a_signal_at_the_question_writes_nothing() {
    let project = Project::new(NETWORK);
    let running = project.spawn("apply");
    running.wait_for(|run| run.has("Apply this plan?"));
    running.signal("INT");
    running.wait_for(|run| run.code.is_some());
    running.wait().exits(1).wrote_nothing();
}

#[test]
fn a_second_run_is_refused_or_waits_and_a_kill_frees_the_lock() {
    let (project, running) = waiting_apply();
    project
        .refuses("apply -auto-approve")
        .shows("is locked by")
        .shows("-lock-timeout");
    project
        .fails("force-unlock -force any")
        .shows("still running");
    project.ok("plan");

    let second = project.spawn("apply -auto-approve -lock-timeout=10m");
    second.wait_for(|run| run.has("Waiting for the lock"));
    running.kill();
    project.sim.release();
    second.wait().exits(0);
    project.assert_empty_plan();
}

#[test]
fn a_second_signal_exits_at_once() {
    let project = Project::new(NETWORK);
    // The warning about this comes just before the run blocks on its input.
    project.write("terraform.tfvars", "undeclared = 1");
    let running = project.spawn("apply --tfstate -");
    running.wait_for(|run| run.has("undeclared"));
    running.signal("INT");
    running.wait_for(|run| run.has("Stopping"));
    running.signal("TERM");
    running.wait_for(|run| run.code == Some(1) && run.has("Exiting at once"));
}
