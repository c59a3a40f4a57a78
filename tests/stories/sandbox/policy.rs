//! What a policy decides.

use serde_json::Value;

use super::scene::*;
use crate::harness::Project;

#[test]
fn an_empty_policy_grants_nothing_and_its_denials_lead_to_one_that_works() {
    let project = Project::new(NETWORK);
    impose(&project, "");
    let mut lines: Vec<String> = Vec::new();
    for _ in 0..10 {
        let run = project.run("plan");
        if run.code == Some(0) {
            break;
        }
        assert_eq!(project.sim.request_count(), 0, "{run}");
        let words: Vec<_> = run.stderr.split_whitespace().collect();
        for line in words.join(" ").split('`').skip(1).step_by(2) {
            if let Some((key, _)) = line.split_once(" = ") {
                lines.retain(|old| !old.starts_with(key));
                lines.push(line.to_owned());
            }
        }
        let policy = format!("[adapters.scaleway]\n{}", lines.join("\n"));
        impose(&project, &policy);
    }
    assert_eq!(lines.len(), 4, "{lines:?}");
    project.plan();
    project
        .refuses("apply -auto-approve")
        .shows("writes = true");
}

#[test]
fn without_writes_a_plan_works_and_nothing_else_does() {
    let project = governed();
    project.edit(POLICY, "writes = true", "");
    project.edit("main.tf", "before", "after");
    project.plan();
    for command in [
        "apply -auto-approve",
        "destroy -auto-approve",
        "state rm scaleway_vpc_private_network.main",
    ] {
        project.refuses(command).shows("writes = true");
    }
    assert_eq!(network_names(&project), ["before"]);
}

#[test]
fn a_refused_effect_stops_the_plan_and_other_changes_go_on() {
    let project = governed();
    let refuse = "writes = true\nrefuse = [\"delete\", \"replace\"]";
    project.edit(POLICY, "writes = true", refuse);
    project.refuses("destroy -auto-approve").shows("\"delete\"");
    let replace = "apply -auto-approve -replace scaleway_vpc_private_network.main";
    project.refuses(replace).shows("\"replace\"");

    project.edit("main.tf", "before", "after").apply_ok();
    assert_eq!(network_names(&project), ["after"]);
}

#[test]
fn rolling_nodes_can_be_refused() {
    let project = Project::new(
        r#"resource "google_container_cluster" "main" {
  name               = "main"
  initial_node_count = 1
  node_config {
    kubelet_config { cpu_manager_policy = "none" }
  }
}"#,
    );
    impose(
        &project,
        r#"writes = true
refuse = ["roll_nodes"]
state = "state"

[adapters.google]
digest = "bundled"
origins = ["{sim}"]
secrets.GOOGLE_OAUTH_ACCESS_TOKEN = ["{sim}"]
variables = [
  "GOOGLE_PROJECT", "GOOGLE_REGION", "GOOGLE_ZONE", "GOOGLE_CONTAINER_CUSTOM_ENDPOINT",
  "GOOGLE_COMPUTE_CUSTOM_ENDPOINT", "GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT",
]
"#,
    );
    project.apply_ok();
    project.edit("main.tf", "\"none\"", "\"static\"");
    project.refuses("apply -auto-approve").shows("roll_nodes");
}

#[test]
fn the_audit_log_has_a_line_for_each_request_and_each_denial() {
    let project = governed();
    project.edit("main.tf", "before", "after");
    project.sim.clear_requests();
    project.ok("apply -auto-approve --audit-log ../audit.jsonl");
    project.edit(POLICY, "secrets.SCW_SECRET_KEY", "secrets.ANOTHER");
    project.fails("plan --audit-log ../audit.jsonl");

    let log = project.read("../audit.jsonl");
    let lines = log.lines().map(|line| serde_json::from_str(line).unwrap());
    let (denied, sent): (Vec<Value>, _) = lines.partition(|it: &Value| it["denied"].is_string());
    assert_eq!(sent.len(), project.sim.request_count());
    assert_eq!(denied.len(), 1);
    let write = sent.iter().find(|it| it["purpose"] == "write").unwrap();
    let path = &project.sim.writes()[0].path;
    assert_eq!(
        write["url"],
        format!("{}/scaleway{path}", project.sim.url())
    );
    assert_eq!(write["method"], "PATCH");
    assert_eq!(write["status"], 200);
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_more_is_sent_once_the_audit_log_cannot_be_written() {
    let project = governed();
    project.edit("main.tf", "before", "after");
    let run = project.refuses("apply -auto-approve --audit-log /dev/full");
    run.shows("cannot write the audit log");
}
