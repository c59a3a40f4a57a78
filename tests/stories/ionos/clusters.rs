use serde_json::{Value, json};

use super::fixture::{BLOCK, CLUSTER, applied, files, key, set, stored};
use crate::harness::Project;

const ALLOW_LIST: &str = r#"api_subnet_allow_list = ["203.0.113.7", "192.0.2.0/24"]"#;

#[test]
fn an_allow_list_emptied_in_the_console_is_restored() {
    let project = applied(&files(ALLOW_LIST, ""));
    project.assert_empty_plan();
    set(&project, "main", "apiSubnetAllowList", Value::Null);
    assert_eq!(
        project.planned_actions(),
        [(CLUSTER.into(), "update".into())].into()
    );
    project.apply_ok();
    assert_eq!(
        stored(&project, "main")["apiSubnetAllowList"],
        json!(["203.0.113.7/32", "192.0.2.0/24"])
    );
}

#[test]
fn an_allow_list_emptied_in_the_files_is_cleared_with_a_warning() {
    for removal in ["api_subnet_allow_list = []", ""] {
        let project = applied(&files(ALLOW_LIST, ""));
        project
            .edit("main.tf", ALLOW_LIST, removal)
            .plan()
            .shows("opens the cluster's API");
        project.apply_ok();
        assert_eq!(stored(&project, "main")["apiSubnetAllowList"], Value::Null);
        project.assert_empty_plan();
    }
}

#[test]
fn a_raised_patch_is_an_upgrade_and_one_from_maintenance_is_kept() {
    let project = applied(&files("", ""));
    project.var("cluster_version", "1.24.8").apply_ok();
    assert_eq!(stored(&project, "main")["k8sVersion"], "1.24.8");

    set(&project, "web", "k8sVersion", "1.24.8");
    project.assert_empty_plan();
    project.var("nodes", 2).apply_ok();
    assert_eq!(stored(&project, "web")["k8sVersion"], "1.24.8");
}

#[test]
fn the_control_plane_is_upgraded_before_its_pool() {
    let project = applied(&files("", ""));
    let writes = project
        .var("cluster_version", "1.25.5")
        .var("pool_version", "1.25.5")
        .apply_ok()
        .writes;
    let is_pool: Vec<_> = writes
        .iter()
        .map(|write| write.path.contains("/nodepools/"))
        .collect();
    assert_eq!(is_pool, [false, true]);
    assert_eq!(stored(&project, "web")["k8sVersion"], "1.25.5");
}

#[test]
fn a_skipped_minor_is_named_and_a_downgrade_is_refused() {
    let project = applied(&files("", ""));
    project
        .var("cluster_version", "1.26.6")
        .refuses("plan")
        .shows("upgrade to 1.25.5 first");
    project
        .var("cluster_version", "1.23.9")
        .refuses("plan")
        .shows("cannot be lowered");
}

#[test]
fn a_maintenance_window_compares_as_a_time() {
    let window = "maintenance_window {\nday_of_the_week = \"Monday\"\ntime = \"01:00:00+02:00\"\n}";
    let project = applied(&files(window, &window.replace("+02:00", "")));
    assert_eq!(
        stored(&project, "main")["maintenanceWindow"],
        json!({ "dayOfTheWeek": "Sunday", "time": "23:00:00Z" })
    );
    assert_eq!(
        stored(&project, "web")["maintenanceWindow"],
        json!({ "dayOfTheWeek": "Monday", "time": "01:00:00Z" })
    );
    project.assert_empty_plan();
}

#[test]
fn a_maintenance_windows_offset_needs_no_colon() {
    let window = "maintenance_window {\nday_of_the_week = \"Monday\"\ntime = \"04:00:00+0100\"\n}";
    let project = applied(&files(window, ""));
    assert_eq!(
        stored(&project, "main")["maintenanceWindow"]["time"],
        "03:00:00Z"
    );
    project.assert_empty_plan();
}

#[test]
fn a_private_cluster_needs_its_gateway_and_is_not_replaced_unasked() {
    let private = "public = false\nlocation = \"de/fra\"\n# gateway";
    let project = Project::new(&(files(private, "") + BLOCK));
    project
        .refuses("plan")
        .shows("a private cluster needs nat_gateway_ip");
    project
        .edit(
            "main.tf",
            "# gateway",
            "nat_gateway_ip = ionoscloud_ipblock.reserved.ips[0]",
        )
        .apply_ok();
    assert_eq!(
        stored(&project, "main")["natGatewayIp"],
        stored(&project, "reserved")["ips"][0]
    );
    project.assert_empty_plan();
    project
        .edit("main.tf", "ips[0]", "ips[1]")
        .refuses("plan")
        .shows("allow_replace");
}

#[test]
fn a_location_is_sent_and_compared_only_if_the_reply_has_it() {
    let project = applied(&files("location = \"de/fra\"", ""));
    assert_eq!(stored(&project, "main")["location"], "de/fra");
    set(&project, "main", "location", "de/txl");
    project.run("verify").exits(2).shows("de/txl");

    project.sim.edit(&key(&project, "main"), |cluster| {
        cluster["properties"]
            .as_object_mut()
            .unwrap()
            .remove("location");
    });
    project.assert_empty_plan();
    project.ok("verify --strict");
    project.write("main.tf", files("location = \"de/txl\"", ""));
    project.refuses("plan").shows("allow_replace");
}

#[test]
fn a_public_cluster_is_warned_of_a_private_ones_settings() {
    Project::new(&files("node_subnet = \"10.1.0.0/16\"", ""))
        .plan()
        .shows("node_subnet has no effect unless public is false");
}
