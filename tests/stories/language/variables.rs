//! Values for variables, from the command line to the cloud.

use serde_json::json;

use super::{beside_a_cluster, pool, stored_pool};

#[test]
fn each_source_beats_the_ones_before_it() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let labels = names.map(|name| format!("{name} = var.{name}")).join(", ");
    let project = beside_a_cluster(&pool(
        "p",
        &format!("name = \"p\"\nnode_config {{ labels = {{ {labels} }} }}"),
    ));
    let declared = names.map(|name| format!("variable \"{name}\" {{ default = \"default\" }}\n"));
    project.write("variables.tf", declared.concat());
    let set_from = |first: usize, value: &str| -> String {
        names[first..]
            .iter()
            .map(|name| format!("{name} = \"{value}\"\n"))
            .collect()
    };
    for name in &names[1..] {
        project.var(name, "environment");
    }
    project.write("terraform.tfvars", set_from(2, "tfvars"));
    project.write("x.auto.tfvars", set_from(3, "auto"));
    project.write("prod.tfvars", set_from(4, "file"));

    project.ok("apply -auto-approve -var e=early -var-file=prod.tfvars -var f=late");
    let expected = json!({"a": "default", "b": "environment", "c": "tfvars", "d": "auto", "e": "file", "f": "late"});
    assert_eq!(
        stored_pool(&project, "p").unwrap()["config"]["labels"],
        expected
    );
}

#[test]
fn only_validate_can_do_without_a_value() {
    let project = beside_a_cluster(&pool("p", "name = var.name"));
    project.write("variables.tf", "variable \"name\" { type = string }\n");
    project.ok("validate");
    project
        .refuses("plan")
        .shows("variables.tf:1")
        .shows("TF_VAR_name");
}

#[test]
fn a_sensitive_value_reaches_the_cloud_and_nothing_else() {
    let project = beside_a_cluster(&pool(
        "p",
        "name = \"p\"\nnode_config { labels = { key = \"x-${var.key}\" } }",
    ));
    project.write("variables.tf", "variable \"key\" { sensitive = true }\n");
    project.write("terraform.tfvars", "key = \"hunter2\"\nother = = 1\n");
    project
        .refuses("plan")
        .shows("terraform.tfvars:2")
        .lacks("hunter2");

    project.write("terraform.tfvars", "key = \"hunter2\"\n");
    project.apply_ok().lacks("hunter2");
    assert_eq!(
        stored_pool(&project, "p").unwrap()["config"]["labels"]["key"],
        "x-hunter2"
    );
    project.assert_empty_plan();
    project.edit("terraform.tfvars", "hunter2", "hunter3");
    for command in ["plan", "plan --format json", "show", "state pull"] {
        project.ok(command).lacks("hunter");
    }
}
