//! What leaving an attribute out means, as it does to IONOS's provider.

use serde_json::json;

use super::fixture::{LAN, applied, files, id, key, set, stored};

#[test]
fn what_is_set_in_the_console_is_drift_and_is_taken_back() {
    let project = applied(&(files("", "") + LAN));
    project.ok("verify --strict");
    set(&project, "web", "labels", json!({ "by": "hand" }));
    set(&project, "web", "serverType", "VCPU");
    set(&project, "backend", "public", true);
    set(&project, "site", "secAuthProtection", true);
    (project.run("verify").exits(2))
        .shows("labels")
        .shows("server_type")
        .shows("public")
        .shows("sec_auth_protection");
    project.apply_ok();
    assert_eq!(stored(&project, "web")["labels"].get("by"), None);
    assert_eq!(stored(&project, "web")["serverType"], "DedicatedCore");
    assert_eq!(stored(&project, "backend")["public"], false);
    assert_eq!(stored(&project, "site")["secAuthProtection"], false);
    project.assert_empty_plan();
}

#[test]
fn an_imported_cluster_keeps_an_allow_list_that_the_files_leave_out() {
    let maker = applied(&files("api_subnet_allow_list = [\"192.0.2.0/24\"]", ""));
    let project = maker.neighbour();
    project.write(
        "main.tf",
        "resource \"ionoscloud_k8s_cluster\" \"main\" {\nname = \"main\"\n}",
    );
    let id = id(&project, "main");
    project.ok(&format!("import ionoscloud_k8s_cluster.main {id}"));
    (project.apply_ok().wrote_nothing()).shows("api_subnet_allow_list");
    project.run("verify").exits(2).shows("192.0.2.0/24");
}

#[test]
fn a_lan_cannot_leave_its_cross_connect_and_the_plan_says_so() {
    const PCC: &str = "pcc = \"6f1c0b52-3a0e-4c57-9d55-0a8f3c1e7b10\"";
    let project = applied(&(files("", "") + &LAN.replace('}', &format!("{PCC}\n}}"))));
    project.edit("main.tf", PCC, "");
    project.apply_ok().wrote_nothing().shows("pcc");
    project.run("verify").exits(2).shows("pcc");
}

#[test]
fn a_sensitive_location_that_replies_leave_out_is_no_reason_to_replace() {
    let project = applied(&files("location = sensitive(\"de/fra\")", ""));
    project.sim.edit(&key(&project, "main"), |cluster| {
        cluster["properties"]
            .as_object_mut()
            .unwrap()
            .remove("location");
    });
    project.assert_empty_plan();
    (project.ok("verify --strict")).shows("location is not compared");
}
