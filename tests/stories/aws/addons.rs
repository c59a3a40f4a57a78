//! Add-ons.

use serde_json::json;
use trueup_sim::{Fault, FaultKind};

use super::fixture::*;

const KEY: &str = "aws/eu-west-1/clusters/main/addons/vpc-cni";

fn with_addon(lines: &str) -> String {
    cluster("") + &ADDON.replace("# addon", lines)
}

#[test]
fn an_update_keeps_the_role_and_says_how_to_settle_conflicts() {
    let lines = r#"
        service_account_role_arn    = "arn:aws:iam::123456789012:role/cni"
        resolve_conflicts_on_create = "OVERWRITE"
        resolve_conflicts_on_update = "PRESERVE"
        configuration_values        = jsonencode({ env = { A = "1" } })
        preserve                    = true"#;
    let project = applied(&with_addon(lines));
    let create = project.sim.writes().pop().unwrap();
    assert_eq!(create.request_body["resolveConflicts"], "OVERWRITE");

    let run = project.edit("main.tf", "A = \"1\"", "A = \"2\"").apply_ok();
    assert_eq!(sent(&run)[0].1["resolveConflicts"], "PRESERVE");
    let addon = stored(&project, KEY);
    assert_eq!(addon["configurationValues"], r#"{"env":{"A":"2"}}"#);
    assert_eq!(
        addon["serviceAccountRoleArn"],
        "arn:aws:iam::123456789012:role/cni"
    );

    let run = project.write("main.tf", cluster("")).apply_ok();
    assert_eq!(run.writes[0].query, "preserve=true");
}

#[test]
fn a_pod_identity_that_was_edited_elsewhere_is_drift() {
    let lines = "pod_identity_association {\nservice_account = \"aws-node\"\nrole_arn = \"arn:aws:iam::123456789012:role/cni\"\n}";
    let project = applied(&with_addon(lines));
    project.assert_empty_plan();
    let all = || {
        project
            .sim
            .objects(&format!("{CLUSTER}/pod-identity-associations/"))
    };
    let key = all().into_keys().next().unwrap();
    project.sim.edit(&key, |it| {
        it["roleArn"] = json!("arn:aws:iam::123456789012:role/admin")
    });
    project.apply_ok().shows("role/admin");
    let roles: Vec<_> = all()
        .into_values()
        .map(|mut it| it["roleArn"].take())
        .collect();
    assert_eq!(roles, ["arn:aws:iam::123456789012:role/cni"]);
    project.write("main.tf", with_addon("")).apply_ok();
    assert!(all().is_empty());
}

#[test]
fn a_version_for_another_kubernetes_fails_the_plan_and_a_failed_update_the_apply() {
    let project = applied(&with_addon(""));
    project.write(
        "main.tf",
        with_addon("addon_version = \"v1.35.0-eksbuild.1\""),
    );
    project
        .refuses(APPLY)
        .shows("does not run on the cluster's Kubernetes");

    project.edit("main.tf", "v1.35.0-eksbuild.1", "v1.33.0-eksbuild.2");
    project
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).times(1));
    project.apply_fails().shows("ConfigurationConflict");
    project.apply_ok();
    assert_eq!(stored(&project, KEY)["addonVersion"], "v1.33.0-eksbuild.2");
}
