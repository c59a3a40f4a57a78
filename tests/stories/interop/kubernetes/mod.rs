//! Replacing a pool whose cluster has a real control plane, reached over TLS.

mod control_plane;
mod kubelets;

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use trueup_sim::{Moment, budget, deployment};

use crate::harness::{Run, Running, wait_until};
use crate::replace::scene::{SCALEWAY, Scene};
use control_plane::ControlPlane;
use kubelets::Kubelets;

const APPS: &str = "/apis/apps/v1/namespaces/default";
const BUDGETS: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
/// Enough that trueup would move two at once, were it not for the budget.
const REPLICAS: usize = 8;
const APPLY: &str = "apply -auto-approve";

/// One test, because the control plane takes longer to start than any part takes to run.
#[test]
#[ignore = "needs Kubernetes' own programs: cargo xtask interop"]
fn a_pool_is_replaced_under_a_real_control_plane() {
    let (plane, scene) = (ControlPlane::start(), Scene::new(&SCALEWAY));
    scene.sim.use_api_server(&scene.cluster, &plane.server);
    let kubelets = Kubelets {
        plane: &plane,
        scene: &scene,
    };
    kubelets.tend_nodes();
    let mut agent = deployment("agent", 0);
    agent["kind"] = "DaemonSet".into();
    agent["spec"].as_object_mut().unwrap().remove("replicas");
    plane.send(Method::POST, &format!("{APPS}/daemonsets"), &agent);
    plane.send(
        Method::POST,
        &format!("{APPS}/deployments"),
        &deployment("web", REPLICAS as u32),
    );
    plane.send(Method::POST, BUDGETS, &budget("web", 0));
    wait_until("the workloads", || {
        std::thread::sleep(Duration::from_millis(100));
        kubelets.tend();
        kubelets.serving("agent") == 2
            && plane.list(BUDGETS)[0]["status"]["currentHealthy"] == REPLICAS
    });

    a_blocking_budget_stops_the_run_with_nothing_deleted(&kubelets);
    evictions_respect_the_budget(&kubelets);
    a_kill_at_each_step_resumes(&kubelets);
}

fn a_blocking_budget_stops_the_run_with_nothing_deleted(kubelets: &Kubelets) {
    let scene = kubelets.scene;
    scene.var("patience", "3s");
    let run = (finish(kubelets, scene.spawn(APPLY)).exits(1))
        .shows("pod default/web-")
        .shows("The disruption budget web needs 8 healthy pods");
    assert!(
        run.writes.iter().all(|write| write.method == "POST"),
        "{run}"
    );
    assert_eq!(scene.inventory()[0], "web small");
    assert_eq!(
        (kubelets.cordoned(), kubelets.serving("web")),
        (0, REPLICAS)
    );
    scene.var("patience", "10m");
}

fn evictions_respect_the_budget(kubelets: &Kubelets) {
    let scene = kubelets.scene;
    let looser = json!({ "spec": { "maxUnavailable": 1 } });
    kubelets
        .plane
        .send(Method::PATCH, &format!("{BUDGETS}/web"), &looser);
    finish(
        kubelets,
        scene.spawn(&format!("{APPLY} --audit-log ../audit")),
    )
    .exits(0);
    let log = scene.read("../audit");
    let evictions = log.lines().filter(|line| line.contains("/eviction"));
    let evictions: Vec<Value> = evictions
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let answered = |status| evictions.iter().filter(|it| it["status"] == status).count();
    assert_eq!(
        (answered(201), answered(429) > 0),
        (2 * REPLICAS, true),
        "{log}"
    );
    assert_settled(kubelets, "web big");
}

fn a_kill_at_each_step_resumes(kubelets: &Kubelets) {
    let scene = kubelets.scene;
    scene.var("big", false);
    let kill_on = |flags: &str, step: &str, meanwhile: &dyn Fn()| {
        let running = scene.spawn(&format!("{APPLY} {flags}"));
        watch(kubelets, &running, meanwhile, || running.so_far().has(step));
        assert_eq!(running.kill().shows(step).code, None);
    };
    // Only the vendor's writes count here, since Kubernetes is not the simulator's.
    let kill_around_write = |method: &str| {
        for moment in [Moment::Before, Moment::After] {
            let run = scene.kill_at_write(APPLY, 1, moment);
            assert_eq!((run.code, &*run.writes[0].method), (None, method), "{run}");
        }
    };
    for hop in 1..=2 {
        println!("hop {hop}");
        kill_around_write("POST");
        kill_on("", "0 of 2 nodes Ready", &|| ());
        kill_on("", "evicting pod", &|| kubelets.tend_nodes());
        assert_eq!(kubelets.cordoned(), 2);
        kill_on("", "pod default/web-", &|| ());
        kill_on("", "needs 7 healthy pods and has 7", &|| {
            kubelets.end_pods()
        });
        kill_on("--hold 1h", "holding the old pool", &|| kubelets.tend());
        kill_around_write("DELETE");
    }
    finish(kubelets, scene.spawn(APPLY)).exits(0);
    assert_settled(kubelets, "web small");
}

/// Until `is_over` or the run's end, holds the cluster to its budget.
fn watch(kubelets: &Kubelets, running: &Running, meanwhile: &dyn Fn(), is_over: impl Fn() -> bool) {
    wait_until("the run", || {
        std::thread::sleep(Duration::from_millis(30));
        assert!(
            kubelets.serving("web") >= REPLICAS - 1,
            "{}",
            running.so_far()
        );
        meanwhile();
        running.has_ended() || is_over()
    });
}

fn finish(kubelets: &Kubelets, running: Running) -> Run {
    watch(kubelets, &running, &|| kubelets.tend(), || false);
    running.wait()
}

#[track_caller]
fn assert_settled(kubelets: &Kubelets, pool: &str) {
    let scene = kubelets.scene;
    kubelets.tend_nodes();
    assert_eq!(scene.inventory(), [pool]);
    assert_eq!(
        (kubelets.cordoned(), kubelets.serving("web")),
        (0, REPLICAS)
    );
    assert_eq!(
        scene.sim.capacity_history(&scene.cluster).iter().min(),
        Some(&2)
    );
    scene.assert_empty_plan();
}
