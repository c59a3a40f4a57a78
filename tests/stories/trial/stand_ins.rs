use serde_json::json;

use super::{cluster, only, stored_in, try_out};
use crate::harness::Project;

#[test]
fn skipped_blocks_pass_on_their_arguments_and_have_ids_of_the_usual_form() {
    let project = Project::new(&cluster(
        r#"location       = google_compute_subnetwork.nodes.region
        network        = google_compute_network.vpc.self_link
        node_locations = random_shuffle.zones.result
        ip_allocation_policy {
          cluster_secondary_range_name = google_compute_subnetwork.nodes.secondary_ip_range[0].range_name
        }
        node_config { service_account = google_service_account.nodes.email }"#,
    ));
    let others = r#"
        resource "google_storage_bucket" "backups" { name = var.never_given }
        variable "never_given" {}
        resource "google_compute_network" "vpc" { name = "shop" }
        resource "google_service_account" "nodes" { account_id = "nodes" }
        resource "google_compute_subnetwork" "nodes" {
          region = "europe-west4"
          dynamic "secondary_ip_range" {
            for_each = ["pods"]
            content { range_name = secondary_ip_range.value }
          }
        }
        resource "random_shuffle" "zones" {
          input        = ["europe-west4-b", "europe-west4-c", "europe-west4-a"]
          result_count = 2
        }"#;
    project.write("others.tf", others);
    try_out(&project)
        .shows("Skipped 5 blocks with no adapter")
        .shows("google_storage_bucket.backups")
        .shows("stand-ins take the place of the values of: google_compute_network.vpc");
    let made = only(&project, "clusters");
    assert_eq!(made["network"], "shop");
    assert_eq!(
        made["locations"],
        json!(["europe-west4-b", "europe-west4-c"])
    );
    assert_eq!(
        made["ipAllocationPolicy"]["clusterSecondaryRangeName"],
        "pods"
    );
    let account = &only(&project, "nodePools")["config"]["serviceAccount"];
    assert_eq!(account, "nodes@sim-project.iam.gserviceaccount.com");
    project
        .refuses("apply -auto-approve -var never_given=x")
        .shows("no adapter");
}

#[test]
fn a_stand_in_takes_the_shape_that_each_expression_needs() {
    let expressions = [
        "local.it.one[0].two[\"three\"].four",
        "split(\"/\", local.it.path)[5]",
        "regex(\"^projects/([^/]+)/\", local.it.path)[0]",
        "jsondecode(local.it.body).settings.name",
        "element(local.it.member, 4)",
        "join(\"-\", data.other_thing.many[*].deep.name)",
        "lookup(local.it.table, \"key\", \"fallback\")",
        "keys(local.it.table)[0]",
        "[for entry in local.it.entry : entry.label][0]",
        "{ for range in local.it.ranges : range.name => range.label }[\"pods\"]",
        "replace(cidrhost(cidrsubnet(local.it.block, 4, 1), 5), \".\", \"-\")",
        "local.it.enabled && local.it.size + 1 > 0 ? \"on\" : \"off\"",
        "concat(local.it.member, [\"last\"])[1]",
        "try(local.it.absent.deeper, \"fallback\")",
        "\"x-${local.it.names}\"",
        "provider::other::parse(\"text\").part",
    ];
    let labels = expressions.iter().enumerate();
    let labels: String = labels.map(|(at, it)| format!("l{at} = {it}\n")).collect();
    let project = Project::new(&cluster(&format!("resource_labels = {{\n{labels}}}")));
    let others = r#"
        data "other_thing" "one" {}
        data "other_thing" "many" { count = 2 }
        locals { it = data.other_thing.one }"#;
    project.write("others.tf", others);
    try_out(&project);
    let labels = &only(&project, "clusters")["resourceLabels"];
    for at in [0, 1, 2, 3, 4, 5, 7, 8, 9, 14, 15] {
        let label = labels[format!("l{at}")].as_str().unwrap();
        assert!(label.contains("stand-in"), "{}: {label}", expressions[at]);
    }
    let written = ["l6", "l11", "l12", "l13"].map(|key| &labels[key]);
    assert_eq!(
        json!(written),
        json!(["fallback", "off", "last", "fallback"])
    );
}

#[test]
fn stand_ins_pass_types_validations_and_repetition() {
    let root = r#"
        data "other_thing" "it" {}
        module "pools" {
          source   = "./pools"
          cluster  = google_container_cluster.main.id
          teams    = data.other_thing.it.team
          settings = data.other_thing.it.setting
        }"#;
    let module = r#"
        variable "cluster" {}
        variable "teams" { type = set(string) }
        variable "settings" {
          type = object({ account = string, disk = optional(number, 50) })
          validation {
            condition     = can(regex("@", var.settings.account))
            error_message = "An account is an address."
          }
        }
        resource "google_container_node_pool" "team" {
          for_each = var.teams
          name     = each.key
          cluster  = var.cluster
          project  = var.settings.account
          node_config { disk_size_gb = var.settings.disk }
        }"#;
    let lines = "remove_default_node_pool = true\n location = data.other_thing.it.region
        min_master_version = data.other_thing.it.version";
    let project = Project::new(&(cluster(lines) + root));
    project.write("pools/main.tf", module);
    try_out(&project);
    let pool = only(&project, "nodePools");
    assert!(pool["name"].as_str().unwrap().starts_with("stand-in-"));
    assert_eq!(pool["config"]["diskSizeGb"], 50);
}

