//! A cluster's own settings.

use serde_json::{Value, json};

use super::fixtures::*;
use crate::harness::Project;

fn with(lines: &str) -> String {
    cluster(&format!("initial_node_count = 1\n{lines}"))
}

#[test]
fn components_that_the_server_reorders_are_no_diff() {
    let project = applied(&with(
        r#"logging_config {
          enable_components = ["SYSTEM_COMPONENTS", "WORKLOADS", "APISERVER"]
        }"#,
    ));
    let stored =
        stored_cluster(&project)["loggingConfig"]["componentConfig"]["enableComponents"].take();
    assert_eq!(stored.as_array().unwrap().len(), 3);
    assert_ne!(
        stored,
        json!(["SYSTEM_COMPONENTS", "WORKLOADS", "APISERVER"])
    );
}

#[test]
fn labels_lie_over_the_providers_and_leave_other_peoples_alone() {
    let provider =
        "provider \"google\" {\n default_labels = { env = \"dev\", org = \"acme\" }\n}\n";
    let project = applied(&(with("resource_labels = { env = \"prod\", team = \"a\" }") + provider));
    project.sim.edit(CLUSTER, |cluster| {
        cluster["resourceLabels"]["theirs"] = "kept".into()
    });
    project.assert_empty_plan();

    change(&project, ", team = \"a\"", "");
    assert_eq!(
        stored_cluster(&project)["resourceLabels"],
        json!({"env": "prod", "org": "acme", "theirs": "kept"})
    );
}

