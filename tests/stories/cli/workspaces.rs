use super::networks;
use crate::harness::Project;

const NAMED: &str = r#"
resource "scaleway_vpc_private_network" "main" {
  name = terraform.workspace
}
"#;

fn names(project: &Project) -> Vec<String> {
    let networks = networks(project);
    let mut names: Vec<_> = networks
        .iter()
        .map(|n| n["name"].as_str().unwrap().to_owned())
        .collect();
    names.sort();
    names
}

#[test]
fn each_workspace_has_its_own_state() {
    let project = Project::new(NAMED);
    project.apply_ok().lacks("Workspace");
    project
        .fails("workspace select prod")
        .shows("workspace new prod");
    project.ok("workspace new prod");
    project.apply_ok().shows("Workspace: prod");
    project.ok("workspace select -or-create=true test");
    assert_eq!(
        project.ok("workspace list").stdout,
        "  default\n  prod\n* test\n"
    );
    assert_eq!(names(&project), ["default", "prod"]);

    project.env("TF_WORKSPACE", "default").destroy_ok();
    assert_eq!(names(&project), ["prod"]);
    assert!(!project.path(".terraform").exists());
}

#[test]
fn terraforms_choice_is_followed_and_never_changed() {
    let project = Project::new(NAMED);
    project.ok("workspace new dev");
    project.write(".terraform/environment", "prod");
    project
        .refuses("apply -auto-approve")
        .shows("\"prod\"")
        .shows("\"dev\"");
    project
        .fails("workspace select dev")
        .shows("terraform workspace select dev");
    project.ok("workspace new prod");
    project.apply_ok();
    assert_eq!(names(&project), ["prod"]);
    assert_eq!(project.read(".terraform/environment"), "prod");
}

#[test]
fn a_name_that_is_a_path_is_refused() {
    let project = Project::new(NAMED);
    project
        .env("TF_WORKSPACE", "../prod")
        .refuses("apply -auto-approve")
        .shows("not a workspace name");
}

#[test]
fn a_choice_under_sim_does_not_reach_the_real_cloud() {
    let project = Project::new(NAMED);
    project.ok("workspace new dev");
    assert_eq!(project.ok("--sim workspace show").stdout, "dev\n");
    project.ok("--sim workspace new prod");
    assert_eq!(project.ok("--sim workspace show").stdout, "prod\n");
    project.apply_ok();
    assert_eq!(names(&project), ["dev"]);
}
