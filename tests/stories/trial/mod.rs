//! `--sim` on files that were written for the real cloud.

mod leniency;
mod no_adapter;
mod rehearsal;
mod stand_ins;

use serde_json::Value;
use trueup_sim::{Options, Simulator};

use crate::harness::{Project, Run};

/// Applies under `--sim`, and checks that this settles and stays away from the story's own cloud.
#[track_caller]
fn try_out(project: &Project) -> Run {
    let run = project.ok("apply --sim -auto-approve");
    project.ok("plan --sim -detailed-exitcode");
    assert_eq!(project.sim.request_count(), 0);
    run
}

/// What the cloud kept in this folder has directly in collections of this name.
fn stored_in(project: &Project, folder: &str, collection: &str) -> Vec<Value> {
    let options = Options {
        folder: Some(project.path(folder)),
        ..Options::default()
    };
    let objects = Simulator::start(options).unwrap().objects("").into_iter();
    let found = objects.filter(|(key, _)| key.rsplit('/').nth(1) == Some(collection));
    found.map(|(_, object)| object).collect()
}

#[track_caller]
fn only(project: &Project, collection: &str) -> Value {
    let mut found = stored_in(project, ".trueup/sim", collection);
    assert_eq!(found.len(), 1, "{found:?}");
    found.remove(0)
}

/// A GKE cluster with these further lines.
fn cluster(lines: &str) -> String {
    format!(
        r#"
resource "google_container_cluster" "main" {{
  name               = "main"
  initial_node_count = 1
  {lines}
}}
"#
    )
}
