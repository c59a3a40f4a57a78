//! A cluster's updates, its region, and the data sources.

use serde_json::json;
use trueup_sim::{Fault, FaultKind};

use super::fixture::*;
use crate::harness::Project;

fn encryption(key: &str) -> String {
    format!(
        "encryption_config {{\nresources = [\"secrets\"]\nprovider {{ key_arn = \"arn:aws:kms:eu-west-1:123456789012:key/{key}\" }}\n}}"
    )
}

#[test]
fn each_kind_of_change_has_a_call_of_its_own() {
    let project = applied(&cluster(""));
    let lines = r#"
        enabled_cluster_log_types = ["audit"]
        deletion_protection       = true
        access_config { authentication_mode = "API" }
        upgrade_policy { support_type = "STANDARD" }
        zonal_shift_config { enabled = true }"#;
    project.write("main.tf", cluster(&format!("{lines}\n{}", encryption("a"))));
    let vpc = "security_group_ids = [\"sg-0a\"]\nendpoint_private_access = true";
    project
        .edit("main.tf", "# vpc", vpc)
        .edit("main.tf", "1.33", "1.34");
    let run = project.apply_ok();
    assert!(run.writes.iter().all(|write| write.status == 200), "{run}");
    // The authentication mode takes two steps.
    assert_eq!(calls(&run).len(), 10, "{run}");
    let stored = stored(&project, CLUSTER);
    assert_eq!(stored["accessConfig"]["authenticationMode"], "API");
    assert_eq!(
        stored["resourcesVpcConfig"]["securityGroupIds"],
        json!(["sg-0a"])
    );
    assert_eq!(
        stored["encryptionConfig"][0]["resources"],
        json!(["secrets"])
    );
    project.assert_empty_plan();
    project
        .refuses("destroy -auto-approve")
        .shows("deletion_protection = false");
}

