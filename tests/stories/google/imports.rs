//! Taking over what exists.

use super::fixtures::*;

const POOL: &str = r#"node_count = 2
network_config {
  create_pod_range    = true
  pod_ipv4_cidr_block = "/16"
}
node_config {
  machine_type = "e2-standard-2"
  image_type   = "cos_containerd"
  oauth_scopes = ["storage-ro"]
  metadata     = { owner = "me" }
  tags         = ["b", "a"]
}"#;

fn files() -> String {
    let settings = r#"initial_node_count = 1
        remove_default_node_pool = true
        min_master_version = "1.32"
        network = "default""#;
    cluster(settings) + &pool("web", POOL)
}

#[test]
fn an_import_by_a_short_id_plans_nothing() {
    let project = applied(&files()).neighbour();
    project.write("main.tf", files());
    project
        .ok("import google_container_cluster.main us-central1-a/main")
        .wrote_nothing();
    project
        .ok("import google_container_node_pool.web sim-project/us-central1-a/main/web")
        .wrote_nothing();
    project.assert_empty_plan();
}

#[test]
fn import_blocks_take_a_cluster_with_its_default_pool_and_explain_what_differs() {
    let files = cluster("initial_node_count = 1\nnode_config {\n labels = { a = \"1\" }\n}");
    let project = applied(&files).neighbour();
    let import = r#"import {
          to = google_container_cluster.main
          id = "projects/sim-project/locations/us-central1-a/clusters/main"
        }
"#;
    project.write("main.tf", files.replace("\"1\"", "\"2\"") + import);
    project
        .plan()
        .shows("node_config.labels")
        .shows("0 to replace");
    assert_eq!(
        writes(&converge(&project)),
        ["PUT /main/nodePools/default-pool"]
    );
}

#[test]
fn a_name_that_is_taken_grants_no_ownership() {
    let project = applied(&files()).neighbour();
    project
        .write("main.tf", files())
        .refuses("apply -auto-approve")
        .shows("import");
}

#[test]
fn a_bad_id_lists_the_forms() {
    let project = crate::harness::Project::new(&files());
    project
        .refuses("import google_container_node_pool.web web")
        .shows("PROJECT/LOCATION/CLUSTER/POOL");
}

fn import_block(address: &str, id: &str) -> String {
    format!("import {{\n to = {address}\n id = \"us-central1-a/{id}\"\n}}\n")
}

#[test]
fn the_default_pool_can_be_imported_as_a_resource_of_its_own() {
    let bare = cluster("initial_node_count = 1");
    let project = applied(&bare).neighbour();
    let imports = import_block("google_container_cluster.main", "main")
        + &import_block(
            "google_container_node_pool.default-pool",
            "main/default-pool",
        );
    project.write(
        "main.tf",
        bare + &pool("default-pool", "node_count = 1") + &imports,
    );
    converge(&project).wrote_nothing();
    change(&project, "\nnode_count = 1", "\nnode_count = 2");
    assert_eq!(size(&project, "default-pool"), 2);
}

#[test]
fn a_cluster_that_is_taken_over_without_its_default_pool_does_not_get_one() {
    let project = applied(&files()).neighbour();
    let described = cluster("initial_node_count = 1\nnode_config { machine_type = \"e2-medium\" }");
    project.write(
        "main.tf",
        described + &import_block("google_container_cluster.main", "main"),
    );
    converge(&project).wrote_nothing().shows("has no effect");
    assert_eq!(pool_names(&project), ["web"]);
}
