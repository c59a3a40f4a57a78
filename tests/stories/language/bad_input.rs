//! A mistake gives exit 1 with its file, line, cause and fix, before any write.

use super::{beside_a_cluster, pool};
use crate::harness::Project;

#[test]
fn mistakes_in_the_language_come_in_one_run() {
    let project = beside_a_cluster(
        "locals {\n  a = local.b\n  b = local.a\n  c = var.sise\n}\nvariable \"size\" { default = 1 }\n",
    );
    project.write("modules/m/main.tf", "locals {\n  a = = 1\n}\n");
    project.write("calls.tf", "module \"m\" { source = \"./modules/m\" }\n");
    for command in ["validate", "apply -auto-approve"] {
        project
            .refuses(command)
            .shows("main.tf:2")
            .shows("local.a → local.b → local.a")
            .shows("main.tf:4")
            .shows("did you mean `size`?")
            .shows("modules/m/main.tf:2")
            .shows("syntax error");
    }
}

#[test]
fn a_mistake_in_the_language_does_not_hide_those_of_other_blocks() {
    let project = beside_a_cluster(
        "locals {\n  a = local.b\n  b = local.a\n}\nvariable \"unset\" {}\noutput \"o\" { value = local.a }\n",
    );
    project.write("cyclic.tf", pool("cyclic", "name = local.a"));
    project.write("undeclared.tf", pool("undeclared", "name = var.nope"));
    project.write(
        "typo.tf",
        pool(
            "typo",
            "name = var.unset\nnode_cuont = length(google_container_node_pool.cyclic.name)",
        ),
    );
    project.write("type.tf", "resource \"google_container_nodepool\" \"x\" {}");
    let reports_the_rest = || {
        project
            .refuses("plan")
            .shows("local.a → local.b")
            .shows("did you mean `node_count`?")
            .shows("did you mean google_container_node_pool?")
    };
    reports_the_rest().shows("undeclared.tf:");
    project.write("syntax.tf", "locals {\n  c = = 1\n}\n");
    reports_the_rest().shows("syntax.tf:2");
}

#[test]
fn mistakes_in_several_resources_come_in_one_run_and_once_each() {
    let project = beside_a_cluster(&pool("a", "count = 30\nnmae = \"a\""));
    project.write(
        "b.tf",
        pool("b", "name = \"b\"\nmax_pods_per_node = \"many\""),
    );
    project.write("c.tf", "resource \"google_container_nodepool\" \"c\" {}\n");
    project.write(
        "d.tf",
        pool(
            "d",
            "name = \"d\"\nprovisioner \"local-exec\" { command = \"true\" }",
        ),
    );
    for command in ["validate", "apply -auto-approve"] {
        let run = project
            .refuses(command)
            .shows("main.tf:6")
            .shows("did you mean `name`?")
            .shows("b.tf:6")
            .shows("a number is required")
            .shows("c.tf:1")
            .shows("google_container_node_pool")
            .shows("d.tf:6")
            .shows("`provisioner` blocks are not supported");
        let output = run.stdout + &run.stderr;
        assert_eq!(output.matches("has no attribute").count(), 1, "{output}");
    }
}

#[test]
fn a_broken_output_stops_the_apply_before_it_starts() {
    let project =
        beside_a_cluster("output \"o\" {\n  value = google_container_cluster.main.endpiont\n}\n");
    project
        .refuses("apply -auto-approve")
        .shows("main.tf:2")
        .shows("endpoint");
}

#[test]
fn a_folder_with_no_files_destroys_nothing() {
    let project = Project::new(super::CLUSTER);
    project.apply_ok();
    std::fs::rename(project.path("main.tf"), project.path("main.tf.txt")).unwrap();
    project
        .refuses("apply -auto-approve")
        .shows("there are no .tf files");
}

#[test]
fn too_many_instances_are_refused() {
    let project = beside_a_cluster(&pool("a", "count = 1000000000"));
    project
        .refuses("plan")
        .shows("main.tf:5")
        .shows("limit of 100000 instances");
}

#[test]
fn a_failed_precondition_writes_nothing_and_a_failed_postcondition_fails_the_apply() {
    let condition = |kind: &str, test: &str| {
        let lifecycle = format!(
            "lifecycle {{\n{kind} {{\ncondition = {test}\nerror_message = \"Not as promised.\"\n}}\n}}"
        );
        beside_a_cluster(&pool("a", &format!("name = \"a\"\n{lifecycle}")))
    };
    let before = condition(
        "precondition",
        "google_container_cluster.main.name != \"main\"",
    );
    before
        .refuses("apply -auto-approve")
        .shows("Not as promised.");
    let after = condition("postcondition", "length(self.instance_group_urls) == 5");
    after.apply_fails().shows("Not as promised.");
    assert!(super::stored_pool(&after, "a").is_some());
    after.ok("state list").shows("google_container_node_pool.a");
}
