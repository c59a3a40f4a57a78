use serde_json::{Value, json};
use trueup_sim::Moment;

use super::cloud::{DATABASE, all, applied, calls, key, stored, texts};
use crate::harness::Project;

const SLOT: &str = "# database";

fn setting(project: &Project, name: &str) -> Option<Value> {
    let live = stored(project, "instances");
    let pair = live["settings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|pair| pair["name"] == name);
    pair.map(|pair| pair["value"].clone())
}

#[test]
fn what_a_create_does_not_take_follows_in_the_same_apply() {
    let lines = "backup_schedule_retention = 30\nsettings = { timezone = \"UTC\", work_mem = 8 }";
    let project = Project::new(&DATABASE.replace(SLOT, lines));
    assert_eq!(
        calls(&project.apply_ok()),
        ["POST instances", "PATCH instances", "PUT settings"]
    );
    assert_eq!(
        stored(&project, "instances")["backup_schedule"]["retention"],
        30
    );
    let settings =
        || ["timezone", "work_mem", "max_connections"].map(|name| setting(&project, name));
    assert_eq!(json!(settings()), json!(["UTC", "8", "100"]));
    project.assert_empty_plan();

    let run = project.edit("main.tf", lines, "").apply_ok();
    assert_eq!(calls(&run), ["DELETE settings"]);
    run.shows("settings keeps \"work_mem\"");
    assert_eq!(json!(settings()), json!([null, "8", "100"]));
    project.assert_empty_plan();
}

#[test]
fn hardware_changes_go_one_field_at_a_time() {
    let project = applied(&[DATABASE]);
    project.edit("main.tf", "DB-DEV-S", "DB-PRO2-XXS");
    project.edit(
        "main.tf",
        SLOT,
        "volume_type = \"sbs_5k\"\nvolume_size_in_gb = 20\nis_ha_cluster = true",
    );
    let bodies: Vec<_> = project
        .apply_ok()
        .writes
        .into_iter()
        .map(|write| write.request_body)
        .collect();
    let expected = json!([
        { "volume_type": "sbs_5k" }, { "volume_size": 20_000_000_000_u64 },
        { "node_type": "DB-PRO2-XXS" }, { "enable_ha": true },
    ]);
    assert_eq!(json!(bodies), expected);
    project.assert_empty_plan();
}

#[test]
fn what_cannot_be_done_in_place_is_refused_and_never_replaces_the_data() {
    let files = DATABASE.replace(
        SLOT,
        "volume_type = \"sbs_5k\"\nvolume_size_in_gb = 20\nencryption_at_rest = true",
    );
    let project = applied(&[&files]);
    for (from, to, message) in [
        ("PostgreSQL-16", "PostgreSQL-17", "makes a new instance"),
        ("= 20", "= 10", "can only grow"),
        ("= true", "= false", "cannot be turned off"),
        ("DB-DEV-S", "DB-DEV-Z", "does not offer"),
    ] {
        project
            .write("main.tf", files.replace(from, to))
            .refuses("plan")
            .shows(message);
    }
}

#[test]
fn a_node_type_without_a_local_volume_needs_a_volume_type() {
    let project = Project::new(&DATABASE.replace("DB-DEV-S", "DB-PRO2-XXS"));
    project.refuses("plan").shows("has no local volume");
    project
        .edit("main.tf", SLOT, "volume_type = \"sbs_5k\"")
        .apply_ok();
    assert_eq!(stored(&project, "instances")["volume"]["type"], "sbs_5k");
}

const NETWORK: &str = "resource \"scaleway_vpc_private_network\" \"main\" {}\n";

fn private_network(lines: &str) -> String {
    format!("private_network {{\npn_id = scaleway_vpc_private_network.main.id\n{lines}\n}}")
}

#[test]
fn a_private_endpoints_port_and_zone_are_checked_and_never_cost_the_endpoint() {
    let block = private_network("port = 5432\nzone = \"fr-par-1\"");
    let project = applied(&[NETWORK, &DATABASE.replace(SLOT, &block)]);
    assert_eq!(stored(&project, "instances")["endpoints"][0]["port"], 5432);
    project.assert_empty_plan();
    project.edit("main.tf", "5432", "6432");
    project.refuses("apply -auto-approve").shows("picked 5432");
}

#[test]
fn a_fixed_address_wins_over_enable_ipam() {
    let block = private_network("enable_ipam = true\nip_net = \"192.168.1.42/24\"");
    let project = applied(&[NETWORK, &DATABASE.replace(SLOT, &block)]);
    let endpoint = &stored(&project, "instances")["endpoints"][0];
    assert_eq!(endpoint["ip"], "192.168.1.42");
    assert_eq!(endpoint["private_network"]["provisioning_mode"], "static");
    project.assert_empty_plan();
}

#[test]
fn writing_out_the_address_that_ipam_picked_is_no_change() {
    let block = private_network("enable_ipam = true");
    let project = applied(&[NETWORK, &DATABASE.replace(SLOT, &block)]);
    let picked = &stored(&project, "instances")["endpoints"][0]["private_network"]["service_ip"];
    project.edit(
        "main.tf",
        "enable_ipam",
        &format!("ip_net = {picked}\nenable_ipam"),
    );
    project.apply_ok().wrote_nothing();
}

#[test]
fn a_password_is_changed_in_place_and_never_shown_or_stored() {
    let project = applied(&[DATABASE]);
    project.assert_empty_plan();
    project.edit("main.tf", "First-passw0rd", "Second-passw0rd");
    for run in [
        project.plan(),
        project.ok("plan --format json"),
        project.apply_ok(),
        project.ok("state pull"),
    ] {
        run.lacks("-passw0rd");
    }
    assert_eq!(stored(&project, "users")["password"], "Second-passw0rd");
    project.assert_empty_plan();
}

#[test]
fn a_write_only_password_is_sent_when_its_version_changes() {
    let project =
        applied(&[&DATABASE.replace("password ", "password_wo_version = 1\npassword_wo ")]);
    project
        .edit("main.tf", "First-passw0rd", "Second-passw0rd")
        .assert_empty_plan();
    assert_eq!(stored(&project, "users")["password"], "First-passw0rd");
    project
        .edit("main.tf", "version = 1", "version = 2")
        .apply_ok();
    assert_eq!(stored(&project, "users")["password"], "Second-passw0rd");
    project.ok("state pull").lacks("-passw0rd");
}

#[test]
fn a_new_user_name_adds_a_user() {
    let project = applied(&[DATABASE]);
    assert_eq!(
        calls(&project.edit("main.tf", "\"admin\"", "\"owner\"").apply_ok()),
        ["POST users"]
    );
    let users: Vec<_> = all(&project, "users")
        .into_iter()
        .map(|(_, user)| user)
        .collect();
    assert_eq!(texts(&users, "name"), ["admin", "owner"]);
}

#[test]
fn a_private_endpoint_joins_the_public_one_and_moves_to_a_fixed_address() {
    let others = r#"
      resource "scaleway_vpc_private_network" "main" {}
      output "ip" { value = one(scaleway_rdb_instance.main.private_network[*].ip) }"#;
    let project = applied(&[&DATABASE.replace(SLOT, "load_balancer {}"), others]);
    project.assert_empty_plan();

    let private =
        "private_network {\npn_id = scaleway_vpc_private_network.main.id\nenable_ipam = true\n}";
    let run = project
        .edit("main.tf", "load_balancer {}", private)
        .apply_ok();
    assert_eq!(calls(&run), ["POST endpoints"]);
    run.shows("keeps its public endpoint");
    assert_eq!(endpoints(&project), ["load_balancer", "private_network"]);
    assert_eq!(
        stored(&project, "instances")["endpoints"][1]["ip"],
        project.output("ip")
    );
    project.assert_empty_plan();

    let run = project
        .edit(
            "main.tf",
            "enable_ipam = true",
            "ip_net = \"192.168.1.42/24\"",
        )
        .apply_ok();
    assert_eq!(calls(&run), ["DELETE endpoints", "POST endpoints"]);
    assert_eq!(project.output("ip"), "192.168.1.42");
    project.assert_empty_plan();
}

/// The kind of each.
fn endpoints(project: &Project) -> Vec<&'static str> {
    let instance = stored(project, "instances");
    let kind = |endpoint: &Value| match endpoint["private_network"].is_object() {
        true => "private_network",
        false => "load_balancer",
    };
    let endpoints = instance["endpoints"].as_array().unwrap();
    endpoints.iter().map(kind).collect()
}

