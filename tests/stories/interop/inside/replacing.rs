//! A replacement under the same name, which trueup turns into an update and carries out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use trueup_sim::budget;

use super::outcome::{ERROR, Plan, assert_cleaned_up, assert_settled, moves};
use super::setup::{
    APPLY, WEB, add_spare_pool, add_to_pool, scaleway, scene, stored_pool, with_both_tools,
};
use crate::interop::tofu::Tool;
use crate::replace::dependents::{assert_admits_exactly_the_nodes, with_database};
use crate::replace::scene::{HOP, IONOS, OVH, SCALEWAY};

#[test]
#[ignore = "needs cargo xtask interop"]
fn the_plain_tool_deletes_first_and_loses_the_pods() {
    let (scene, tofu) = scaleway("");
    scene.var("big", true);
    assert_eq!(moves(&tofu.plain(APPLY).exits(0)), "delete create");
    assert!(scene.sim.capacity_history(&scene.cluster).contains(&0));
    assert_eq!(scene.sim.lost_pods(&scene.cluster).len(), 2);
    tofu.assert_empty_plan();
}

with_both_tools!(the_new_id_reaches_the_state_and_the_dependents);
fn the_new_id_reaches_the_state_and_the_dependents(tool: Tool) {
    let project = with_database();
    let follower = "resource \"terraform_data\" \"follower\" { input = scaleway_k8s_pool.web.id }";
    project.write("follower.tf", follower);
    let (scene, tofu) = scene(tool, &SCALEWAY, project);
    let assert_follows_the_cloud = || {
        let id = format!("fr-par/{}", stored_pool(&scene)["id"].as_str().unwrap());
        let pool = tofu.recorded(WEB);
        assert_eq!(pool["attributes"]["id"], id);
        let private = STANDARD.decode(pool["private"].as_str().unwrap()).unwrap();
        let private: Value = serde_json::from_slice(&private).unwrap();
        assert_eq!(private, json!({ "owner": id }));
        // This OpenTofu does not keep identities.
        if tool == Tool::Terraform {
            assert_eq!(pool["identity"], json!({ "id": id }));
        }
        let follower = tofu.recorded("terraform_data.follower");
        assert_eq!(follower["attributes"]["output"]["value"], id);
        assert_admits_exactly_the_nodes(&scene);
        id
    };
    let old = assert_follows_the_cloud();

    scene.var("big", true);
    Plan::plain(&tofu).does("replace", WEB);
    Plan::through(&tofu, "")
        .does("update", WEB)
        .does("update", "scaleway_rdb_acl.shop")
        .does("update", "terraform_data.follower")
        .warns_of("drain")
        .warns_of("depend");
    let run = tofu.through(APPLY).exits(0);
    // This is what converting costs: the rules admit the new nodes only at the end.
    assert_eq!(moves(&run), [HOP, HOP, "admit"].join(" "), "{run}");
    assert_ne!(assert_follows_the_cloud(), old);
    assert_cleaned_up(&scene);
    assert_settled(&scene, &tofu, &["web big"]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn an_attribute_that_the_adapter_lacks_is_on_both_new_pools() {
    let project = IONOS.project();
    let block = "taints {\nkey = \"team\"\nvalue = \"shop\"\neffect = \"PreferNoSchedule\"\n}";
    add_to_pool(&project, block);
    let taints = json!([{ "key": "team", "value": "shop", "effect": "PreferNoSchedule" }]);
    let (scene, tofu) = scene(Tool::OpenTofu, &IONOS, project);
    assert_eq!(stored_pool(&scene)["properties"]["taints"], taints);

    scene.var("big", true);
    let run = tofu.through(APPLY).exits(0);
    let accepted = run.writes.iter().filter(|it| it.status < 300);
    let creates = accepted.filter(|it| it.path.ends_with("/nodepools"));
    let sent: Vec<_> = creates
        .map(|it| &it.request_body["properties"]["taints"])
        .collect();
    assert_eq!(sent, [&taints; 2]);
    assert_eq!(stored_pool(&scene)["properties"]["taints"], taints);
    assert_settled(&scene, &tofu, &["web big"]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_pool_that_its_autoscaler_has_grown_keeps_its_capacity() {
    let project = OVH.project();
    project.edit("main.tf", "= var.size", "= null");
    project.var("autoscaled", true);
    let (scene, tofu) = scene(Tool::OpenTofu, &OVH, project);
    scene.scale_to(3);

    scene.var("big", true);
    tofu.through(APPLY).exits(0);
    assert_settled(&scene, &tofu, &["web big"]);
    assert!(scene.is_autoscaled(&scene.pools()[0].0));
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn the_pools_of_a_cluster_go_one_at_a_time() {
    let (scene, tofu) = scaleway("");
    add_spare_pool(&scene, &tofu);
    scene.var("big", true).edit("spare.tf", "DEV1-M", "GP1-S");

    tofu.through(APPLY).exits(0);
    let history = scene.sim.capacity_history(&scene.cluster);
    assert_eq!(history.iter().max(), Some(&6), "{history:?}");
    assert_settled(&scene, &tofu, &["spare big", "web big"]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_blocked_drain_ends_with_the_pools_timeout_and_the_next_apply_carries_on() {
    let (scene, tofu) = scaleway("");
    let old = tofu.recorded(WEB)["attributes"]["id"].take();
    scene.add(budget("web", 0));

    scene.var("big", true).var("patience", "2s");
    let run = tofu
        .through(APPLY)
        .exits(1)
        .shows(ERROR)
        .shows("default/web");
    assert_eq!(moves(&run), "create cordon", "{run}");
    assert_eq!(scene.cordoned(), [""; 0]);
    let pool = tofu.recorded(WEB);
    assert_eq!(pool["attributes"]["id"], old);
    assert_eq!(pool["attributes"]["node_type"], "DEV1-M");
    assert_eq!(pool["status"], Value::Null);

    scene.add(budget("web", 1));
    scene.var("patience", "10m");
    let run = tofu.through(APPLY).exits(0);
    assert_eq!(moves(&run), format!("cordon evict delete {HOP}"), "{run}");
    assert_settled(&scene, &tofu, &["web big"]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn ctrl_c_ends_a_drain() {
    let (scene, tofu) = scaleway("");
    scene.add(budget("web", 0));
    scene.var("big", true).var("patience", "1h");
    let running = tofu.start_through("", APPLY);
    running.wait_for(|run| run.writes.iter().any(|write| write.status == 429));
    running.press_ctrl_c();
    let run = running.wait().exits(1).lacks("Two interrupts");
    assert_eq!(moves(&run), "create cordon", "{run}");
    assert_cleaned_up(&scene);

    scene.add(budget("web", 1));
    tofu.through(APPLY).exits(0);
    assert_settled(&scene, &tofu, &["web big"]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn no_drain_still_makes_the_successor_first() {
    let (scene, tofu) = scaleway("");
    scene.var("big", true);
    let run = tofu.through_with("--no-drain", APPLY).exits(0);
    assert_eq!(moves(&run), "create delete create delete", "{run}");
    assert_eq!(scene.inventory(), ["web big"]);
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn the_new_pool_inherits_nothing_that_the_files_have_dropped() {
    let (scene, tofu) = super::google::pool_to_replace(Tool::OpenTofu, true);
    scene.var("big", true).var("autoscaled", false);
    tofu.through(APPLY).exits(0);
    assert!(!scene.is_autoscaled(&scene.pools()[0].0));
    assert_settled(&scene, &tofu, &["web big"]);
}
