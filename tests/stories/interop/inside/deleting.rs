//! A pool is drained before it is deleted, unless its cluster goes too.

use trueup_sim::budget;

use super::outcome::{ERROR, Plan, assert_no_trace, moves};
use super::setup::{
    APPLY, WEB, add_spare_pool, remove_pool, scaleway, scaleway_files, scene, with_both_tools,
};
use crate::harness::Run;
use crate::interop::tofu::Tool;
use crate::replace::scene::SCALEWAY;

with_both_tools!(a_deleted_pool_is_drained_first);
fn a_deleted_pool_is_drained_first(tool: Tool) {
    let (scene, tofu) = scene(tool, &SCALEWAY, scaleway_files(""));
    add_spare_pool(&scene, &tofu);
    remove_pool(&scene);

    Plan::through(&tofu, "")
        .does("delete", WEB)
        .warns_of("drain");
    let run = tofu.through(APPLY).exits(0);
    assert_eq!(moves(&run), "cordon evict delete", "{run}");
    assert_eq!(scene.inventory(), ["spare small"]);
    assert_eq!(scene.sim.lost_pods(&scene.cluster), [""; 0]);
    assert_no_trace(&scene);
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_blocked_drain_deletes_nothing_and_names_the_way_round() {
    let (scene, tofu) = scaleway("");
    add_spare_pool(&scene, &tofu);
    scene.add(budget("web", 0));
    remove_pool(&scene);

    let run = tofu.through_with("--drain-timeout 1s", APPLY);
    run.exits(1).shows(ERROR).shows("--no-drain");
    scene.assert_undisturbed(&["spare small", "web small"]);
    assert_eq!(tofu.recorded(WEB)["attributes"]["name"], "web");

    scene.env("TRUEUP_NO_DRAIN", 1);
    assert_eq!(moves(&tofu.through(APPLY).exits(0)), "delete");
    assert_eq!(scene.inventory(), ["spare small"]);
    tofu.assert_empty_plan();
}

#[track_caller]
fn assert_left_kubernetes_alone(run: &Run) {
    assert!(
        run.writes.iter().all(|it| it.vendor != "kubernetes"),
        "{run}"
    );
}

/// With one delete at a time, the first pool to go still has a neighbour to drain to.
#[test]
#[ignore = "needs cargo xtask interop"]
fn pools_that_go_with_their_cluster_are_not_drained() {
    let (scene, tofu) = scaleway("");
    add_spare_pool(&scene, &tofu);
    scene.add(budget("web", 0));
    let flags = "--drain-timeout 1s";

    scene.edit("main.tf", "cilium", "calico");
    let replaced = tofu.through_with(flags, "apply -auto-approve -parallelism=1");
    assert_left_kubernetes_alone(&replaced.exits(0).shows("3 added, 0 changed, 3 destroyed"));
    assert_eq!(scene.sim.object(&scene.cluster), None);

    let destroyed = tofu.through_with(flags, "destroy -auto-approve -parallelism=1");
    assert_left_kubernetes_alone(&destroyed.exits(0).shows("3 destroyed"));
    assert_eq!(scene.sim.objects("scaleway/fr-par/clusters/").len(), 0);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_namesake_that_goes_in_another_cluster_takes_no_refuge_away() {
    let (scene, tofu) = scaleway("");
    add_spare_pool(&scene, &tofu);
    let cluster = "resource \"scaleway_k8s_cluster\" \"other\" {\nname = \"other\"\nversion = \"1.32\"\ncni = \"cilium\"\n}\n";
    let namesake = scene.read("spare.tf").replacen("\"spare\"", "\"other\"", 1);
    scene.write(
        "other.tf",
        cluster.to_owned() + &namesake.replace(".main.", ".other."),
    );
    tofu.plain(APPLY).exits(0);

    scene.add(budget("web", 0));
    scene.write("other.tf", cluster);
    remove_pool(&scene);
    tofu.through_with("--drain-timeout 1s", APPLY).exits(1);
    scene.assert_undisturbed(&["spare small", "web small"]);

    let unreachable = tofu.through_with("--must-check --kubeconfig missing", APPLY);
    unreachable.exits(1).wrote_nothing().shows("--no-drain");
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_pool_waits_for_the_one_that_the_same_run_makes() {
    let (scene, tofu) = scaleway("");
    scene.edit("main.tf", "_pool\" \"web\"", "_pool\" \"front\"");
    scene.var("name", "front");
    let run = tofu.through(APPLY).exits(0);
    assert_eq!(moves(&run), "create cordon evict delete", "{run}");
    scene.assert_undisturbed(&["front small"]);
}
