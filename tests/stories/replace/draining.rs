//! Which pods are evicted, and how fast.

use serde_json::{Value, json};
use trueup_sim::{Fault, FaultKind, budget, deployment};

use super::scene::{GOOGLE, OVH, SCALEWAY, Scene, name};
use crate::harness::Run;

fn evicted(run: &Run) -> Vec<&str> {
    let accepted = run.writes.iter().filter(|write| write.status < 300);
    let evictions = accepted.filter(|write| write.path.ends_with("/eviction"));
    evictions.map(|write| name(&write.request_body)).collect()
}

fn bare_pod(scene: &Scene, name: &str, phase: &str) -> Value {
    let node = &scene.sim.nodes(&scene.cluster)[0].name;
    json!({
        "kind": "Pod", "metadata": { "name": name },
        "spec": { "nodeName": node, "containers": [] }, "status": { "phase": phase },
    })
}

#[test]
fn only_running_workload_pods_are_evicted_and_a_bare_one_is_named() {
    let scene = Scene::new(&OVH);
    scene.var("name", "front");
    scene.add(bare_pod(&scene, "debug", "Running"));
    scene.add(bare_pod(&scene, "finished", "Succeeded"));
    scene
        .plan()
        .shows("pod default/debug has no controller")
        .lacks("finished");
    let run = scene.apply_ok();
    let kinds = evicted(&run).into_iter().map(|pod| pod.split('-').next());
    let mut kinds: Vec<_> = kinds.flatten().collect();
    kinds.sort_unstable();
    assert_eq!(kinds, ["debug", "web", "web"]);
    let overrides = |body: &Value| body["deleteOptions"].get("gracePeriodSeconds").is_some();
    assert!(
        !run.writes
            .iter()
            .any(|write| overrides(&write.request_body))
    );
}

#[test]
fn a_workload_with_no_budget_still_moves_a_pod_at_a_time() {
    let scene = Scene::new(&SCALEWAY);
    assert!(
        scene
            .sim
            .delete_manifest(&scene.cluster, "PodDisruptionBudget", "default", "web")
    );
    // The evicted pod's replacement never turns Ready.
    scene
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).path("/eviction"));
    scene.var("patience", "2s");
    let run = scene
        .apply_fails()
        .shows("Deployment default/web, which has 1 of 2 pods Ready");
    assert_eq!((evicted(&run).len(), scene.serving("web")), (1, 1));
    assert_eq!((scene.pools().len(), scene.cordoned().len()), (2, 0));

    // The next run knows that there were two.
    let run = scene.apply_fails().shows("1 of 2 pods Ready");
    assert_eq!((evicted(&run).len(), scene.serving("web")), (0, 1));
}

#[test]
fn a_tighter_budget_sets_the_pace() {
    let scene = Scene::new(&OVH);
    scene.add(deployment("shop", 8));
    scene.add(budget("shop", 1));
    let slow_start = Fault::new(FaultKind::HangOperation)
        .path("/pods/shop")
        .times(1);
    scene.sim.add_fault(slow_start);
    let running = scene.var("name", "front").spawn("apply -auto-approve");
    running.wait_for(|run| run.writes.iter().any(|write| write.status == 429));
    assert_eq!(scene.serving("shop"), 7);
    scene.sim.release();
    running.wait().exits(0);
    assert_eq!(scene.serving("shop"), 8);
    scene.assert_settled(&["front big"]);
}

#[test]
fn a_workload_that_was_never_ready_holds_nothing_up() {
    let scene = Scene::new(&OVH);
    scene.add(deployment("broken", 1));
    let mut pods = scene.objects("Pod").into_iter();
    let mut pod = pods.find(|pod| name(pod).starts_with("broken")).unwrap();
    pod["status"]["conditions"] = json!([]);
    scene.add(pod);
    scene
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).path("/pods/broken"));
    scene.var("name", "front").apply_ok();
    assert_eq!(scene.serving("broken"), 0);
    scene.assert_settled(&["front big"]);
}

#[test]
fn a_drain_rides_out_errors() {
    let scene = Scene::new(&GOOGLE);
    for (kind, path) in [
        (FaultKind::ServerError { status: 503 }, "/api/v1/pods"),
        (FaultKind::RateLimit { retry_after: 0 }, "/eviction"),
        (FaultKind::LostReply, "/eviction"),
        (FaultKind::ErrorPage, "/deployments/"),
        (FaultKind::Reset, "/api/v1/nodes/"),
    ] {
        scene.sim.add_fault(Fault::new(kind).path(path).times(2));
    }
    scene.var("name", "front").apply_ok();
    scene.assert_settled(&["front big"]);
}
