//! The examples: tags in another order, and a default pool that could not be updated.

use serde_json::{Value, json};

use super::fixtures::*;
use crate::harness::Project;

#[test]
fn the_order_of_tags_is_no_change_and_a_new_tag_is_an_update_in_place() {
    let project = Project::example("gke-tag-order");
    converge(&project);

    project.var("tags", "c,a,b").assert_empty_plan();
    project.apply_ok().wrote_nothing();

    project
        .var("tags", "c,a,d,b")
        .plan()
        .shows("in place")
        .shows("2 to update, 0 to replace");
    let mut sent = writes(&converge(&project));
    sent.sort();
    assert_eq!(
        sent,
        [
            "PUT /main/nodePools/default-pool",
            "PUT /main/nodePools/web"
        ]
    );
    for pool in ["default-pool", "web"] {
        let mut tags: Vec<String> =
            serde_json::from_value(stored_pool(&project, pool)["config"]["tags"].take()).unwrap();
        tags.sort();
        assert_eq!(tags, ["a", "b", "c", "d"]);
    }
}

#[test]
fn the_default_pools_kubelet_policy_is_updated_in_place() {
    const POOL: &str =
        "google/projects/sim-project/locations/us-central1-f/clusters/main/nodePools/default-pool";
    let project = Project::example("gke-default-pool");
    let policy =
        || project.sim.object(POOL).unwrap()["config"]["kubeletConfig"]["cpuManagerPolicy"].take();
    converge(&project);

    project
        .var("cpu_manager_policy", "static")
        .plan()
        .shows("rolls 1 node");
    let run = converge(&project);
    assert_eq!(writes(&run), ["PUT /main/nodePools/default-pool"]);
    assert_eq!(
        run.writes[0].request_body,
        json!({"kubeletConfig": {
            "cpuManagerPolicy": "static",
            "insecureKubeletReadonlyPortEnabled": false,
            "maxParallelImagePulls": 2,
        }})
    );
    assert_eq!(policy(), "static");

    converge(project.var("cpu_manager_policy", "none"));
    assert_eq!(policy(), "none");
    project.var("cpu_manager_policy", "").assert_empty_plan();
    project
        .unset_env("TF_VAR_cpu_manager_policy")
        .assert_empty_plan();

    converge(project.var("cpu_manager_policy", "static"));
    converge(project.unset_env("TF_VAR_cpu_manager_policy"));
    assert_eq!(policy(), Value::Null);
}

#[test]
fn the_first_example_is_created_updated_and_destroyed() {
    let project = Project::example("gke");
    converge(&project);
    assert_eq!(pool_names(&project), ["batch", "web"]);
    assert_eq!((size(&project, "web"), size(&project, "batch")), (2, 0));
    assert_eq!(
        project.output("control_plane_version"),
        stored_cluster(&project)["currentMasterVersion"]
    );

    let run = converge(project.var("team", "shop"));
    assert_eq!(writes(&run), ["PUT /main/nodePools/web"]);
    assert_eq!(
        stored_pool(&project, "web")["config"]["labels"],
        json!({"team": "shop"})
    );

    project.destroy_ok();
    assert!(project.sim.objects(CLUSTER).is_empty());
}