#[test]
fn zones_are_added_before_others_are_removed() {
    let project = applied(&with("node_locations = [\"us-central1-b\"]"));
    let run = change(&project, "us-central1-b", "us-central1-c");
    let sent: Vec<_> = run
        .writes
        .iter()
        .map(|write| &write.request_body["update"]["desiredLocations"])
        .collect();
    assert_eq!(
        sent,
        [
            &json!(["us-central1-a", "us-central1-b", "us-central1-c"]),
            &json!(["us-central1-a", "us-central1-c"])
        ]
    );
    assert_eq!(
        stored_pool(&project, "default-pool")["locations"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn three_blocks_share_the_endpoints_without_undoing_each_other() {
    const NETWORKS: &str =
        "master_authorized_networks_config {\n cidr_blocks { cidr_block = \"10.0.0.0/8\" }\n}";
    let project = applied(&with(&format!(
        r#"{NETWORKS}
private_cluster_config {{
  enable_private_nodes    = true
  enable_private_endpoint = true
  master_ipv4_cidr_block  = "172.16.0.0/28"
  master_global_access_config {{ enabled = true }}
}}
control_plane_endpoints_config {{
  dns_endpoint_config {{ allow_external_traffic = false }}
}}"#
    )));
    let endpoints = || stored_cluster(&project)["controlPlaneEndpointsConfig"].take();
    let before = endpoints();
    assert_ne!(before["ipEndpointsConfig"]["enablePublicEndpoint"], true);

    change(&project, "traffic = false", "traffic = true");
    assert_eq!(
        endpoints()["dnsEndpointConfig"]["allowExternalTraffic"],
        true
    );
    assert_eq!(
        endpoints()["ipEndpointsConfig"],
        before["ipEndpointsConfig"]
    );

    project
        .edit("main.tf", "endpoint = true", "endpoint = false")
        .edit("main.tf", NETWORKS, "");
    project.plan().shows("can be reached from any address");
    assert_eq!(converge(&project).writes.len(), 1);
    let ip = endpoints()["ipEndpointsConfig"].take();
    assert_eq!(
        (&ip["enablePublicEndpoint"], &ip["globalAccess"]),
        (&json!(true), &json!(true))
    );
    // GKE has this on for a control plane with its own range, even while there is no list.
    assert_eq!(
        ip["authorizedNetworksConfig"],
        json!({"privateEndpointEnforcementEnabled": true})
    );
}

#[test]
fn what_a_create_cannot_take_follows_in_the_same_apply() {
    let project = Project::new(&with(
        r#"addons_config {
  gce_persistent_disk_csi_driver_config { enabled = false }
}
ip_allocation_policy {
  additional_pod_ranges_config { pod_range_names = ["a", "b"] }
}"#,
    ));
    project.plan().shows("desiredAddonsConfig");
    assert_eq!(
        writes(&converge(&project)),
        ["POST ", "PUT /main", "PUT /main"]
    );
    assert_eq!(
        stored_cluster(&project)["addonsConfig"]["gcePersistentDiskCsiDriverConfig"],
        json!({})
    );

    change(&project, r#"["a", "b"]"#, r#"["b"]"#);
    let ranges = stored_cluster(&project)["ipAllocationPolicy"]["additionalPodRangesConfig"].take();
    assert_eq!(ranges["podRangeNames"], json!(["b"]));
}

#[test]
fn enforcement_goes_on_after_its_addon_and_off_before_it() {
    let lines = "network_policy { enabled = local.on }
        addons_config {
          network_policy_config { disabled = !local.on }
        }";
    let project = applied(&(with(lines) + "locals { on = false }\n"));
    assert_eq!(
        writes(&change(&project, "on = false", "on = true")),
        ["PUT /main", "POST /main:setNetworkPolicy"]
    );
    assert_eq!(
        writes(&change(&project, "on = true", "on = false")),
        ["POST /main:setNetworkPolicy", "PUT /main"]
    );
}

#[test]
fn a_maintenance_schedule_is_swapped_and_cleared() {
    const DAILY: &str = "daily_maintenance_window { start_time = \"3:00\" }";
    const WEEKLY: &str = r#"recurring_window {
          start_time = "2030-01-05T02:00:00+02:00"
          end_time = "2030-01-05T12:00:00Z"
          recurrence = "FREQ=WEEKLY;BYDAY=SA"
        }"#;
    let project = applied(&with(&format!("maintenance_policy {{\n{DAILY}\n}}")));
    let window = || stored_cluster(&project)["maintenancePolicy"]["window"].take();
    assert_eq!(window()["dailyMaintenanceWindow"]["startTime"], "03:00");

    change(&project, DAILY, WEEKLY);
    assert_eq!(window()["dailyMaintenanceWindow"], Value::Null);
    assert_eq!(
        window()["recurringWindow"]["window"]["startTime"],
        "2030-01-05T00:00:00Z"
    );

    converge(project.write("main.tf", with("")));
    assert_eq!(window()["recurringWindow"], Value::Null);
}

#[test]
fn a_one_way_setting_goes_on_in_place_and_off_by_replacement() {
    let project = applied(&with("enable_l4_ilb_subsetting = false"));
    assert_eq!(
        writes(&change(&project, "subsetting = false", "subsetting = true")),
        ["PUT /main"]
    );
    project.edit("main.tf", "subsetting = true", "subsetting = false");
    assert_eq!(
        project.planned_actions()["google_container_cluster.main"],
        "delete,create"
    );
}

#[test]
fn a_cluster_is_protected_until_false_has_been_applied() {
    let project = applied(&with("").replace("deletion_protection = false", "# protected"));
    project
        .refuses("destroy -auto-approve")
        .shows("deletion_protection");
    project.edit("main.tf", "# protected", "deletion_protection = false");
    project.refuses("destroy -auto-approve");
    project.apply_ok().wrote_nothing();
    project.destroy_ok();
    assert_eq!(project.sim.object(CLUSTER), None);
}

#[test]
fn deleting_the_location_does_not_move_a_cluster_to_the_providers_region() {
    let project = applied(&with(""));
    change(&project, "location            = \"us-central1-a\"", "").wrote_nothing();
}

#[test]
fn the_client_key_is_masked() {
    let project = applied(&with(
        "master_auth {\n client_certificate_config { issue_client_certificate = true }\n}",
    ));
    let key = stored_cluster(&project)["masterAuth"]["clientKey"].take();
    let key = key.as_str().unwrap();
    for command in [
        "show",
        "state show google_container_cluster.main",
        "plan -destroy",
        "plan -destroy --format json",
    ] {
        project.ok(command).lacks(key);
    }
}

#[test]
fn an_autopilot_cluster_has_no_pools_of_ours() {
    let project = applied(
        r#"
provider "google-beta" {}

resource "google_container_cluster" "main" {
  provider            = google-beta
  name                = "main"
  enable_autopilot    = true
  allow_net_admin     = true
  networking_mode     = "VPC_NATIVE"
  node_locations      = []
  deletion_protection = false

  cluster_autoscaling {
    auto_provisioning_defaults { service_account = "nodes@p.iam.gserviceaccount.com" }
  }
  protect_config {
    workload_config { audit_mode = "DISABLED" }
    workload_vulnerability_mode = ""
  }
}"#,
    );
    let stored = project
        .sim
        .object(&CLUSTER.replace("central1-a", "central1"))
        .unwrap();
    assert_eq!(
        stored["autopilot"],
        json!({"enabled": true, "workloadPolicyConfig": {"allowNetAdmin": true}})
    );
    assert_eq!(stored["securityPostureConfig"]["mode"], "DISABLED");
    assert_eq!(
        project.ok("state list").stdout.trim(),
        "google_container_cluster.main"
    );
}

#[test]
fn data_sources_read_a_cluster_its_versions_and_its_zones() {
    let owner = applied(&with_web("node_count = 3"));
    let project = owner.neighbour();
    project.write(
        "main.tf",
        r#"
data "google_container_cluster" "theirs" {
  name     = "main"
  location = "us-central1-a"
}
data "google_container_engine_versions" "old" { version_prefix = "1.28." }
data "google_compute_zones" "east" { region = "us-east1" }

output "sizes" { value = { for pool in data.google_container_cluster.theirs.node_pool : pool.name => pool.node_count } }
output "latest" { value = data.google_container_engine_versions.old.latest_node_version }
output "channels" { value = keys(data.google_container_engine_versions.old.release_channel_latest_version) }
output "zones" { value = data.google_compute_zones.east.names }
"#,
    );
    project.apply_ok().wrote_nothing();
    assert_eq!(
        project.output("sizes"),
        json!({"default-pool": 1, "web": 3})
    );
    assert_eq!(project.output("latest"), "1.28.15-gke.2564000");
    assert_eq!(project.output("channels"), json!(["EXTENDED", "STABLE"]));
    assert_eq!(
        project.output("zones"),
        json!(["us-east1-b", "us-east1-c", "us-east1-d"])
    );

    project
        .edit("main.tf", "\"main\"", "\"other\"")
        .refuses("plan")
        .shows("there is no cluster");
}
