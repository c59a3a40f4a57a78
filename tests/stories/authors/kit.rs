//! `trueup adapter test`, on an adapter with a type for each reported bug.

use super::mock::{Acme, fixture};
use crate::harness::{Project, Run};

fn flawed() -> Acme {
    let acme = Acme::with(fixture("fixtures/flawed.wasm"));
    acme.project
        .unset_env("ACME_URL")
        .env("TRUEUP_SETTLE", "50ms");
    acme
}

fn test(acme: &Acme, only: &str) -> Run {
    let run = acme.project.run(&format!(
        "adapter test acme.wasm --endpoint {} --only {only}",
        acme.api.url
    ));
    assert!(acme.pools().is_empty(), "something was left by {run}");
    run
}

/// All of the type's cases run, and only the one for `field` fails.
#[track_caller]
fn catches(type_name: &str, field: &str, step: &str) -> Run {
    let run = test(&flawed(), type_name).exits(1);
    run.shows(&format!("FAIL {type_name}.{field} {step}"))
        .shows("5 passed, 1 failed")
}

#[test]
fn a_sound_type_passes_every_step() {
    (test(&flawed(), "acme_pool").exits(0))
        .shows("ok acme_pool create, import, delete")
        .shows("ok acme_pool.tags create, set, change, reorder, empty, set, remove, delete")
        .shows("6 passed, 0 failed");
}

#[test]
fn catches_tags_whose_order_is_taken_to_matter() {
    catches("acme_ordered_tags", "tags", r#"reorder ["c", "b"]"#);
}

#[test]
fn catches_a_nested_setting_that_is_never_sent() {
    let field = "node_config.kubelet_config.cpu_manager_policy";
    catches("acme_dropped_setting", field, r#"set "static""#);
}

#[test]
fn catches_addresses_that_are_never_removed() {
    catches("acme_kept_addresses", "public_ips", "empty []");
}

#[test]
fn catches_labels_that_are_only_partly_updated() {
    catches(
        "acme_lost_labels",
        "labels",
        r#"change {a = "off", b = "on"}"#,
    );
}

#[test]
fn catches_an_output_that_goes_stale() {
    catches("acme_stale_nodes", "size", "set 2").shows("the output nodes went from");
}

#[test]
fn catches_an_update_that_wipes_another_field() {
    catches("acme_careless_resize", "size", "set 2").shows("labels");
}

#[test]
fn an_adapter_that_leaves_a_changed_field_undelivered_fails_the_plan() {
    let acme = Acme::with(fixture("fixtures/flawed.wasm"));
    let project = &acme.project;
    project.ok("adapter add acme.wasm -auto-approve");
    project
        .edit("main.tf", "acme_pool", "acme_undelivered")
        .apply_ok();
    project.edit("main.tf", "size = 2", "size = 3\n  labels = { a = \"b\" }");
    for command in ["plan", "apply -auto-approve"] {
        project
            .fails(command)
            .shows("main.tf:4")
            .shows("acme_undelivered.web: no call of the acme adapter delivers labels");
    }
    assert_eq!(acme.pools()["web"]["size"], 2);
}

#[test]
fn a_field_without_samples_fails() {
    catches(
        "acme_unsampled",
        "size",
        "it can be updated but has no `samples`",
    );
}

#[test]
fn nothing_runs_until_the_author_says_where() {
    let acme = flawed();
    acme.project.env("ACME_URL", &acme.api.url);
    acme.project
        .fails("adapter test acme.wasm")
        .shows("--endpoint URL")
        .lacks("passed");
    acme.project
        .ok("adapter test acme.wasm --list")
        .shows("acme_pool.labels");
    acme.project
        .fails("adapter test acme.wasm --list --only nothing")
        .shows("no such case");
}

#[test]
fn the_endpoint_beats_a_url_in_the_environment() {
    let (acme, other) = (
        flawed(),
        crate::harness::Server::start(|_, _, _, _| (axum::http::StatusCode::FORBIDDEN, Vec::new())),
    );
    acme.project.env("ACME_URL", &other.url);
    test(&acme, "acme_pool.size").exits(0);
}

#[test]
fn a_bundled_adapter_is_tested_by_name() {
    let run =
        Project::empty().ok("adapter test scaleway --sim --only scaleway_vpc_private_network.name");
    run.shows("1 passed, 0 failed");
}
