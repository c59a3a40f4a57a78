//! The folder that `discover` runs in: its files, its provider blocks and its state.

use super::{assert_taken_over, discover};
use crate::harness::Project;

fn cluster(label: &str, project: &str) -> String {
    format!(
        r#"
        resource "google_container_cluster" "{label}" {{
          name               = "main"
          project            = "{project}"
          location           = "us-central1-a"
          initial_node_count = 1
        }}
        "#
    )
}

#[test]
fn no_file_is_overwritten() {
    let maker = Project::new(&cluster("main", "sim-project"));
    maker.apply_ok();
    let project = maker.neighbour();
    project.write("notes.txt", "mine");
    std::os::unix::fs::symlink("../elsewhere", project.path("link")).unwrap();
    for name in ["notes.txt", "link", "."] {
        (project.refuses(&format!("discover google --out {name}"))).shows("overwrites no file");
    }
    assert_eq!(project.read("notes.txt"), "mine");
    assert!(!project.path("../elsewhere").exists());
    (project.refuses("discover google --out missing/main.tf"))
        .shows("cannot write missing/main.tf");
}

#[test]
fn an_empty_cloud_and_an_unknown_vendor_leave_no_file() {
    let project = Project::empty();
    for vendor in ["google", "ionoscloud", "ovh", "scaleway"] {
        discover(&project, vendor).shows("Found no cluster");
    }
    (project.refuses("discover ionos --out a.tf")).shows("did you mean ionoscloud?");
    (project.refuses("discover google_x --out a.tf")).shows("no adapter named");
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 0);
}

#[test]
fn the_folders_provider_block_counts_and_its_labels_are_avoided() {
    let maker = Project::new(&cluster("main", "other-project"));
    maker.apply_ok();
    let provider = "variable \"p\" {}\nprovider \"google\" { project = var.p }";
    let project = maker.neighbour();
    project.write("main.tf", cluster("main", "sim-project") + provider);
    project.var("p", "other-project").apply_ok();
    discover(&project, "google");
    let text = project.read("google.tf");
    assert!(text.contains("google_container_cluster.main_2"), "{text}");
    assert!(text.contains("projects/other-project/"), "{text}");
    assert_taken_over(&project, &[]);
}

#[test]
fn a_second_run_writes_only_what_the_state_lacks() {
    let project = Project::new(&cluster("prod", "sim-project"));
    project.apply_ok();
    discover(&project, "google").shows("Found nothing new");
    let console = project.neighbour();
    console.write(
        "main.tf",
        r#"
        resource "google_container_node_pool" "extra" {
          name       = "extra"
          cluster    = "main"
          location   = "us-central1-a"
          node_count = 0
        }
        "#,
    );
    console.apply_ok();
    let run = discover(&project, "google").shows("Wrote 1 resource to");
    run.shows("Passed over 2 objects in trueup's state");
    let text = project.read("google.tf");
    assert!(
        text.contains("= google_container_cluster.prod.name"),
        "{text}"
    );
    assert!(text.contains("node_count = 0"), "{text}");
    assert_taken_over(&project, &[]);
}

#[test]
fn an_edit_to_what_was_ignored_for_terraforms_sake_is_never_called_a_match() {
    const POOL: &str =
        "google/projects/sim-project/locations/us-central1-a/clusters/main/nodePools/web";
    let maker = Project::new(
        r#"
        resource "google_container_cluster" "main" {
          name               = "main"
          location           = "us-central1-a"
          initial_node_count = 1
          resource_labels    = { team = "shop", tier = "gold" }
        }
        resource "google_container_node_pool" "web" {
          name       = "web"
          cluster    = google_container_cluster.main.id
          node_count = 1
          node_config {
            taint {
              key    = "only"
              value  = "batch"
              effect = "NO_SCHEDULE"
            }
          }
        }"#,
    );
    maker.apply_ok();
    let project = maker.neighbour();
    discover(&project, "google");
    project.apply_ok().shows("matches the files");

    project.edit("google.tf", "\"batch\"", "\"web\"");
    project.edit("google.tf", "tier = \"gold\"", "");
    // The second apply has a record of the edited files, and must still say so.
    for _ in 0..2 {
        (project.apply_ok().wrote_nothing())
            .shows("node_config.taint differs from the cloud")
            .shows("resource_labels differs from the cloud")
            .shows("Went without 2 settings that the files declare")
            .lacks("matches the files");
    }
    assert_eq!(project.plan_json()["trueup"]["settings_unheeded"], 2);
    project.ok("verify").shows("taint differs from the cloud");
    (project.ok("plan --ignore resource_labels --ignore node_config.taint")).lacks("differs");

    project.edit("google.tf", "[node_config[0].taint]", "[]");
    project.edit("google.tf", "[resource_labels]", "[]");
    project.apply_ok().shows("matches the files");
    let pool = project.sim.object(POOL).unwrap();
    assert_eq!(pool["config"]["taints"][0]["value"], "web");
}