#[test]
fn the_files_own_mistakes_are_still_errors() {
    for (line, complaint) in [
        ("network = { id = other_thing.it.id }.nmae", "nmae"),
        ("netwrok = other_thing.it.id", "did you mean `network`"),
        ("network = [\"a\"][3]", "no element 3"),
    ] {
        let project = Project::new(&(cluster(line) + "resource \"other_thing\" \"it\" {}"));
        project.fails("apply --sim -auto-approve").shows(complaint);
        assert!(stored_in(&project, ".trueup/sim", "clusters").is_empty());
    }
}

#[test]
fn a_random_name_changes_only_with_its_keepers() {
    let files = r#"
        resource "random_id" "pool" {
          byte_length = 2
          keepers     = { generation = "first" }
        }
        resource "google_container_node_pool" "web" {
          name    = "web-${random_id.pool.hex}"
          cluster = google_container_cluster.main.id
        }"#;
    let project = Project::new(&(cluster("remove_default_node_pool = true") + files));
    try_out(&project);
    let first = only(&project, "nodePools")["name"].take();
    assert_eq!(first.as_str().unwrap().len(), "web-0000".len());
    project.edit("main.tf", "first", "second");
    try_out(&project);
    assert_ne!(only(&project, "nodePools")["name"], first);
}

#[test]
fn what_only_terraform_can_do_is_named_and_left_out() {
    let files = r#"
        terraform {
          backend "gcs" { bucket = "states" }
        }
        provider "google" { credentials = file("no-such-key.json") }
        module "vpc" { source = "example/network/google" }
        import {
          to = google_container_cluster.main
          id = "projects/shop/locations/us-central1-a/clusters/main"
        }"#;
    let lines = r#"network = module.vpc.network_name
        subnetwork = module.vpc.subnets_names[0]
        brand_new_setting = true
        provisioner "local-exec" { command = "touch ran" }"#;
    let project = Project::new(&(cluster(lines) + files));
    try_out(&project)
        .shows("not installed")
        .shows("module.vpc")
        .shows("brand_new_setting")
        .shows("Went without 2 settings that the files declare")
        .lacks("matches the files")
        .shows("`provisioner` blocks are not supported");
    let network = only(&project, "clusters")["network"].take();
    assert!(network.as_str().unwrap().starts_with("stand-in-"));
    assert!(!project.path("ran").exists());
    project.ok("plan --sim").lacks("matches the files");

    let bare = Project::new(r#"module "gke" { source = "example/gke/google" }"#);
    bare.fails("apply --sim -auto-approve")
        .shows("terraform init");
}

#[test]
fn a_stack_in_a_bucket_is_not_read_and_gives_ranges_where_ranges_are_needed() {
    let stack = r#"
        data "terraform_remote_state" "net" {
          backend = "gcs"
          config  = { bucket = "states", prefix = "net" }
        }
        locals { net = data.terraform_remote_state.net.outputs }
        provider "google" { project = local.net.project_id }"#;
    let lines = r#"network = local.net.vpc.self_link
        private_cluster_config {
          enable_private_nodes   = true
          master_ipv4_cidr_block = local.net.control_plane
        }
        master_authorized_networks_config {
          dynamic "cidr_blocks" {
            for_each = local.net.offices
            content { cidr_block = cidr_blocks.value }
          }
        }"#;
    let project = Project::new(&(cluster(lines) + stack));
    try_out(&project).shows("values of: data.terraform_remote_state.net");
    let made = only(&project, "clusters");
    let ranges = made["masterAuthorizedNetworksConfig"]["cidrBlocks"]
        .as_array()
        .unwrap();
    assert_eq!(ranges.len(), 3);
    assert!(
        ranges[0]["cidrBlock"]
            .as_str()
            .unwrap()
            .starts_with("10.213.")
    );
}

#[test]
fn a_data_source_that_finds_nothing_only_during_the_apply_is_named_too() {
    let other = r#"
        data "google_container_cluster" "other" {
          name       = "only-in-the-real-cloud"
          depends_on = [google_container_cluster.main]
        }
        output "network" { value = data.google_container_cluster.other.network }"#;
    let project = Project::new(&(cluster("") + other));
    try_out(&project).shows("so its values are stand-ins");
}