#[test]
fn deleting_the_load_balancer_block_keeps_the_last_endpoint() {
    let project = applied(&[&DATABASE.replace(SLOT, "load_balancer {}")]);
    project
        .write("main.tf", DATABASE)
        .apply_ok()
        .wrote_nothing();
    assert_eq!(endpoints(&project), ["load_balancer"]);
    project.ok("verify").shows("0 only in the cloud");
}

fn from_snapshot(lines: &str) -> Project {
    const SNAPSHOT: &str = "33333333-3333-4333-8333-333333333333";
    let project = Project::new(&DATABASE.replace(SLOT, lines));
    project.edit(
        "main.tf",
        "engine    = \"PostgreSQL-16\"",
        &format!("snapshot_id = \"fr-par/{SNAPSHOT}\""),
    );
    project.sim.insert(
        &format!("scaleway/fr-par/snapshots/{SNAPSHOT}"),
        json!({ "engine": "MySQL-8" }),
    );
    project
}

#[test]
fn an_instance_from_a_snapshot_gets_the_rest_of_its_fields_afterwards() {
    let project = from_snapshot("tags = [\"restored\"]\nload_balancer {}");
    assert_eq!(
        calls(&project.apply_ok()),
        ["POST create-instance", "PATCH instances", "POST users"]
    );
    let live = stored(&project, "instances");
    assert_eq!([&live["engine"], &live["tags"][0]], ["MySQL-8", "restored"]);
    assert_eq!(stored(&project, "users")["password"], "First-passw0rd");
    assert_eq!(endpoints(&project), ["load_balancer"]);
    project.assert_empty_plan();
}

