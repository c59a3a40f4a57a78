//! Providers that are configured from data sources, and `google_client_config`.

use super::{cluster, remote, stored_cluster, text_output};
use crate::harness::Project;

const ELSEWHERE: &str = "google/projects/other-project/locations/us-central1-a/clusters/main";

fn provider(project: &str) -> String {
    format!("provider \"google\" {{ project = {project} }}\n")
}

fn from_remote_state() -> Project {
    let project = Project::new(&cluster(""));
    let setting = "data.terraform_remote_state.other.outputs.project";
    project.write("providers.tf", remote("local", "") + &provider(setting));
    project.write("terraform.tfstate", text_output("project", "other-project"));
    project
}

fn from_another_provider() -> Project {
    let project = Project::new(&cluster(""));
    let first = r#"
        provider "google" {
          alias   = "first"
          project = "other"
        }
        data "google_client_config" "first" { provider = google.first }
        resource "terraform_data" "name" { input = data.google_client_config.first.project }
    "#;
    let setting = r#""${terraform_data.name.output}-project""#;
    project.write("providers.tf", provider(setting) + first);
    project
}

#[test]
fn such_a_provider_makes_and_deletes_a_cluster_whether_or_not_its_block_is_still_there() {
    for start in [from_remote_state, from_another_provider] {
        for (keeps_block, command) in [
            (true, "destroy"),
            (true, "destroy -target google_container_cluster.main"),
            (false, "destroy"),
            (false, "apply"),
            (false, "apply -target google_container_cluster.main"),
        ] {
            let project = start();
            project.apply_ok();
            assert!(project.sim.object(ELSEWHERE).is_some());
            project.ok("verify --strict");
            if !keeps_block {
                project.write("main.tf", "");
            }
            project.ok(&format!("{command} -auto-approve"));
            assert!(project.sim.object(ELSEWHERE).is_none(), "{command}");
        }
    }
}

#[test]
fn destroy_says_why_a_provider_cannot_be_configured() {
    let project = from_remote_state();
    project.apply_ok();
    project.write("terraform.tfstate", "{}");
    project
        .refuses("destroy -auto-approve")
        .shows("not a Terraform state");
    assert!(project.sim.object(ELSEWHERE).is_some());
}

#[test]
fn the_clients_settings_can_be_read_and_its_token_cannot() {
    let others = r#"
        data "google_client_config" "default" {}
        provider "kubernetes" { token = data.google_client_config.default.access_token }
        output "token" {
          value     = data.google_client_config.default.access_token
          sensitive = true
        }
    "#;
    let files = cluster("description = data.google_client_config.default.project") + others;
    let project = Project::new(&files);
    let mut variables = project.sim.environment().into_iter();
    let (_, token) = variables
        .find(|it| it.0 == "GOOGLE_OAUTH_ACCESS_TOKEN")
        .unwrap();
    project.ok("plan -out saved --json").lacks(&token);
    project
        .apply_ok()
        .shows("output `token` is left out")
        .lacks(&token);
    assert_eq!(stored_cluster(&project)["description"], "sim-project");
    assert!(!(project.read("trueup.state.json") + &project.read("saved")).contains(&token));
    project.assert_empty_plan();

    project.edit("main.tf", "default.project", "default.access_token");
    project
        .refuses("apply -auto-approve")
        .shows("`access_token` of")
        .lacks(&token);
}
