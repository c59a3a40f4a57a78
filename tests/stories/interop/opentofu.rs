//! trueup and OpenTofu with the real Google provider, on the same files and the same cloud.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::providers::Provider;
use super::tofu::Tofu;
use crate::harness::Project;

pub(super) const CLUSTER: &str =
    "google/projects/sim-project/locations/us-central1-f/clusters/main";
const TFSTATE: &str = "--tfstate terraform.tfstate";

const POOLS: &str = r#"
resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-f"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "pools" {
  for_each   = toset(["web", "batch"])
  name       = each.key
  cluster    = google_container_cluster.main.name
  location   = google_container_cluster.main.location
  node_count = 1

  management {
    auto_repair = true
  }
  node_config {
    machine_type    = "e2-medium"
    labels          = { role = each.key }
    resource_labels = { owner = "a" }
    tags            = ["a", "b"]
    taint {
      key    = "dedicated"
      value  = "old"
      effect = "NO_SCHEDULE"
    }
    kubelet_config {
      cpu_manager_policy = "none"
    }
  }
}
"#;

/// The default pool report, before its edit.
pub(super) const DEFAULT_POOL: &str = r#"
resource "google_container_cluster" "main" {
  name                = "main"
  location            = "us-central1-f"
  network             = "default"
  subnetwork          = "default"
  initial_node_count  = 1
  deletion_protection = false
  node_config {
    # This provider is older than GKE's own label, and would plan to remove it for ever.
    resource_labels = { goog-gke-node-pool-provisioning-model = "on-demand" }
    # policy
  }
}
"#;

