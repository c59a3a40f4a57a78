//! Picking up where an earlier run stopped, and never picking up what is not ours.

use trueup_sim::{Fault, FaultKind, Moment};

use super::clouds::{CLOUDS, Cloud, Pools, one_pool, quick_project};
use crate::harness::Project;

const APPLY: &str = "apply -auto-approve";

fn with_cluster(cloud: Cloud) -> Project {
    let project = quick_project(None);
    cloud.write(&project, &Pools::new());
    project.apply_ok();
    cloud.write(&project, &one_pool(1, "a", false));
    project
}

#[test]
fn a_create_that_outlasts_its_timeout_is_picked_up() {
    for cloud in CLOUDS {
        let project = with_cluster(cloud);
        project.edit(
            "main.tf",
            r#"name = "web""#,
            "name = \"web\"\ntimeouts {\ncreate = \"2s\"\n}",
        );
        project
            .sim
            .add_fault(Fault::new(FaultKind::HangOperation).times(1));
        project.apply_fails().shows("timed out after 2s");
        let state = project.read("trueup.state.json");
        let method = if cloud == Cloud::Azure { "PUT" } else { "POST" };
        project
            .plan()
            .shows(&format!("an earlier run did not see {method}"));
        assert_eq!(project.read("trueup.state.json"), state);

        project.sim.release();
        let run = project.apply_ok().wrote_nothing();
        cloud.assert_holds(&project.sim, &one_pool(1, "a", false), &run.to_string());
        project.assert_empty_plan();
    }
}

#[test]
fn a_generated_name_is_journalled_before_it_is_sent() {
    let project = with_cluster(Cloud::Google);
    project.edit("main.tf", r#"name = "web""#, r#"name_prefix = "web-""#);
    project.kill_at_write(APPLY, 1, Moment::After);
    project.apply_ok().wrote_nothing();
    let pools = Cloud::Google.pool_keys(&project.sim);
    assert!(
        matches!(&pools[..], [(_, name)] if name.starts_with("web-")),
        "{pools:?}"
    );
    project.assert_empty_plan();
}

#[test]
fn a_killed_create_is_deleted_if_it_has_left_the_files() {
    for cloud in CLOUDS {
        let project = with_cluster(cloud);
        project.kill_at_write(APPLY, 1, Moment::After);
        cloud.write(&project, &Pools::new());
        let run = project.apply_ok();
        cloud.assert_holds(&project.sim, &Pools::new(), &run.to_string());
    }
}

#[test]
fn a_name_clash_grants_no_ownership() {
    let ours = with_cluster(Cloud::Google);
    let theirs = ours.neighbour();
    Cloud::Google.write(&theirs, &Pools::new());
    theirs
        .refuses(APPLY)
        .shows("already exists")
        .shows("trueup import");
    assert_eq!(theirs.ok("state list").stdout, "");
}

#[test]
fn a_namesake_that_was_there_before_a_killed_create_is_not_taken_over() {
    let theirs = with_cluster(Cloud::Ovh);
    let their_cluster = Cloud::Ovh.clusters(&theirs.sim);
    let ours = theirs.neighbour();
    Cloud::Ovh.write(&ours, &Pools::new());
    ours.kill_at_write(APPLY, 1, Moment::Before);
    ours.apply_ok().shows("has the same name");
    assert_eq!(Cloud::Ovh.clusters(&ours.sim).len(), 2);
    ours.destroy_ok();
    assert_eq!(Cloud::Ovh.clusters(&ours.sim), their_cluster);
}

#[test]
fn an_ambiguous_create_stops_and_names_the_command_that_settles_it() {
    let ours = quick_project(None);
    Cloud::Ovh.write(&ours, &Pools::new());
    ours.kill_at_write(APPLY, 1, Moment::After);
    let our_cluster = Cloud::Ovh.clusters(&ours.sim).remove(0);
    let theirs = ours.neighbour();
    Cloud::Ovh.write(&theirs, &Pools::new());
    theirs.apply_ok();

    ours.refuses(APPLY)
        .shows("trueup import 'ovh_cloud_project_kube.main' ID");
    let id = our_cluster.replace("ovh/", "").replace("/kube/", "/");
    ours.ok(&format!("import ovh_cloud_project_kube.main {id}"));
    ours.assert_empty_plan();
}

#[test]
fn an_unsafe_call_is_not_repeated_after_a_kill_or_a_lost_reply() {
    let project = quick_project(None);
    let files = |version: &str| {
        format!(
            "resource \"ovh_cloud_project_kube\" \"main\" {{\nregion = \"GRA9\"\nversion = \"{version}\"\n}}"
        )
    };
    let version = || {
        project
            .sim
            .object(&Cloud::Ovh.clusters(&project.sim)[0])
            .unwrap()["version"]
            .as_str()
            .unwrap()[..4]
            .to_owned()
    };
    project.write("main.tf", files("1.31")).apply_ok();

    project
        .write("main.tf", files("1.32"))
        .kill_at_write(APPLY, 1, Moment::After);
    project.apply_ok().wrote_nothing();
    assert_eq!(version(), "1.32");

    project.sim.add_fault(FaultKind::LostReply);
    assert_eq!(
        project
            .write("main.tf", files("1.33"))
            .apply_ok()
            .writes
            .len(),
        1
    );
    assert_eq!(version(), "1.33");
}

#[test]
fn a_label_written_by_a_killed_run_is_still_ours_to_clear() {
    let (cloud, project) = (Cloud::Google, with_cluster(Cloud::Google));
    let mut bare = one_pool(1, "a", false);
    bare.get_mut("web").unwrap().labels = None;
    cloud.write(&project, &bare);
    project.apply_ok();
    cloud.write(&project, &one_pool(1, "a", false));
    project.kill_at_write(APPLY, 1, Moment::After);
    cloud.write(&project, &bare);
    project.apply_ok();
    assert!(
        cloud
            .labels(&project.sim, &cloud.pool_keys(&project.sim)[0].0)
            .is_empty()
    );
}
