//! Real Terragrunt, with `trueup-tofu` as its `--tf-path` and Google's real provider.

use std::path::Path;

use super::outcome::moves;
use super::setup::{APPLY, PLAN};
use crate::harness::Project;
use crate::interop::providers::Provider;
use crate::interop::tofu::{Tofu, Tool};
use crate::interop::tools::provided;
use crate::replace::scene::HOP;

const ROOT: &str = r#"
variable "tags" { type = list(string) }
variable "spot" { type = bool }

provider "google" {
  alias         = "america"
  poll_interval = "100ms"
}
provider "google" {
  alias         = "europe"
  project       = "second-project"
  poll_interval = "100ms"
}

resource "random_id" "release" { byte_length = 4 }
resource "terraform_data" "pools" { input = [module.america.pool, module.europe.pool] }

module "america" {
  source    = "./cluster"
  providers = { google = google.america }
  zone      = "us-central1-a"
  release   = random_id.release.hex
  tags      = var.tags
  spot      = false
}
module "europe" {
  source    = "./cluster"
  providers = { google = google.europe }
  zone      = "europe-west1-b"
  release   = random_id.release.hex
  tags      = var.tags
  spot      = var.spot
}
"#;

const MODULE: &str = r#"
terraform {
  required_providers {
    google = { source = "registry.terraform.io/hashicorp/google" }
  }
}
variable "zone" {}
variable "release" {}
variable "tags" {}
variable "spot" {}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = var.zone
  initial_node_count       = 1
  remove_default_node_pool = true
}
resource "google_container_node_pool" "web" {
  name       = "web"
  cluster    = google_container_cluster.main.name
  location   = google_container_cluster.main.location
  node_count = 2
  node_config {
    labels = { release = var.release }
    tags   = var.tags
    spot   = var.spot
  }
}
output "pool" { value = google_container_node_pool.web.id }
"#;

const INPUTS: &str = r#"
inputs = {
  tags = ["a", "b"]
  spot = false
}
"#;

const AMERICA: &str = "google/projects/sim-project/locations/us-central1-a/clusters/main";
const EUROPE: &str = "google/projects/second-project/locations/europe-west1-b/clusters/main";

#[test]
#[ignore = "needs cargo xtask interop"]
fn two_aliases_a_module_and_foreign_resources() {
    let project = Project::new(ROOT);
    project
        .write("cluster/main.tf", MODULE)
        .write("terragrunt.hcl", INPUTS);
    let tofu = Tofu::before_init(Tool::OpenTofu, &project, Provider::Google7);
    project
        .env("TF_CLI_ARGS_init", &tofu.plugin_flags)
        .env("TRUEUP_MUST_CHECK", 1);
    let (plain, link) = (Path::new("tofu"), tofu.link());
    let terragrunt = |tool: &Path, arguments: &str| {
        let flags = format!("--non-interactive --no-color --tf-path {}", tool.display());
        tofu.start(
            provided("TERRAGRUNT"),
            &format!("run {flags} -- {arguments}"),
        )
        .wait()
    };
    let is_spot = |cluster: &str| {
        let pool = project.sim.object(&format!("{cluster}/nodePools/web"));
        pool.unwrap()["config"]["spot"] == true
    };

    terragrunt(&link, APPLY).exits(0).shows("6 added");
    assert_eq!([AMERICA, EUROPE].map(is_spot), [false, false]);
    project.sim.lost_pods(EUROPE);
    project.sim.reset_capacity_history();

    // The plain tool would update the tags of one pool, and delete the other before making it again.
    project.edit("terragrunt.hcl", r#"["a", "b"]"#, r#"["b", "a"]"#);
    project.edit("terragrunt.hcl", "false", "true");
    let run = terragrunt(&link, APPLY).exits(0);
    assert_eq!(moves(&run), [HOP, HOP].join(" "), "{run}");
    assert!(
        run.writes.iter().all(|it| !it.path.contains("us-central1")),
        "{run}"
    );
    assert_eq!([AMERICA, EUROPE].map(is_spot), [false, true]);
    assert_eq!(project.sim.lost_pods(EUROPE), [""; 0]);
    assert_eq!(project.sim.capacity_history(EUROPE).iter().min(), Some(&2));

    project.edit("terragrunt.hcl", r#"["b", "a"]"#, r#"["a", "b"]"#);
    terragrunt(plain, PLAN).exits(0);
}
