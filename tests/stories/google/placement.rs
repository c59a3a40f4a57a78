//! Where a pool goes that has only its cluster's name, when the provider's defaults change.

use super::fixtures::*;
use crate::harness::Project;

const PROVIDER: &str = r#"
provider "google" {
  project = "first-project"
  region  = "us-central1"
}"#;
const NEAR: &str = "google/projects/first-project/locations/us-central1/clusters/c";
const APPLY: &str = "apply -auto-approve";

/// Each of the provider's settings that changes: the field that it stands for, and both its values.
const MOVES: [[&str; 3]; 2] = [
    ["project", "first-project", "other-project"],
    ["location", "us-central1", "europe-west1"],
];

fn named(label: &str, lines: &str) -> String {
    format!(
        "\nresource \"google_container_cluster\" \"{label}\" {{\n{lines}\ninitial_node_count = 1\n}}\n"
    )
}

/// The cluster `near` is where the provider's defaults are, and `far` is its namesake.
fn with_namesake(field: &str, elsewhere: &str) -> Project {
    let far = named("far", &format!("name = \"c\"\n{field} = \"{elsewhere}\""));
    applied(&(PROVIDER.to_owned() + &named("near", "name = \"c\"") + &far))
}

fn declare_pool(project: &Project, lines: &str) {
    let block = "resource \"google_container_node_pool\" \"p\"";
    project.write(
        "pool.tf",
        format!("{block} {{\nname = \"p\"\nnode_count = 1\n{lines}\n}}\n"),
    );
}

#[track_caller]
fn assert_pool_is_near(project: &Project) {
    let keys = project.sim.objects("google/").into_keys();
    let pools: Vec<_> = keys.filter(|key| key.contains("/nodePools/p")).collect();
    assert_eq!(pools, [format!("{NEAR}/nodePools/p")]);
}

const BY_NAME: &str = "cluster = google_container_cluster.near.name";

#[test]
fn a_new_pool_does_not_join_a_namesake_of_its_cluster() {
    for [field, first, other] in MOVES {
        let project = with_namesake(field, other);
        project.edit("main.tf", first, other);
        declare_pool(&project, BY_NAME);
        (project.refuses(APPLY))
            .shows(&format!("google_container_cluster.near is in \"{first}\""))
            .shows(&format!("set {field} in its block"));
        let line = format!("{field} = google_container_cluster.near.{field}");
        declare_pool(&project, &format!("{BY_NAME}\n{line}"));
        converge(&project);
        assert_pool_is_near(&project);
    }
}

#[test]
fn its_clusters_id_places_a_pool_whatever_the_defaults() {
    for [field, first, other] in MOVES {
        let project = with_namesake(field, other);
        project.edit("main.tf", first, other);
        declare_pool(&project, "cluster = google_container_cluster.near.id");
        converge(&project);
        assert_pool_is_near(&project);
    }
}

#[test]
fn a_successor_is_made_in_its_own_cluster() {
    for [field, first, other] in MOVES {
        let project = with_namesake(field, other);
        declare_pool(&project, BY_NAME);
        converge(&project);
        project.edit("main.tf", first, other);
        project.ok(&format!("{APPLY} -replace google_container_node_pool.p"));
        assert_pool_is_near(&project);
    }
}

#[test]
fn of_a_blocks_clusters_the_one_that_the_pool_names_counts() {
    let all = named("near", "for_each = toset([\"c\"])\nname = each.key");
    let far = named("far", "name = \"c\"\nproject = \"other-project\"");
    let project = applied(&(PROVIDER.to_owned() + &all + &far));
    project.edit("main.tf", "first-project", "other-project");
    project.edit("main.tf", "[\"c\"]", "[\"c\", \"d\"]");
    declare_pool(
        &project,
        "cluster = google_container_cluster.near[\"c\"].name",
    );
    project.refuses(APPLY).shows("set project in its block");
}

#[test]
fn a_pool_follows_the_control_plane_of_its_own_cluster() {
    let project = with_namesake("project", "other-project");
    declare_pool(&project, &format!("{BY_NAME}\nversion = \"-\""));
    converge(&project);
    project.edit("main.tf", "first-project", "other-project");
    let far = NEAR.replace("first-project", "other-project");
    let upgrade = |it: &mut serde_json::Value| it["currentMasterVersion"] = "1.99.0-gke.1".into();
    assert!(project.sim.edit(&far, upgrade));
    project.apply_ok().wrote_nothing();
}
