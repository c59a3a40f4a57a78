//! What a team does with a state in a bucket, whichever service holds it.

use std::time::Duration;

use trueup_sim::{Fault, FaultKind, Moment};

use crate::harness::{Project, wait_until};

pub(crate) trait Bucket {
    /// Gives the project the state's address and the credentials.
    fn admit(&self, project: &Project);
}

fn serve(bucket: &impl Bucket, project: &Project, files: &str) {
    project.write("main.tf", files);
    bucket.admit(project);
}

const APPLY: &str = "apply -auto-approve -lock-timeout=5m";

const CLUSTER: &str = r#"
resource "ovh_cloud_project_kube" "main" {
  count  = 1
  region = "GRA9"
  name   = "main"
}
resource "ovh_cloud_project_kube_nodepool" "web" {
  kube_id     = ovh_cloud_project_kube.main[0].id
  flavor_name = "b3-8"
}
"#;

fn count(project: &Project, collection: &str) -> usize {
    project
        .sim
        .objects("ovh/")
        .keys()
        .filter(|key| key.rsplit('/').nth(1) == Some(collection))
        .count()
}

pub(crate) fn eight_applies_take_turns_and_lose_no_update(bucket: &impl Bucket) {
    let first = Project::empty();
    first.sim.set_operation_duration(Duration::from_millis(200));
    let files = "resource \"ovh_cloud_project_kube\" \"c\" {\ncount = 8\nregion = \"GRA9\"\nname = \"c${count.index}\"\n}";
    let team: Vec<_> = (0..8).map(|_| first.neighbour()).collect();
    team.iter()
        .for_each(|project| serve(bucket, project, files));
    let running: Vec<_> = team
        .iter()
        .enumerate()
        .map(|(n, project)| {
            project.spawn(&format!("{APPLY} -target=ovh_cloud_project_kube.c[{n}]"))
        })
        .collect();
    // Each holder waits for its own create, so two at once would show as two operations at once.
    let mut most_at_once = 0;
    wait_until("all eight", || {
        most_at_once = first.sim.pending_operations().max(most_at_once);
        running.iter().all(|run| run.has_ended())
    });
    running
        .into_iter()
        .for_each(|run| drop(run.wait().exits(0)));
    assert_eq!((most_at_once, count(&first, "kube")), (1, 8));
    assert_eq!(team[0].ok("state list").stdout.lines().count(), 8);
    team[3].assert_empty_plan();
}

pub(crate) fn a_killed_holders_work_is_finished_from_another_folder(bucket: &impl Bucket) {
    let killed = Project::empty();
    let other = killed.neighbour();
    serve(bucket, &killed, CLUSTER);
    serve(bucket, &other, CLUSTER);
    assert_eq!(killed.kill_at_write(APPLY, 2, Moment::After).code, None);
    other.ok(APPLY).wrote_nothing();
    assert_eq!((count(&other, "kube"), count(&other, "nodepool")), (1, 1));
    killed.assert_empty_plan();
}

pub(crate) fn a_paused_holder_whose_lease_ran_out_is_fenced_off(bucket: &impl Bucket) {
    let sleeper = Project::empty();
    let other = sleeper.neighbour();
    serve(bucket, &sleeper, CLUSTER);
    serve(bucket, &other, CLUSTER);
    sleeper
        .sim
        .add_fault(Fault::new(FaultKind::HangOperation).times(1));
    let paused = sleeper.spawn(APPLY);
    paused.wait_for(|run| run.has("waiting"));
    other.refuses("apply -auto-approve").shows("lock");
    paused.signal("STOP");
    sleeper.sim.release();

    other.ok(APPLY);
    let (state, writes) = (other.state(), other.sim.writes().len());
    paused.signal("CONT");
    paused.wait().exits(1).shows("lock");
    assert_eq!((other.state(), other.sim.writes().len()), (state, writes));
    assert_eq!((count(&other, "kube"), count(&other, "nodepool")), (1, 1));
}

pub(crate) fn a_local_state_moves_to_a_bucket(bucket: &impl Bucket) {
    let project = Project::new(CLUSTER);
    project.apply_ok();
    let other = project.neighbour();
    serve(bucket, &other, CLUSTER);
    bucket.admit(&project);
    project.refuses(APPLY).shows("state push");
    project.ok("state push trueup.state.json");
    other.assert_empty_plan();
}
