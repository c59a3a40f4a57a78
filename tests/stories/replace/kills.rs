//! SIGKILL before and after every write of a replacement, Kubernetes' included.

use trueup_sim::Moment;

use super::dependents::{assert_admits_exactly_the_nodes, with_database};
use super::scene::{GOOGLE, HOP, IONOS, OVH, SCALEWAY, Scene, Vendor, steps};
use crate::harness::Project;

/// Each round changes the machine back, so one cluster serves them all.
fn survives_every_kill(vendor: &'static Vendor, project: Project, also: fn(&Scene)) {
    project.var("size", 1).var("autoscaled", true);
    // A write that never arrived is looked for this long, and no read here lags more.
    project.env("TRUEUP_SETTLE", "100ms");
    let scene = Scene::of(vendor, project);
    let mut big = false;
    for nth in 1.. {
        for moment in [Moment::Before, Moment::After] {
            println!("killed {moment:?} write {nth}");
            big = !big;
            scene.var("big", big);
            let killed = scene.kill_at_write(&scene.replacing(""), nth, moment);
            if killed.code.is_some() {
                assert!(killed.exits(0).writes.len() >= 10);
                return;
            }
            let resumed = scene.ok(&scene.replacing(""));
            let creates = [&killed, &resumed].map(|run| steps(run).matches("create").count());
            assert!(creates[0] + creates[1] <= 3, "{killed}{resumed}");
            scene.assert_settled(&[if big { "web big" } else { "web small" }]);
            assert!(scene.is_autoscaled(&scene.pools()[0].0));
            also(&scene);
        }
    }
}

#[test]
fn google() {
    survives_every_kill(&GOOGLE, GOOGLE.project(), |_| ());
}

#[test]
fn scaleway_with_database_rules() {
    survives_every_kill(&SCALEWAY, with_database(), assert_admits_exactly_the_nodes);
}

#[test]
fn ovh() {
    survives_every_kill(&OVH, OVH.project(), |_| ());
}

#[test]
fn ionos() {
    survives_every_kill(&IONOS, IONOS.project(), |_| ());
}

#[test]
fn replace_need_not_be_repeated_after_a_kill() {
    let scene = Scene::new(&GOOGLE);
    scene.kill_at_write(&scene.replacing(""), 1, Moment::Before);
    assert_eq!(steps(&scene.apply_ok()), [HOP, HOP].join(" "));
    scene.assert_settled(&["web big"]);
}
