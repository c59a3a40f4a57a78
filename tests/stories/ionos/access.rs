//! Tokens, passwords, contracts and the config file.

use super::fixture::{BLOCK, stored};
use crate::harness::Project;

const PASSWORD: &str = "sim-ionos-password";

fn without_token() -> Project {
    let project = Project::new(BLOCK);
    project.unset_env("IONOS_TOKEN");
    project
}

#[track_caller]
fn assert_works(project: &Project) {
    project.apply_ok();
    assert_eq!(stored(project, "reserved")["size"], 3);
}

/// A config file whose current profile has a token that does not work.
fn with_config_file(name: &str) -> Project {
    let project = without_token();
    let url = project.sim.url();
    // Were the file's endpoint to be missed, the request would end at this loopback address.
    project.unset_env("IONOS_API_URL").env("HTTPS_PROXY", url);
    let config = format!(
        "\
version: 1.0
currentProfile: old
profiles:
  - name: old
    environment: test
    credentials: {{token: revoked}}
  - name: new
    environment: test
    credentials: {{token: sim-ionos-token}}
environments:
  - name: test
    products:
      - name: cloud
        endpoints:
          - name: {url}/ionos/
"
    );
    project.write(name, config);
    project
}

#[test]
fn a_password_works_under_the_old_variables_too() {
    for prefix in ["IONOS", "PROFITBRICKS"] {
        let project = without_token();
        project.env(&format!("{prefix}_USERNAME"), "sim@example.com");
        assert_works(project.env(&format!("{prefix}_PASSWORD"), PASSWORD));
    }
}

#[test]
fn a_token_wins_over_a_password() {
    let project = Project::new(BLOCK);
    assert_works(
        project
            .env("IONOS_USERNAME", "sim@example.com")
            .env("IONOS_PASSWORD", "wrong"),
    );
}

#[test]
fn a_user_with_several_contracts_must_name_one() {
    let project = without_token();
    project
        .env("IONOS_USERNAME", "reseller@example.com")
        .env("IONOS_PASSWORD", PASSWORD);
    project
        .apply_fails()
        .shows("A contract number must be given")
        .lacks(PASSWORD);
    assert_works(project.write(
        "provider.tf",
        r#"provider "ionoscloud" { contract_number = "31000001" }"#,
    ));
}

#[test]
fn the_config_file_gives_the_profiles_token_and_endpoint() {
    let project = with_config_file("../home/.ionos/config");
    project.apply_fails().shows("Unauthorized").lacks("revoked");
    assert_works(project.env("IONOS_CURRENT_PROFILE", "new"));
}

#[test]
fn a_password_in_the_environment_beats_the_files_token() {
    let project = with_config_file("../elsewhere.yaml");
    project.env(
        "IONOS_CONFIG_FILE",
        project.path("../elsewhere.yaml").display(),
    );
    assert_works(
        project
            .env("IONOS_USERNAME", "sim@example.com")
            .env("IONOS_PASSWORD", PASSWORD),
    );
}
