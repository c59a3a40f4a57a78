//! Refusals, busy objects and operations that go wrong.

use trueup_sim::{Fault, FaultKind, Moment};

use super::cloud::{CLUSTER, all, applied, calls, key, pool, stored};
use crate::harness::Project;

#[test]
fn a_refusal_shows_the_resource_the_request_and_scaleways_own_words() {
    let project = applied(&[CLUSTER, &pool("web", "size = 1")]);
    project
        .edit("main.tf", "size = 1", "size = 501")
        .apply_fails()
        .shows("scaleway_k8s_pool.web")
        .shows("PATCH k8s/v1/regions/fr-par/pools/")
        .shows("size, constraint, a cluster holds at most 500 nodes")
        .shows("request id");
}

#[test]
fn a_write_that_scaleway_ignores_fails_the_apply_and_stays_in_the_plan() {
    let project = applied(&[CLUSTER, &pool("web", "size = 1")]);
    project.sim.add_fault(Fault::ignore_field("labels"));
    project.edit(
        "main.tf",
        "size = 1",
        "size = 1\nlabels = { tier = \"web\" }",
    );
    project.apply_fails().shows("labels");
    project.sim.clear_faults();
    assert_eq!(calls(&project.apply_ok()), ["PUT set-labels"]);
}

#[test]
fn a_transient_state_is_waited_out() {
    let project = applied(&[CLUSTER]);
    project.sim.add_fault(Fault::new(FaultKind::Busy).times(2));
    let run = project.write("pool.tf", pool("web", "size = 1")).apply_ok();
    assert_eq!(
        run.writes
            .iter()
            .map(|write| write.status)
            .collect::<Vec<_>>(),
        [409, 409, 200]
    );
    assert_eq!(stored(&project, "pools")["status"], "ready");
}

#[test]
fn a_pool_that_ran_out_of_stock_shows_in_the_plan_and_can_be_deleted() {
    let project = applied(&[CLUSTER]);
    project
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).times(1));
    project
        .write("pool.tf", pool("web", "size = 1"))
        .apply_fails()
        .shows("out of stock");
    let plan = project.run("plan").shows("out of stock").wrote_nothing();
    assert_eq!(plan.code, Some(0), "{plan}");
    project.write("pool.tf", "").apply_ok();
    assert!(all(&project, "pools").is_empty());
}

#[test]
fn a_cluster_whose_create_was_cut_off_is_not_made_twice() {
    let project = Project::new(CLUSTER);
    assert_eq!(
        project
            .kill_at_write("apply -auto-approve", 2, Moment::After)
            .code,
        None
    );
    let first = key(&project, "clusters");
    project.apply_ok().wrote_nothing();
    assert_eq!(key(&project, "clusters"), first);
    project.assert_empty_plan();
}

#[test]
fn a_pool_of_the_same_name_is_not_taken_over() {
    let project = applied(&[CLUSTER, &pool("web", "size = 1")]);
    project.ok("state rm scaleway_k8s_pool.web");
    project.refuses("apply -auto-approve").shows("import");
}
