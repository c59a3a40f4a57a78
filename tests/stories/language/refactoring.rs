//! Renaming, releasing and importing objects through the files.

use super::{beside_a_cluster, pool, stored_pool};

fn moved(from: &str, to: &str) -> String {
    format!("moved {{\n  from = {from}\n  to = {to}\n}}\n")
}

fn removed(destroy: bool) -> String {
    format!(
        "removed {{\n  from = google_container_node_pool.a\n  lifecycle {{ destroy = {destroy} }}\n}}\n"
    )
}

#[test]
fn a_pool_is_renamed_counted_and_put_in_a_module_with_no_write() {
    let project = beside_a_cluster(&pool("a", "name = \"web\""));
    project.apply_ok();
    let arrives_at = |address: &str| {
        project.apply_ok().wrote_nothing();
        let listed = project.ok("state list").stdout;
        let pools: Vec<_> = listed
            .lines()
            .filter(|line| line.contains("node_pool"))
            .collect();
        assert_eq!(pools, [address]);
        project.assert_empty_plan();
    };

    project.write("main.tf", pool("b", "name = \"web\""));
    project.write(
        "moved.tf",
        moved(
            "google_container_node_pool.a",
            "google_container_node_pool.b",
        ),
    );
    arrives_at("google_container_node_pool.b");

    project.write("main.tf", pool("b", "name = \"web\"\ncount = 1"));
    arrives_at("google_container_node_pool.b[0]");

    let inner = "module.pools[\"web\"].google_container_node_pool.this";
    let module =
        pool("this", "name = \"web\"").replace("google_container_cluster.main", "var.cluster");
    project.write("pool/main.tf", module + "variable \"cluster\" {}\n");
    let call = "module \"pools\" {\nsource = \"./pool\"\nfor_each = toset([\"web\"])\ncluster = google_container_cluster.main\n}\n";
    project.write(
        "main.tf",
        call.to_owned() + &moved("google_container_node_pool.b[0]", inner),
    );
    arrives_at(inner);
}

#[test]
fn a_removed_pool_is_left_in_the_cloud_and_can_be_imported_again() {
    let project = beside_a_cluster(&pool("a", "name = \"web\""));
    project.apply_ok();
    project.write("main.tf", removed(false));
    project.apply_ok().wrote_nothing();
    project.ok("state list").lacks("node_pool");
    assert!(stored_pool(&project, "web").is_some());

    let import = r#"
        locals { pools = toset(["web"]) }
        import {
          for_each = local.pools
          to       = google_container_node_pool.a[each.key]
          id       = "sim-project/us-central1-a/main/${each.key}"
        }"#;
    project.write(
        "main.tf",
        pool("a", "for_each = local.pools\nname = each.key") + import,
    );
    project.plan().shows("import");
    project.apply_ok().wrote_nothing();
    project
        .ok("state list")
        .shows("google_container_node_pool.a[\"web\"]");
    project.assert_empty_plan();

    project.write("main.tf", removed(true));
    project.apply_ok();
    assert!(stored_pool(&project, "web").is_none());
}

#[test]
fn a_move_onto_an_address_in_use_loses_neither_pool() {
    let project = beside_a_cluster(&(pool("a", "name = \"one\"") + &pool("b", "name = \"two\"")));
    project.apply_ok();
    let onto = moved(
        "google_container_node_pool.a",
        "google_container_node_pool.b",
    );
    project.write("main.tf", pool("b", "name = \"two\"") + &onto);
    project
        .refuses("apply -auto-approve")
        .shows("google_container_node_pool.b");
    project
        .ok("state list")
        .shows("node_pool.a")
        .shows("node_pool.b");
}

#[test]
fn an_import_into_an_instance_that_the_files_lack_is_refused() {
    let import = "import {\nto = google_container_node_pool.a[3]\nid = \"sim-project/us-central1-a/main/web\"\n}\n";
    let project = beside_a_cluster(&(pool("a", "count = 1\nname = \"web\"") + import));
    project
        .refuses("apply -auto-approve")
        .shows("google_container_node_pool.a[3]");
}

#[test]
fn a_move_from_an_instance_that_is_still_declared_is_refused_before_any_write() {
    let counted = pool("a", "count = 1\nname = \"one\"");
    let project = beside_a_cluster(&counted);
    project.apply_ok();
    let away = moved(
        "google_container_node_pool.a[0]",
        "google_container_node_pool.b",
    );
    let both = counted.replace("one", "two") + &pool("b", "name = \"one\"");
    project.write("main.tf", both + &away);
    for target in ["", "-target=google_container_node_pool.b"] {
        project
            .refuses(&format!("apply -auto-approve {target}"))
            .shows("google_container_node_pool.a[0] is moved, but is still declared");
    }
    project
        .ok("state list")
        .shows("node_pool.a[0]")
        .lacks("node_pool.b");
}
