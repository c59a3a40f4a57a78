//! A provider whose only block has an alias.

use crate::harness::Project;

const NAMED: &str = "provider = google.other";
const FILES: &str = r#"
provider "google" {
  alias   = "other"
  project = "other-project"
  region  = "europe-west1"
}

data "google_compute_zones" "here" {
  provider = google.other
}

resource "google_container_cluster" "main" {
  provider = google.other
  name                = "main"
  location            = data.google_compute_zones.here.names[0]
  initial_node_count  = 1
  deletion_protection = false
}
"#;

fn clusters(project: &Project) -> Vec<String> {
    let keys = project.sim.objects("google/projects/").into_keys();
    keys.filter(|key| key.rsplit('/').nth(1) == Some("clusters"))
        .collect()
}

#[test]
fn a_resource_that_names_no_provider_gets_an_empty_default_configuration() {
    let project = Project::new(&FILES.replace(NAMED, ""));
    project.env("GOOGLE_REGION", "us-central1");
    project.apply_ok().lacks("stays with");
    assert_eq!(
        clusters(&project),
        ["google/projects/sim-project/locations/us-central1-a/clusters/main"]
    );
    project.assert_empty_plan();
}

#[test]
fn what_the_state_has_under_the_alias_stays_there() {
    // Naming the alias at first leaves the state that the first release wrote without it.
    let project = Project::new(FILES);
    project.env("GOOGLE_REGION", "us-central1");
    project.apply_ok();
    let before = clusters(&project);
    assert!(before[0].contains("other-project/locations/europe-west1-"));

    project.edit("main.tf", NAMED, "");
    for _ in 0..2 {
        (project.apply_ok().wrote_nothing())
            .shows("google_container_cluster.main names no provider, but stays with google.other");
    }
    project.edit("main.tf", r#""main" {"#, r#""renamed" {"#);
    project.write(
        "moved.tf",
        "moved {\nfrom = google_container_cluster.main\nto = google_container_cluster.renamed\n}",
    );
    project.apply_ok().wrote_nothing();
    assert_eq!(clusters(&project), before);
    project.destroy_ok();
    assert!(clusters(&project).is_empty());
}
