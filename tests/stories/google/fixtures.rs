//! One zonal cluster, `main`, and short ways to write its files and look at it.

use serde_json::Value;

use crate::harness::{Project, Run};

pub(super) const CLUSTER: &str =
    "google/projects/sim-project/locations/us-central1-a/clusters/main";

/// A cluster with these lines in its block.
pub(super) fn cluster(lines: &str) -> String {
    format!(
        r#"resource "google_container_cluster" "main" {{
  name                = "main"
  location            = "us-central1-a"
  deletion_protection = false
{lines}
}}
"#
    )
}

/// A pool of that cluster with these lines in its block.
pub(super) fn pool(name: &str, lines: &str) -> String {
    format!(
        r#"resource "google_container_node_pool" "{name}" {{
  name    = "{name}"
  cluster = google_container_cluster.main.id
{lines}
}}
"#
    )
}

/// A cluster with a default pool, and the pool `web` with these lines.
pub(super) fn with_web(lines: &str) -> String {
    cluster("initial_node_count = 1") + &pool("web", lines)
}

/// A project whose files have been applied and hold.
#[track_caller]
pub(super) fn applied(files: &str) -> Project {
    let project = Project::new(files);
    converge(&project);
    project
}

/// Applies, and sees that nothing is left to do.
#[track_caller]
pub(super) fn converge(project: &Project) -> Run {
    let run = project.apply_ok();
    project.assert_empty_plan();
    run
}

/// Edits `main.tf` and converges.
#[track_caller]
pub(super) fn change(project: &Project, from: &str, to: &str) -> Run {
    converge(project.edit("main.tf", from, to))
}

pub(super) fn pool_key(name: &str) -> String {
    format!("{CLUSTER}/nodePools/{name}")
}

#[track_caller]
pub(super) fn stored_cluster(project: &Project) -> Value {
    project.sim.object(CLUSTER).expect("the cluster exists")
}

#[track_caller]
pub(super) fn stored_pool(project: &Project, name: &str) -> Value {
    project
        .sim
        .object(&pool_key(name))
        .expect("the pool exists")
}

pub(super) fn pool_names(project: &Project) -> Vec<String> {
    let pools = project.sim.objects(&pool_key("")).into_values();
    pools
        .map(|pool| pool["name"].as_str().unwrap().to_owned())
        .collect()
}

/// The keys of a pool's instance groups, one for each of its zones.
fn group_keys(project: &Project, pool: &str) -> Vec<String> {
    let stored = stored_pool(project, pool);
    let key = |url: &Value| {
        let (_, path) = url.as_str().unwrap().split_once("/zones/").unwrap();
        format!("google/projects/sim-project/zones/{path}")
    };
    let urls = stored["instanceGroupUrls"].as_array().unwrap();
    urls.iter().map(key).collect()
}

/// The nodes in each of a pool's zones.
pub(super) fn sizes(project: &Project, pool: &str) -> Vec<u64> {
    let size = |key: &String| project.sim.object(key).unwrap()["targetSize"].as_u64();
    let keys = group_keys(project, pool);
    keys.iter().map(|key| size(key).unwrap_or(0)).collect()
}

pub(super) fn size(project: &Project, pool: &str) -> u64 {
    sizes(project, pool).iter().sum()
}

/// Plays the autoscaler in each zone.
pub(super) fn scale_zones(project: &Project, pool: &str, sizes: &[u64]) {
    for (key, &size) in group_keys(project, pool).iter().zip(sizes) {
        let resize = |group: &mut Value| group["targetSize"] = size.into();
        assert!(project.sim.edit(key, resize));
    }
}

/// Plays the autoscaler of a pool with one zone.
pub(super) fn scale(project: &Project, pool: &str, size: u64) {
    scale_zones(project, pool, &[size]);
}

/// Each accepted write as its method and what follows `clusters` in its path.
pub(super) fn writes(run: &Run) -> Vec<String> {
    let accepted = run
        .writes
        .iter()
        .filter(|write| write.status == 200 && !write.path.contains("/api/v1/"));
    accepted
        .map(|write| {
            format!(
                "{} {}",
                write.method,
                write.path.split_once("/clusters").unwrap().1
            )
        })
        .collect()
}
