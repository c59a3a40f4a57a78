//! What is built from a pool's nodes admits the new ones before any pod moves.

use std::collections::BTreeSet;

use serde_json::Value;
use trueup_sim::{Fault, FaultKind};

use super::scene::{IONOS, SCALEWAY, Scene, steps};
use crate::harness::{Project, Run};

const RULES: &str = r#"
resource "scaleway_rdb_instance" "shop" {
  name      = "shop"
  node_type = "DB-DEV-S"
  engine    = "PostgreSQL-16"
}
resource "scaleway_rdb_acl" "shop" {
  instance_id = scaleway_rdb_instance.shop.id
  dynamic "acl_rules" {
    for_each = local.nodes
    content {
      ip          = "${acl_rules.value.public_ip}/32"
      description = acl_rules.value.name
    }
  }
}"#;

/// A Scaleway pool, and a database that admits each of its nodes.
pub(crate) fn with_database() -> Project {
    let project = SCALEWAY.project();
    project.write("rules.tf", RULES);
    project.write("nodes.tf", "locals { nodes = scaleway_k8s_pool.web.nodes }");
    project
}

fn admitted(rules: &Value) -> BTreeSet<&str> {
    let rules = rules["rules"].as_array().unwrap().iter();
    rules
        .map(|rule| rule["description"].as_str().unwrap())
        .collect()
}

#[track_caller]
pub(crate) fn assert_admits_exactly_the_nodes(scene: &Scene) {
    let objects = scene.sim.objects("scaleway/");
    let (_, rules) = objects
        .iter()
        .find(|(key, _)| key.contains("/instances/") && key.ends_with("/acls"))
        .unwrap();
    let nodes = scene.sim.nodes(&scene.cluster);
    assert_eq!(
        admitted(rules),
        nodes.iter().map(|node| &*node.name).collect()
    );
}

#[track_caller]
fn assert_admitted_first(scene: &Scene, run: &Run) {
    let hop = "create admit cordon evict delete";
    assert_eq!(steps(run), [hop, hop, "admit"].join(" "), "{run}");
    let lists = run
        .writes
        .iter()
        .filter(|write| write.path.ends_with("/acls"));
    let sizes: Vec<_> = lists.map(|it| admitted(&it.request_body).len()).collect();
    assert_eq!(sizes, [4, 4, 2], "{run}");
    assert_admits_exactly_the_nodes(scene);
    scene.assert_settled(&["web big"]);
}

#[test]
fn database_rules_hold_both_pools_nodes_during_each_drain() {
    let scene = Scene::of(&SCALEWAY, with_database());
    assert_admitted_first(&scene, &scene.apply_ok());
}

#[test]
fn a_data_source_lists_both_pools_nodes() {
    let project = IONOS.project();
    let nodes = r#"
data "ionoscloud_k8s_node_pool_nodes" "web" {
  k8s_cluster_id = ionoscloud_k8s_cluster.main.id
  node_pool_id   = ionoscloud_k8s_node_pool.web.id
}
locals { nodes = data.ionoscloud_k8s_node_pool_nodes.web.nodes }"#;
    project.write("rules.tf", RULES).write("nodes.tf", nodes);
    let scene = Scene::of(&IONOS, project);
    assert_admitted_first(&scene, &scene.apply_ok());
}

#[test]
fn no_pod_moves_while_the_rules_cannot_be_written() {
    let scene = Scene::of(&SCALEWAY, with_database());
    let refusal = Fault::new(FaultKind::ServerError { status: 403 });
    scene.sim.add_fault(refusal.method("PUT").path("/acls"));
    let run = scene.apply_fails().shows("its pods were not moved");
    assert_eq!(steps(&run), "create", "{run}");
    scene.sim.clear_faults();
    scene.apply_ok();
    assert_admits_exactly_the_nodes(&scene);
    scene.assert_settled(&["web big"]);
}

#[test]
fn a_dependent_that_can_only_be_planned_afterwards_is_named() {
    let scene = Scene::new(&SCALEWAY);
    let networks = r#"
resource "scaleway_vpc_private_network" "each" {
  for_each = toset(scaleway_k8s_pool.web.nodes[*].name)
  name     = each.key
}"#;
    (scene.write("networks.tf", networks).plan())
        .shows("its pods move before these")
        .shows("up to date: scaleway_vpc_private_network.each");
}
