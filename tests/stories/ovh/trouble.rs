//! Busy states, late reads and failures.

use trueup_sim::{Fault, FaultKind, Moment};

use super::fixture::{POOL, applied, files, named, stored};
use crate::harness::Project;

#[test]
fn a_pool_that_is_upscaling_is_deleted_once_it_is_done() {
    let project = applied("", "");
    let (key, _) = named(&project, "web");
    project
        .sim
        .edit(&key, |pool| pool["status"] = "UPSCALING".into());
    project.sim.clear_requests();
    let running = project.spawn(&format!("destroy -auto-approve -target {POOL}"));
    let pool_requests = || {
        project
            .sim
            .requests()
            .iter()
            .filter(|one| one.path.contains("/nodepool/"))
            .count()
    };
    running.wait_for(|_| pool_requests() >= 4);
    assert!(project.sim.object(&key).is_some());
    project
        .sim
        .edit(&key, |pool| pool["status"] = "READY".into());
    running.wait().exits(0);
    assert_eq!(project.sim.object(&key), None);
}

#[test]
fn a_conflict_is_waited_out() {
    let project = applied("", "desired_nodes = 1");
    project.sim.add_fault(Fault::new(FaultKind::Busy).times(2));
    let writes = project
        .edit("main.tf", "nodes = 1", "nodes = 2")
        .apply_ok()
        .writes;
    assert_eq!(
        writes.iter().map(|write| write.status).collect::<Vec<_>>(),
        [409, 409, 200]
    );
    assert_eq!(stored(&project, "web")["availableNodes"], 2);
}

#[test]
fn a_404_after_a_create_and_ready_after_a_delete_are_polled_past() {
    let project = Project::new(&files("", ""));
    let lag = || Fault::new(FaultKind::StaleRead).path("/nodepool/").times(2);
    project.sim.add_fault(lag());
    assert_eq!(project.apply_ok().writes.len(), 2);
    assert!(
        project
            .sim
            .requests()
            .iter()
            .any(|read| read.faulted && read.status == 404)
    );
    assert_eq!(stored(&project, "web")["availableNodes"], 1);

    project.sim.add_fault(lag());
    project.sim.clear_requests();
    assert_eq!(project.destroy_ok().writes.len(), 2);
    assert!(
        project
            .sim
            .requests()
            .iter()
            .any(|read| read.faulted && read.response_body["status"] == "READY")
    );
    assert!(project.sim.objects("ovh/").is_empty());
}

#[test]
fn a_pool_in_error_fails_the_apply_shows_in_the_plan_and_can_be_deleted() {
    let project = Project::new(&files("", ""));
    project.sim.add_fault(
        Fault::new(FaultKind::FailOperation)
            .path("/nodepool")
            .times(1),
    );
    project.apply_fails().shows(POOL).shows("ERROR");
    project.ok("plan").shows("ERROR");
    project.destroy_ok();
    assert!(project.sim.objects("ovh/").is_empty());
}

#[test]
fn a_killed_create_is_picked_up_and_not_made_twice() {
    for write in [1, 2] {
        let project = Project::new(&files("", ""));
        assert_eq!(
            project
                .kill_at_write("apply -auto-approve", write, Moment::After)
                .code,
            None
        );
        project.apply_ok();
        assert_eq!(project.sim.writes().len(), 2);
        assert_eq!(stored(&project, "web")["status"], "READY");
        project.assert_empty_plan();
    }
}

#[test]
fn a_create_that_outlasts_its_timeout_is_picked_up() {
    let project = Project::new(&files("", r#"timeouts { create = "2s" }"#));
    project
        .sim
        .add_fault(Fault::new(FaultKind::HangOperation).path("/nodepool"));
    project.apply_fails().shows(POOL);
    project.sim.clear_faults();
    project.sim.release();
    project.edit("main.tf", "2s", "1h").apply_ok();
    assert_eq!(project.sim.writes().len(), 2);
    assert_eq!(stored(&project, "web")["availableNodes"], 1);
}

#[test]
fn a_refusal_names_the_resource_the_request_the_reason_and_the_query() {
    let project = Project::new(&files("", r#"availability_zones = ["eu-west-par-a"]"#));
    let failure = project
        .apply_fails()
        .shows(POOL)
        .shows("POST")
        .shows("/nodepool");
    failure
        .shows("Region GRA9 has no availability zones")
        .shows("EU.sim-");
}

#[test]
fn a_pool_of_the_same_name_is_not_taken_over() {
    let project = applied("", "");
    project.ok(&format!("state rm {POOL}"));
    project.refuses("apply -auto-approve").shows("import");
}
