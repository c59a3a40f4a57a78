//! `--sim` on files that were written for a real account.

use serde_json::json;

use super::fixture::*;
use crate::beside::layouts::{resource, state};
use crate::harness::Project;

#[test]
fn a_group_gets_a_cluster_that_the_files_only_name() {
    let read = "data \"aws_eks_cluster\" \"main\" { name = \"shop\" }";
    for (name, more) in [("\"shop\"", ""), ("data.aws_eks_cluster.main.name", read)] {
        let group = group("web", "version = \"1.24\"").replace("aws_eks_cluster.main.name", name);
        let project = Project::new(&(group + more));
        project.ok("apply --sim -auto-approve").shows("1 created");
        project.ok("plan --sim -detailed-exitcode");
    }
}

#[test]
fn an_upgrade_is_rehearsed_in_the_account_of_terraforms_state() {
    let project = Project::new(&files("").replace("1.33", "1.25"));
    let (arn, role) = (
        "arn:aws:eks:us-east-2:999988887777",
        "arn:aws:iam::123456789012:role",
    );
    let subnets = ["subnet-0a", "subnet-0b"];
    let cluster = json!({
        "id": "main", "name": "main", "arn": format!("{arn}:cluster/main"), "region": "us-east-2",
        "role_arn": format!("{role}/cluster"), "version": "1.25",
        "vpc_config": [{ "subnet_ids": subnets }],
    });
    let group = json!({
        "id": "main:web", "arn": format!("{arn}:nodegroup/main/web/1"), "region": "us-east-2",
        "cluster_name": "main", "node_group_name": "web", "node_role_arn": format!("{role}/nodes"),
        "subnet_ids": subnets, "version": "1.25",
        "scaling_config": [{ "min_size": 1, "desired_size": 2, "max_size": 5 }],
    });
    let resources = [
        resource("aws_eks_cluster.main", cluster),
        resource("aws_eks_node_group.web", group),
    ];
    project.write("real.tfstate", state(&resources));
    project.write("provider.tf", "provider \"aws\" { region = \"us-east-2\" }");
    let no_changes = "plan --sim --tfstate real.tfstate -detailed-exitcode";
    project.ok(no_changes).shows("starts with 2 resources");

    project.edit("main.tf", "1.25", "1.26");
    let run = project.ok("apply --sim --tfstate real.tfstate -auto-approve");
    run.shows("1 updated");
    project.ok(no_changes);
    assert_eq!(project.sim.request_count(), 0);
}
