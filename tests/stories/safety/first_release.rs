//! What the first release left when it was killed in the middle of a replacement: its state, its
//! journal and the simulated cloud. Never regenerate the state or the journal. The cloud may be
//! edited when the simulator comes to store its objects differently.

use std::fs;
use std::time::Duration;

use super::cloud::*;
use crate::harness::{Project, repository};

/// The simulator's address in the fixtures.
const ADDRESS: &str = "127.0.0.1:65000";

/// `name` is a vendor's folder and the moment of the kill. The files ask for what is `big`.
fn left_at(name: &str) -> Project {
    let fixture = repository().join("tests/formats/1-killed").join(name);
    let read = |file: &str| fs::read_to_string(fixture.join(file)).unwrap();
    let project = Project::with_cloud(&read("cloud.jsonl"), ADDRESS);
    let address = project.sim.url().trim_start_matches("http://");
    for file in ["trueup.state.json", "trueup.state.json.journal"] {
        project.write(file, read(file).replace(ADDRESS, address));
    }
    // The upgrade follows the kill at once, however old the fixtures have become.
    date_journal(&project, Duration::ZERO);
    project.write("main.tf", read("../main.tf"));
    project
}

/// One autoscaled pool called `web` serves every pod, on the machine that is stored under this name.
#[track_caller]
fn assert_settled(project: &Project, machine: &str) {
    let (cluster, pool) = (only(project, CLUSTERS).0, only(project, POOLS).1);
    assert_eq!(name(&pool), "web");
    assert!(
        pool.to_string().contains(&format!("\"{machine}\"")),
        "{pool}"
    );
    let is_on = |place| {
        pool.pointer(place)
            .is_some_and(|it| *it == true || *it == 5)
    };
    let autoscalers = [
        "/autoscaling",
        "/autoscaling/enabled",
        "/autoscale",
        "/properties/autoScaling/maxNodeCount",
    ];
    assert!(autoscalers.into_iter().any(is_on), "{pool}");
    assert_eq!(project.sim.lost_pods(&cluster), [""; 0]);
    let nodes = project.sim.kubernetes_objects(&cluster, "Node");
    assert_eq!(nodes.len(), 2);
    assert!(
        nodes
            .iter()
            .all(|node| node["spec"]["unschedulable"] != true)
    );
    project.assert_empty_plan();
}

fn can_be_finished_reverted_or_destroyed(name: &str, machines: [&str; 2]) {
    for (big, machine) in [false, true].into_iter().zip(machines) {
        let project = left_at(name);
        project.var("big", big).apply_ok();
        assert_settled(&project, machine);
    }
    let project = left_at(name);
    project.destroy_ok();
    assert_eq!(names(&project, CLUSTERS), [""; 0]);
    assert_eq!(project.ok("state list").stdout, "");
}

const GOOGLE: [&str; 2] = [
    "small@sim-project.iam.gserviceaccount.com",
    "big@sim-project.iam.gserviceaccount.com",
];
const SCALEWAY: [&str; 2] = ["dev1_m", "gp1_s"];
const IONOS: [&str; 2] = ["HDD", "SSD"];

macro_rules! pools {
    ($($test:ident: $name:literal $machines:ident,)*) => {$(
        #[test]
        fn $test() {
            can_be_finished_reverted_or_destroyed($name, $machines);
        }
    )*};
}

pools! {
    before_the_successor_was_created: "scaleway/before-first-create" SCALEWAY,
    after_the_successor_was_created: "scaleway/after-first-create" SCALEWAY,
    after_the_autoscaler_was_paused: "scaleway/after-first-pause" SCALEWAY,
    after_an_eviction: "scaleway/after-first-eviction" SCALEWAY,
    after_the_old_pool_was_deleted: "scaleway/after-first-delete" SCALEWAY,
    before_the_name_was_taken_back: "scaleway/before-second-create" SCALEWAY,
    after_the_name_was_taken_back: "scaleway/after-second-create" SCALEWAY,
    before_the_old_pool_was_deleted: "google/before-first-delete" GOOGLE,
    before_the_temporary_pool_was_deleted: "google/before-second-delete" GOOGLE,
    after_the_temporary_pool_was_deleted: "google/after-second-delete" GOOGLE,
    after_a_node_was_cordoned: "ionos/after-first-cordon" IONOS,
}

#[test]
fn before_a_cluster_that_was_replaced_create_first_was_deleted() {
    let project = left_at("ovh/before-first-delete");
    assert_eq!(names(&project, CLUSTERS), ["main", "main"]);
    project.refuses(GENTLE_APPLY);
    project.apply_ok();
    let (key, cluster) = only(&project, CLUSTERS);
    assert_eq!(cluster["region"], "SBG5");
    assert!(only(&project, POOLS).0.starts_with(&key));
    project.assert_empty_plan();
}
