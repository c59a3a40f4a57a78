use super::cluster;
use crate::harness::Project;

#[test]
fn blocks_with_no_adapter_are_one_error_that_says_what_will_work() {
    let others = r#"
        resource "google_compute_network" "vpc" { name = "shop" }
        data "google_compute_subnetwork" "nodes" { name = "nodes" }
        resource "google_storage_bucket" "backups" {}
        resource "google_container_node_pol" "web" {}"#;
    let lines = "network = google_compute_network.vpc.id
        subnetwork = data.google_compute_subnetwork.nodes.id";
    let project = Project::new(&(cluster(lines) + others));
    let needed = "depend on: google_compute_network.vpc, data.google_compute_subnetwork.nodes";
    for command in ["plan", "apply -auto-approve", "validate"] {
        let run = (project.refuses(command))
            .shows("no adapter for 4 blocks")
            .shows(needed)
            .shows("do not depend on: google_container_node_pol.web, google_storage_bucket.backups")
            .shows("did you mean google_container_node_pool?")
            .shows("trueup apply --sim")
            .shows("--tfstate");
        assert_eq!(run.stderr.matches("Error").count(), 1, "{run}");
    }
    assert_eq!(project.sim.request_count(), 0);
    (project.ok("validate --coverage"))
        .shows(needed)
        .shows("trueup apply --sim");
}
