//! What vendors do on their bad days, on each of them.

use trueup_sim::{Fault, FaultKind};

use super::clouds::{CLOUDS, Cloud, Pool, one_pool, quick_project};
use crate::harness::Project;

fn applied(cloud: Cloud) -> Project {
    let project = quick_project(None);
    cloud.write(&project, &one_pool(1, "a", false));
    project.apply_ok();
    project
}

/// A create, an update and a destroy all succeed in one run each, with this going wrong in each.
fn rides_out(faults: &[Fault]) {
    for cloud in CLOUDS {
        let project = quick_project(None);
        let arm = || {
            project.sim.clear_faults();
            faults
                .iter()
                .for_each(|fault| project.sim.add_fault(fault.clone()));
        };
        for pools in [one_pool(1, "a", false), one_pool(2, "b", false)] {
            cloud.write(&project, &pools);
            arm();
            let run = project.apply_ok();
            cloud.assert_holds(&project.sim, &pools, &run.to_string());
        }
        arm();
        let run = project.destroy_ok();
        cloud.assert_empty(&project.sim, &run.to_string());
    }
}

fn on_every_method(kind: FaultKind) -> Vec<Fault> {
    ["GET", "POST", "PUT", "PATCH", "DELETE"]
        .map(|method| Fault::new(kind.clone()).method(method).times(1))
        .into()
}

#[test]
fn rate_limits_are_waited_out() {
    rides_out(&on_every_method(FaultKind::RateLimit { retry_after: 0 }));
}

#[test]
fn server_errors_are_retried() {
    rides_out(&on_every_method(FaultKind::ServerError { status: 503 }));
}

#[test]
fn a_proxys_error_page_is_retried() {
    rides_out(&on_every_method(FaultKind::ErrorPage));
}

#[test]
fn resets_are_retried() {
    rides_out(&on_every_method(FaultKind::Reset));
}

#[test]
fn busy_means_wait() {
    rides_out(&[Fault::new(FaultKind::Busy).times(3)]);
}

#[test]
fn no_lost_reply_makes_anything_twice() {
    rides_out(&[FaultKind::LostReply.into()]);
}

#[test]
fn reads_that_lag_are_read_again() {
    rides_out(&[Fault::new(FaultKind::StaleRead).times(2)]);
}

#[test]
fn an_ignored_field_fails_the_apply_and_shows_again() {
    for cloud in CLOUDS {
        let project = applied(cloud);
        project
            .sim
            .add_fault(Fault::ignore_field(cloud.labels_key()));
        cloud.write(&project, &one_pool(1, "b", false));
        let run = project
            .apply_fails()
            .shows(&format!("{}.web", cloud.pool_type()));
        run.shows(r#"labels did not read back: wanted {team = "b"}, got {team = "a"}"#);
        cloud.assert_holds(&project.sim, &one_pool(1, "a", false), "ignored");
        project.plan().shows(r#""a" → "b""#);

        project.sim.clear_faults();
        project.apply_ok();
        cloud.assert_holds(&project.sim, &one_pool(1, "b", false), "repaired");
    }
}

#[test]
fn an_ignored_clear_is_not_forgotten() {
    for cloud in CLOUDS {
        let project = applied(cloud);
        project
            .sim
            .add_fault(Fault::ignore_field(cloud.labels_key()));
        let mut pools = one_pool(1, "a", false);
        pools.get_mut("web").unwrap().labels = None;
        cloud.write(&project, &pools);
        project.apply_fails().shows("wanted it cleared");
        project.plan().shows("labels");

        project.sim.clear_faults();
        project.apply_ok();
        assert!(
            cloud
                .labels(&project.sim, &cloud.pool_keys(&project.sim)[0].0)
                .is_empty()
        );
    }
}

#[test]
fn a_field_ignored_at_creation_fails_the_apply_and_keeps_the_object() {
    let (cloud, project) = (Cloud::Google, quick_project(None));
    project.sim.add_fault(Fault::ignore_field("config.labels"));
    cloud.write(&project, &one_pool(1, "a", false));
    project
        .apply_fails()
        .shows("node_config.labels did not read back");
    project.sim.clear_faults();
    assert_eq!(
        project.planned_actions().values().collect::<Vec<_>>(),
        ["update"]
    );
    project.apply_ok();
    cloud.assert_holds(&project.sim, &one_pool(1, "a", false), "repaired");
}

#[test]
fn a_failed_read_is_never_taken_for_a_deleted_object() {
    std::thread::scope(|scope| {
        for cloud in CLOUDS {
            scope.spawn(move || {
                let project = applied(cloud);
                let before = project.read("trueup.state.json");
                project
                    .sim
                    .add_fault(Fault::new(FaultKind::ServerError { status: 500 }));
                project.refuses("apply -auto-approve").lacks("create");
                assert_eq!(project.read("trueup.state.json"), before);
            });
        }
    });
}

#[test]
fn a_failure_stops_only_its_dependents() {
    let (cloud, project) = (Cloud::Google, quick_project(None));
    let pool = |label| one_pool(1, label, false).remove("web").unwrap();
    let write = |label| {
        cloud.write(
            &project,
            &["broken", "after", "beside"]
                .map(|name| (name.to_owned(), pool(label)))
                .into(),
        );
        project.edit(
            "main.tf",
            r#"name = "after""#,
            "name = \"after\"\ndepends_on = [google_container_node_pool.broken]",
        );
    };
    write("a");
    project.apply_ok();
    write("b");
    project
        .sim
        .add_fault(Fault::ignore_field("labels").path("nodePools/broken"));
    project
        .apply_fails()
        .shows("1 failed")
        .shows("1 skipped")
        .shows("google_container_node_pool.after");
    let stored = [("broken", "a"), ("after", "a"), ("beside", "b")]
        .map(|(name, label)| (name.to_owned(), pool(label)));
    cloud.assert_holds(&project.sim, &stored.into(), "after the failure");
}

#[test]
fn a_pool_left_in_error_is_never_called_done_and_can_be_deleted() {
    for cloud in CLOUDS {
        let project = applied(cloud);
        let mut pools = one_pool(1, "a", false);
        pools.insert(
            "extra".to_owned(),
            Pool {
                size: 1,
                labels: None,
                large: false,
            },
        );
        cloud.write(&project, &pools);
        project
            .sim
            .add_fault(Fault::new(FaultKind::FailOperation).times(1));
        project
            .apply_fails()
            .shows(&format!("{}.extra", cloud.pool_type()));
        project.plan().shows("extra");
        project.sim.add_fault(FaultKind::FailOperation);
        project.apply_fails();
        project.sim.clear_faults();

        cloud.write(&project, &one_pool(1, "a", false));
        let run = project.apply_ok();
        cloud.assert_holds(&project.sim, &one_pool(1, "a", false), &run.to_string());
    }
}
