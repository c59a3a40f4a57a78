//! Ways in which an apply could exit 0 while the cloud is not what the files or the plan say.

use serde_json::json;

use super::blocks::*;
use super::cloud::*;
use crate::harness::Project;

#[test]
fn a_declared_network_that_went_with_a_deleted_cluster_is_noticed() {
    let cluster = scaleway_cluster("c").set("delete_additional_resources", true);
    let network = files![scaleway_network("n")];
    let project = applied(&files![network, cluster]);
    let run = project.write("main.tf", &network).run(APPLY);
    if run.code != Some(0) {
        run.exits(1).shows("scaleway_vpc_private_network.n");
        converge(&project, &network);
    }
    assert_eq!(names(&project, NETWORKS), ["n"]);
}

#[test]
fn a_cluster_that_is_being_deleted_does_not_match() {
    let patience = "timeouts {\ncreate = \"1m\"\nupdate = \"2s\"\ndelete = \"2s\"\n}";
    let project = applied(&files![gke_cluster().with(patience), gke_pool("p")]);
    project.ok("verify --strict");
    let key = only(&project, CLUSTERS).0;
    project
        .sim
        .edit(&key, |cluster| cluster["status"] = json!("STOPPING"));
    for command in ["verify --strict", "plan -detailed-exitcode", APPLY] {
        let run = project.run(command).wrote_nothing();
        assert!(matches!(run.code, Some(1 | 2)), "{run}");
    }
}

#[test]
fn a_saved_plan_creates_only_in_the_project_that_it_showed() {
    const SHOWN: &str = "11111111-1111-4111-8111-111111111111";
    const VARIABLE: &str = "SCW_DEFAULT_PROJECT_ID";
    let project = Project::new(&scaleway());
    project.env(VARIABLE, SHOWN).ok("plan -out=saved");
    project.env(VARIABLE, SHOWN.replace('1', "2"));
    let run = project.run("apply saved");
    if run.code != Some(0) {
        run.exits(1).wrote_nothing();
        project.env(VARIABLE, SHOWN).ok("apply saved");
    }
    for kind in [NETWORKS, CLUSTERS] {
        assert_eq!(only(&project, kind).1["project_id"], SHOWN);
    }
}

#[test]
fn a_pool_that_outgrew_its_declared_maximum_is_brought_within_it() {
    let pool = gke_pool("p")
        .set("node_count", "null")
        .set("initial_node_count", 1);
    let pool = pool.with("autoscaling {\nmin_node_count = 1\nmax_node_count = 3\n}");
    let project = applied(&files![gke_cluster(), pool]);
    let (pool, group) = (
        only(&project, POOLS).0,
        only(&project, &["instanceGroupManagers"]).0,
    );
    project.sim.edit(&pool, |pool| {
        pool["autoscaling"]["maxNodeCount"] = json!(10)
    });
    project
        .sim
        .edit(&group, |group| group["targetSize"] = json!(8));
    assert_eq!(nodes(&project), 8);
    project.apply_ok();
    assert_eq!(nodes(&project), 3);
}

#[test]
fn a_block_that_is_planned_in_a_further_round_keeps_its_trigger() {
    let sized = |size: usize| {
        let follower = scaleway_network("follower")
            .set("count", "min(1, length(scaleway_k8s_pool.p.nodes))")
            .with("lifecycle { replace_triggered_by = [scaleway_k8s_pool.p] }");
        files![scaleway(), scaleway_pool("p").set("size", size), follower]
    };
    let project = applied(&sized(1));
    let before = stored(&project, NETWORKS);
    converge(&project, &sized(2));
    assert_eq!(names(&project, NETWORKS), ["follower", "n"]);
    for (key, network) in stored(&project, NETWORKS) {
        assert_eq!(before.contains_key(&key), name(&network) == "n");
    }
}
