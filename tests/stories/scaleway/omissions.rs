//! What leaving an attribute out means, as it does to Scaleway's provider.

use serde_json::json;

use super::cloud::{CLUSTER, DATABASE, applied, key, pool, stored};

#[test]
fn what_is_switched_on_in_the_console_is_drift_and_is_switched_off() {
    let project = applied(&[CLUSTER, &pool("web", "size = 1\nupgrade_policy {}")]);
    project.ok("verify --strict");
    project.sim.edit(&key(&project, "pools"), |pool| {
        pool["autohealing"] = true.into();
        pool["tags"] = json!(["by-hand"]);
        pool["upgrade_policy"] = json!({ "max_unavailable": 3, "max_surge": 2 });
    });
    (project.run("verify").exits(2))
        .shows("autohealing")
        .shows("by-hand")
        .shows("max_unavailable");
    project.apply_ok();
    let live = stored(&project, "pools");
    assert_eq!(
        json!([live["autohealing"], live["tags"], live["upgrade_policy"]]),
        json!([false, [], { "max_unavailable": 1, "max_surge": 0 }])
    );
    project.assert_empty_plan();
}

#[test]
fn what_the_provider_leaves_to_scaleway_is_no_drift() {
    let project = applied(&[CLUSTER, &pool("web", "size = 1")]);
    project.sim.edit(&key(&project, "pools"), |pool| {
        pool["max_size"] = 7.into();
        pool["upgrade_policy"]["max_surge"] = 2.into();
    });
    project.sim.edit(&key(&project, "clusters"), |cluster| {
        cluster["autoscaler_config"]["expander"] = "price".into();
    });
    project.ok("verify");
    project.assert_empty_plan();
}

#[test]
fn deleting_public_ip_disabled_replaces_the_pool() {
    const LINE: &str = "public_ip_disabled = true";
    let project = applied(&[CLUSTER, &pool("web", &format!("size = 1\n{LINE}"))]);
    project.edit("main.tf", LINE, "").apply_ok();
    assert_eq!(stored(&project, "pools")["public_ip_disabled"], false);
    project.assert_empty_plan();
}

#[test]
fn deleting_a_line_never_replaces_a_database() {
    let settings = "init_settings = { lower_case_table_names = \"1\" }";
    let project = applied(&[&DATABASE.replace("# database", settings)]);
    project.write("main.tf", DATABASE);
    project.apply_ok().wrote_nothing().shows("init_settings");
    project.run("verify").exits(2).shows("init_settings");
}

#[test]
fn an_imported_database_keeps_what_the_files_leave_out() {
    let lines = "is_ha_cluster = true\nvolume_type = \"sbs_5k\"\ndisable_backup = true";
    let maker = applied(&[&DATABASE.replace("# database", lines)]);
    let project = maker.neighbour();
    project.write("main.tf", DATABASE);
    let id = stored(&project, "instances")["id"].clone();
    let id = id.as_str().unwrap();
    project.ok(&format!("import scaleway_rdb_instance.main {id}"));
    project.apply_ok().wrote_nothing();
    (project.run("verify").exits(2))
        .shows("is_ha_cluster")
        .shows("volume_type")
        .shows("disable_backup");
}
