//! Values that pass from one block to another replace nothing needlessly.

use super::files::{applied, calls, cluster, pool};

fn looking_at(name: &str) -> String {
    format!(
        r#"data "google_container_cluster" "seen" {{
  name     = google_container_cluster.{name}.name
  location = "us-central1-a"
}}
"#
    )
}

#[test]
fn a_replacement_that_proves_needless_spares_the_pools_too() {
    let project = applied(&[
        &cluster("hub", "# labels"),
        &looking_at("hub"),
        &cluster(
            "main",
            "network = data.google_container_cluster.seen.network",
        ),
        &pool("web", ""),
    ]);
    project.edit("main.tf", "# labels", r#"resource_labels = { a = "b" }"#);
    let run = project.apply_ok().shows("replace, deleting first");
    assert_eq!(calls(&run), ["POST hub:setResourceLabels"]);
    project.assert_empty_plan();
}

#[test]
fn a_data_source_that_is_read_later_keeps_its_arguments() {
    let web = pool(
        "web",
        "location = data.google_container_cluster.seen.location",
    )
    .replace(
        "google_container_cluster.main.id",
        "data.google_container_cluster.seen.name",
    );
    let project = applied(&[&cluster("main", "# labels"), &looking_at("main"), &web]);
    project.edit("main.tf", "# labels", r#"resource_labels = { a = "b" }"#);
    let run = project.ok("apply -auto-approve --max-disruption none");
    assert_eq!(calls(&run), ["POST main:setResourceLabels"]);
}

#[test]
fn an_ignored_field_reads_as_written_while_the_cloud_holds_it() {
    let lines = "min_master_version = \"1.32\"\nnode_version = \"1.32\"\nlifecycle { ignore_changes = [node_version] }";
    let web = pool(
        "web",
        "version = google_container_cluster.main.node_version",
    );
    applied(&[&cluster("main", lines), &web]).assert_empty_plan();
}

#[test]
fn an_ignored_entry_reads_as_the_cloud_has_it() {
    let lines = "resource_labels = { run = uuid() }\nlifecycle { ignore_changes = [resource_labels[\"run\"]] }";
    let web = pool(
        "web",
        "node_config { labels = google_container_cluster.main.resource_labels }",
    );
    applied(&[&cluster("main", lines), &web]).assert_empty_plan();
}

#[test]
fn a_failed_postcondition_holds_back_the_dependents() {
    let project = applied(&[&cluster("main", "# labels")]);
    let lines = r#"resource_labels = { a = "b" }
  lifecycle {
    postcondition {
      condition     = can(self.effective_labels.owner)
      error_message = "It needs an owner."
    }
  }"#;
    project.write("main.tf", cluster("main", lines) + &pool("web", ""));
    let run = project.apply_fails().shows("It needs an owner.");
    assert_eq!(calls(&run), ["POST main:setResourceLabels"]);
}
