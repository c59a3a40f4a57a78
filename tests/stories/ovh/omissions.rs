//! What leaving an attribute out means, as it does to OVHcloud's provider.

use serde_json::json;

use super::fixture::{applied, files, named, stored};

#[test]
fn a_template_that_was_added_in_the_console_is_drift_and_is_removed() {
    let project = applied("", "");
    project.ok("verify --strict");
    project.sim.edit(&named(&project, "web").0, |pool| {
        pool["template"]["metadata"]["labels"] = json!({ "by": "hand" });
        pool["template"]["spec"]["unschedulable"] = true.into();
    });
    (project.run("verify").exits(2))
        .shows("template.metadata.labels")
        .shows("template.spec.unschedulable");
    project.apply_ok();
    let template = &stored(&project, "web")["template"];
    assert_eq!(template["metadata"]["labels"], json!({}));
    assert_eq!(template["spec"]["unschedulable"], false);
    project.assert_empty_plan();
}

#[test]
fn deleting_what_the_provider_leaves_to_ovhcloud_changes_nothing() {
    let project = applied(
        "update_policy = \"NEVER_UPDATE\"",
        "monthly_billed = true\nautoscale = true\nmax_nodes = 3",
    );
    project.write("main.tf", files("", ""));
    project.apply_ok().wrote_nothing();
    project.ok("verify");
}

#[test]
fn deleting_the_private_network_never_replaces_the_cluster() {
    let network = "private_network_id = \"6f1c0b52-3a0e-4c57-9d55-0a8f3c1e7b10\"";
    let project = applied(network, "");
    project.write("main.tf", files("", ""));
    (project.apply_ok().wrote_nothing()).shows("private_network_id");
    project.run("verify").exits(2).shows("private_network_id");
}
