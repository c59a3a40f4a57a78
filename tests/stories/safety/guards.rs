//! `-target`, `prevent_destroy` and `--max-disruption` hold for every write, leftovers included.

use trueup_sim::Moment;

use super::blocks::*;
use super::cloud::*;
use crate::harness::Project;
use crate::sandbox::scene::{POLICY, governed};

fn environments() -> Project {
    let project = Project::new(
        r#"module "env" {
             source   = "./env"
             for_each = toset(["dev", "prod"])
             name     = each.key
           }"#,
    );
    let module = files![
        r#"variable "name" {}"#,
        scaleway_network("n").set("name", "var.name"),
        scaleway_cluster("c").set("name", "var.name"),
        scaleway_pool("p").set("name", "var.name"),
    ];
    project.write("env/main.tf", module).apply_ok();
    project
}

#[test]
fn destroying_one_instance_of_a_module_leaves_the_other() {
    let project = environments();
    project.ok(r#"destroy -auto-approve -target=module.env["dev"]"#);
    for kind in [NETWORKS, CLUSTERS, POOLS] {
        assert_eq!(names(&project, kind), ["prod"]);
    }
}

#[test]
fn a_target_in_one_instance_of_a_module_changes_nothing_in_the_other() {
    let project = environments();
    project.edit("env/main.tf", "\"1.32\"", "\"1.32\"\ntags = [\"new\"]");
    project.ok(&format!(
        r#"{APPLY} -target=module.env["dev"].scaleway_k8s_pool.p"#
    ));
    for cluster in stored(&project, CLUSTERS).values() {
        assert_eq!(cluster["tags"][0] == "new", name(cluster) == "dev");
    }
}

/// Killed when only the old cluster and its pool are left to delete.
fn with_a_predecessor() -> Project {
    let project = applied(&ovh_in("GRA9"));
    project.write("main.tf", ovh_in("SBG5"));
    project.kill_at(APPLY, Moment::Before, "DELETE /nodepool/");
    project
}

#[test]
fn the_delete_that_a_killed_replacement_left_is_planned_and_is_a_disruption() {
    let project = with_a_predecessor();
    let actions = project.planned_actions();
    assert!(
        actions.values().any(|it| it.contains("delete")),
        "{actions:?}"
    );
    project.refuses(GENTLE_APPLY);
    converge(&project, &ovh_in("SBG5"));
    assert_eq!(only(&project, CLUSTERS).1["region"], "SBG5");
    assert_eq!(names(&project, POOLS), ["p"]);
}

#[test]
fn the_delete_that_a_killed_replacement_left_stops_at_prevent_destroy() {
    let project = with_a_predecessor();
    project.edit("main.tf", "create_before_destroy", "prevent_destroy");
    project.refuses(APPLY).shows("prevent_destroy");
    assert_eq!(names(&project, CLUSTERS), ["c", "c"]);
}

#[test]
fn the_delete_that_a_killed_replacement_left_stops_at_a_policy_that_refuses_deletes() {
    let project = governed();
    project.edit("main.tf", "}", &format!("{CREATE_FIRST}\n}}"));
    let replacing = format!("{APPLY} -replace scaleway_vpc_private_network.main");
    project.kill_at(&replacing, Moment::Before, "DELETE /private-networks/");
    project.edit(
        POLICY,
        "writes = true",
        "writes = true\nrefuse = [\"delete\"]",
    );
    project.refuses(APPLY).shows("\"delete\"");
    assert_eq!(names(&project, NETWORKS), ["before", "before"]);
}

#[test]
fn a_targeted_cluster_does_not_take_the_only_pool_along_with_its_predecessor() {
    let project = half_moved_cluster();
    let serving = only(&project, POOLS).0;
    project.run(&format!("{GENTLE_APPLY} -target=ovh_cloud_project_kube.c"));
    assert_eq!(only(&project, POOLS).0, serving);
    converge(&project, &ovh_in("SBG5"));
    assert_eq!(only(&project, CLUSTERS).1["region"], "SBG5");
}

#[test]
fn the_nodes_of_a_pool_that_is_not_ours_count_when_its_cluster_goes() {
    let project = applied(&files![ovh_cluster(), ovh_pool()]);
    project.ok("state rm ovh_cloud_project_kube_nodepool.p");
    project.write("main.tf", "").refuses(GENTLE_APPLY);
    assert_eq!(nodes(&project), 1);
    project.plan();
}

#[test]
fn a_size_that_was_unknown_meets_max_disruption_once_it_is_known() {
    let sharing_ten = |lead: usize| {
        let rest = "10 - length(scaleway_k8s_pool.lead.nodes)";
        files![
            scaleway(),
            scaleway_pool("lead").set("size", lead),
            scaleway_pool("p").set("size", rest),
        ]
    };
    let project = applied(&sharing_ten(1));
    project.write("main.tf", sharing_ten(8)).fails(GENTLE_APPLY);
    let mut pools = stored(&project, POOLS).into_values();
    assert_eq!(pools.find(|pool| name(pool) == "p").unwrap()["size"], 9);
    converge(&project, &sharing_ten(8));
    assert_eq!(nodes(&project), 10);
}

#[test]
fn a_protected_cluster_names_the_field_that_would_replace_it() {
    let cluster = gke_cluster().set("deletion_protection", true);
    let project = applied(&files![cluster.set("default_max_pods_per_node", 110)]);
    project.edit("main.tf", "110", "64");
    project.refuses(APPLY).shows("default_max_pods_per_node");
}

#[test]
fn a_target_follows_the_instances_of_counted_blocks() {
    let project = applied(&files![
        scaleway_network("n")
            .set("count", 2)
            .set("name", r#""n${count.index}""#),
        scaleway_network("follower").set("count", 2).set(
            "name",
            r#""after-${scaleway_vpc_private_network.n[count.index].name}""#
        ),
    ]);
    project.ok("destroy -auto-approve -target=scaleway_vpc_private_network.n[0]");
    assert_eq!(names(&project, NETWORKS), ["after-n1", "n1"]);
}

#[test]
fn a_saved_destroy_does_not_take_along_a_pool_that_was_added_since() {
    let project = applied(&files![ovh_cluster(), ovh_pool()]);
    project.ok("plan -destroy -out=saved");
    let (key, mut pool) = only(&project, POOLS);
    let (collection, id) = (
        key.rsplit_once('/').unwrap().0,
        "00000000-0000-4000-8000-000000000001",
    );
    (pool["id"], pool["name"]) = (id.into(), "theirs".into());
    project.sim.insert(&format!("{collection}/{id}"), pool);
    project.refuses("apply saved").shows(id);
    project.ok("plan -destroy").shows("2 nodes removed");
}
