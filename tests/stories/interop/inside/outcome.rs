//! Reading what a run planned, did and left behind.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::{Project, Run};
use crate::interop::tofu::Tofu;
use crate::replace::scene::{Scene, steps};

/// How the tools print one of trueup's diagnostics.
pub(super) const WARNING: &str = "Warning: trueup:";
pub(super) const ERROR: &str = "Error: trueup:";

/// The output of `plan -json`.
pub(super) struct Plan {
    /// By address: `create`, `update`, `replace` or `delete`.
    pub actions: BTreeMap<String, String>,
    /// The text of trueup's warnings, in lower case.
    pub warnings: String,
}

impl Plan {
    #[track_caller]
    pub(super) fn through(tofu: &Tofu, arguments: &str) -> Self {
        Self::of(tofu.through(&format!("plan -json {arguments}")))
    }

    #[track_caller]
    pub(super) fn plain(tofu: &Tofu) -> Self {
        Self::of(tofu.plain("plan -json"))
    }

    #[track_caller]
    fn of(run: Run) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (mut actions, mut warnings) = (BTreeMap::new(), String::new());
        for message in messages(&run.exits(0).wrote_nothing()) {
            let (change, diagnostic) = (&message["change"], &message["diagnostic"]);
            if message["type"] == "planned_change" {
                actions.insert(text(&change["resource"]["addr"]), text(&change["action"]));
            } else if text(&diagnostic["summary"]).starts_with("trueup:") {
                warnings += &format!("{} {}\n", diagnostic["summary"], diagnostic["detail"]);
            }
        }
        Self {
            actions,
            warnings: warnings.to_lowercase(),
        }
    }

    #[track_caller]
    pub(super) fn does(self, action: &str, address: &str) -> Self {
        let planned = self.actions.get(address).map(String::as_str);
        assert_eq!(planned, Some(action), "{address} in {:?}", self.actions);
        self
    }

    #[track_caller]
    pub(super) fn warns_of(self, word: &str) -> Self {
        assert!(
            self.warnings.contains(word),
            "no {word:?} in the warnings:\n{}",
            self.warnings
        );
        self
    }
}

/// The output of a command with `-json`, every line of which must be JSON.
#[track_caller]
pub(super) fn messages(run: &Run) -> Vec<Value> {
    let lines = run.stdout.lines().map(serde_json::from_str);
    match lines.collect() {
        Ok(messages) => messages,
        Err(error) => panic!("expected lines of JSON ({error}) from {run}"),
    }
}

/// A run's [`steps`], without those that only mark or adjust a pool or a node.
pub(super) fn moves(run: &Run) -> String {
    let steps = steps(run);
    let mut moves: Vec<_> = steps.split_whitespace().collect();
    moves.retain(|step| !matches!(*step, "update" | "uncordon"));
    moves.dedup();
    moves.join(" ")
}

/// These are the pools, Ready capacity never fell, no pod was lost, and trueup is no longer needed.
#[track_caller]
pub(super) fn assert_settled(scene: &Scene, tofu: &Tofu, pools: &[&str]) {
    scene.assert_undisturbed(pools);
    assert_no_trace(scene);
    tofu.assert_empty_plan();
}

/// Neither the checkout nor the cluster holds anything of trueup's.
#[track_caller]
pub(super) fn assert_no_trace(scene: &Scene) {
    let folder = scene.path("");
    let is_ours = |path: &PathBuf| {
        let inside = path.strip_prefix(&folder).unwrap();
        inside.to_string_lossy().contains("trueup")
    };
    assert_eq!(paths_under(&folder).into_iter().find(is_ours), None);
    let pools = scene.pools().into_iter().map(|(_, pool)| pool);
    for object in pools.chain(scene.objects("Node")) {
        assert!(!object.to_string().contains("trueup"), "{object:#}");
    }
}

/// No temporary file or socket is left, and no process is still at work in the project's folder.
#[track_caller]
pub(super) fn assert_cleaned_up(project: &Project) {
    assert_eq!(paths_under(&project.path("../tmp")), [] as [PathBuf; 0]);
    let folder = project.path("..").canonicalize().unwrap();
    let survivor = || {
        let mut processes = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path());
        processes.find(|it| fs::read_link(it.join("cwd")).is_ok_and(|cwd| cwd.starts_with(&folder)))
    };
    // A large provider that has been killed takes a moment to go.
    let deadline = Instant::now() + Duration::from_secs(5);
    while let Some(process) = survivor() {
        let command = fs::read_to_string(process.join("cmdline"));
        assert!(Instant::now() < deadline, "{command:?} is still running");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Every file and folder, without following links.
pub(super) fn paths_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        paths.push(entry.path());
        if entry.file_type().unwrap().is_dir() {
            paths.extend(paths_under(&entry.path()));
        }
    }
    paths
}