fn applied_by_tofu(project: &Project) -> Tofu {
    let tofu = Tofu::init(project, Provider::Google7);
    tofu.ok(&["apply", "-auto-approve"]);
    tofu
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn opentofu_sees_no_change_in_pools_that_trueup_updated() {
    let project = Project::new(POOLS);
    let tofu = applied_by_tofu(&project);
    project.ok(&format!("verify --strict {TFSTATE}"));
    for (from, to) in [
        ("  node_count = 1", "  node_count = 2"),
        ("auto_repair = true", "auto_repair = false"),
        ("e2-medium", "e2-standard-4"),
        ("role = each.key", "role = each.key, tier = \"gold\""),
        ("owner = \"a\"", "owner = \"b\""),
        ("[\"a\", \"b\"]", "[\"b\", \"c\"]"),
        ("\"old\"", "\"new\""),
        ("\"none\"", "\"static\""),
    ] {
        project.edit("main.tf", from, to);
    }
    tofu.exits(2, &["plan", "-detailed-exitcode"]);
    project.ok(&format!("apply -auto-approve {TFSTATE}"));
    let stored = project
        .sim
        .object(&format!("{CLUSTER}/nodePools/web"))
        .unwrap();
    assert_eq!(
        stored["config"]["labels"],
        json!({"role": "web", "tier": "gold"})
    );
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn verify_catches_the_write_that_provider_5_reports_and_never_makes() {
    let project = Project::new(DEFAULT_POOL);
    let tofu = Tofu::init(&project, Provider::Google5);
    tofu.ok(&["apply", "-auto-approve"]);
    project.edit(
        "main.tf",
        "# policy",
        "kubelet_config {\ncpu_manager_policy = \"static\"\n}",
    );
    assert!(
        tofu.ok(&["apply", "-auto-approve"])
            .contains("0 added, 1 changed, 0 destroyed")
    );
    let policy = || {
        project
            .sim
            .object(&format!("{CLUSTER}/nodePools/default-pool"))
            .unwrap()["config"]["kubeletConfig"]["cpuManagerPolicy"]
            .clone()
    };
    assert_eq!(policy(), json!(null));

    project
        .run_with_input("verify --tfstate -", &tofu.ok(&["state", "pull"]))
        .exits(2)
        .shows("cpu_manager_policy");
    project.ok(&format!("apply -auto-approve {TFSTATE}"));
    assert_eq!(policy(), "static");
    project.ok(&format!("verify {TFSTATE}"));
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_state_of_provider_7_is_adopted_and_the_way_back_works() {
    // With a policy of "none", the provider never plans empty, with or without trueup.
    let files = POOLS.replace("remove_default_node_pool = true", "");
    let project = Project::new(&files.replace("\"none\"", "\"static\""));
    let tofu = applied_by_tofu(&project);
    let adopted = project
        .ok(&format!("adopt {TFSTATE}"))
        .wrote_nothing()
        .stdout;
    // Runs the printed commands that start with these words.
    let follow = |start: &str| {
        let lines: Vec<_> = adopted
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with(start))
            .collect();
        assert_eq!(lines.len(), 3, "{adopted}");
        for command in lines.iter().flat_map(|line| line.split(" && ")) {
            match command.split_once(' ').unwrap() {
                ("terraform", arguments) => drop(
                    tofu.ok(&arguments
                        .split(' ')
                        .map(|word| word.trim_matches('\''))
                        .collect::<Vec<_>>()),
                ),
                (_, arguments) => drop(project.ok(arguments)),
            }
        }
    };
    follow("terraform state rm");
    project.assert_empty_plan();
    project
        .edit("main.tf", "role = each.key", "role = \"shared\"")
        .apply_ok();

    follow("terraform import");
    assert_eq!(project.ok("state list").stdout, "");
    // An import cannot know what lives only in Terraform's state, such as which taints are its own.
    // One apply records that, and must leave the pools as they are.
    let config = || {
        project
            .sim
            .object(&format!("{CLUSTER}/nodePools/web"))
            .unwrap()["config"]
            .take()
    };
    let before = config();
    let applied = tofu.ok(&["apply", "-auto-approve"]);
    assert!(
        applied.contains("0 added") && applied.contains("0 destroyed"),
        "{applied}"
    );
    assert_eq!(config(), before);
    tofu.assert_empty_plan();
}

/// Each address that a JSON plan creates, deletes or forgets, with its actions. Inline pools have no
/// address in Terraform, and what only goes with its cluster is not in Terraform's plan.
fn beyond_updates(plan: &Value) -> BTreeMap<String, String> {
    let changes = plan["resource_changes"].as_array().unwrap().iter();
    let changes = changes.filter_map(|change| {
        let (address, actions) = (change["address"].as_str()?, &change["change"]["actions"]);
        let is_unplanned = change["trueup"]["warnings"]
            .to_string()
            .contains("does not show this");
        let counts = !["no-op", "update"].contains(&actions[0].as_str()?);
        (counts
            && !is_unplanned
            && address.starts_with("google_")
            && !address.contains(".node_pool["))
        .then(|| (address.to_owned(), actions.to_string()))
    });
    changes.collect()
}

/// Each edit is made to the files as they were applied.
fn assert_forecasts(files: &str, edits: &[(&str, &str)]) {
    let project = Project::new(files);
    let tofu = applied_by_tofu(&project);
    let compare = |what: &str| {
        tofu.ok(&["plan", "-out=next.plan"]);
        let theirs = beyond_updates(&tofu.ok(&["show", "-json", "next.plan"]).parse().unwrap());
        let ours = project.ok(&format!("plan -json {TFSTATE}")).json();
        assert_eq!(beyond_updates(&ours), theirs, "{what}");
        theirs.len()
    };
    assert_eq!(compare("no edit"), 0);
    for (from, to) in edits {
        project.write("main.tf", files).edit("main.tf", from, to);
        assert!(compare(to) > 0, "{to}");
    }
    project.write("main.tf", files);
    tofu.ok(&["taint", "google_container_cluster.main"]);
    assert!(compare("tainted") > 0);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn the_plan_foresees_what_opentofu_does_to_separate_pools() {
    let by_id = r#"
resource "google_container_node_pool" "spot" {
  name               = "spot"
  cluster            = google_container_cluster.main.id
  initial_node_count = 2
  node_config { spot = true }
}
"#;
    let moved = by_id
        .replace("\"spot\" {", "\"cheap\" {")
        .replace("spot = true", "")
        + "moved {\nfrom = google_container_node_pool.spot\nto = google_container_node_pool.cheap\n}";
    let removed =
        "removed {\nfrom = google_container_node_pool.spot\nlifecycle { destroy = false }\n}";
    assert_forecasts(
        &format!("{POOLS}{by_id}"),
        &[
            (by_id, ""),
            (by_id, removed),
            (by_id, &moved),
            ("\"batch\"", "\"jobs\""),
            ("spot = true", "spot = false"),
            (
                "= \"spot\"",
                "= \"cheap\"\nlifecycle { create_before_destroy = true }",
            ),
            ("initial_node_count = 2", "initial_node_count = 3"),
            ("= \"main\"", "= \"other\""),
            ("= \"main\"", "= \"main\"\ndescription = \"new\""),
        ],
    );
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn the_plan_foresees_triggers_and_fields_that_count_only_at_creation() {
    let triggered = r#"
resource "terraform_data" "release" {
  input = { number = 1, zones = toset(["b", "a"]) }
}

resource "google_container_node_pool" "spot" {
  name       = "spot"
  cluster    = google_container_cluster.main.id
  node_count = 1
  lifecycle {
    replace_triggered_by = [terraform_data.release, google_container_node_pool.pools["web"]]
  }
}
"#;
    assert_forecasts(
        &format!("{POOLS}{triggered}"),
        &[
            ("number = 1", "number = 2"),
            ("input =", "triggers_replace ="),
            ("owner = \"a\"", "owner = \"b\""),
            ("name       = \"spot\"", "name_prefix = \"spot\""),
            ("initial_node_count       = 1", ""),
        ],
    );
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn the_plan_foresees_what_opentofu_does_to_inline_pools() {
    let pool = |name: &str| {
        format!(
            "node_pool {{\nname = \"{name}\"\nnode_count = 1\nnode_config {{ spot = false }}\n}}\n"
        )
    };
    let (a, b) = (pool("a"), pool("b"));
    assert_forecasts(
        &format!(
            "resource \"google_container_cluster\" \"main\" {{\nname = \"main\"\nlocation = \"us-central1-f\"\n{a}{b}}}"
        ),
        &[
            (&b, ""),
            (&b, &format!("{b}{}", pool("c"))),
            (&format!("{a}{b}"), &format!("{b}{a}")),
            ("spot = false", "spot = true"),
        ],
    );
}
