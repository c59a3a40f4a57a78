//! What trueup adds to a plan and takes out of it, for a provider that Terraform holds to its word.

use serde_json::json;

use super::outcome::{Plan, assert_settled};
use super::setup::{
    APPLY, PLAN, WEB, scaleway, scaleway_files, scene, stored_pool, with_both_tools,
};
use crate::interop::tofu::Tool;
use crate::replace::scene::SCALEWAY;

with_both_tools!(another_order_or_spelling_is_no_change);
fn another_order_or_spelling_is_no_change(tool: Tool) {
    let (scene, tofu) = scene(tool, &SCALEWAY, scaleway_files(r#"tags = ["a", "b"]"#));
    let id = stored_pool(&scene)["id"].take();
    scene.edit("main.tf", r#"["a", "b"]"#, r#"["b", "a"]"#);
    Plan::plain(&tofu).does("update", WEB);
    scene.edit("main.tf", "DEV1-M", "dev1_m");
    Plan::plain(&tofu).does("replace", WEB);
    tofu.through(PLAN).exits(0);

    // Beside a real change, the result has to keep the spelling that was planned.
    scene.var("size", 3);
    tofu.through(APPLY)
        .exits(0)
        .shows("0 added, 1 changed, 0 destroyed");
    let pool = stored_pool(&scene);
    assert_eq!((&pool["id"], &pool["size"]), (&id, &json!(3)));
    tofu.through(PLAN).exits(0);

    scene.edit("main.tf", r#"["b", "a"]"#, r#"["a", "b"]"#);
    scene.edit("main.tf", "dev1_m", "DEV1-M");
    assert_settled(&scene, &tofu, &["web small"]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn only_the_outputs_that_a_change_affects_are_unknown() {
    let (scene, tofu) = scaleway("autohealing = false");
    let unknown = |arguments: &str| {
        tofu.through(&format!("plan -out=saved {arguments}"))
            .exits(0);
        let plan = tofu.plain("show -json saved").exits(0).json();
        let mut changes = plan["resource_changes"].as_array().unwrap().iter();
        let unknown = &changes.find(|it| it["address"] == WEB).unwrap()["change"]["after_unknown"];
        ["id", "nodes", "size"].map(|name| unknown[name] == true)
    };
    assert_eq!(unknown("-var size=3"), [false, true, false]);
    assert_eq!(unknown("-var big=true"), [true, true, false]);
    scene.edit("main.tf", "autohealing = false", "autohealing = true");
    assert_eq!(unknown(""), [false, false, false]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_plan_says_what_happens_to_nodes_and_passes_on_the_adapters_objections() {
    let (scene, tofu) = scaleway("");
    Plan::through(&tofu, "-var size=1")
        .does("update", WEB)
        .warns_of("node");

    // trueup's own plan refuses this, but a wrong objection must not block Terraform.
    scene
        .var("autoscaled", true)
        .edit("main.tf", "min_size    = 1", "min_size = 6");
    scene
        .refuses("plan --tfstate terraform.tfstate")
        .shows("min_size");
    Plan::through(&tofu, "")
        .does("update", WEB)
        .warns_of("min_size");
}
