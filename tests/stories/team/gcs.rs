//! `gs://` state, against a mock.

use super::mock::{Mock, Service};
use super::stories::{self, Bucket};
use crate::harness::Project;

#[test]
fn eight_applies_take_turns_and_lose_no_update() {
    stories::eight_applies_take_turns_and_lose_no_update(&Mock::start(Service::CloudStorage));
}

#[test]
fn a_killed_holders_work_is_finished_from_another_folder() {
    stories::a_killed_holders_work_is_finished_from_another_folder(&Mock::start(
        Service::CloudStorage,
    ));
}

#[test]
fn a_paused_holder_whose_lease_ran_out_is_fenced_off() {
    stories::a_paused_holder_whose_lease_ran_out_is_fenced_off(&Mock::start(Service::CloudStorage));
}

#[test]
fn a_local_state_moves_to_a_bucket() {
    stories::a_local_state_moves_to_a_bucket(&Mock::start(Service::CloudStorage));
}

#[test]
fn a_mistyped_bucket_or_a_bad_token_is_no_empty_state() {
    let gcs = Mock::start(Service::CloudStorage);
    let project =
        Project::new("resource \"ovh_cloud_project_kube\" \"main\" { region = \"GRA9\" }");
    gcs.admit(&project);
    project.edit("trueup.toml", "gs://states", "gs://staets");
    project.refuses("plan").shows("NoSuchBucket");
    project.refuses("apply -auto-approve").shows("NoSuchBucket");
    gcs.admit(&project);
    project.env("GOOGLE_OAUTH_ACCESS_TOKEN", "expired-token");
    let run = project.refuses("apply -auto-approve").shows("401");
    assert!(!run.has("expired-token"), "{run}");
}

#[test]
fn workspaces_are_listed_and_a_finished_run_leaves_no_journal() {
    let gcs = Mock::start(Service::CloudStorage);
    let project =
        Project::new("resource \"ovh_cloud_project_kube\" \"main\" { region = \"GRA9\" }");
    gcs.admit(&project);
    project.ok("workspace new staging");
    project.apply_ok();
    let other = project.neighbour();
    gcs.admit(&other);
    other.ok("workspace list").shows("staging");
    let state = "team/trueup.state.staging.json";
    assert_eq!(
        gcs.names(),
        ["", ".backup", ".lock"].map(|ending| format!("{state}{ending}"))
    );
}

#[test]
fn commands_in_quick_succession_wait_for_the_limit_on_writes_to_a_name() {
    let gcs = Mock::start(Service::CloudStorage);
    let project = Project::new("resource \"scaleway_vpc_private_network\" \"n0\" {}");
    gcs.admit(&project);
    project.apply_ok();
    let network = |n| format!("scaleway_vpc_private_network.n{n}");
    for n in 0..3 {
        project.ok(&format!("state mv {} {}", network(n), network(n + 1)));
    }
    assert_eq!(project.ok("state list").stdout.trim(), network(3));
    // Each of the four runs writes the lock and the state, and one retry is enough for each write.
    assert!(gcs.throttled() <= 4 * 4, "{}", gcs.throttled());
}
