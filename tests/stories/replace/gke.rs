//! GKE's own cases: machines that roll in place, and pools declared inside their cluster.

use super::scene::{GOOGLE, HOP, Scene, steps};
use crate::harness::Project;

fn cluster_with(pools: &str) -> Scene {
    let project = Project::new(&format!(
        r#"
variable "big" {{ default = false }}
resource "google_container_cluster" "main" {{
  name     = "main"
  location = "us-central1"
  {pools}
}}"#
    ));
    Scene::of(&GOOGLE, project)
}

#[test]
fn without_replace_a_machine_type_rolls_in_place() {
    let scene = Scene::new(&GOOGLE);
    let run = scene.apply_ok().shows("0 pools replaced, 2 nodes rolled");
    assert_eq!(steps(&run), "update");
    assert_eq!(scene.inventory(), ["web big"]);
}

#[test]
fn the_default_pool_is_replaced_and_its_cluster_is_not() {
    let scene = cluster_with("initial_node_count = 1\n node_config { preemptible = var.big }");
    let run = scene.apply_ok().shows("3 extra nodes");
    assert_eq!(steps(&run), [HOP, HOP].join(" "), "{run}");
    assert_eq!(scene.pools()[0].1["config"]["preemptible"], true);
    scene.assert_settled(&["default-pool small"]);
}

#[test]
fn an_inline_pool_is_replaced_and_its_sibling_is_not() {
    let scene = cluster_with(
        r#"
  node_pool {
    name       = "web"
    node_count = 1
    node_config { preemptible = var.big }
  }
  node_pool {
    name       = "batch"
    node_count = 1
  }"#,
    );
    let sibling = scene.pools().remove(0);
    scene.apply_ok().shows("1 pool replaced");
    assert_eq!(scene.pools()[0], sibling);
    assert_eq!(scene.pools()[1].1["config"]["preemptible"], true);
    scene.assert_settled(&["batch small", "web small"]);
}

#[test]
fn a_name_prefix_takes_one_hop() {
    let project = GOOGLE.project();
    project.edit(
        "main.tf",
        "name               = var.name",
        "name_prefix = \"web-\"",
    );
    let scene = Scene::of(&GOOGLE, project);
    assert_eq!(steps(&scene.ok(&scene.replacing(""))), HOP);
    let pool = scene.inventory().remove(0);
    assert!(pool.starts_with("web-") && pool.ends_with("big"), "{pool}");
    scene.assert_settled(&[&pool]);
}

#[test]
fn replace_can_name_the_default_pool() {
    let machine = r#"machine_type = var.big ? "e2-standard-4" : "e2-medium""#;
    let scene = cluster_with(&format!(
        "initial_node_count = 1\n node_config {{ {machine} }}"
    ));
    let replacing = |pool: &str| {
        format!(r#"apply -auto-approve -replace=google_container_cluster.main.node_pool["{pool}"]"#)
    };
    scene.refuses(&replacing("other")).shows("matches nothing");
    let run = scene.ok(&replacing("default-pool"));
    assert_eq!(steps(&run), [HOP, HOP].join(" "), "{run}");
    scene.assert_settled(&["default-pool big"]);
}
