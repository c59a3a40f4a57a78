//! Labels and annotations are edited on two pools at once, and one pool keeps its old ones.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};
use trueup_sim::{Fault, Options};

use super::fixture::{named, stored};
use crate::harness::Project;

/// As people have it: a provider that nothing uses, a lone aliased provider, credentials left
/// empty for the environment to fill, and templates with no `spec`.
const REPORTED: &str = r#"
terraform {
  required_version = ">= 1.3.6"
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack", version = ">= 1.49.0" }
    ovh       = { source = "ovh/ovh", version = ">= 0.24.0" }
  }
}

provider "openstack" {
  alias       = "ovh"
  auth_url    = "https://auth.example/v3/"
  domain_name = "default"
}

provider "ovh" {
  alias              = "ovh"
  endpoint           = "ovh-eu"
  application_key    = ""
  application_secret = ""
  consumer_key       = ""
}

resource "ovh_cloud_project_kube" "main" {
  name    = "main"
  region  = "GRA9"
  version = "1.24"
}

resource "ovh_cloud_project_kube_nodepool" "a" {
  kube_id       = ovh_cloud_project_kube.main.id
  name          = "pool-a"
  flavor_name   = "d2-4"
  desired_nodes = 1
  template {
    metadata {
      annotations = { "first" = "off", "second" = "on" }
      labels      = { "first" = "off", "second" = "on" }
    }
  }
}

resource "ovh_cloud_project_kube_nodepool" "b" {
  kube_id       = ovh_cloud_project_kube.main.id
  name          = "pool-b"
  flavor_name   = "d2-4"
  desired_nodes = 1
  template {
    metadata {
      annotations = { "first" = "on", "second" = "on" }
      labels      = { "first" = "on", "second" = "on" }
    }
  }
}
"#;

fn reported(options: Options) -> Project {
    let project = Project::with_options(options);
    let endpoint = format!("{}/ovh/1.0", project.sim.url());
    project.write("main.tf", REPORTED.replace("ovh-eu", &endpoint));
    project.apply_ok();
    project
}

fn edit_both(project: &Project) {
    project.edit(
        "main.tf",
        r#""first" = "off", "second" = "on""#,
        r#""first" = "on", "second" = "off""#,
    );
    project.edit(
        "main.tf",
        r#""first" = "on", "second" = "on""#,
        r#""third" = "on""#,
    );
}

#[track_caller]
fn assert_maps(project: &Project, pool: &str, map: Value) {
    let expected = json!({ "labels": map, "annotations": map, "finalizers": [] });
    assert_eq!(stored(project, pool)["template"]["metadata"], expected);
}

#[test]
fn both_pools_hold_the_new_maps_in_every_order_of_completion() {
    let mut orders = BTreeSet::new();
    for seed in 0..50 {
        let latency = Duration::from_millis(4);
        let project = reported(Options {
            seed: Some(seed),
            latency,
            ..Options::default()
        });
        edit_both(&project);
        let writes = project.apply_ok().writes;
        assert_maps(
            &project,
            "pool-a",
            json!({ "first": "on", "second": "off" }),
        );
        assert_maps(&project, "pool-b", json!({ "third": "on" }));
        assert_eq!(writes.len(), 2, "seed {seed}");
        orders.insert(writes[0].request_body["template"]["metadata"]["labels"].to_string());
    }
    assert_eq!(orders.len(), 2, "each pool was first at least once");
}

#[test]
fn the_files_work_untouched_under_sim() {
    let project = Project::new(REPORTED);
    // Were `ovh-eu` to be dialled, the request would end at this loopback address.
    project.env("HTTPS_PROXY", project.sim.url());
    project.ok("--sim apply -auto-approve");
    edit_both(&project);
    project.ok("--sim apply -auto-approve").shows("third");
    project.ok("--sim plan -detailed-exitcode");
}

#[test]
fn one_added_label_arrives_and_an_ignored_taint_from_the_console_survives() {
    let project = reported(Options::default());
    let taints = json!([{ "key": "gpu", "value": "", "effect": "NoSchedule" }]);
    let (key, _) = named(&project, "pool-a");
    project.sim.edit(&key, |pool| {
        pool["template"]["spec"]["taints"] = taints.clone()
    });
    project.edit(
        "main.tf",
        r#"labels      = { "first" = "off","#,
        r#"labels = { "new" = "x", "first" = "off","#,
    );

    let run = project.ok("apply -auto-approve --ignore template.spec.taints");
    assert_eq!(run.writes.len(), 1);
    let template = &stored(&project, "pool-a")["template"];
    assert_eq!(
        template["metadata"]["labels"],
        json!({ "first": "off", "new": "x", "second": "on" })
    );
    assert_eq!(
        template["metadata"]["annotations"],
        json!({ "first": "off", "second": "on" })
    );
    assert_eq!(template["spec"]["taints"], taints);
    project.ok("plan -detailed-exitcode --ignore template.spec.taints");
}

#[test]
fn labels_that_the_vendor_drops_fail_the_apply_and_stay_in_the_plan() {
    let project = reported(Options::default());
    edit_both(&project);
    project
        .sim
        .add_fault(Fault::ignore_field("labels").times(1));
    project.apply_fails().shows("template.metadata.labels");
    assert_eq!(project.planned_actions().len(), 1);
    project.apply_ok();
    assert_maps(
        &project,
        "pool-a",
        json!({ "first": "on", "second": "off" }),
    );
    assert_maps(&project, "pool-b", json!({ "third": "on" }));
}

#[test]
fn the_example_changes_both_pools_and_keeps_the_taint() {
    let project = Project::example("ovh-labels-lost");
    project.apply_ok();
    project.var("canary", "enabled").apply_ok();
    for pool in ["web", "batch"] {
        let labels = json!({ "canary": "enabled", "tier": pool });
        assert_eq!(
            stored(&project, pool)["template"]["metadata"]["labels"],
            labels
        );
    }
    assert_eq!(
        stored(&project, "batch")["template"]["spec"]["taints"][0]["key"],
        "dedicated"
    );
    project.assert_empty_plan();
}
