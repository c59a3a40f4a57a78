//! Junk and foreign 404s while something is being written.

use trueup_sim::{Fault, FaultKind, Foreign, Junk, Moment};

use super::scene::{Scene, on_each_cloud};
use crate::survival::clouds::Cloud;

const APPLY: &str = "apply -auto-approve";

#[test]
fn a_create_that_is_answered_with_junk_is_made_once() {
    on_each_cloud(|cloud| {
        for body in Junk::ALL {
            let scene = Scene::declared(cloud, &["web"]);
            let fault = Fault::new(FaultKind::JunkAfterWrite { body });
            let fault = fault.path_end(scene.creation_path()).times(1);
            scene.project.sim.add_fault(fault);
            scene.misled(APPLY);
            scene.project.apply_ok();
            scene.assert_intact();
        }
    });
}

#[test]
fn a_delete_that_only_a_gateway_answered_is_sent_again() {
    on_each_cloud(|cloud| {
        let mut scene = Scene::applied(cloud, &["a", "b", "c", "web"]);
        let faults = Foreign::ALL.map(Fault::foreign_404).into_iter();
        for fault in faults.chain([Fault::junk(Junk::Html)]) {
            scene.pools.pop_first();
            scene.write();
            scene.project.sim.add_fault(fault.method("DELETE").times(1));
            scene.misled(APPLY).exits(0);
            scene.assert_intact();
        }
    });
}

#[test]
fn a_create_whose_result_cannot_be_looked_for_is_not_repeated() {
    on_each_cloud(|cloud| {
        let scene = Scene::declared(cloud, &[]);
        let nth = match cloud {
            Cloud::Google | Cloud::Ovh | Cloud::Aws | Cloud::Azure => 1,
            Cloud::Scaleway | Cloud::Ionos => 2,
        };
        let killed = (scene.project).kill_at_write(APPLY, nth, Moment::After);
        assert_eq!(killed.code, None);
        scene.project.sim.finish_operations();
        for fault in [
            Fault::junk(Junk::EmptyObject),
            Fault::foreign_404(Foreign::Json),
        ] {
            scene
                .project
                .sim
                .add_fault(fault.method("GET").path(scene.clusters_path()));
            scene
                .project
                .sim
                .add_fault(Fault::junk(Junk::Html).path("/datacenters"));
            scene.misled(APPLY).exits(1).wrote_nothing();
        }
        scene.project.apply_ok();
        scene.assert_intact();
    });
}

#[test]
fn a_poll_that_is_answered_with_junk_does_not_hide_a_failed_operation() {
    for (cloud, polls, cause) in [
        (Cloud::Google, "/operations/", "enough resources"),
        (Cloud::Ionos, "/requests/", "Not enough capacity"),
    ] {
        for fault in [
            Fault::junk(Junk::EmptyObject),
            Fault::foreign_404(Foreign::Html),
        ] {
            let scene = Scene::declared(cloud, &[]);
            scene.project.sim.add_fault(FaultKind::FailOperation);
            scene.project.sim.add_fault(fault.path(polls).times(2));
            scene.misled(APPLY).exits(1).shows(cause);
        }
    }
}
