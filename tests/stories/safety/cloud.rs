//! What these stories do with a project, and what they read from its simulator, at any vendor.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use trueup_sim::{Fault, FaultKind};

use super::blocks::ovh_in;
use crate::harness::Project;

pub(super) const APPLY: &str = "apply -auto-approve";
pub(super) const GENTLE_APPLY: &str = "apply -auto-approve --max-disruption none";

pub(super) const CLUSTERS: &[&str] = &["clusters", "kube", "k8s"];
pub(super) const POOLS: &[&str] = &["nodePools", "pools", "nodepool", "nodepools"];
pub(super) const NETWORKS: &[&str] = &["private-networks"];

#[track_caller]
pub(super) fn applied(files: &str) -> Project {
    let project = Project::new(files);
    project.apply_ok();
    project
}

/// Applies these files, after which nothing is left to do.
#[track_caller]
pub(super) fn converge(project: &Project, files: &str) {
    project.write("main.tf", files).apply_ok();
    project.assert_empty_plan();
}

/// The stored objects in any collection of these names, by key.
pub(super) fn stored(project: &Project, collections: &[&str]) -> BTreeMap<String, Value> {
    let mut objects = project.sim.objects("");
    objects.retain(|key, _| collections.contains(&key.rsplit('/').nth(1).unwrap_or_default()));
    objects
}

#[track_caller]
pub(super) fn only(project: &Project, collections: &[&str]) -> (String, Value) {
    let mut objects = stored(project, collections);
    assert_eq!(objects.len(), 1, "{:?}", objects.keys());
    objects.pop_first().unwrap()
}

pub(super) fn name(object: &Value) -> &str {
    let name = &object.get("properties").unwrap_or(object)["name"];
    name.as_str().unwrap()
}

pub(super) fn names(project: &Project, collections: &[&str]) -> Vec<String> {
    let objects = stored(project, collections);
    let mut names: Vec<_> = objects.values().map(|one| name(one).to_owned()).collect();
    names.sort();
    names
}

/// How many nodes there are in all clusters.
pub(super) fn nodes(project: &Project) -> usize {
    let clusters = stored(project, CLUSTERS).into_keys();
    clusters.map(|key| project.sim.nodes(&key).len()).sum()
}

/// A cluster has moved from GRA9 to SBG5 but its pool could not follow, so both clusters exist.
pub(super) fn half_moved_cluster() -> Project {
    let project = applied(&ovh_in("GRA9"));
    let refusal = Fault::new(FaultKind::ServerError { status: 400 });
    project
        .sim
        .add_fault(refusal.method("POST").path("nodepool"));
    project.write("main.tf", ovh_in("SBG5")).apply_fails();
    project.sim.clear_faults();
    assert_eq!(names(&project, CLUSTERS), ["c", "c"]);
    project
}

/// Has every call in the journal sent this long ago.
#[track_caller]
pub(super) fn date_journal(project: &Project, age: Duration) {
    const JOURNAL: &str = "trueup.state.json.journal";
    const MEMBER: &str = "\"sent_at\":";
    let then = SystemTime::UNIX_EPOCH.elapsed().unwrap() - age;
    let journal = project.read(JOURNAL);
    let (start, rest) = journal.split_once(MEMBER).unwrap();
    let mut dated = start.to_owned();
    for part in rest.split(MEMBER) {
        let after = part.trim_start_matches(|c: char| c.is_ascii_digit());
        dated += &format!("{MEMBER}{}{after}", then.as_secs());
    }
    project.write(JOURNAL, dated);
}
