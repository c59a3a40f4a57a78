//! With Google's real provider, which speaks protocol 5 and has `legacy_type_system` on.

use serde_json::json;
use trueup_sim::Fault;

use super::kills::{STEPS, forget_the_journal, kill_during};
use super::outcome::{ERROR, WARNING, assert_cleaned_up, assert_settled, moves};
use super::setup::{APPLY, PLAN, applied, scene, with_both_tools};
use crate::harness::Project;
use crate::interop::opentofu::{CLUSTER, DEFAULT_POOL};
use crate::interop::providers::Provider;
use crate::interop::tofu::{Tofu, Tool};
use crate::replace::scene::{GOOGLE, HOP, Scene};

with_both_tools!(provider_5_applies_the_default_pool_report_in_one_run);
fn provider_5_applies_the_default_pool_report_in_one_run(tool: Tool) {
    let project = Project::new(DEFAULT_POOL);
    let tofu = applied(tool, &project, Provider::Google5);
    let policy = || {
        let pool = project
            .sim
            .object(&format!("{CLUSTER}/nodePools/default-pool"));
        pool.unwrap()["config"]["kubeletConfig"]["cpuManagerPolicy"].take()
    };
    let block = "kubelet_config {\ncpu_manager_policy = \"static\"\n}";
    project.edit("main.tf", "# policy", block);
    tofu.plain(APPLY).exits(0).shows("1 changed");
    assert_eq!(policy(), json!(null));

    tofu.through(APPLY).exits(0).shows("1 changed");
    assert_eq!(policy(), "static");
    let cluster = tofu.recorded("google_container_cluster.main");
    let kubelet = &cluster["attributes"]["node_config"][0]["kubelet_config"][0];
    assert_eq!(kubelet["cpu_manager_policy"], "static");
    tofu.assert_empty_plan();
}

with_both_tools!(reordered_tags_are_no_change_and_ignored_ones_fail_the_apply);
fn reordered_tags_are_no_change_and_ignored_ones_fail_the_apply(tool: Tool) {
    let project = Project::example("gke-tag-order");
    let tofu = applied(tool, &project, Provider::Google7);
    let stored = || {
        let objects = project.sim.objects("google/").into_iter();
        let pools = objects.filter(|(key, _)| key.contains("/nodePools/"));
        let tags = pools.filter_map(|(_, pool)| pool.pointer("/config/tags").cloned());
        tags.collect::<Vec<_>>()
    };

    project.var("tags", "c,a,b");
    tofu.plain(PLAN).exits(2).shows("2 to change");
    tofu.through(PLAN).exits(0).wrote_nothing();

    project.var("tags", "a,b,d");
    project.sim.add_fault(Fault::ignore_field("tags"));
    tofu.plain(APPLY).exits(0).shows("2 changed");
    let failed = tofu.through(APPLY).exits(1).shows(ERROR);
    assert!(failed.stderr.contains(".tags"), "{failed}");
    assert_eq!(json!(stored()), json!([["a", "b", "c"], ["a", "b", "c"]]));
    let pool = tofu.recorded("google_container_node_pool.web");
    assert_eq!(
        pool["attributes"]["node_config"][0]["tags"],
        json!(["a", "b", "c"])
    );

    project.sim.clear_faults();
    tofu.through(APPLY).exits(0);
    assert_eq!(json!(stored()), json!([["a", "b", "d"], ["a", "b", "d"]]));
    assert_cleaned_up(&project);
    tofu.assert_empty_plan();
}

/// The provider changes a machine type in place, so the big machine is a Spot one as well.
pub(super) fn pool_to_replace(tool: Tool, autoscaled: bool) -> (Scene, Tofu) {
    let project = GOOGLE.project();
    project.var("autoscaled", autoscaled);
    project.edit(
        "main.tf",
        "node_config { ",
        "node_config {\nspot = var.big\n",
    );
    project.edit("main.tf", "\"e2-medium\" }", "\"e2-medium\"\n}");
    scene(tool, &GOOGLE, project)
}

with_both_tools!(a_pool_is_replaced_with_no_loss_of_capacity);
fn a_pool_is_replaced_with_no_loss_of_capacity(tool: Tool) {
    let (scene, tofu) = pool_to_replace(tool, false);
    scene.var("big", true);
    tofu.plain(PLAN).exits(2).shows("must be replaced");

    let run = tofu.through(APPLY).exits(0).shows(WARNING);
    let run = run.shows("0 added, 1 changed, 0 destroyed");
    assert_eq!(moves(&run), [HOP, HOP].join(" "), "{run}");
    assert_cleaned_up(&scene);
    assert_settled(&scene, &tofu, &["web big"]);
}

/// Each run is killed one step further than the one before, so one replacement meets every kill.
#[test]
#[ignore = "needs cargo xtask interop"]
fn a_replacement_survives_a_kill_at_each_step() {
    let (scene, tofu) = pool_to_replace(Tool::OpenTofu, false);
    scene.var("big", true);
    for step in STEPS.iter().chain(&STEPS) {
        kill_during(&scene, &tofu, step, 0);
    }
    tofu.through(APPLY).exits(0);
    assert_settled(&scene, &tofu, &["web big"]);

    // The same id at both ends is the hardest case for a run that has only the cloud to go by.
    scene.var("big", false);
    kill_during(&scene, &tofu, &STEPS[0], 1);
    forget_the_journal(&scene);
    tofu.through(APPLY).exits(0);
    assert_settled(&scene, &tofu, &["web small"]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn pools_that_a_clusters_change_deletes_unseen() {
    let project = GOOGLE.project();
    let removing = "remove_default_node_pool = true";
    project.edit("main.tf", removing, "deletion_protection = false");
    project.edit(
        "main.tf",
        "main.id",
        "main.name\nlocation = \"us-central1-a\"",
    );
    let tofu = applied(Tool::OpenTofu, &project, Provider::Google7);
    let unprotected = "deletion_protection = false";

    project.edit(
        "main.tf",
        unprotected,
        &format!("{unprotected}\n{removing}"),
    );
    let refused = tofu.through_with("--max-disruption roll", APPLY);
    refused.exits(1).wrote_nothing().shows("--max-disruption");

    // The pool names its cluster, so the tool sees no reason to make it again.
    project.edit("main.tf", removing, "description = \"another\"");
    tofu.through(APPLY).exits(1).shows("web went with it");
    let pools = || project.sim.objects("google/").into_keys();
    assert!(!pools().any(|key| key.ends_with("/nodePools/web")));
    tofu.through(APPLY).exits(0);
    assert!(pools().any(|key| key.ends_with("/nodePools/web")));
}
