//! One project with nested modules, a variable file, two workspaces and resources that have no
//! adapter, through verify, repair and adopt.

use serde_json::{Value, json};

use super::layouts::{GKE, gke_cluster, gke_pool, resource, state};
use crate::harness::Project;

const ROOT: &str = r#"
variable "pools" { type = map(object({ size = optional(number, 1) })) }

provider "helm" {
  kubernetes { host = "unused" }
}

resource "google_service_account" "nodes" { account_id = "nodes" }
resource "random_pet" "team" {}

module "platform" {
  source  = "./platform"
  name    = "app-${terraform.workspace}"
  pools   = var.pools
  account = google_service_account.nodes.email
  team    = random_pet.team.id
}
"#;

const PLATFORM: &str = r#"
variable "name" {}
variable "pools" {}
variable "account" {}
variable "team" {}

resource "google_container_cluster" "main" {
  name                     = var.name
  location                 = "europe-west1-b"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

module "pool" {
  source   = "./pool"
  for_each = var.pools
  cluster  = google_container_cluster.main.id
  name     = each.key
  size     = each.value.size
  account  = var.account
  team     = var.team
}
"#;

const POOL: &str = r#"
variable "cluster" {}
variable "name" {}
variable "size" {}
variable "account" {}
variable "team" {}

resource "google_container_node_pool" "this" {
  cluster    = var.cluster
  name       = var.name
  node_count = var.size
  node_config {
    service_account = var.account
    labels          = { team = var.team }
  }
}
"#;

const ACCOUNT: &str = "nodes@sim-project.iam.gserviceaccount.com";
const FLAGS: &str = "-var-file=pools.tfvars --tfstate";

fn write_files(project: &Project, root: &str) {
    project
        .write("main.tf", root)
        .write("platform/main.tf", PLATFORM)
        .write("platform/pool/main.tf", POOL);
    project.write("pools.tfvars", "pools = { web = { size = 2 }, batch = {} }");
}

fn foreign() -> Vec<Value> {
    vec![
        resource(
            "google_service_account.nodes",
            json!({"id": "nodes", "email": ACCOUNT}),
        ),
        resource("random_pet.team", json!({"id": "otter"})),
    ]
}

fn terraform_state(workspace: &str) -> String {
    let in_module = |module: &str, mut resource: Value| {
        resource["module"] = module.into();
        resource
    };
    let (cluster, recorded) = (
        format!("app-{workspace}"),
        json!({"labels": {"team": "otter"}}),
    );
    let mut resources = foreign();
    resources.push(in_module(
        "module.platform",
        resource(
            "google_container_cluster.main",
            gke_cluster("europe-west1-b", &cluster, &json!({})),
        ),
    ));
    for name in ["web", "batch"] {
        let pool = resource(
            "google_container_node_pool.this",
            gke_pool("europe-west1-b", &cluster, name, &recorded),
        );
        resources.push(in_module(
            &format!("module.platform.module.pool[\"{name}\"]"),
            pool,
        ));
    }
    state(&resources)
}

#[test]
fn a_real_project_goes_through_verify_repair_and_adopt() {
    let terraform = Project::empty();
    let literal = ROOT
        .replace(
            "google_service_account.nodes.email",
            &format!("{ACCOUNT:?}"),
        )
        .replace("random_pet.team.id", "\"otter\"");
    write_files(&terraform, &literal.replace("resource ", "# "));
    let project = terraform.neighbour();
    write_files(&project, ROOT);
    for workspace in ["staging", "prod"] {
        terraform
            .env("TF_WORKSPACE", workspace)
            .ok("apply -auto-approve -var-file=pools.tfvars");
        project.write(&format!("{workspace}.tfstate"), terraform_state(workspace));
    }
    let pool = |workspace: &str, name: &str| {
        format!("google/{GKE}/europe-west1-b/clusters/app-{workspace}/nodePools/{name}")
    };
    let team = |key: &str| project.sim.object(key).unwrap()["config"]["labels"]["team"].clone();
    for workspace in ["staging", "prod"] {
        project.sim.edit(&pool(workspace, "web"), |pool| {
            pool["config"]["labels"] = json!({"team": "console"})
        });
    }

    project.write(".terraform/environment", "staging");
    let run = project
        .run(&format!("verify {FLAGS} staging.tfstate"))
        .exits(2)
        .wrote_nothing();
    run.shows("Workspace: staging")
        .shows(r#"module.pool["web"]"#)
        .shows("1 mismatched")
        .shows("2 blocks with no adapter");
    project
        .refuses(&format!("apply -auto-approve {FLAGS} prod.tfstate"))
        .shows("another workspace");

    assert_eq!(
        project
            .ok(&format!("apply -auto-approve {FLAGS} staging.tfstate"))
            .writes
            .len(),
        1
    );
    assert_eq!(
        [team(&pool("staging", "web")), team(&pool("prod", "web"))],
        ["otter", "console"]
    );
    project.ok(&format!("verify --strict {FLAGS} staging.tfstate"));

    let adopted = project
        .ok(&format!("adopt {FLAGS} staging.tfstate"))
        .wrote_nothing();
    adopted
        .shows("Adopted 3 resources")
        .shows("terraform state rm 'module.platform.google_container_cluster.main'");
    project.write("staging.tfstate", state(&foreign()));
    project.ok(&format!("plan -detailed-exitcode {FLAGS} staging.tfstate"));

    // The pools are trueup's now, to create and delete too. Terraform's state still gives the account.
    project
        .edit("pools.tfvars", "batch", "jobs")
        .ok(&format!("apply -auto-approve {FLAGS} staging.tfstate"));
    assert_eq!(
        project.sim.object(&pool("staging", "jobs")).unwrap()["config"]["serviceAccount"],
        ACCOUNT
    );
    assert_eq!(project.sim.object(&pool("staging", "batch")), None);

    project.write(".terraform/environment", "prod");
    assert_eq!(project.ok("state list").stdout, "");
    assert!(project.sim.object(&pool("prod", "batch")).is_some());
}
