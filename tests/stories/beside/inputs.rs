//! The variables and stored values that Terraform's files lean on.

use serde_json::{Value, json};

use super::forecast::WEB_KEY;
use super::layouts::{cluster_and_pool, edit_state, resource};

const VERIFY: &str = "verify --strict --tfstate ../tf.json";
const PLAN: &str = "plan -detailed-exitcode --tfstate ../tf.json";

#[test]
fn only_a_variable_that_trueup_reads_is_demanded() {
    let project = cluster_and_pool();
    project.write(
        "db/main.tf",
        r#"variable "password" {}
           resource "google_sql_user" "app" { password = var.password }
           output "team" { value = "blue" }"#,
    );
    project.write(
        "db.tf",
        r#"variable "secret" {
             validation {
               condition     = length(var.secret) > 8
               error_message = "Too short."
             }
           }
           provider "vault" { token = var.secret }
           locals { secret = trimspace(var.secret) }
           module "db" {
             source   = "./db"
             password = local.secret
           }
           resource "random_pet" "some" { count = length(var.secret) }
           output "secret" { value = local.secret }"#,
    );
    project.edit("main.tf", "\"blue\"", "module.db.team");
    project.ok(VERIFY);
    project.ok(PLAN).shows("Passed over 2 blocks");
    project
        .ok("apply -auto-approve --tfstate ../tf.json")
        .wrote_nothing();
    project
        .fails(&format!("{VERIFY} -var secret=short"))
        .shows("Too short.");

    for reader in ["local.secret", "try(var.secret, \"red\")"] {
        let files = project.read("main.tf");
        project.edit("main.tf", "module.db.team", reader);
        for command in [VERIFY, PLAN, "apply -auto-approve --tfstate ../tf.json"] {
            project
                .refuses(command)
                .shows("variable `secret` has no value");
        }
        project.write("main.tf", files);
    }
}

#[test]
fn dynamically_typed_values_are_read_with_their_types() {
    let project = cluster_and_pool();
    let typed = |value: Value, ty: Value| json!({"value": value, "type": ty});
    let blue = typed("blue".into(), "string".into());
    let outputs = typed(
        json!({"team": "blue", "teams": ["blue"]}),
        json!(["object", {"team": "string", "teams": ["set", "string"]}]),
    );
    let mut remote = resource("terraform_remote_state.net", json!({"outputs": outputs}));
    remote["mode"] = "data".into();
    edit_state(&project, |resources| {
        resources.extend([
            remote,
            resource("terraform_data.x", json!({"input": blue, "output": blue})),
            resource("kubernetes_manifest.x", json!({"object": outputs})),
            // This one is a map that only looks like a typed value.
            resource("random_id.x", json!({"keepers": blue})),
        ]);
    });
    project.write(
        "more.tf",
        r#"data "terraform_remote_state" "net" {}
           resource "terraform_data" "x" {}
           resource "kubernetes_manifest" "x" {}
           resource "random_id" "x" {}"#,
    );
    let files = project.read("main.tf");
    for team in [
        "data.terraform_remote_state.net.outputs.team",
        "one([for key, _ in data.terraform_remote_state.net.outputs.teams : key])",
        "kubernetes_manifest.x.object.team",
        "random_id.x.keepers.value",
        "terraform_data.x.output",
    ] {
        project
            .write("main.tf", files.replace("\"blue\"", team))
            .ok(VERIFY);
    }
    (project.sim).edit(WEB_KEY, |pool| {
        pool["config"]["labels"]["team"] = "red".into()
    });
    project.run(VERIFY).exits(2).shows("blue");

    edit_state(&project, |resources| {
        let marks = json!([[{"type": "get_attr", "value": "input"}]]);
        resources[3]["instances"][0]["sensitive_attributes"] = marks;
    });
    project.run(VERIFY).exits(2).lacks("blue");
}

#[test]
fn a_resource_with_no_adapter_keeps_its_values_when_it_is_moved() {
    let project = cluster_and_pool();
    edit_state(&project, |it| {
        it.push(resource("random_pet.old", json!({"id": "blue"})))
    });
    project.edit("main.tf", "\"blue\"", "random_pet.new.id").write(
        "pet.tf",
        "resource \"random_pet\" \"new\" {}\nmoved {\nfrom = random_pet.old\nto = random_pet.new\n}",
    );
    project.ok(VERIFY);
    project
        .ok(PLAN)
        .shows("Passed over 1 block")
        .lacks("will delete");
}
