//! Terraform projects as people write them: modules, variables, refactoring blocks and mistakes.

mod bad_input;
mod large_inputs;
mod modules;
mod providers;
mod refactoring;
mod rounds;
mod saved_files;
mod templates;
mod variables;

use serde_json::Value;

use crate::harness::Project;

const CLUSTER: &str = r#"
resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}
"#;

/// A pool of that cluster, with these further lines.
fn pool(label: &str, lines: &str) -> String {
    format!(
        "resource \"google_container_node_pool\" \"{label}\" {{
           cluster    = google_container_cluster.main.name
           location   = google_container_cluster.main.location
           node_count = 1
           {lines}
         }}\n"
    )
}

/// With the cluster in `cluster.tf`, and this `main.tf`.
fn beside_a_cluster(main_tf: &str) -> Project {
    let project = Project::new(main_tf);
    project.write("cluster.tf", CLUSTER);
    project
}

fn stored_pool(project: &Project, name: &str) -> Option<Value> {
    let cluster = "google/projects/sim-project/locations/us-central1-a/clusters/main";
    project.sim.object(&format!("{cluster}/nodePools/{name}"))
}
