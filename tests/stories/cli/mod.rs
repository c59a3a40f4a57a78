//! The command line itself: its flags, questions, files and signals.

mod approval;
mod commands;
mod examples;
mod formats;
mod plans;
mod saved_plans;
mod signals;
mod state;
mod workspaces;

use serde_json::Value;

use crate::harness::Project;

/// The simplest resource that any adapter has.
const NETWORK: &str = r#"
variable "tags" {
  type    = list(string)
  default = ["red"]
}

resource "scaleway_vpc_private_network" "main" {
  name = "main"
  tags = var.tags
}

output "name" {
  value = scaleway_vpc_private_network.main.name
}
"#;

const MAIN: &str = "scaleway_vpc_private_network.main";

fn applied() -> Project {
    let project = Project::new(NETWORK);
    project.apply_ok();
    project
}

/// As the simulator has them.
fn networks(project: &Project) -> Vec<Value> {
    let objects = project.sim.objects("scaleway/").into_iter();
    let networks = objects.filter(|(key, _)| key.contains("/private-networks/"));
    networks.map(|(_, network)| network).collect()
}

#[track_caller]
fn tags(project: &Project) -> Value {
    let networks = networks(project);
    assert_eq!(networks.len(), 1, "{networks:?}");
    networks[0]["tags"].clone()
}
