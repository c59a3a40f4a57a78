//! Objects that something else made: `import`, `verify` and `adopt` of Terraform's state.

use serde_json::json;

use super::fixture::*;
use crate::beside::layouts::{resource, state};
use crate::discover::{assert_taken_over, discover};
use crate::harness::Project;

const PRINCIPAL: &str = "arn:aws:iam::123456789012:role/team/Dev@example";
const POLICY: &str = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";

/// A folder with the files and no state. EKS never says how its cluster was bootstrapped.
fn unmanaged() -> Project {
    let files = everything().replace(
        "version ",
        "bootstrap_self_managed_addons = false\nversion ",
    );
    let project = applied(&files).neighbour();
    project.write("main.tf", files);
    project
}

#[test]
fn imported_objects_plan_empty() {
    let project = unmanaged();
    for (address, id) in [
        ("aws_eks_cluster.main", "main".to_owned()),
        ("aws_eks_node_group.web", "main:web".to_owned()),
        ("aws_eks_addon.cni", "main:vpc-cni@eu-west-1".to_owned()),
        ("aws_eks_access_entry.dev", format!("main:{PRINCIPAL}")),
        (
            "aws_eks_access_policy_association.view",
            format!("main#{PRINCIPAL}#{POLICY}"),
        ),
    ] {
        project
            .ok(&format!("import {address} {id}"))
            .wrote_nothing();
    }
    project.assert_empty_plan();
    project.ok("verify --strict");

    // From here on the state knows it, and only a new cluster can have another value.
    project.edit("main.tf", "addons = false", "addons = true");
    assert_eq!(
        project.planned_actions()["aws_eks_cluster.main"],
        "delete,create"
    );
}

#[test]
fn an_id_of_the_wrong_form_is_refused() {
    let project = unmanaged();
    let run = project.refuses("import aws_eks_node_group.web main/web");
    run.shows("<cluster_name>:<node_group_name>");
}

#[test]
fn terraforms_objects_are_verified_repaired_and_adopted() {
    let project = unmanaged();
    // Version 5 of the provider recorded no region.
    let arn = "arn:aws:eks:eu-west-1:123456789012:cluster/main";
    let in_cluster = |address, mut attributes: serde_json::Value| {
        attributes["cluster_name"] = "main".into();
        attributes["region"] = "eu-west-1".into();
        resource(address, attributes)
    };
    let resources = [
        resource(
            "aws_eks_cluster.main",
            json!({ "id": "main", "name": "main", "arn": arn }),
        ),
        in_cluster(
            "aws_eks_node_group.web",
            json!({ "node_group_name": "web" }),
        ),
        in_cluster("aws_eks_addon.cni", json!({ "addon_name": "vpc-cni" })),
        in_cluster(
            "aws_eks_access_entry.dev",
            json!({ "principal_arn": PRINCIPAL }),
        ),
        in_cluster(
            "aws_eks_access_policy_association.view",
            json!({ "principal_arn": PRINCIPAL, "policy_arn": POLICY }),
        ),
    ];
    project.write("../tf.json", state(&resources));
    let strict = "verify --strict --tfstate ../tf.json";
    project
        .run(strict)
        .exits(2)
        .shows("0 mismatched")
        .shows("2 not checked");
    project.ok(&format!(
        "{strict} --ignore bootstrap_self_managed_addons --ignore {CREATOR}"
    ));

    project.sim.edit(GROUP, |group| group["labels"] = json!({}));
    project
        .run("verify --tfstate ../tf.json")
        .exits(2)
        .shows("labels");
    project.ok("apply -auto-approve --tfstate ../tf.json");
    assert_eq!(stored(&project, GROUP)["labels"], json!({ "team": "a" }));

    project.ok("adopt --tfstate ../tf.json").wrote_nothing();
    assert_eq!(project.ok("state list").stdout.lines().count(), 5);
    project.assert_empty_plan();
}

#[test]
fn every_type_is_discovered_and_taken_over_without_a_write() {
    let project = applied(&everything()).neighbour();
    discover(&project, "aws");
    let file = project.read("aws.tf");
    for part in [
        PRINCIPAL,
        POLICY,
        "\"main_vpc_cni\"",
        "= aws_eks_cluster.main.name",
        "bootstrap_cluster_creator_admin_permissions",
    ] {
        assert!(file.contains(part), "{part} in {file}");
    }
    // The group follows its cluster, so that an upgrade is one edit.
    assert_eq!(file.matches("\"1.33\"").count(), 1, "{file}");
    assert_taken_over(&project, &["aws.tf"]);
}

#[test]
fn beside_terraform_a_folder_with_only_data_sources_asks_aws_nothing() {
    let project = Project::new(
        r#"
provider "aws" { skip_get_ec2_platforms = true }
data "aws_caller_identity" "me" {}
"#,
    );
    let state = json!({
        "version": 4, "serial": 1, "lineage": "a", "terraform_version": "1.11.5", "outputs": {},
        "resources": [{
            "mode": "data", "type": "aws_caller_identity", "name": "me",
            "provider": "provider[\"registry.terraform.io/hashicorp/aws\"]",
            "instances": [{ "attributes": { "id": "1", "account_id": "1" } }],
        }],
    });
    project.write("tf.json", state.to_string());
    project.env("AWS_SECRET_ACCESS_KEY", "revoked");
    project.ok("plan --tfstate tf.json");
    assert_eq!(project.sim.request_count(), 0);
}

#[test]
fn a_prefix_is_verified_by_the_name_that_it_gave() {
    let files = files("").replace(
        "node_group_name = \"web\"",
        "node_group_name_prefix = \"web-\"",
    );
    let maker = applied(&files);
    let mut keys = maker.sim.objects(CLUSTER).into_iter();
    let name = keys.find_map(|(_, it)| it.get("nodegroupName").cloned());
    let group = json!({ "cluster_name": "main", "node_group_name": name });
    let resources = [
        resource("aws_eks_cluster.main", json!({ "name": "main" })),
        resource("aws_eks_node_group.web", group),
    ];
    let project = maker.neighbour();
    project.write("../tf.json", state(&resources));
    project.write("main.tf", &files);
    project.ok("verify --strict --tfstate ../tf.json");
    project.edit("main.tf", "web-", "api-");
    let run = project.run("verify --tfstate ../tf.json");
    run.exits(2).shows("node_group_name_prefix");

    let project = maker.neighbour();
    let run = project.ok("discover aws");
    assert!(!run.stdout.contains("node_group_name_prefix"), "{run}");
}
