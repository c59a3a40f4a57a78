//! Someone who has a bug report's files and recording, and no cloud, credentials or state.

use std::fs;

use tempfile::TempDir;

use crate::harness::{Project, Run};

pub(super) const TAPE: &str = "run.jsonl";

/// With the files and the recording that `project` has now.
pub(super) fn recipient(project: &Project) -> Project {
    let recipient = Project::empty();
    for (name, _) in recipient.sim.environment() {
        recipient.unset_env(&name);
    }
    recipient.copy_from(&project.path(""));
    recipient
}

#[track_caller]
pub(super) fn record(project: &Project, arguments: &str) -> Run {
    project.run(&format!("{arguments} --record {TAPE}"))
}

/// Fails the test if the replay leaves a state behind.
#[track_caller]
pub(super) fn replay(recipient: &Project, arguments: &str) -> Run {
    let scratch = TempDir::new().unwrap();
    recipient.env("TMPDIR", scratch.path().display());
    let run = recipient.run(&format!("{arguments} --replay {TAPE}"));
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0, "{run}");
    assert!(!recipient.path("trueup.state.json").exists(), "{run}");
    run
}

/// Records a command, and replays it elsewhere to the same end. Returns both runs.
#[track_caller]
pub(super) fn round_trip(project: &Project, arguments: &str) -> (Run, Run) {
    let recorded = record(project, arguments);
    let requests = project.sim.request_count();
    let replayed = replay(&recipient(project), arguments);
    assert_eq!(project.sim.request_count(), requests, "{replayed}");
    assert_eq!(replayed.code, recorded.code, "{recorded}\n{replayed}");
    let replayed = replayed.lacks("the replay did not go");
    (recorded, replayed)
}
