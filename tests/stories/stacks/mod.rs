//! A folder of clusters beside the other stacks: what it reads from them, and from Terraform's own
//! types.

mod providers;
mod remote_state;
mod terraform_data;
mod variables;

use serde_json::{Value, json};

use crate::harness::Project;

const CLUSTER: &str = "google/projects/sim-project/locations/us-central1-a/clusters/main";

/// The cluster `main`, with these further lines.
fn cluster(lines: &str) -> String {
    format!(
        "resource \"google_container_cluster\" \"main\" {{
           name                = \"main\"
           location            = \"us-central1-a\"
           initial_node_count  = 1
           deletion_protection = false
           {lines}
         }}\n"
    )
}

fn stored_cluster(project: &Project) -> Value {
    project.sim.object(CLUSTER).expect("the cluster exists")
}

/// Terraform's state of a stack that has these outputs and no resources.
fn state_with(outputs: Value) -> String {
    json!({"version": 4, "serial": 1, "lineage": "other", "resources": [], "outputs": outputs})
        .to_string()
}

fn text_output(name: &str, value: &str) -> String {
    state_with(json!({name: {"value": value, "type": "string"}}))
}

/// The data source `other`, with these further lines.
fn remote(backend: &str, lines: &str) -> String {
    format!("data \"terraform_remote_state\" \"other\" {{\nbackend = \"{backend}\"\n{lines}\n}}\n")
}
