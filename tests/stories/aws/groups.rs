//! A node group's updates, and the reports about them.

use serde_json::json;
use trueup_sim::{Fault, FaultKind, Moment};

use super::fixture::*;
use crate::harness::Project;

fn taint(key: &str, value: &str, effect: &str) -> String {
    format!("taint {{\nkey = {key:?}\nvalue = {value:?}\neffect = {effect:?}\n}}\n")
}

#[test]
fn only_the_parts_that_changed_are_sent() {
    let project = applied(&files(r#"labels = { keep = "1", edit = "a", drop = "x" }"#));
    project.edit("main.tf", r#"edit = "a", drop = "x""#, r#"edit = "b""#);
    let labels = json!({ "addOrUpdateLabels": { "edit": "b" }, "removeLabels": ["drop"] });
    assert_eq!(
        sent(&project.apply_ok()),
        [("update-config", json!({ "labels": labels }))]
    );
    assert_eq!(
        stored(&project, GROUP)["labels"],
        json!({ "keep": "1", "edit": "b" })
    );

    project.edit("main.tf", "min_size = 1", "min_size = 0");
    let zero = json!({ "scalingConfig": { "minSize": 0 } });
    assert_eq!(sent(&project.apply_ok()), [("update-config", zero)]);
    project.assert_empty_plan();
}

#[test]
fn labels_edited_on_two_groups_arrive_and_taints_survive() {
    let lines = format!(
        "labels = {{ v = \"1\" }}\n{}",
        taint("gpu", "", "NO_SCHEDULE")
    );
    let project = applied(&(files(&lines) + &group("batch", &lines)));
    project.edit("main.tf", "v = \"1\"", "v = \"2\"").apply_ok();
    for (_, group) in project.sim.objects(&format!("{CLUSTER}/node-groups/")) {
        assert_eq!(group["labels"], json!({ "v": "2" }));
        assert_eq!(
            group["taints"],
            json!([{ "key": "gpu", "effect": "NO_SCHEDULE" }])
        );
    }
    project
        .edit("main.tf", "labels = { v = \"2\" }", "")
        .apply_ok();
    assert_eq!(stored(&project, GROUP)["labels"], json!({}));
}

#[test]
fn a_taint_is_known_by_its_key_and_effect() {
    let (a, b) = (
        taint("a", "1", "NO_SCHEDULE"),
        taint("a", "1", "NO_EXECUTE"),
    );
    let project = applied(&files(&(a.clone() + &b)));
    project
        .write("main.tf", files(&(b + &a)))
        .assert_empty_plan();

    project
        .write("main.tf", files(&taint("a", "2", "NO_SCHEDULE")))
        .apply_ok();
    let kept = json!([{ "key": "a", "value": "2", "effect": "NO_SCHEDULE" }]);
    assert_eq!(stored(&project, GROUP)["taints"], kept);
    project.write("main.tf", files("")).apply_ok();
    assert!(stored(&project, GROUP)["taints"].is_null());
}

#[test]
fn what_eks_fills_in_is_no_diff_and_a_deleted_line_does_no_damage() {
    let lines = "instance_types = [\"m6i.large\"]\ncapacity_type = \"SPOT\"\ndisk_size = 50";
    let project = applied(&files(lines));
    assert_eq!(stored(&project, GROUP)["updateConfig"]["maxUnavailable"], 1);
    project.assert_empty_plan();
    project.write(
        "main.tf",
        files("release_version = \"\"\ninstance_types = null"),
    );
    project.apply_ok().wrote_nothing();
}

#[test]
fn a_share_takes_the_place_of_a_count() {
    let project = applied(&files(""));
    project.write(
        "main.tf",
        files("update_config { max_unavailable_percentage = 33 }"),
    );
    project.apply_ok();
    let pace = json!({ "maxUnavailablePercentage": 33 });
    assert_eq!(stored(&project, GROUP)["updateConfig"], pace);
}

#[test]
fn a_higher_minimum_works_while_the_size_is_ignored() {
    let project = applied(&(files(IGNORE_SIZE) + &group("busy", IGNORE_SIZE)));
    let busy = format!("{CLUSTER}/node-groups/busy");
    scale_to(&project, &busy, 4);
    project.assert_empty_plan();

    project
        .edit("main.tf", "min_size = 1", "min_size = 3")
        .apply_ok();
    let sizes = |desired| json!({ "minSize": 3, "desiredSize": desired, "maxSize": 5 });
    assert_eq!(stored(&project, GROUP)["scalingConfig"], sizes(3));
    assert_eq!(stored(&project, &busy)["scalingConfig"], sizes(4));
    project.assert_empty_plan();
}

#[test]
fn an_upgrade_keeps_the_autoscalers_size() {
    let version = format!("version = aws_eks_cluster.main.version\n{IGNORE_SIZE}");
    let project = applied(&files(&version));
    scale_to(&project, GROUP, 4);
    project.edit("main.tf", "1.33", "1.34").apply_ok();
    let group = stored(&project, GROUP);
    assert_eq!(group["version"], "1.34");
    assert_eq!(group["scalingConfig"]["desiredSize"], 4);
}

#[test]
fn the_control_plane_goes_first_and_then_groups_and_addons() {
    let addon = ADDON.replace("# addon", "addon_version = \"v1.33.0-eksbuild.1\"");
    let project = applied(&(files("version = \"1.33\"") + &addon));
    project.edit("main.tf", "1.33", "1.34");
    let run = project.apply_ok();
    let mut order = calls(&run);
    order[1..].sort_unstable();
    assert_eq!(order, ["updates", "update", "update-version"]);
    assert!(run.writes.iter().all(|write| write.status == 200), "{run}");
    assert_eq!(stored(&project, GROUP)["releaseVersion"], "1.34.5-20261115");
}

#[test]
fn a_version_that_cannot_be_reached_fails_the_plan() {
    let project = applied(&files("version = \"1.33\""));
    project.write("main.tf", files("version = \"1.34\""));
    project.refuses(APPLY).shows("has to be upgraded first");
    project.write("main.tf", files("version = \"1.32\""));
    project.refuses(APPLY).shows("there is no downgrade");
}

#[test]
fn a_failed_roll_is_a_failure_although_the_group_is_active() {
    let project = applied(&files("release_version = \"1.33.1-20260901\""));
    project.edit("main.tf", "1.33.1-20260901", "1.33.2-20261001");
    project
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).times(1));
    project
        .apply_fails()
        .shows("the update failed: PodEvictionFailure");
    assert_eq!(stored(&project, GROUP)["status"], "ACTIVE");
    project.plan().shows("1.33.2-20261001").shows("2 nodes");

    project.edit(
        "main.tf",
        "release_version",
        "force_update_version = true\nrelease_version",
    );
    let body = json!({ "version": "1.33", "releaseVersion": "1.33.2-20261001", "force": true });
    assert_eq!(sent(&project.apply_ok()), [("update-version", body)]);
}

#[test]
fn a_roll_that_a_killed_run_began_is_followed_and_not_repeated() {
    let project = applied(&files("release_version = \"1.33.1-20260901\""));
    project.edit("main.tf", "1.33.1-20260901", "1.33.2-20261001");
    project.kill_at(APPLY, Moment::After, "POST /update-version");
    project.apply_ok();
    let replies = project.sim.writes().into_iter();
    let mut updates: Vec<_> = replies
        .filter_map(|write| Some(write.response_body["update"]["id"].as_str()?.to_owned()))
        .collect();
    updates.dedup();
    assert_eq!(updates.len(), 1);
    assert_eq!(stored(&project, GROUP)["releaseVersion"], "1.33.2-20261001");
}

#[test]
fn a_degraded_group_is_shown_and_can_be_replaced() {
    let project = applied(&files(""));
    project.sim.edit(GROUP, |group| {
        group["status"] = "DEGRADED".into();
        group["health"]["issues"] =
            json!([{ "code": "AsgInstanceLaunchFailures", "message": "No capacity." }]);
    });
    let issue = "DEGRADED: AsgInstanceLaunchFailures: No capacity.";
    project.plan().shows(issue);
    project.apply_fails().shows(issue).wrote_nothing();
    project.ok("apply -auto-approve -replace=aws_eks_node_group.web");
    assert_eq!(stored(&project, GROUP)["status"], "ACTIVE");
}

#[test]
fn a_group_that_never_came_up_takes_no_update_and_can_be_made_again() {
    let project = Project::new(&files(""));
    let fault = Fault::new(FaultKind::FailOperation).path("/node-groups");
    project.sim.add_fault(fault.times(1));
    project.apply_fails().shows("CREATE_FAILED");
    project.write("main.tf", files("labels = { a = \"b\" }"));
    project.refuses(APPLY).shows("make it again with -replace");
    project.ok("apply -auto-approve -replace=aws_eks_node_group.web");
    assert_eq!(stored(&project, GROUP)["labels"], json!({ "a": "b" }));
}

#[test]
fn a_role_that_iam_has_yet_to_spread_is_waited_for() {
    let project = Project::new(&files(""));
    project
        .sim
        .insert("aws/new-roles/nodes", json!({ "refusals": 2 }));
    let run = project.run(APPLY);
    let refused = run.writes.iter().filter(|write| write.status == 400);
    assert_eq!((run.code, refused.count()), (Some(0), 2), "{run}");
    assert_eq!(stored(&project, GROUP)["status"], "ACTIVE");
}

#[test]
fn what_eks_would_refuse_fails_the_plan_at_its_line() {
    let project = applied(&cluster(""));
    let long = format!("node_group_name = \"{}\"", "w".repeat(64));
    for (from, to, message) in [
        ("node_group_name = \"web\"", &*long, "up to 63"),
        (
            "# more",
            "instance_types = [\"m6i.larg\"]",
            "do not exist: [m6i.larg]",
        ),
        ("desired_size = 2", "desired_size = 6", "is above"),
        ("# more", "labels = { empty = \"\" }", "1 to 63 characters"),
        ("# more", "update_config {}", "needs max_unavailable"),
    ] {
        project
            .write("main.tf", files("# more"))
            .edit("main.tf", from, to);
        project.refuses(APPLY).shows(message).shows("main.tf:");
    }
}

#[test]
fn a_change_in_the_console_is_shown_and_restored() {
    let project = applied(&(files("labels = { team = \"a\" }") + &group("batch", "")));
    project
        .sim
        .edit(GROUP, |group| group["labels"] = json!({ "other": "x" }));
    assert!(project.sim.delete(&format!("{CLUSTER}/node-groups/batch")));
    project
        .run("verify")
        .exits(2)
        .shows("labels")
        .shows("batch");
    let run = project.apply_ok();
    assert_eq!(calls(&run).len(), 2, "{run}");
    assert_eq!(stored(&project, GROUP)["labels"], json!({ "team": "a" }));
    assert_eq!(project.sim.nodes(CLUSTER).len(), 4);
}
