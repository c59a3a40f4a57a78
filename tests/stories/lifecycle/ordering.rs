//! An object goes only after what stands on it, and after what takes over from it works.

use trueup_sim::{Fault, FaultKind};

use super::files::{CREATE_FIRST, applied, calls, cluster, pool, pools};

const REPLACE_NETWORK: &str = "apply -auto-approve -replace=scaleway_vpc_private_network.old";

fn network(lines: &str) -> String {
    format!("resource \"scaleway_vpc_private_network\" \"old\" {{\n{lines}\n}}\n")
}

fn cluster_on_network(lines: &str) -> String {
    format!(
        r#"resource "scaleway_k8s_cluster" "main" {{
  name               = "main"
  version            = "1.33"
  cni                = "cilium"
  private_network_id = scaleway_vpc_private_network.old.id
  {lines}
}}
"#
    )
}

#[test]
fn a_predecessor_stays_while_its_successor_is_broken() {
    let project = applied(&[&cluster("main", CREATE_FIRST)]);
    project
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).times(1));
    project
        .edit("main.tf", r#"name = "main""#, r#"name = "two""#)
        .apply_fails();
    project
        .refuses("apply -auto-approve")
        .shows("once it is healthy")
        .shows("is not healthy");
    assert_eq!(pools(&project), ["main/default-pool", "two/default-pool"]);

    project
        .edit("main.tf", r#"name = "two""#, r#"name = "three""#)
        .apply_ok();
    assert_eq!(pools(&project), ["three/default-pool"]);
    project.assert_empty_plan();
}

#[test]
fn deletes_wait_for_the_deferred_round() {
    let count = r#"count = google_container_cluster.main.endpoint == "" ? 0 : 1"#;
    let other = cluster("other", "");
    let project = applied(&[&cluster("main", CREATE_FIRST), &pool("web", count), &other]);
    project.edit("main.tf", &other, "");
    let run = project
        .edit("main.tf", r#"name = "main""#, r#"name = "two""#)
        .apply_ok();
    assert_eq!(
        calls(&run),
        [
            "POST clusters",
            "POST nodePools",
            "DELETE web",
            "DELETE main",
            "DELETE other"
        ]
    );
    assert_eq!(pools(&project), ["two/default-pool", "two/web"]);
    project.assert_empty_plan();
}

#[test]
fn a_predecessor_goes_after_an_orphan_that_stands_on_it() {
    let project = applied(&[&network(CREATE_FIRST), &cluster_on_network("")]);
    let run = project
        .write("main.tf", network(CREATE_FIRST))
        .ok(REPLACE_NETWORK);
    assert_eq!(
        calls(&run),
        [
            "POST private-networks",
            "DELETE clusters",
            "DELETE private-networks"
        ]
    );
}

#[test]
fn a_destroy_right_after_a_move_keeps_its_order() {
    let project = applied(&[&network(""), &cluster_on_network("")]);
    project.edit("main.tf", "old", "new").write(
        "moved.tf",
        "moved {\nfrom = scaleway_vpc_private_network.old\nto = scaleway_vpc_private_network.new\n}\n",
    );
    assert_eq!(
        calls(&project.destroy_ok()),
        ["DELETE clusters", "DELETE private-networks"]
    );
}

#[test]
fn a_renamed_cluster_block_does_not_take_its_pools_down_unannounced() {
    let project = applied(&[&cluster("main", ""), &pool("web", "")]);
    project.edit("main.tf", r#"cluster" "main""#, r#"cluster" "renamed""#);
    project.edit("main.tf", "cluster.main", "cluster.renamed");
    project
        .refuses("apply -auto-approve")
        .shows("add a `moved` block");
    assert_eq!(pools(&project), ["main/default-pool", "main/web"]);
}

#[test]
fn a_list_that_shifts_under_count_is_refused_with_the_way_out() {
    let pools = pool("web", "count = length(local.names)")
        .replace(r#"name = "web""#, "name = local.names[count.index]");
    let project = applied(&[
        &cluster("main", ""),
        &pools,
        "locals { names = [\"a\", \"b\", \"c\"] }\n",
    ]);
    project.edit("main.tf", r#""a", "#, "");
    project.refuses("apply -auto-approve").shows("`for_each`");
}

#[test]
fn create_before_destroy_passes_to_what_the_object_stands_on() {
    let project = applied(&[&network(""), &cluster_on_network(CREATE_FIRST)]);
    assert_eq!(
        calls(&project.ok(REPLACE_NETWORK)),
        [
            "POST private-networks",
            "POST clusters",
            "DELETE clusters",
            "DELETE private-networks"
        ]
    );
    project.assert_empty_plan();
}

#[test]
fn a_pool_that_follows_a_new_cluster_is_made_once() {
    let web = "resource \"scaleway_k8s_pool\" \"web\" {\ncluster_id = scaleway_k8s_cluster.main.id\nname = \"web\"\nnode_type = \"DEV1-M\"\nsize = 1\n}\n";
    let project = applied(&[&network(""), &cluster_on_network(""), web]);
    let run = project.edit("main.tf", "main", "next").apply_ok();
    assert_eq!(
        calls(&run),
        [
            "POST clusters",
            "POST pools",
            "DELETE pools",
            "DELETE clusters"
        ]
    );
    project.assert_empty_plan();
}