#[test]
fn a_restored_instance_loses_the_public_endpoint_that_it_did_not_ask_for() {
    let project = from_snapshot(&private_network("enable_ipam = true"));
    project.write("network.tf", NETWORK).apply_ok();
    assert_eq!(endpoints(&project), ["private_network"]);
    project.assert_empty_plan();
}

#[test]
fn deleting_the_snapshots_line_does_not_undo_what_came_with_the_snapshot() {
    let project = from_snapshot("load_balancer {}");
    let snapshot = project
        .sim
        .objects("scaleway/fr-par/snapshots/")
        .pop_first()
        .unwrap()
        .0;
    // The run is killed so that the volume is the snapshot's before trueup first reads it.
    project.kill_at_write("apply -auto-approve", 1, Moment::After);
    project.sim.edit(&key(&project, "instances"), |it| {
        it["volume"]["type"] = "sbs_5k".into()
    });
    project.apply_ok();
    let line = format!(
        "snapshot_id = \"fr-par/{}\"",
        snapshot.rsplit('/').next().unwrap()
    );
    project.edit("main.tf", &line, "engine = \"MySQL-8\"");
    project
        .apply_ok()
        .wrote_nothing()
        .shows("write `volume_type = \"sbs_5k\"`");
}

#[test]
fn a_restored_instance_is_not_left_public_by_a_kill() {
    let project = from_snapshot("");
    project.plan().shows("nothing can connect to it");
    project.kill_at_write("apply -auto-approve", 1, Moment::After);
    assert_eq!(all(&project, "instances").len(), 1);
    project.apply_ok();
    assert!(endpoints(&project).is_empty());
    project.assert_empty_plan();
}

#[test]
fn a_backup_schedule_gets_a_warning_while_backups_are_off() {
    let project = applied(&[&DATABASE.replace(SLOT, "disable_backup = true")]);
    project.edit("main.tf", "= true", "= true\nbackup_schedule_retention = 9");
    project
        .plan()
        .shows("no effect while disable_backup is true");
}

#[test]
fn a_private_network_in_another_region_is_refused() {
    let block = "private_network {\npn_id = \"nl-ams/33333333-3333-4333-8333-333333333333\"\n}";
    Project::new(&DATABASE.replace(SLOT, block))
        .refuses("plan")
        .shows("is in nl-ams, and the instance in fr-par");
}