#[test]
fn log_types_that_are_removed_are_sent_as_disabled() {
    let project = applied(&cluster(r#"enabled_cluster_log_types = ["audit", "api"]"#));
    project.assert_empty_plan();
    project.write("main.tf", cluster("")).apply_ok();
    let all = [
        "api",
        "audit",
        "authenticator",
        "controllerManager",
        "scheduler",
    ];
    assert_eq!(
        stored(&project, CLUSTER)["logging"]["clusterLogging"],
        json!([{ "types": all, "enabled": false }])
    );
}

#[test]
fn the_allowed_ranges_survive_an_edit_of_the_endpoints_and_drift_is_restored() {
    let project =
        applied(&cluster("").replace("# vpc", "public_access_cidrs = [\"192.0.2.0/24\"]\n# vpc"));
    let ranges = || stored(&project, CLUSTER)["resourcesVpcConfig"]["publicAccessCidrs"].take();
    project
        .edit("main.tf", "# vpc", "endpoint_private_access = true")
        .apply_ok();
    assert_eq!(ranges(), json!(["192.0.2.0/24"]));
    project.sim.edit(CLUSTER, |it| {
        it["resourcesVpcConfig"]["publicAccessCidrs"] = json!(["0.0.0.0/0"])
    });
    project.apply_ok().shows("0.0.0.0/0");
    assert_eq!(ranges(), json!(["192.0.2.0/24"]));
}

#[test]
fn auto_mode_goes_on_and_off_in_one_call_each() {
    let lines = r#"
        compute_config { enabled = false }
        storage_config {
          block_storage { enabled = false }
        }
        kubernetes_network_config {
          elastic_load_balancing { enabled = false }
        }"#;
    let project = applied(&cluster(&format!("{API_ACCESS}{lines}")));
    for (from, to) in [(false, true), (true, false)] {
        project.edit(
            "main.tf",
            &format!("enabled = {from}"),
            &format!("enabled = {to}"),
        );
        assert_eq!(calls(&project.apply_ok()), ["update-config"]);
        let stored = stored(&project, CLUSTER);
        assert_eq!(stored["storageConfig"]["blockStorage"]["enabled"], to);
    }
    project.edit(
        "main.tf",
        "compute_config { enabled = false",
        "compute_config { enabled = true",
    );
    project.refuses(APPLY).shows("all or nothing");
}

#[test]
fn an_edit_that_no_call_delivers_fails_the_plan() {
    let lines = format!("{API_ACCESS}\n{}", encryption("a"));
    let project = applied(&cluster(&lines));
    for (from, to, message) in [
        (
            "key/a",
            "key/b",
            "no call changes a cluster's encryption key",
        ),
        (
            "\"API_AND_CONFIG_MAP\"",
            "\"CONFIG_MAP\"",
            "cannot take it back",
        ),
        ("1.33", "1.35", "apply \"1.34\" first"),
        ("1.33", "1.32", "there is no downgrade"),
        (
            "# vpc",
            "endpoint_public_access = false",
            "cannot both be off",
        ),
    ] {
        project
            .write("main.tf", cluster(&lines))
            .edit("main.tf", from, to);
        project.refuses(APPLY).shows(message);
    }
    // Only a new cluster is without encryption, and an omission never asks for one.
    project.write("main.tf", cluster(API_ACCESS));
    project
        .apply_ok()
        .wrote_nothing()
        .shows("encryption_config");
    project.run("verify").exits(2).shows("encryption_config");
}

#[test]
fn the_plan_names_the_groups_that_hold_an_upgrade_back() {
    let project = applied(&files(""));
    project
        .edit("main.tf", "1.33", "1.34")
        .apply_ok()
        .lacks("may refuse");
    project.edit("main.tf", "1.34", "1.35");
    project
        .plan()
        .shows("until these node groups are at 1.34: web");
    project
        .apply_fails()
        .shows("must be updated to match cluster version");
}

#[test]
fn a_cluster_that_reads_active_and_is_busy_is_waited_for() {
    let project = applied(&cluster(""));
    let other = project.neighbour();
    other.write("main.tf", cluster("deletion_protection = true"));
    other.ok("import aws_eks_cluster.main main");
    other
        .sim
        .add_fault(Fault::new(FaultKind::HangOperation).times(1));
    let theirs = other.spawn(APPLY);
    theirs.wait_for(|run| !run.writes.is_empty());
    assert_eq!(stored(&project, CLUSTER)["status"], "ACTIVE");

    project.write("main.tf", cluster("enabled_cluster_log_types = [\"api\"]"));
    let ours = project.spawn(APPLY);
    ours.wait_for(|run| run.writes.iter().any(|write| write.status == 409));
    project.sim.release();
    ours.wait().exits(0);
    theirs.kill();
    let stored = stored(&project, CLUSTER);
    assert_eq!(
        stored["logging"]["clusterLogging"][0]["types"],
        json!(["api"])
    );
}

#[test]
fn a_cluster_with_a_group_of_someone_elses_is_not_waited_for() {
    let project = applied(&files(""));
    project.ok("state rm aws_eks_node_group.web");
    project.write("main.tf", "");
    project
        .apply_fails()
        .shows("web")
        .shows("nodegroups attached");
    assert_eq!(stored(&project, GROUP)["status"], "ACTIVE");
}

#[test]
fn a_replaced_cluster_takes_what_is_in_it_along() {
    let project = applied(&everything());
    let first = stored(&project, GROUP)["nodegroupArn"].take();
    project
        .edit("main.tf", "role/cluster", "role/other")
        .apply_ok();
    assert_ne!(stored(&project, GROUP)["nodegroupArn"], first);
    assert_eq!(project.sim.objects("aws/").len(), 5);
    project.destroy_ok();
    assert_eq!(project.sim.objects("aws/").len(), 0);
}

#[test]
fn a_resource_has_its_own_region_and_keeps_the_one_that_it_was_made_in() {
    let own = "region = \"us-east-2\"";
    let far = (cluster(own) + &group("web", own)).replace("\"main\" {", "\"far\" {");
    let far = far
        .replace(".main.", ".far.")
        .replace("\"web\" {", "\"far\" {");
    let project = applied(&(files("") + &far));
    let keys: Vec<_> = project.sim.objects("aws/").into_keys().collect();
    let elsewhere = [CLUSTER, GROUP].map(|key| key.replace("eu-west-1", "us-east-2"));
    assert_eq!(keys, [CLUSTER, GROUP, &elsewhere[0], &elsewhere[1]]);

    project.env("AWS_REGION", "ap-south-1");
    project.assert_empty_plan().shows("its region stays");
    project.ok("state rm aws_eks_node_group.far");
    project.refuses(APPLY).shows("main:web@us-east-2");
    project.ok("import aws_eks_node_group.far main:web@us-east-2");
    project.assert_empty_plan();
}

#[test]
fn endpoints_in_the_provider_block_win() {
    let project = Project::empty();
    let url = project.sim.url();
    let provider = format!(
        "provider \"aws\" {{\nmax_retries = 3\nendpoints {{\neks = \"{url}/aws/eks\"\niam = \"{url}\"\n}}\n}}"
    );
    project.write("main.tf", provider + &cluster(""));
    project.env("AWS_ENDPOINT_URL_EKS", format!("{url}/nowhere"));
    project.apply_ok();
    assert_eq!(stored(&project, CLUSTER)["status"], "ACTIVE");
}

#[test]
fn the_data_sources_read_the_cluster_the_caller_and_the_partition() {
    let reader = applied(&cluster("tags = { team = \"a\" }")).neighbour();
    let files = r#"
        provider "aws" {
          alias  = "china"
          region = "cn-north-1"
        }
        data "aws_eks_cluster" "main" { name = "main" }
        data "aws_caller_identity" "me" {}
        data "aws_partition" "here" {}
        data "aws_partition" "china" { provider = aws.china }
        data "aws_eks_addon_version" "cni" {
          for_each           = { default = false, newest = true }
          addon_name         = "vpc-cni"
          kubernetes_version = data.aws_eks_cluster.main.version
          most_recent        = each.value
        }
        output "seen" {
          value = [
            data.aws_eks_cluster.main.vpc_config[0].vpc_id,
            data.aws_eks_cluster.main.identity[0].oidc[0].issuer,
            data.aws_eks_cluster.main.tags.team,
            data.aws_caller_identity.me.account_id,
            data.aws_partition.here.dns_suffix,
            data.aws_partition.china.partition,
            data.aws_eks_addon_version.cni["default"].version,
            data.aws_eks_addon_version.cni["newest"].version,
          ]
        }"#;
    reader.write("main.tf", files).apply_ok().wrote_nothing();
    let stored = stored(&reader, CLUSTER);
    let expected = json!([
        stored["resourcesVpcConfig"]["vpcId"],
        stored["identity"]["oidc"]["issuer"],
        "a",
        "123456789012",
        "amazonaws.com",
        "aws-cn",
        "v1.33.0-eksbuild.1",
        "v1.33.0-eksbuild.2",
    ]);
    assert_eq!(reader.output("seen"), expected);
    reader.edit("main.tf", "name = \"main\"", "name = \"other\"");
    reader
        .refuses("plan")
        .shows("there is no cluster \"other\" in eu-west-1");
}
