//! What a long apply shows while it runs, and how it can be staged.

mod progress;
mod requests;
mod staging;

use crate::harness::{Project, Running};

/// Pools `a` and `b` in one cluster, and `c` and `d` in another. Each variable lists pools.
const FLEET: &str = r#"
variable "big" { default = "" }
variable "spot" { default = "" }
variable "gone" { default = "" }

locals {
  homes = { a = "east", b = "east", c = "west", d = "west" }
}

resource "google_container_cluster" "main" {
  for_each            = toset(["east", "west"])
  name                = each.key
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false
}

resource "google_container_node_pool" "pool" {
  for_each   = { for name, home in local.homes : name => home if !strcontains(var.gone, name) }
  name       = each.key
  cluster    = google_container_cluster.main[each.value].id
  node_count = 2
  node_config {
    machine_type = strcontains(var.big, each.key) ? "e2-standard-4" : "e2-medium"
    spot         = strcontains(var.spot, each.key)
  }
}
"#;

fn fleet() -> Project {
    let project = Project::new(FLEET);
    project.apply_ok();
    project.sim.clear_requests();
    project
}

/// Starts trueup on a terminal of this width. Both of its streams arrive as standard output.
fn on_a_terminal(project: &Project, columns: usize, arguments: &str) -> Running {
    let line = format!(r#"stty cols {columns} rows 50; exec "$TRUEUP" {arguments}"#);
    let mut command = project.program("/usr/bin/script", &format!("-qefc '{line}' /dev/null"));
    command.env("TRUEUP", env!("CARGO_BIN_EXE_trueup"));
    command.env("TERM", "xterm");
    Running::job(command, project.sim.clone())
}
