//! `--pools-at-once`.

use std::collections::{BTreeMap, BTreeSet};

use trueup_sim::{Exchange, Fault, FaultKind, Moment};

use super::fleet;
use crate::harness::{Project, Run};

fn staged(limit: usize) -> String {
    format!("apply -auto-approve --pools-at-once {limit}")
}

/// The pool that a write to GKE is about. A temporary successor's name starts like its pool's.
fn pool_of(write: &Exchange) -> Option<char> {
    let created = write.request_body["nodePool"]["name"].as_str();
    let name = created.or_else(|| Some(write.path.split_once("/nodePools/")?.1))?;
    name.chars().next().filter(|_| write.write)
}

/// The pools that were written to, in order, with repeats folded.
fn order(run: &Run) -> String {
    let mut pools: Vec<_> = run.writes.iter().filter_map(pool_of).collect();
    pools.dedup();
    pools.into_iter().collect()
}

/// The most pools that were ever between their first write and the end of their last operation.
fn most_at_once(project: &Project) -> usize {
    let (mut operations, mut spans) = (BTreeMap::new(), BTreeMap::new());
    for (at, request) in project.sim.requests().iter().enumerate() {
        let operation = request.response_body["name"].as_str().unwrap_or_default();
        if let Some(pool) = pool_of(request) {
            operations.insert(operation.to_owned(), pool);
            spans.entry(pool).or_insert(at..=at);
        } else if request.path.contains("/operations/")
            && let Some(span) = operations.get(operation).and_then(|it| spans.get_mut(it))
        {
            *span = *span.start()..=at;
        }
    }
    let open_at = |at: &usize| spans.values().filter(|it| it.contains(at)).count();
    spans.values().map(|it| open_at(it.start())).max().unwrap()
}

/// The names of the pools whose stored `config` has this value.
fn pools_with(project: &Project, field: &str, value: impl Into<serde_json::Value>) -> String {
    let value = value.into();
    let pools = project.sim.objects("google/").into_iter();
    let pools =
        pools.filter(|(key, it)| key.contains("/nodePools/") && it["config"][field] == value);
    let names = pools.map(|(_, it)| it["name"].as_str().unwrap().to_owned());
    names.filter(|it| it != "default-pool").collect()
}

#[test]
fn an_upgrade_goes_so_many_pools_at_a_time() {
    let project = fleet();
    project.var("big", "abcd");
    project.sim.add_fault(FaultKind::HangOperation);
    let running = project.spawn(&staged(2));
    // By the time of these polls, a third pool would have begun if it could.
    running.wait_for(|run| {
        let requests = project.sim.requests().into_iter();
        run.writes.len() >= 2
            && requests
                .filter(|it| it.path.contains("/operations/"))
                .count()
                > 10
    });
    project.sim.clear_faults();
    project.sim.release();
    running.wait().exits(0);
    assert_eq!(most_at_once(&project), 2);
    assert_eq!(pools_with(&project, "machineType", "e2-standard-4"), "abcd");
}

#[test]
fn the_first_failure_stops_the_pools_that_have_not_begun() {
    let project = fleet();
    project.var("big", "abc").var("gone", "d");
    let fault = Fault::ignore_field("machineType").path("nodePools/b");
    project.sim.add_fault(fault);
    let run = (project.fails(&staged(1)))
        .shows("1 done, 1 failed, 2 skipped")
        .shows(r#"failed google_container_node_pool.pool["b"]"#)
        .shows(r#"skipped google_container_node_pool.pool["c"]"#)
        .shows(r#"skipped google_container_node_pool.pool["d"]"#)
        .shows("no pool was begun after the first failure");
    assert_eq!(order(&run), "ab");
    assert_eq!(pools_with(&project, "machineType", "e2-medium"), "bcd");

    project.sim.clear_faults();
    assert_eq!(order(&project.ok(&staged(1))), "bcd");
    project.assert_empty_plan();
}

#[test]
fn without_the_flag_a_failure_stops_no_other_pool() {
    let project = fleet();
    project.var("big", "abcd");
    let fault = Fault::ignore_field("machineType").path("nodePools/a");
    project.sim.add_fault(fault);
    project.fails("apply -auto-approve -parallelism 1");
    assert_eq!(pools_with(&project, "machineType", "e2-standard-4"), "bcd");
}

#[test]
fn updates_come_first_and_a_replacement_keeps_its_place_to_the_end() {
    let project = fleet();
    project.var("spot", "ac").var("big", "d").var("gone", "b");
    assert_eq!(order(&project.ok(&staged(1))), "dacb");
    assert_eq!(most_at_once(&project), 1);
    assert_eq!(pools_with(&project, "spot", true), "ac");
    project.assert_empty_plan();
}

#[test]
fn replacements_in_two_clusters_use_both_places() {
    let project = fleet();
    project.var("spot", "abcd").ok(&staged(2));
    assert_eq!(most_at_once(&project), 2);
    assert_eq!(pools_with(&project, "spot", true), "abcd");
}

#[test]
fn a_replacement_that_has_begun_is_finished_after_another_fails() {
    let project = fleet();
    project.var("spot", "abcd");
    let fault = Fault::new(FaultKind::FailOperation).path("clusters/east");
    project.sim.add_fault(fault.method("DELETE"));
    let run = project
        .fails(&staged(2))
        .shows("1 done, 1 failed, 2 skipped");
    let touched: BTreeSet<_> = order(&run).chars().collect();
    assert_eq!(touched, ['a', 'c'].into());
    assert!(pools_with(&project, "spot", true).ends_with('c'));
}

#[test]
fn a_replacement_that_a_killed_run_began_goes_first() {
    let project = fleet();
    project.var("spot", "c");
    project.kill_at(&staged(1), Moment::After, "POST /nodePools");
    project.var("spot", "ac");
    assert_eq!(order(&project.ok(&staged(1))), "ca");
}

#[test]
fn a_pool_that_is_deleted_first_is_back_before_the_next_goes() {
    let project = fleet();
    project.var("spot", "abcd");
    let run = project.ok(&format!("{} --replace-strategy delete-first", staged(1)));
    assert_eq!(order(&run), "abcd");
    assert_eq!(pools_with(&project, "spot", true), "abcd");
}

#[test]
fn clusters_are_replaced_and_destroyed_with_a_single_place() {
    let project = fleet();
    project.edit("main.tf", "us-central1-a", "us-central1-b");
    project.ok(&staged(1));
    assert_eq!(pools_with(&project, "machineType", "e2-medium"), "abcd");
    project.assert_empty_plan();
    project.ok("destroy -auto-approve --pools-at-once 1");
    assert_eq!(pools_with(&project, "machineType", "e2-medium"), "");
}

#[test]
fn a_saved_plan_is_staged_when_it_is_applied() {
    let project = fleet();
    project.var("big", "abcd");
    // A saved plan would not keep it, so it is not accepted there.
    project.refuses("plan -out saved --pools-at-once 1");
    project.refuses(&staged(0));
    project.ok("plan -out saved");
    project.ok("apply --pools-at-once 1 saved");
    assert_eq!(most_at_once(&project), 1);
}
