//! No write is made from a reading that grew old while another request was retried. In each story
//! someone changes an ignored entry of a map meanwhile, and the write carries the whole map.

use serde_json::json;
use trueup_sim::{Fault, FaultKind};

use crate::harness::{Project, wait_until};

const FILES: &str = r#"
variable "release" { default = "1.34.6" }
variable "control_plane" { default = "1.34.6" }
variable "pods" { default = "100" }
resource "scaleway_k8s_cluster" "main" {
  name    = "main"
  version = var.control_plane
  cni     = "cilium"
}
resource "scaleway_k8s_pool" "web" {
  cluster_id   = scaleway_k8s_cluster.main.id
  name         = "web"
  node_type    = "DEV1-M"
  size         = 2
  version      = var.release
  kubelet_args = { maxPods = var.pods, containerLogMaxFiles = "5" }
  lifecycle { ignore_changes = [kubelet_args["containerLogMaxFiles"]] }
}
"#;

/// A pool one version behind its cluster, with the keys of both.
fn pool_to_upgrade() -> (Project, String, String) {
    let project = Project::new(FILES);
    project.apply_ok();
    project.var("control_plane", "1.35.3").apply_ok();
    let mut keys = project.sim.objects("scaleway/").into_keys();
    let pool = keys.find(|it| it.contains("/pools/")).unwrap();
    (project.sim).edit(&pool, |it| it["version"] = "1.34.6".into());
    project.var("release", "1.35.3").var("pods", 110);
    let cluster = pool.split_once("/pools/").unwrap().0.to_owned();
    (project, cluster, pool)
}

/// Throttles a read this many times once the plan is approved, and edits the pool during the last wait.
fn keeps_an_edit_made_meanwhile(project: &Project, pool: &str, path_end: &str, times: u32) {
    let mut running = project.spawn("apply");
    running.wait_for(|run| run.has("1 to update"));

    for earlier in 0..times {
        let throttled = Fault::new(FaultKind::RateLimit { retry_after: 2 }).method("GET");
        (project.sim).add_fault(throttled.path_end(path_end).after(earlier).times(1));
    }
    running.type_in("yes\n");
    wait_until("the throttled reads", || {
        let requests = project.sim.requests();
        requests.iter().filter(|it| it.status == 429).count() == times as usize
    });
    assert!(running.so_far().writes.is_empty());
    (project.sim).edit(pool, |it| {
        it["kubelet_args"]["containerLogMaxFiles"] = "9".into()
    });
    running.wait().exits(0);
    assert_eq!(
        project.sim.object(pool).unwrap()["kubelet_args"],
        json!({ "maxPods": "110", "containerLogMaxFiles": "9" })
    );
}

#[test]
fn a_pool_is_read_again_for_as_long_as_the_list_of_its_nodes_needs_retries() {
    for times in [1, 3] {
        let (project, _, pool) = pool_to_upgrade();
        let output = r#"output "nodes" { value = scaleway_k8s_pool.web.nodes[*].name }"#;
        project.write("outputs.tf", output);
        keeps_an_edit_made_meanwhile(&project, &pool, "nodes", times);
    }
}

#[test]
fn a_pool_is_read_again_if_translating_its_change_needed_a_retry() {
    let (project, cluster, pool) = pool_to_upgrade();
    keeps_an_edit_made_meanwhile(&project, &pool, cluster.rsplit('/').next().unwrap(), 1);
}

#[test]
fn nothing_is_written_while_every_translation_needs_a_retry() {
    let (project, cluster, pool) = pool_to_upgrade();
    let (before, mut running) = (project.sim.object(&pool), project.spawn("apply"));
    running.wait_for(|run| run.has("1 to update"));
    for earlier in 0..20 {
        let failing = Fault::new(FaultKind::ServerError { status: 503 });
        let failing = failing.path_end(cluster.rsplit('/').next().unwrap());
        project.sim.add_fault(failing.after(earlier).times(1));
    }
    running.type_in("yes\n");
    running
        .wait()
        .exits(1)
        .shows("kept needing retries")
        .wrote_nothing();
    assert_eq!(project.sim.object(&pool), before);
}
