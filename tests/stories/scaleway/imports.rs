use super::cloud::{CLUSTER, applied, pool, stored};
use crate::harness::Project;

fn id(project: &Project, collection: &str) -> String {
    format!(
        "fr-par/{}",
        stored(project, collection)["id"].as_str().unwrap()
    )
}

#[test]
fn terraforms_ids_import_with_an_empty_plan() {
    let first = Project::example("scaleway-stale-nodes");
    first.apply_ok();
    let second = first.neighbour();
    second.write("main.tf", first.read("main.tf"));
    for (address, collection) in [
        ("scaleway_k8s_cluster.cluster", "clusters"),
        ("scaleway_k8s_pool.pool", "pools"),
        ("scaleway_rdb_instance.rdb", "instances"),
        ("scaleway_rdb_acl.main", "instances"),
    ] {
        second
            .ok(&format!("import {address} {}", id(&first, collection)))
            .wrote_nothing();
    }
    second.assert_empty_plan();
}

#[test]
fn bare_and_zoned_ids_import_and_other_text_is_refused() {
    let first = applied(&[CLUSTER, &pool("web", "size = 1")]);
    let second = first.neighbour();
    second.write("main.tf", first.read("main.tf"));
    second
        .fails("import scaleway_k8s_cluster.main main")
        .shows("write REGION/UUID");
    for (address, collection, prefix) in [
        (
            "scaleway_vpc_private_network.main",
            "private-networks",
            "fr-par-1/",
        ),
        ("scaleway_k8s_cluster.main", "clusters", ""),
        ("scaleway_k8s_pool.web", "pools", ""),
    ] {
        second.ok(&format!(
            "import {address} {}",
            id(&first, collection).replace("fr-par/", prefix)
        ));
    }
    second.assert_empty_plan();
}
