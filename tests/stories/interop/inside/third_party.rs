//! An adapter that is not bundled, with a provider that trueup has never heard of.

use serde_json::json;

use super::setup::{APPLY, PLAN, applied};
use crate::authors::mock::{Acme, released};
use crate::interop::providers::Provider;
use crate::interop::tofu::Tool;

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_locked_adapter_checks_its_vendors_provider() {
    let acme = Acme::with(released());
    let project = &acme.project;
    project.edit("main.tf", "size = 2", "size = 2\ntags = [\"b\", \"a\"]");
    let tofu = applied(Tool::OpenTofu, project, Provider::Test);
    // The API sorts the tags, and without an adapter trueup knows no better than the provider.
    tofu.plain(PLAN).exits(2);
    tofu.through(PLAN).exits(2);

    project.ok("adapter add acme.wasm -auto-approve");
    tofu.through(PLAN).exits(0);

    project.edit("main.tf", r#"["b", "a"]"#, r#"["a", "c"]"#);
    tofu.plain(APPLY).exits(0);
    assert_eq!(acme.pools()["web"]["tags"], json!(["a", "b"]));
    tofu.through_with("--must-check", APPLY).exits(0);
    assert_eq!(acme.pools()["web"]["tags"], json!(["a", "c"]));
    tofu.assert_empty_plan();
}
