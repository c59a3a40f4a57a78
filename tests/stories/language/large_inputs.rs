//! Large folders take short cuts, and these must give what the long way would.

use std::fmt::Write;

use serde_json::json;

use super::{beside_a_cluster, stored_pool};
use crate::harness::Project;

const MODULE: &str = r#"
variable "name" {}
variable "pools" { default = 1 }
variable "release" { default = "a" }
resource "google_container_node_pool" "p" {
  count      = var.pools
  name       = var.name
  cluster    = "main"
  location   = "us-central1-a"
  node_count = 1
  node_config { labels = { release = var.release } }
}
"#;

/// The modules `a` to `d`, each with `depends_on` the one before. `c` has these further lines.
fn chain(lines: &str) -> Project {
    let mut files = String::from("variable \"release\" { default = \"a\" }\n");
    for (name, after, more) in [
        (
            "a",
            "google_container_cluster.main",
            "release = var.release",
        ),
        ("b", "module.a", ""),
        ("c", "module.b", lines),
        ("d", "module.c", ""),
    ] {
        let body = format!("source = \"./m\"\nname = \"{name}\"\ndepends_on = [{after}]\n{more}");
        writeln!(files, "module \"{name}\" {{\n{body}\n}}").unwrap();
    }
    let project = beside_a_cluster(&files);
    project.write("m/main.tf", MODULE);
    project
}

fn deleted_pools(project: &Project) -> Vec<String> {
    let deletes = project.sim.writes().into_iter();
    let deletes = deletes.filter(|it| it.method == "DELETE");
    let pools = deletes.filter_map(|it| Some(it.path.split_once("/nodePools/")?.1.to_owned()));
    pools.collect()
}

#[test]
fn a_chain_of_modules_is_deleted_in_reverse_across_an_empty_one() {
    let project = chain("pools = 0");
    project.apply_ok();
    project.write("main.tf", "");
    project.sim.clear_requests();
    project.ok("apply -auto-approve --no-drain");
    assert_eq!(deleted_pools(&project), ["d", "b", "a"]);
}

#[test]
fn a_data_source_waits_for_a_change_at_the_far_end_of_a_chain() {
    let project = chain("");
    project.write(
        "data.tf",
        r#"data "google_container_cluster" "last" {
             name       = "main"
             location   = "us-central1-a"
             depends_on = [module.d]
           }
           output "name" { value = data.google_container_cluster.last.name }"#,
    );
    project.apply_ok();
    project.assert_empty_plan();
    project.var("release", "b");
    let actions = project.planned_actions();
    assert_eq!(actions["data.google_container_cluster.last"], "read");
}

#[test]
fn a_long_object_means_what_a_short_one_does() {
    let mut members = String::new();
    for at in 0..300 {
        writeln!(members, "k{at} = \"{{${{\"}}\"}}{at}\" # a = b, }}").unwrap();
        writeln!(
            members,
            "\"q{at}\" : {{ a = [1,\n2] }}, (\"p{at}\") = {at} == 7 ? 1 : 2\r"
        )
        .unwrap();
        writeln!(
            members,
            "/* {{ */ t{at} = [for x in [{at}] : x][0], // no more\n"
        )
        .unwrap();
    }
    let outputs = "output \"all\" { value = local.all }";
    let project = Project::new(&format!("locals {{\nall = {{\n{members}}}\n}}\n{outputs}"));
    project.apply_ok();
    let all = project.output("all");
    assert_eq!(all.as_object().unwrap().len(), 1200);
    assert_eq!(
        json!([all["k7"], all["q7"], all["p7"], all["p8"], all["t299"]]),
        json!(["{}7", {"a": [1, 2]}, 1, 2, 299])
    );

    project.edit("main.tf", "k299 =", "k298 =");
    project
        .refuses("plan")
        .shows("main.tf:1498")
        .shows("redefined");
    project.edit("main.tf", "k298 = \"{${\"}\"}299\"", "k299 = var.nope");
    project
        .refuses("plan")
        .shows("main.tf:1498")
        .shows("var.nope");
}

#[test]
fn instances_that_share_a_large_map_each_get_their_own_arguments() {
    let project = beside_a_cluster(
        r#"locals {
             odd  = { for i in range(200) : "k${i}" => { size = i } }
             even = { for i in range(200) : "k${i}" => { size = i, name = "even" } }
           }
           module "m" {
             source = "./m"
             count  = 4
             index  = count.index
             sizes  = [local.even, local.odd][count.index % 2]
           }"#,
    );
    project.write(
        "m/main.tf",
        r#"variable "index" {}
           variable "sizes" { type = map(object({ size = string, name = optional(string, "odd") })) }
           resource "google_container_node_pool" "p" {
             name       = "${var.sizes["k${var.index}"].name}-${var.sizes["k${var.index}"].size}"
             cluster    = var.cluster
             node_count = 1
           }
           variable "cluster" {}"#,
    );
    project.edit(
        "main.tf",
        "count  = 4",
        "count = 4\ncluster = google_container_cluster.main.id",
    );
    project.apply_ok();
    for name in ["even-0", "odd-1", "even-2", "odd-3"] {
        assert!(stored_pool(&project, name).is_some(), "{name}");
    }
}

#[test]
fn copies_of_a_large_value_count_against_one_budget_and_references_do_not() {
    let locals = |value: &str| {
        let mut files = String::from("locals {\nl0 = format(\"%016000000d\", 1)\n");
        for at in 1..100 {
            let value = value.replace("PREVIOUS", &format!("local.l{}", at - 1));
            writeln!(files, "l{at} = {value}").unwrap();
        }
        Project::new(&format!(
            "{files}}}\noutput \"o\" {{ value = local.l99 == \"\" }}"
        ))
    };
    locals("PREVIOUS").ok("plan");
    (locals("\"${PREVIOUS}x\"").refuses("plan")).shows("past the limit of 1024 MiB");
}

#[test]
fn a_long_object_can_be_a_type_or_a_list_of_providers_and_has_the_same_syntax() {
    let lines = |line: &str| -> String {
        (0..600)
            .map(|at| line.replace('N', &at.to_string()) + "\n")
            .collect()
    };
    let project = Project::new(&format!(
        "variable \"v\" {{\ntype = object({{\n{}}})\ndefault = {{}}\n}}
         module \"m\" {{\nsource = \"./m\"\nproviders = {{\n{}}}\n}}
         output \"o\" {{ value = var.v.k599 }}",
        lines("kN = optional(string, N)"),
        lines("google.pN = google"),
    ));
    project.write("m/main.tf", "locals {}");
    project.apply_ok();
    assert_eq!(project.output("o"), "599");
    project.edit("main.tf", "k599 = optional", "k599\n= optional");
    project.refuses("plan").shows("syntax error");
}
