//! Files that GKE would refuse fail the plan.

use super::fixtures::*;
use crate::harness::Project;

#[test]
fn a_bad_pool_is_refused_at_its_line_even_before_its_cluster_exists() {
    let name = "a".repeat(41);
    let project = Project::new(&with_web("").replace("= \"web\"", &format!("= \"{name}\"")));
    project
        .refuses("apply -auto-approve")
        .shows("main.tf:8")
        .shows("at most 40");
}

#[test]
fn what_the_catalogues_lack_is_refused_in_one_run() {
    let project = applied(&cluster("initial_node_count = 1"));
    let lines = r#"version = "1.3"
        node_config {
          machine_type = "e2-standrad-4"
          image_type = "cos"
        }"#;
    (project
        .write("main.tf", with_web(lines))
        .refuses("apply -auto-approve"))
    .shows("version \"1.3\" is not offered")
    .shows("no machine type \"e2-standrad-4\"")
    .shows("no image type \"cos\"")
    .shows("main.tf:12");
}

#[test]
fn a_mistyped_machine_type_is_refused_in_each_of_its_homes() {
    let config = "node_config { machine_type = \"e2-standrad-4\" }";
    for files in [
        cluster(&format!("initial_node_count = 1\n{config}")),
        cluster(&format!("node_pool {{\n name = \"a\"\n {config}\n}}")),
        with_web(config),
    ] {
        Project::new(&files)
            .refuses("apply -auto-approve")
            .shows("no machine type");
    }
}

#[test]
fn an_upgrade_that_skips_a_minor_version_names_the_missing_hop() {
    let project = applied(&cluster(
        "initial_node_count = 1\nmin_master_version = \"1.31\"",
    ));
    project
        .edit("main.tf", "1.31", "1.33")
        .refuses("plan")
        .shows("apply 1.32 first");
}

#[test]
fn settings_that_contradict_each_other_are_refused() {
    let lines = "autoscaling {
          min_node_count = 3
          max_node_count = 2
        }
        node_config {
          disk_size_gb = 50
          boot_disk { size_gb = 60 }
        }";
    Project::new(&with_web(lines))
        .refuses("plan")
        .shows("is above max_node_count")
        .shows("must agree");
    Project::new(&cluster(""))
        .refuses("plan")
        .shows("set initial_node_count");
    let autopilot = cluster("enable_autopilot = true\nremove_default_node_pool = true");
    Project::new(&autopilot)
        .refuses("plan")
        .shows("cannot be used with enable_autopilot");
}

#[test]
fn an_attribute_of_the_beta_api_is_refused_by_name() {
    let project = Project::new(&cluster(
        "initial_node_count = 1\ncluster_telemetry { type = \"ENABLED\" }",
    ));
    project
        .refuses("plan")
        .shows("cluster_telemetry")
        .shows("support");
}

#[test]
fn a_missing_project_says_where_to_set_it() {
    let project = Project::new(&cluster("initial_node_count = 1"));
    project
        .unset_env("GOOGLE_PROJECT")
        .refuses("plan")
        .shows("GOOGLE_PROJECT");
}
