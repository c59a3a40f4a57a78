//! A replay that strays from its recording fails, and so does a file that is no recording.

use super::scene::{TAPE, recipient, record, replay};
use crate::harness::Project;

#[test]
fn a_request_that_was_not_recorded_fails_the_replay() {
    let project = Project::example("four-clouds");
    project.apply_ok();
    record(&project, "apply -auto-approve -var nodes=2").exits(0);
    let (recipient, requests) = (recipient(&project), project.sim.request_count());
    (replay(&recipient, "apply -auto-approve -var nodes=3").exits(1))
        .shows("was not recorded with this body");
    (replay(&recipient, "destroy -auto-approve").exits(1)).shows("was not recorded");
    (replay(&recipient, "apply -auto-approve").exits(1)).shows("was recorded and not made");
    assert_eq!(project.sim.request_count(), requests);
}

#[test]
fn a_replay_beside_the_real_state_leaves_it_alone() {
    let project = Project::example("four-clouds");
    record(&project, "apply -auto-approve").exits(0);
    project.var("nodes", 2).apply_ok();
    let (state, requests) = (project.state(), project.sim.request_count());
    let replayed = project.ok(&format!("apply -auto-approve -var nodes=1 --replay {TAPE}"));
    replayed.shows("10 created");
    assert_eq!(
        (project.state(), project.sim.request_count()),
        (state, requests)
    );
}

#[test]
fn only_a_recording_is_replayed_or_overwritten() {
    let project = Project::example("gke");
    let files = project.read("main.tf");
    (project.refuses("apply -auto-approve --record main.tf")).shows("is not a recording");
    assert_eq!(project.read("main.tf"), files);
    (project.refuses("apply -auto-approve --record missing/run")).shows("cannot write");
    (project.refuses("plan --replay main.tf")).shows("is not a recording");
    (project.refuses("plan --replay missing")).shows("cannot read");
    (project.refuses("--record a plan --replay b")).shows("cannot be used together");

    record(&project, "plan").exits(0);
    record(&project, "plan").exits(0);
    let whole = project.read(TAPE);
    for (text, why) in [
        (&whole[..whole.len() - 5], "damaged at line"),
        (
            &whole.replacen(r#""format":1"#, r#""format":9"#, 1),
            "needs that version",
        ),
        ("", "is empty"),
    ] {
        replay(project.write(TAPE, text), "plan")
            .exits(1)
            .shows(why);
    }
}
