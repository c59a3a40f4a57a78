use serde_json::json;

use super::{MAIN, NETWORK, applied};
use crate::harness::Project;

const CLUSTER: &str = r#"
resource "google_container_cluster" "main" {
  name                = "main"
  location            = "us-central1-a"
  initial_node_count  = 3
  deletion_protection = false
  resource_labels     = { team = "web", tier = "gold", kept = "yes" }

  node_config {
    kubelet_config {
      cpu_manager_policy = "none"
    }
  }
}
"#;

#[test]
fn a_plan_shows_entries_requests_and_disruption() {
    let project = Project::new(CLUSTER);
    project.apply_ok();
    project.edit("main.tf", r#""web", tier = "gold""#, r#""api", new = "1""#);
    project.edit("main.tf", "none", "static");
    insta::assert_snapshot!(project.plan().stdout);
}

#[test]
fn json_has_terraforms_shape() {
    let project = Project::empty();
    project.write("main.tf", r#"module "gke" { source = "./gke" }"#);
    project.write("gke/main.tf", CLUSTER);
    let plan = project.plan_json();
    let cluster = &plan["resource_changes"][0];
    assert_eq!(
        cluster["address"],
        "module.gke.google_container_cluster.main"
    );
    assert_eq!(cluster["module_address"], "module.gke");
    let change = &cluster["change"];
    assert_eq!(change["actions"], json!(["create"]));
    assert_eq!(change["before"], json!(null));
    let kubelet = &change["after"]["node_config"][0]["kubelet_config"][0];
    assert_eq!(kubelet["cpu_manager_policy"], "none");
    assert_eq!(change["after_unknown"]["endpoint"], true);
    assert_eq!(cluster["trueup"]["calls"][0]["method"], "POST");
    let module = &plan["planned_values"]["root_module"]["child_modules"][0];
    assert_eq!(module["resources"][0]["values"], change["after"]);
}

#[test]
fn a_plan_writes_no_file() {
    let project = Project::new(NETWORK);
    project.plan();
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
}

#[test]
fn text_from_the_cloud_stays_text() {
    let project = applied();
    let key = project
        .sim
        .objects("scaleway/")
        .into_keys()
        .find(|key| key.contains("private-networks"));
    let text = "\n````\n<img src=x> @everyone \x1b[2J\u{202e}\r::error::";
    project
        .sim
        .edit(&key.unwrap(), |network| network["name"] = text.into());
    project
        .plan()
        .shows("<img src=x>")
        .lacks("\x1b")
        .lacks("\u{202e}");

    let page = project.ok("plan --format markdown").lacks("\x1b").stdout;
    let parts: Vec<_> = page.split("\n`````").collect();
    let [before, inside, after] = parts[..] else {
        panic!("expected one code block in\n{page}");
    };
    assert!(before.contains("1 to update") && !before.contains("<img"));
    assert!(inside.contains(MAIN) && inside.contains("<img") && after == "\n");
    assert!(
        inside
            .lines()
            .all(|line| !line.trim().starts_with(['`', ':']))
    );
}

#[test]
fn json_names_each_provider_by_its_source() {
    let project = Project::new(&format!("{NETWORK}{CLUSTER}"));
    let sources = || {
        let plan = project.plan_json();
        let changes = plan["resource_changes"].as_array().unwrap();
        [changes.first(), changes.last()].map(|change| change.unwrap()["provider_name"].clone())
    };
    let google = "registry.terraform.io/hashicorp/google";
    assert_eq!(
        sources(),
        [google, "registry.terraform.io/scaleway/scaleway"]
    );
    let mirror = "mirror.example.com/acme/scaleway";
    project.write(
        "versions.tf",
        format!(
            "terraform {{\nrequired_providers {{\nscaleway = {{ source = \"{mirror}\" }}\n}}\n}}"
        ),
    );
    assert_eq!(sources(), [google, mirror]);
}

#[test]
fn json_plans_every_output_and_a_saved_plan_says_the_same() {
    let project = applied();
    let outputs = r#"
      output "tags" { value = var.tags }
      output "gone" { value = 1 }
      output "secret" {
        value     = "hunter2-hunter2"
        sensitive = true
      }"#;
    project.write("outputs.tf", outputs).apply_ok();
    project.var("tags", r#"["blue"]"#).edit(
        "outputs.tf",
        r#""gone" { value = 1 }"#,
        r#""later" { value = scaleway_vpc_private_network.main.updated_at }"#,
    );
    let plan = project.ok("plan -json -out saved").json();
    assert_eq!(plan["terraform_version"], "1.11.0");
    let expected = json!({
        "later": { "sensitive": false },
        "name": { "sensitive": false, "type": "string", "value": "main" },
        "secret": { "sensitive": true, "type": "string" },
        "tags": { "sensitive": false, "value": ["blue"] },
    });
    assert_eq!(plan["planned_values"]["outputs"], expected);
    assert_eq!(project.ok("show -json saved").json(), plan);
    assert!(!project.read("saved").contains("hunter2"));
}

#[test]
fn json_has_null_for_what_is_unset_and_unknown_only_for_what_comes_later() {
    let project = Project::new(
        r#"
      resource "scaleway_vpc_private_network" "first" {}
      resource "scaleway_vpc_private_network" "second" {
        tags = split("/", scaleway_vpc_private_network.first.id)
      }"#,
    );
    let plan = project.plan_json();
    let [first, second] = [0, 1].map(|index| &plan["resource_changes"][index]["change"]);
    assert_eq!(first["after"].get("tags"), Some(&json!(null)));
    assert_eq!(first["after_unknown"].get("tags"), None);
    assert_eq!(first["after_unknown"]["vpc_id"], true);
    assert_eq!(second["after"].get("tags"), None);
    assert_eq!(second["after_unknown"]["tags"], true);
}
