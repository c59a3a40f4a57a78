//! Which variables a command needs.

use super::{CLUSTER, cluster};
use crate::harness::Project;

const SUFFIX: &str = "variable \"suffix\" {\ntype = string\ndefault = null\n}\n";
const DESCRIBED: &str = "description = \"web-${var.suffix}\"";

#[test]
fn validate_takes_a_module_whose_defaults_its_callers_replace() {
    let project = Project::new(&(cluster(DESCRIBED) + SUFFIX));
    project.ok("validate").shows("with the variables' defaults");
    project.refuses("plan");
    project.edit("main.tf", "description", "descriptoin");
    project.fails("validate").shows("descriptoin");
}

#[test]
fn validate_checks_a_value_that_is_given() {
    let files = cluster("networking_mode = var.suffix") + SUFFIX;
    Project::new(&files)
        .fails("validate -var suffix=NONSENSE")
        .shows("NONSENSE");
}

#[test]
fn validate_looks_into_a_block_that_a_default_turns_off_but_needs_no_adapter_for_it() {
    let others = r#"
        variable "wanted" { default = 0 }
        resource "google_storage_bucket" "backups" { count = var.wanted }
    "#;
    let project = Project::new(&(cluster("count = var.wanted\ndescription = \"\"") + others));
    project.ok("validate");
    project.edit("main.tf", "description", "descriptoin");
    project.fails("validate").shows("descriptoin");
}

#[test]
fn a_variable_is_asked_for_only_by_a_command_that_uses_it() {
    let others = r#"
        variable "text" {}
        variable "chart" {}
        provider "helm" { registry = var.chart }
    "#;
    let project = Project::new(&(cluster("description = var.text") + others));
    let asked = project.refuses("apply -auto-approve");
    asked.shows("variable `text` has no value").lacks("`chart`");
    project.ok("apply -auto-approve -var text=web");
    project.ok("verify --strict -var text=web");

    project.write("outputs.tf", "output \"chart\" { value = var.chart }");
    project
        .refuses("plan -var text=web")
        .shows("variable `chart` has no value");
    project.destroy_ok();
    assert!(project.sim.object(CLUSTER).is_none());
}

#[test]
fn a_validation_is_not_skipped_for_want_of_another_variable() {
    let variables = r#"
        variable "most" { type = number }
        variable "text" {
          default = "long"
          validation {
            condition     = length(var.text) <= var.most
            error_message = "It is too long."
          }
          validation {
            condition     = var.text != "bad"
            error_message = "It is a bad word."
          }
        }
    "#;
    let project = Project::new(&(cluster("description = var.text") + variables));
    let apply = |flags: &str| project.refuses(&format!("apply -auto-approve {flags}"));
    apply("").shows("variable `most` has no value");
    apply("-var most=3").shows("too long");
    apply("-var text=bad").shows("bad word");
    project.ok("apply -auto-approve -var most=4");
    project.destroy_ok();
    assert!(project.sim.object(CLUSTER).is_none());
}
