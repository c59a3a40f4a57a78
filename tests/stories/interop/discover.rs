//! OpenTofu with the real Google provider takes what `discover` writes, and plans only the imports.

use serde_json::{Value, json};

use super::providers::Provider;
use super::recordings::gke::discovered::Recorded;
use super::tofu::Tofu;
use crate::discover::text::awkward_gke;
use crate::harness::Project;

#[track_caller]
fn assert_only_imports(project: &Project) {
    project.ok("discover google --out main.tf").wrote_nothing();
    let tofu = Tofu::init(project, Provider::Google7);
    // Whatever a resource says, the provider would plan to record a label of its own that it finds.
    let setting = "add_terraform_attribution_label = false\npoll_interval";
    project.edit("versions.tf", "poll_interval", setting);
    tofu.ok(&["fmt", "-check", "-diff", "main.tf"]);
    let shown = tofu.ok(&["plan", "-out=saved"]);
    let plan: Value = serde_json::from_str(&tofu.ok(&["show", "-json", "saved"])).unwrap();
    let changes = plan["resource_changes"].as_array().unwrap();
    let imports = project.read("main.tf").matches("\nimport {").count();
    assert_eq!(changes.len(), imports, "{shown}");
    for change in changes {
        assert!(change["change"]["importing"].is_object(), "{shown}");
        assert_eq!(change["change"]["actions"], json!(["no-op"]), "{shown}");
    }
    println!("{imports} imports and no change");
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_gke_examples_plan_only_their_imports() {
    for name in [
        "gke",
        "gke-default-pool",
        "gke-tag-order",
        "four-clouds",
        "replace-pool",
    ] {
        let maker = Project::example(name);
        if maker.read("main.tf").contains("google_container_cluster") {
            maker.apply_ok();
            assert_only_imports(&maker.neighbour());
        }
    }
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn awkward_text_is_the_same_text_to_opentofu() {
    assert_only_imports(&awkward_gke());
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn every_running_recorded_cluster_plans_only_its_imports() {
    // The provider does not read the fields in which GKE once said that a cluster is private.
    let gke = Recorded::running(|cluster| {
        cluster["privateClusterConfig"]["enablePrivateNodes"] != true
            || cluster["networkConfig"]["defaultEnablePrivateNodes"] == true
    });
    assert!(gke.clusters > 100, "only {} clusters", gke.clusters);
    assert_only_imports(&gke.project);
    gke.assert_no_write();
}
