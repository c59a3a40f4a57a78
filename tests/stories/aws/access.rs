//! Access entries and their policies, and the simulator's check of signatures.

use serde_json::{Value, json};
use trueup_sim::Moment;

use super::fixture::*;
use crate::harness::{Project, wait_until};

/// The entry's key and the entry, and then those of its policies.
fn entries(project: &Project) -> Vec<(String, Value)> {
    let objects = project.sim.objects(&format!("{CLUSTER}/access-entries/"));
    objects.into_iter().collect()
}

#[test]
fn an_entry_waits_for_a_mode_that_has_entries() {
    let project = applied(&cluster(""));
    project.write("main.tf", cluster("") + ENTRY);
    project
        .refuses(APPLY)
        .shows("authentication_mode is CONFIG_MAP");
    let mode = "access_config { authentication_mode = \"API_AND_CONFIG_MAP\" }";
    project.write("main.tf", cluster(mode) + ENTRY);
    let run = project.apply_ok();
    assert_eq!(
        calls(&run),
        ["update-config", "access-entries", "access-policies"]
    );
    assert_eq!(
        entries(&project)[1].1["accessScope"]["namespaces"],
        json!(["shop"])
    );
    project.assert_empty_plan();
}

#[test]
fn new_groups_keep_the_user_name_and_a_new_scope_replaces_the_association() {
    let entry = ENTRY.replace(
        "# entry",
        "user_name = \"dev\"\nkubernetes_groups = [\"a\"]",
    );
    let project = applied(&(cluster(API_ACCESS) + &entry));
    project
        .edit("main.tf", "[\"a\"]", "[]")
        .edit("main.tf", "\"shop\"", "\"shop\", \"blog\"");
    project.apply_ok();
    let [(_, entry), (_, policy)] = &entries(&project)[..] else {
        panic!("{:?}", entries(&project));
    };
    assert_eq!(
        (&entry["username"], &entry["kubernetesGroups"]),
        (&json!("dev"), &json!([]))
    );
    assert_eq!(
        policy["accessScope"]["namespaces"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn what_was_removed_in_the_console_is_made_again() {
    let project = applied(&(cluster(API_ACCESS) + ENTRY));
    for (position, expected) in [(1, 1), (0, 2)] {
        assert!(project.sim.delete(&entries(&project)[position].0));
        assert_eq!(calls(&project.apply_ok()).len(), expected);
        assert_eq!(entries(&project).len(), 2);
    }
    project.write("main.tf", cluster(API_ACCESS)).apply_ok();
    assert!(entries(&project).is_empty());
}

#[test]
fn a_wrong_secret_is_refused_and_is_not_taken_for_a_deleted_cluster() {
    let project = applied(&cluster(""));
    project.env("AWS_SECRET_ACCESS_KEY", "not-the-secret");
    let run = project
        .refuses(APPLY)
        .shows("signature we calculated does not match");
    run.lacks("create").lacks("not-the-secret");
}

#[test]
fn an_assumed_role_makes_the_cluster_and_drains_it() {
    let provider = r#"
        provider "aws" {
          assume_role { role_arn = "arn:aws:iam::123456789012:role/ci/deploy" }
        }"#;
    let project = applied(&(files("") + provider));
    project.edit("main.tf", "desired_size = 2", "desired_size = 1");
    project.sim.lost_pods(CLUSTER);
    let run = project.apply_ok().lacks("without a drain");
    assert!(
        run.writes.iter().any(|it| it.path.ends_with("/eviction")),
        "{run}"
    );

    // The user's own keys were never admitted.
    project.write("main.tf", files("instance_types = [\"m6i.large\"]"));
    project.refuses(APPLY).shows("--no-drain");
}

#[test]
fn another_accounts_credentials_neither_forget_nor_delete_anything() {
    let project = applied(&everything());
    let addresses = project.ok("state list").stdout;
    let expected =
        "it is in the AWS account 123456789012, and these credentials are for 210987654321";

    let arn = stored(&project, CLUSTER)["arn"].take();
    let namesake = "arn:aws:eks:eu-west-1:210987654321:cluster/main";
    project.sim.edit(CLUSTER, |it| it["arn"] = namesake.into());
    project.refuses("destroy -auto-approve").shows(expected);
    project.sim.edit(CLUSTER, |it| it["arn"] = arn);

    assert!(project.sim.delete(CLUSTER));
    let role = "assume_role { role_arn = \"arn:aws:iam::210987654321:role/other\" }";
    project.write("provider.tf", format!("provider \"aws\" {{\n{role}\n}}"));
    project.refuses("destroy -auto-approve").shows(expected);
    assert_eq!(project.ok("state list").stdout, addresses);
}

#[test]
fn an_unanswered_create_is_not_looked_for_in_another_account() {
    let project = Project::new(&cluster(""));
    project.kill_at(APPLY, Moment::After, "POST /clusters");
    wait_until("the cluster", || {
        stored(&project, CLUSTER)["status"] == "ACTIVE"
    });
    // The simulator keeps accounts together, so the cluster is taken out of the other's sight.
    let made = stored(&project, CLUSTER);
    assert!(project.sim.delete(CLUSTER));
    let role = "assume_role { role_arn = \"arn:aws:iam::210987654321:role/other\" }";
    project.write("provider.tf", format!("provider \"aws\" {{\n{role}\n}}"));
    (project.refuses(APPLY)).shows("account was 123456789012, and is now 210987654321");
    assert!(project.sim.object(CLUSTER).is_none());

    project.sim.insert(CLUSTER, made.clone());
    project.write("provider.tf", "").apply_ok().wrote_nothing();
    assert_eq!(stored(&project, CLUSTER)["arn"], made["arn"]);
    assert_eq!(project.ok("state list").stdout, "aws_eks_cluster.main\n");
}

#[test]
fn a_plan_with_no_changes_does_not_ask_whose_the_credentials_are() {
    let project = applied(&files(""));
    let asked = || {
        let all = project.sim.requests().into_iter();
        all.filter(|it| it.path.contains("/sts")).count()
    };
    let before = asked();
    assert!(before > 0);
    project.assert_empty_plan();
    assert_eq!(asked(), before);
}
