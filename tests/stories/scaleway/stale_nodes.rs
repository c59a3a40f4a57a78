//! A database's rules that are built from a pool's nodes.

use serde_json::json;
use trueup_sim::FaultKind;

use super::cloud::{all, calls, key, rules, stored, texts};
use crate::harness::Project;

fn example() -> Project {
    let project = Project::example("scaleway-stale-nodes");
    project.apply_ok();
    project
}

#[track_caller]
fn assert_one_rule_per_node(project: &Project, count: usize) {
    let groups = all(project, "nodes").into_iter();
    let nodes: Vec<_> = groups
        .flat_map(|(_, group)| group["nodes"].as_array().unwrap().clone())
        .collect();
    let rules = rules(project, "instances");
    assert_eq!((nodes.len(), rules.len()), (count, count));
    for node in &nodes {
        let [ip, name] = ["public_ip_v4", "name"].map(|member| node[member].as_str().unwrap());
        let rule = rules.iter().find(|rule| rule["ip"] == format!("{ip}/32"));
        assert_eq!(
            rule.unwrap()["description"],
            format!("IP of Cluster Node {name}")
        );
    }
    project.assert_empty_plan();
}

#[test]
fn one_apply_resizes_the_pool_and_fixes_the_rules() {
    let project = example();
    assert_one_rule_per_node(&project, 1);
    for (size, change) in [(2, "1 → 2"), (1, "2 → 1")] {
        project.var("pool_size", size);
        project
            .plan()
            .shows(change)
            .shows("nodes (known after apply)")
            .shows("scaleway_rdb_acl.main");
        let run = project.apply_ok();
        assert_eq!(calls(&run), ["PATCH pools", "PUT acls"]);
        assert_eq!(run.writes[0].request_body, json!({ "size": size }));
        assert_one_rule_per_node(&project, size);
    }
}

#[test]
fn the_plan_warns_about_the_rules_that_postdate_the_files() {
    let project = Project::example("scaleway-stale-nodes");
    project
        .plan()
        .shows("private_network_id")
        .shows("Scaleway now refuses a password");
}

#[test]
fn a_pool_of_no_nodes_leaves_no_rule() {
    let project = example();
    project.var("pool_size", 0).apply_ok();
    assert_one_rule_per_node(&project, 0);
}

#[test]
fn nodes_that_changed_unasked_are_let_in() {
    let project = example();
    for size in [0, 1] {
        project
            .sim
            .edit(&key(&project, "pools"), |pool| pool["size"] = size.into());
    }
    assert_eq!(calls(&project.apply_ok()), ["PUT acls"]);
    assert_one_rule_per_node(&project, 1);
}

#[test]
fn a_failed_resize_leaves_the_rules_alone_and_can_be_undone() {
    let project = example();
    let before = texts(&rules(&project, "instances"), "ip");
    project.sim.add_fault(FaultKind::FailOperation);
    project
        .var("pool_size", 2)
        .apply_fails()
        .shows("out of stock");
    assert_eq!(stored(&project, "pools")["status"], "warning");
    assert_eq!(texts(&rules(&project, "instances"), "ip"), before);

    // The node that never came has no address, which must not stop a plan or the way back.
    project.sim.clear_faults();
    project.ok("plan").shows("out of stock");
    project.var("pool_size", 1).apply_ok();
    assert_one_rule_per_node(&project, 1);
}

#[test]
fn destroy_leaves_nothing() {
    let project = example();
    project.destroy_ok();
    assert!(project.sim.objects("scaleway/").is_empty());
}
