use serde_json::json;
use trueup_sim::{Fault, FaultKind};

use super::{fleet, on_a_terminal};
use crate::harness::{Project, Run, Running};
use crate::replace::scene::{IONOS, OVH, Scene};

/// Holds an upgrade of one pool at its first node, as GKE reports that, and then lets it finish.
fn watch_an_upgrade(start: impl Fn(&Project) -> Running) {
    let project = fleet();
    project.var("big", "a");
    project.sim.add_fault(FaultKind::HangOperation);
    let running = start(&project);
    running.wait_for(|run| !run.writes.is_empty());
    let write = running.so_far().writes.remove(0);
    let id = write.response_body["name"].as_str().unwrap();
    let waiting = format!(r#"pool["a"]: step 1 of 1: waiting for the operation {id}"#);
    running.wait_for(|run| run.has(&waiting));

    let key = format!("google/projects/sim-project/_operations/us-central1-a/{id}");
    assert!(project.sim.edit(&key, |operation| {
        operation["progress"] = json!({"metrics": [
            {"name": "NODES_TOTAL", "intValue": "2"},
            {"name": "NODES_DONE", "intValue": "1"},
        ]});
    }));
    running.wait_for(|run| run.has(&format!("{waiting}, 1 of 2 nodes done")));
    project.sim.release();
    assert_eq!(running.wait().exits(0).writes.len(), 1);
    project.assert_empty_plan();
}

#[test]
fn a_log_has_the_step_the_operation_and_the_nodes() {
    watch_an_upgrade(|project| project.spawn("apply -auto-approve"));
}

#[test]
fn a_terminal_has_them_too() {
    watch_an_upgrade(|project| on_a_terminal(project, 200, "apply -auto-approve"));
}

#[test]
fn a_run_that_was_killed_partway_through_the_nodes_resumes_the_same_operation() {
    let project = fleet();
    project.var("big", "a");
    project.sim.add_fault(FaultKind::HangOperation);
    let running = project.spawn("apply -auto-approve");
    running.wait_for(|run| !run.writes.is_empty());
    let write = running.so_far().writes.remove(0);
    let id = write.response_body["name"].as_str().unwrap();
    let key = format!("google/projects/sim-project/_operations/us-central1-a/{id}");
    project.sim.edit(&key, |operation| {
        operation["progress"] = json!({"metrics": [{"name": "NODES_TOTAL", "intValue": "2"}]});
    });
    running.wait_for(|run| run.has("0 of 2 nodes done"));
    running.kill();

    let polls = || {
        let requests = project.sim.requests().into_iter();
        requests.filter(|it| it.path.ends_with(id)).count()
    };
    let earlier = polls();
    let resumed = project.spawn("apply -auto-approve");
    resumed.wait_for(|run| run.has(&format!("{id}, 0 of 2 nodes done")) && polls() > earlier + 1);
    project.sim.release();
    resumed.wait().exits(0).wrote_nothing();
}

/// The numbers in each `step N of M` whose line has `text`, without repeats.
fn steps(run: &Run, text: &str) -> Vec<String> {
    let lines = run.stderr.lines().filter(|line| line.contains(text));
    let steps = lines.filter_map(|line| line.split_once(": step ")?.1.split(':').next());
    let mut steps: Vec<_> = steps.map(str::to_owned).collect();
    steps.dedup();
    steps
}

#[test]
fn a_replacement_counts_the_steps_that_its_plan_lists() {
    let scene = Scene::new(&OVH);
    let run = scene.apply_ok().shows("0 of 2 nodes drained");
    let all: Vec<_> = (1..=8).map(|number| format!("{number} of 8")).collect();
    assert_eq!(steps(&run, ""), all);
    assert_eq!(steps(&run, "POST"), ["1 of 8", "5 of 8"]);
    assert_eq!(steps(&run, "nodes drained"), ["3 of 8", "7 of 8"]);
    assert_eq!(steps(&run, "DELETE"), ["4 of 8", "8 of 8"]);
    scene.assert_settled(&["web big"]);
}

#[test]
fn a_drain_counts_the_nodes_that_are_empty() {
    let scene = Scene::new(&OVH);
    let pods = scene.objects("Pod");
    let web = (pods.iter()).filter(|pod| pod["metadata"]["labels"]["app"] == "web");
    let hosts: Vec<_> = web.map(|pod| &pod["spec"]["nodeName"]).collect();
    assert_ne!(hosts[0], hosts[1]);
    // The pods move one at a time, so one node is empty when the second is evicted.
    scene.apply_ok().shows("1 of 2 nodes drained");
}

#[test]
fn deleting_first_is_two_steps() {
    let scene = Scene::new(&IONOS);
    let run = scene.ok(&scene.replacing("--replace-strategy delete-first"));
    assert_eq!(steps(&run, "DELETE"), ["1 of 2"]);
    assert_eq!(steps(&run, "POST"), ["2 of 2"]);
    assert_eq!(scene.inventory(), ["web big"]);
}

#[test]
fn a_queued_request_is_named_by_the_id_that_is_polled() {
    let project = IONOS.project();
    let run = project.ok("apply -auto-approve -target ionoscloud_datacenter.main");
    let lines = run.stderr.lines();
    let ids = lines.filter_map(|it| it.split_once("the operation ")?.1.split(' ').next());
    let requests = project.sim.requests();
    let was_polled = |id: &&str| {
        let path = format!("/requests/{id}/status");
        requests.iter().any(|it| it.path.ends_with(&path))
    };
    assert_eq!(ids.filter(was_polled).count(), 1, "{run}");
}

#[test]
fn each_request_is_a_step_and_a_retry_is_not() {
    let project = fleet();
    project.var("big", "a");
    project.edit("main.tf", "count = 2", r#"count = each.key == "a" ? 3 : 2"#);
    project.sim.add_fault(Fault::new(FaultKind::Busy).times(2));
    let run = project.apply_ok();
    let accepted = run.writes.iter().filter(|it| it.status == 200).count();
    assert_eq!((run.writes.len(), accepted), (4, 2), "{run}");
    assert_eq!(steps(&run, ""), ["1 of 2", "2 of 2"]);
}
