//! The default pool, and pools that are written inside their cluster.

use serde_json::json;

use super::fixtures::*;

fn inline(name: &str) -> String {
    format!(
        r#"node_pool {{
          name = "{name}"
          node_count = 1
          node_config {{
           labels = {{ pool = "is-{name}" }}
          }}
        }}
"#
    )
}

fn inlines(names: &[&str]) -> String {
    cluster(&names.iter().map(|name| inline(name)).collect::<String>())
}

#[test]
fn an_inline_pool_is_added_moved_edited_and_removed_by_itself() {
    let project = applied(&inlines(&["a", "b"]));
    let rewrite = |names| writes(&converge(project.write("main.tf", inlines(names))));
    assert_eq!(pool_names(&project), ["a", "b"]);

    assert_eq!(rewrite(&["c", "a", "b"]), ["POST /main/nodePools"]);
    assert!(rewrite(&["b", "c", "a"]).is_empty());
    assert_eq!(rewrite(&["b", "c"]), ["DELETE /main/nodePools/a"]);

    assert_eq!(
        writes(&change(&project, "is-c", "edited")),
        ["PUT /main/nodePools/c"]
    );
    assert_eq!(
        stored_pool(&project, "c")["config"]["labels"],
        json!({"pool": "edited"})
    );
    assert_eq!(
        stored_pool(&project, "b")["config"]["labels"],
        json!({"pool": "is-b"})
    );
}

#[test]
fn node_config_means_the_default_pool_even_when_another_comes_first() {
    let project = applied(&with_web("node_config {\n labels = { pool = \"web\" }\n}"));
    assert!(project.sim.delete(&pool_key("default-pool")));
    let config = "initial_node_count = 1\nnode_config {\n labels = { pool = \"default\" }\n}";
    let run = change(&project, "initial_node_count = 1", config);
    assert_eq!(writes(&run), ["POST /main/nodePools"]);
    assert_eq!(
        stored_pool(&project, "default-pool")["config"]["labels"],
        json!({"pool": "default"})
    );
    assert_eq!(
        stored_pool(&project, "web")["config"]["labels"],
        json!({"pool": "web"})
    );
}

#[test]
fn a_default_pool_can_stand_beside_inline_ones() {
    let project = applied(&cluster(&format!(
        "initial_node_count = 2\nnode_config {{\n tags = [\"d\"]\n}}\n{}",
        inline("a")
    )));
    assert_eq!(pool_names(&project), ["a", "default-pool"]);
    assert_eq!(size(&project, "default-pool"), 2);
    assert_eq!(
        stored_pool(&project, "default-pool")["config"]["tags"],
        json!(["d"])
    );
}

#[test]
fn inline_pools_without_names_are_given_them() {
    let project = applied(&cluster(
        "node_pool {\n node_count = 1\n}\nnode_pool {\n name_prefix = \"web-\"\n node_count = 1\n}",
    ));
    let names = pool_names(&project);
    assert!(
        names.len() == 2 && names[1].starts_with("web-"),
        "{names:?}"
    );
}

#[test]
fn the_default_pool_is_removed_when_that_is_turned_on_later() {
    let project = applied(&with_web("node_count = 1"));
    let run = change(
        &project,
        "initial_node_count = 1",
        "initial_node_count = 1\nremove_default_node_pool = true",
    );
    assert_eq!(writes(&run), ["DELETE /main/nodePools/default-pool"]);
    assert_eq!(pool_names(&project), ["web"]);
}

#[test]
fn node_version_upgrades_the_default_pool_after_the_control_plane() {
    let project = applied(&cluster(
        "initial_node_count = 1\nmin_master_version = \"1.31\"\nnode_version = \"1.31\"",
    ));
    let run = change(&project, "1.31", "1.32");
    assert_eq!(
        writes(&run),
        ["PUT /main", "PUT /main/nodePools/default-pool"]
    );
    assert_eq!(
        stored_pool(&project, "default-pool")["version"],
        "1.32.9-gke.1675000"
    );
}

#[test]
fn references_see_what_the_server_chose_for_embedded_pools() {
    let outputs = r#"
output "machine" { value = google_container_cluster.main.node_config[0].machine_type }
output "count" { value = google_container_cluster.main.node_pool[0].node_count }
"#;
    let project = applied(&(cluster("initial_node_count = 2") + outputs));
    assert_eq!(project.output("machine"), "e2-medium");
    assert_eq!(project.output("count"), 2);
}
