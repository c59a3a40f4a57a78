//! Where the key, the project and the region come from.

use std::collections::BTreeMap;

use super::cloud::stored;
use crate::harness::Project;

const NETWORK: &str = "resource \"scaleway_vpc_private_network\" \"main\" {}\n";
const WRONG_KEY: &str = "00000000-0000-4000-8000-000000000000";
const OTHER_PROJECT: &str = "44444444-4444-4444-8444-444444444444";

/// A project whose environment has no key and no project, and the key. The API's address stays, so
/// that no mistake can reach the real one.
fn signed_out(provider: &str) -> (Project, String) {
    let project = Project::empty();
    let mut environment: BTreeMap<_, _> = project.sim.environment().into_iter().collect();
    let key = environment.remove("SCW_SECRET_KEY").unwrap();
    for name in ["SECRET_KEY", "ACCESS_KEY", "DEFAULT_PROJECT_ID"] {
        project.unset_env(&format!("SCW_{name}"));
    }
    let provider = provider.replace("KEY", &key);
    project.write(
        "main.tf",
        format!("{NETWORK}provider \"scaleway\" {{\n{provider}\n}}"),
    );
    (project, key)
}

#[test]
fn the_provider_block_gives_the_key_the_project_and_the_zones_region() {
    let (project, _) = signed_out(&format!(
        "secret_key = \"KEY\"\nproject_id = \"{OTHER_PROJECT}\"\nzone = \"pl-waw-2\""
    ));
    project.apply_ok();
    let live = stored(&project, "private-networks");
    assert_eq!(
        [&live["project_id"], &live["region"]],
        [OTHER_PROJECT, "pl-waw"]
    );
}

#[test]
fn the_environment_beats_the_provider_block_under_its_old_names_too() {
    let (project, key) = signed_out(&format!(
        "secret_key = \"{WRONG_KEY}\"\nregion = \"pl-waw\""
    ));
    project
        .env("SCALEWAY_TOKEN", key)
        .env("SCW_REGION", "nl-ams")
        .apply_ok();
    assert_eq!(stored(&project, "private-networks")["region"], "nl-ams");
    // The provider's region says where new things go, and moves nothing.
    project.unset_env("SCW_REGION").assert_empty_plan();
}

#[test]
fn profiles_lie_over_the_top_of_the_config_file() {
    let cases = [
        ("", None, "../home/.config/scw/config.yaml", "nl-ams"),
        (
            "",
            Some("warsaw"),
            "../home/.config/scw/config.yaml",
            "pl-waw",
        ),
        (
            "",
            Some("default"),
            "../home/.config/scw/config.yaml",
            "it-mil",
        ),
        ("profile = \"warsaw\"", None, "../elsewhere.yaml", "pl-waw"),
        ("profile = \"unknown\"", None, "../elsewhere.yaml", "nl-ams"),
    ];
    for (provider, profile, file, region) in cases {
        let (project, key) = signed_out(provider);
        let config = format!(
            "secret_key: {key}\ndefault_region: it-mil\nactive_profile: amsterdam\nprofiles:\n  \
             amsterdam:\n    default_region: nl-ams\n  warsaw:\n    default_region: pl-waw\n"
        );
        project
            .write(file, config)
            .env("SCW_PROFILE", profile.unwrap_or_default());
        if file.contains("elsewhere") {
            project.env("SCW_CONFIG_PATH", project.path(file).display());
        }
        project.apply_ok();
        assert_eq!(
            stored(&project, "private-networks")["region"],
            region,
            "{provider} {profile:?}"
        );
    }
}

#[test]
fn a_missing_or_wrong_key_and_a_missing_project_are_named() {
    let (project, key) = signed_out("secret_key = \"\"");
    project
        .apply_fails()
        .shows("SCW_SECRET_KEY")
        .wrote_nothing();
    project
        .env("SCW_SECRET_KEY", WRONG_KEY)
        .apply_fails()
        .shows("authentication is denied")
        .lacks(WRONG_KEY);
    project
        .env("SCW_SECRET_KEY", key)
        .unset_env("SCW_DEFAULT_ORGANIZATION_ID");
    project.refuses("plan").shows("SCW_DEFAULT_PROJECT_ID");
}
