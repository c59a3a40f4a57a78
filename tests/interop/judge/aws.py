"""The row for Amazon EKS."""

from .model import Excuse, Vendor

ROLES = "arn:aws:iam::123456789012:role"

AWS = Vendor(
    name="aws",
    source="registry.terraform.io/hashicorp/aws",
    tool="TRUEUP_INTEROP_TOFU_AWS",
    provider_block={"skip_metadata_api_check": "true"},
    names={
        "aws_eks_node_group": {"node_group_name": "{}"},
        "aws_eks_addon": {},
        "aws_eks_access_entry": {"principal_arn": f"{ROLES}/{{}}"},
        "aws_eks_access_policy_association": {
            "policy_arn": "arn:aws:eks::aws:cluster-access-policy/{}"
        },
    },
    values={
        "access_config.bootstrap_cluster_creator_admin_permissions": True,
        "service_ipv4_cidr": "172.21.0.0/16",
        "ip_family": "ipv6",
        "outpost_arns": ["arn:aws:outposts:eu-west-1:123456789012:outpost/op-0123456789abcdef0"],
        "key_arn": "arn:aws:kms:eu-west-1:123456789012:key/sample",
        "instance_types": ["m6i.large"],
        "ami_type": "BOTTLEROCKET_x86_64",
        "capacity_type": "SPOT",
        "disk_size": 30,
        "launch_template.id": "lt-0123456789abcdef0",
        "role_arn": f"{ROLES}/sample",
    },
    contexts={
        "access_scope.namespaces": {"access_scope.type": "namespace"},
        "remote_access.source_security_group_ids": {"remote_access.ec2_ssh_key": "sample"},
        "launch_template.id": {"launch_template.name": None},
    },
    excuses=[
        Excuse(
            ["weaker"],
            [
                "aws_eks_cluster.bootstrap_self_managed_addons",
                "aws_eks_cluster.access_config.bootstrap_cluster_creator_admin_permissions",
            ],
            "EKS never returns it. The provider would replace the cluster, going by its state.",
        ),
        Excuse(
            ["not judged"],
            [
                "aws_eks_cluster.compute_config",
                "aws_eks_cluster.compute_config.enabled",
                "aws_eks_cluster.kubernetes_network_config.elastic_load_balancing*",
                "aws_eks_cluster.storage_config*",
            ],
            "The three switches of Auto Mode only go together, so none can be left out by itself.",
        ),
        Excuse(
            ["not judged"],
            [
                "aws_eks_node_group.launch_template.id",
                "aws_eks_node_group.launch_template.name",
                "aws_eks_node_group.update_config.max_unavailable*",
            ],
            "Exactly one of two is required, so neither can be left out by itself.",
        ),
        Excuse(
            ["not judged"],
            ["aws_eks_access_policy_association.access_scope.namespaces"],
            "The only scope that takes namespaces requires them.",
        ),
        Excuse(
            ["not made"],
            ["aws_eks_node_group.node_group_name_prefix"],
            "The trial gives every group a name, with which a prefix conflicts.",
        ),
    ],
)
