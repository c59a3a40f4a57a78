"""Every cluster's groups as moto holds them. `read_moto template` makes a launch template first."""

import json
import sys

import boto3


def main() -> None:
    if sys.argv[1:] == ["template"]:
        ec2 = boto3.client("ec2")
        ec2.create_launch_template(LaunchTemplateName="nodes", LaunchTemplateData={"KeyName": "a"})
        ec2.create_launch_template_version(
            LaunchTemplateName="nodes", LaunchTemplateData={"KeyName": "b"}
        )
    eks = boto3.client("eks")
    seen = {
        name: {
            "tags": eks.describe_cluster(name=name)["cluster"].get("tags"),
            "groups": [
                eks.describe_nodegroup(clusterName=name, nodegroupName=group)["nodegroup"]
                for group in sorted(eks.list_nodegroups(clusterName=name)["nodegroups"])
            ],
        }
        for name in eks.list_clusters()["clusters"]
    }
    print(json.dumps(seen, default=str))


if __name__ == "__main__":
    main()
