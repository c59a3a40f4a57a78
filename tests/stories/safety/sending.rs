//! What is sent is what was shown, and is made from the cloud as it is at that moment.

use std::time::Duration;

use serde_json::{Value, json};
use trueup_sim::{Fault, FaultKind};

use super::blocks::*;
use super::cloud::*;
use crate::harness::Run;

#[test]
fn the_json_plan_of_a_replacement_lists_the_writes_of_both_hops() {
    let project = applied(&files![scaleway(), scaleway_pool("p")]);
    project.edit("main.tf", "DEV1-M", "GP1-S");
    let plan = project.plan_json();
    let changes = plan["resource_changes"].as_array().unwrap().iter();
    let calls = changes.filter_map(|change| change["trueup"]["calls"].as_array());
    let shown: Vec<_> = calls.flatten().map(|call| call["method"].clone()).collect();
    let writes = project.apply_ok().writes.into_iter();
    let writes = writes.filter(|write| write.vendor == "scaleway");
    assert_eq!(
        shown,
        writes
            .map(|write| write.method.into())
            .collect::<Vec<Value>>()
    );
    assert_eq!(only(&project, POOLS).1["node_type"], "gp1_s");
}

#[test]
fn a_write_that_was_throttled_keeps_what_the_autoscaler_did_meanwhile() {
    let pool = ionos_pool().set("labels", r#"{ team = "red" }"#);
    let pool = pool.with("auto_scaling {\nmin_node_count = 1\nmax_node_count = 9\n}");
    let project = applied(&files![ionos(), pool]);
    let key = only(&project, POOLS).0;
    project
        .sim
        .add_fault(Fault::new(FaultKind::RateLimit { retry_after: 1 }).method("PUT"));
    let running = project.edit("main.tf", "red", "blue").spawn(APPLY);
    running.wait_for(|run| !run.writes.is_empty());
    project
        .sim
        .edit(&key, |pool| pool["properties"]["nodeCount"] = json!(7));
    // The next try may have been made before the pool grew, but not the one after it.
    let tries = running.so_far().writes.len();
    running.wait_for(|run: &Run| run.writes.len() > tries);
    project.sim.clear_faults();
    running.wait().exits(0);
    let pool = &only(&project, POOLS).1["properties"];
    assert_eq!(
        (&pool["nodeCount"], &pool["labels"]),
        (&json!(7), &json!({"team": "blue"}))
    );
}

#[test]
fn polling_outlasts_an_outage_of_half_a_minute() {
    let sized = |nodes: usize| files![gke_cluster(), gke_pool("p").set("node_count", nodes)];
    let project = applied(&sized(1));
    let outage = Fault::new(FaultKind::ServerError { status: 503 });
    project
        .sim
        .add_fault(outage.method("GET").path("/operations"));
    let running = project.write("main.tf", sized(2)).spawn(APPLY);
    running.wait_for(|run| !run.writes.is_empty());
    std::thread::sleep(Duration::from_secs(30));
    project.sim.clear_faults();
    assert_eq!(running.wait().exits(0).writes.len(), 1);
    assert!(project.sim.requests().iter().any(|it| it.status == 503));
    assert_eq!(nodes(&project), 2);
}
