//! `ignore_changes`, of which only a plan's call shows anything.

use serde_json::json;

use super::google::pool_to_replace;
use super::kills::{DELETE, kill_during};
use super::outcome::{ERROR, assert_settled};
use super::setup::{APPLY, add_to_pool, scaleway, stored_pool};
use crate::interop::tofu::Tool;

#[test]
#[ignore = "needs cargo xtask interop"]
fn an_ignored_key_is_not_repaired() {
    let (scene, tofu) = scaleway(
        r#"labels = { tier = "silver", owner = "files" }
           lifecycle { ignore_changes = [labels["owner"], labels["added"]] }"#,
    );
    let mut labels = json!({ "tier": "silver", "owner": "console", "added": "console" });
    let key = scene.pools().remove(0).0;
    scene.sim.edit(&key, |pool| pool["labels"] = labels.clone());

    scene.edit("main.tf", "silver", "gold");
    tofu.through(APPLY).exits(0).lacks("repaired");
    labels["tier"] = json!("gold");
    assert_eq!(stored_pool(&scene)["labels"], labels);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_new_pool_keeps_an_ignored_size() {
    let (scene, tofu) = scaleway("lifecycle { ignore_changes = [size] }");
    scene.scale_to(3);
    scene.var("big", true);
    tofu.through(APPLY).exits(0);
    assert_eq!(stored_pool(&scene)["size"], 3);
    assert_settled(&scene, &tofu, &["web big"]);
}

/// A resize changes `initial_node_count`, for which the provider would replace the new pool again.
#[test]
#[ignore = "needs cargo xtask interop"]
fn a_gke_pool_that_has_grown_needs_its_first_size_ignored() {
    let (scene, tofu) = pool_to_replace(Tool::OpenTofu, true);
    scene.scale_to(3);
    scene.var("big", true);
    let refused = tofu.through(APPLY).exits(1).wrote_nothing();
    refused.shows(ERROR).shows("ignore_changes");

    add_to_pool(
        &scene,
        "lifecycle { ignore_changes = [initial_node_count] }",
    );
    kill_during(&scene, &tofu, &DELETE, 1);
    tofu.through(APPLY).exits(0);
    assert!(scene.is_autoscaled(&scene.pools()[0].0));
    assert_settled(&scene, &tofu, &["web big"]);
}
