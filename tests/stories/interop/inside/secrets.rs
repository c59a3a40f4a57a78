//! A provider is not told which values are sensitive, so trueup keeps all of them to itself.

use std::fs;

use trueup_sim::Fault;

use super::kills::{CREATE, kill_during};
use super::outcome::{ERROR, WARNING, assert_settled, paths_under};
use super::setup::{APPLY, PLAN, add_to_pool, scaleway};

const SECRET: &str = "tr0ub4dor";

#[test]
#[ignore = "needs cargo xtask interop"]
fn messages_name_fields_and_show_values_only_when_asked() {
    let (scene, tofu) = scaleway("");
    scene.write("secret.tf", "variable \"secret\" { sensitive = true }");
    add_to_pool(scene.var("secret", SECRET), "labels = { key = var.secret }");
    scene.sim.add_fault(Fault::ignore_field("labels"));
    tofu.plain(APPLY).exits(0).lacks(SECRET);

    let replacement = tofu.through(&format!("{PLAN} -var big=true"));
    replacement.exits(2).shows(WARNING).lacks(SECRET);
    tofu.through(APPLY).exits(1).shows(ERROR).lacks(SECRET);
    tofu.through_with("--show-values", APPLY)
        .exits(1)
        .shows(SECRET);
    scene.env("TRUEUP_SHOW_VALUES", 1);
    tofu.through(APPLY).exits(1).shows(SECRET);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_write_only_value_is_in_no_file_of_an_unfinished_replacement() {
    let (scene, tofu) = scaleway("");
    scene.write("secret.tf", "variable \"secret\" { ephemeral = true }");
    add_to_pool(scene.var("secret", SECRET), "token_wo = var.secret");
    tofu.assert_empty_plan();

    scene.var("big", true);
    kill_during(&scene, &tofu, &CREATE, 1);
    assert_ne!(paths_under(&scene.path(".terraform/trueup")).len(), 0);
    for path in paths_under(&scene.path(".."))
        .iter()
        .filter(|it| it.is_file())
    {
        let content = fs::read(path).unwrap();
        assert!(
            !String::from_utf8_lossy(&content).contains(SECRET),
            "{path:?}"
        );
    }
    tofu.through(APPLY).exits(0);
    assert_settled(&scene, &tofu, &["web big"]);
}
