//! Blocks that these stories share, and what the simulator stored.

use crate::harness::{Project, Run};

pub(super) const CREATE_FIRST: &str = "lifecycle { create_before_destroy = true }";

/// A GKE cluster whose label and name are both `name`.
pub(super) fn cluster(name: &str, lines: &str) -> String {
    format!(
        r#"resource "google_container_cluster" "{name}" {{
  name = "{name}"
  location = "us-central1-a"
  deletion_protection = false
  initial_node_count = 1
  {lines}
}}
"#
    )
}

/// A pool of the cluster `main`.
pub(super) fn pool(name: &str, lines: &str) -> String {
    format!(
        r#"resource "google_container_node_pool" "{name}" {{
  name = "{name}"
  cluster = google_container_cluster.main.id
  node_count = 1
  {lines}
}}
"#
    )
}

#[track_caller]
pub(super) fn applied(parts: &[&str]) -> Project {
    let project = Project::new(&parts.concat());
    project.apply_ok();
    project
}

/// Each GKE pool as `cluster/pool`.
pub(super) fn pools(project: &Project) -> Vec<String> {
    let keys = project.sim.objects("google/").into_keys();
    keys.filter_map(|key| {
        let (cluster, pool) = key.split_once("/clusters/")?.1.split_once("/nodePools/")?;
        Some(format!("{cluster}/{pool}"))
    })
    .collect()
}

/// Each write, refused ones too, as its method and the last part of its path that is no UUID.
pub(super) fn calls(run: &Run) -> Vec<String> {
    let call = |write: &trueup_sim::Exchange| {
        let last = write.path.rsplit('/').find(|part| part.len() != 36);
        format!("{} {}", write.method, last.unwrap())
    };
    run.writes.iter().map(call).collect()
}
