//! A downloaded module with the habits of the public ones, from `module/`.

use serde_json::json;

use super::stored_pool;
use crate::harness::Project;

const CALL: &str = r#"
provider "kubernetes" {
  cluster_ca_certificate = base64decode(module.gke.ca_certificate)
}

module "gke" {
  source  = "example/cluster/google"
  version = "~> 2.0"

  name = "main"
  zone = "us-central1-a"
  node_pools = [
    { name = "web", min_count = 1, max_count = 4 },
    { name = "batch", autoscaling = false, node_count = 2, spot = true },
  ]
  node_pools_tags   = { all = ["a", "c"], web = ["b"], batch = [] }
  node_pools_taints = { batch = [{ key = "batch", value = "yes" }] }
  resource_labels   = { team = "one" }
}

output "pools" { value = module.gke.pool_names }
"#;

const CLUSTER: &str = "google/projects/sim-project/locations/us-central1-a/clusters/main";

fn project() -> Project {
    let project = Project::new(CALL);
    let installed = json!({"Key": "gke", "Source": "registry.example.com/example/cluster/google", "Version": "2.1.0", "Dir": ".terraform/modules/gke"});
    project.write(
        ".terraform/modules/modules.json",
        json!({"Modules": [installed]}).to_string(),
    );
    project.write(
        ".terraform/modules/gke/main.tf",
        include_str!("module/main.tf"),
    );
    project.write(
        ".terraform/modules/gke/variables.tf",
        include_str!("module/variables.tf"),
    );
    project
}

#[test]
fn it_applies_and_then_plans_empty() {
    let project = project();
    project.ok("validate");
    project.apply_ok();
    let (web, batch) = (
        stored_pool(&project, "web").unwrap(),
        stored_pool(&project, "batch").unwrap(),
    );
    assert_eq!(web["autoscaling"]["maxNodeCount"], 4);
    assert_eq!(batch["config"]["spot"], true);
    assert_eq!(
        batch["config"]["taints"],
        json!([{"key": "batch", "value": "yes", "effect": "NO_SCHEDULE"}])
    );
    assert!(stored_pool(&project, "default-pool").is_none());
    assert_eq!(project.output("pools"), json!(["batch", "web"]));
    project.assert_empty_plan();
    project.destroy_ok();
    assert!(project.sim.object(CLUSTER).is_none());
}

#[test]
fn a_tag_that_moves_between_lists_is_no_change_and_a_new_one_touches_one_pool() {
    let project = project();
    project.apply_ok();
    project.edit(
        "main.tf",
        r#"all = ["a", "c"], web = ["b"], batch = []"#,
        r#"all = ["c"], web = ["b", "a"], batch = ["a"]"#,
    );
    project.assert_empty_plan();

    project.edit("main.tf", r#"batch = ["a"]"#, r#"batch = ["a", "new"]"#);
    let writes = project.apply_ok().writes;
    assert!(matches!(&writes[..], [only] if only.path.contains("/nodePools/batch")));
    let tags = stored_pool(&project, "batch").unwrap()["config"]["tags"].take();
    assert!(tags.as_array().unwrap().contains(&json!("new")), "{tags}");
}

#[test]
fn an_ignored_label_survives_a_change_to_the_others() {
    let project = project();
    project.apply_ok();
    project.sim.edit(CLUSTER, |cluster| {
        cluster["resourceLabels"]["mesh"] = json!("theirs")
    });
    project.assert_empty_plan();
    project.edit("main.tf", "\"one\"", "\"two\"");
    project.apply_ok();
    let labels = project.sim.object(CLUSTER).unwrap()["resourceLabels"].take();
    assert_eq!([&labels["team"], &labels["mesh"]], ["two", "theirs"]);
    project.assert_empty_plan();
}

#[test]
fn a_stale_download_is_refused() {
    let project = project();
    project.edit("main.tf", "~> 2.0", "~> 3.0");
    project
        .refuses("apply -auto-approve")
        .shows("2.1.0")
        .shows("terraform init");
}

#[test]
fn a_resource_with_no_adapter_only_counts_once_it_is_switched_on() {
    let project = project();
    let coverage = project.ok("validate --coverage");
    coverage.shows("3 of 3 blocks").lacks("firewall");
    project.edit("main.tf", "  zone =", "  firewall = true\n  zone =");
    let coverage = project.ok("validate --coverage");
    coverage.shows("module.gke.google_compute_firewall.optional no adapter");
    project.refuses("apply -auto-approve").shows("--tfstate");
}
