//! A cluster with one group, and what the simulator holds of them.

use serde_json::{Value, json};

use crate::harness::{Project, Run};

pub(crate) const CLUSTER: &str = "aws/eu-west-1/clusters/main";
pub(crate) const GROUP: &str = "aws/eu-west-1/clusters/main/node-groups/web";
pub(crate) const TEMPLATE: &str = "aws/eu-west-1/launch-templates/lt-0aaa";
pub(crate) const APPLY: &str = "apply -auto-approve";
pub(crate) const CREATOR: &str = "access_config.bootstrap_cluster_creator_admin_permissions";
pub(crate) const API_ACCESS: &str = r#"
  access_config {
    authentication_mode                         = "API_AND_CONFIG_MAP"
    bootstrap_cluster_creator_admin_permissions = true
  }"#;

/// With these further lines in its block.
pub(crate) fn cluster(lines: &str) -> String {
    format!(
        r#"
resource "aws_eks_cluster" "main" {{
  name     = "main"
  role_arn = "arn:aws:iam::123456789012:role/cluster"
  version  = "1.33"
  vpc_config {{
    subnet_ids = ["subnet-0b", "subnet-0a"]
    # vpc
  }}
  {lines}
}}
"#
    )
}

pub(crate) fn group(name: &str, lines: &str) -> String {
    format!(
        r#"
resource "aws_eks_node_group" "{name}" {{
  cluster_name    = aws_eks_cluster.main.name
  node_group_name = "{name}"
  node_role_arn   = "arn:aws:iam::123456789012:role/nodes"
  subnet_ids      = ["subnet-0b", "subnet-0a"]
  scaling_config {{
    min_size = 1
    desired_size = 2
    max_size = 5
  }}
  {lines}
}}
"#
    )
}

/// The cluster and the group `web`, which has these further lines.
pub(crate) fn files(lines: &str) -> String {
    cluster("") + &group("web", lines)
}

pub(crate) const IGNORE_SIZE: &str =
    "lifecycle { ignore_changes = [scaling_config[0].desired_size] }";

pub(crate) const ADDON: &str = r#"
resource "aws_eks_addon" "cni" {
  cluster_name = aws_eks_cluster.main.name
  addon_name   = "vpc-cni"
  # addon
}
"#;

pub(crate) const ENTRY: &str = r#"
resource "aws_eks_access_entry" "dev" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = "arn:aws:iam::123456789012:role/team/Dev@example"
  # entry
}
resource "aws_eks_access_policy_association" "view" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_eks_access_entry.dev.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
  access_scope {
    type       = "namespace"
    namespaces = ["shop"]
  }
}
"#;

/// One of each type.
pub(crate) fn everything() -> String {
    cluster(API_ACCESS) + &group("web", "labels = { team = \"a\" }") + ADDON + ENTRY
}

pub(crate) fn applied(files: &str) -> Project {
    let project = Project::new(files);
    project.apply_ok();
    project
}

#[track_caller]
pub(crate) fn stored(project: &Project, key: &str) -> Value {
    let object = project.sim.object(key);
    object.unwrap_or_else(|| panic!("the simulator has no {key}"))
}

/// Stores [`TEMPLATE`], as Terraform would have made it.
pub(crate) fn put_template(project: &Project, default: usize, versions: Value) {
    let template = json!({ "name": "nodes", "defaultVersion": default, "versions": versions });
    project.sim.insert(TEMPLATE, template);
}

/// Plays the cluster autoscaler.
pub(crate) fn scale_to(project: &Project, key: &str, size: usize) {
    let scale = |group: &mut Value| group["scalingConfig"]["desiredSize"] = size.into();
    assert!(project.sim.edit(key, scale));
}

/// The last path segment and the body, without its token, of each write that AWS accepted.
pub(crate) fn sent(run: &Run) -> Vec<(&str, Value)> {
    let writes = run.writes.iter();
    let accepted = writes.filter(|write| write.vendor == "aws" && write.status < 300);
    let described = accepted.map(|write| {
        let mut body = write.request_body.clone();
        if let Some(members) = body.as_object_mut() {
            members.remove("clientRequestToken");
        }
        let path = write.path.trim_end_matches('/');
        (path.rsplit('/').next().unwrap(), body)
    });
    described.collect()
}

pub(crate) fn calls(run: &Run) -> Vec<&str> {
    sent(run).into_iter().map(|(call, _)| call).collect()
}
