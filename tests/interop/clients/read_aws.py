"""The one cluster and its group, through boto3 in a role that it assumes."""

import base64
import json
from urllib.request import Request, urlopen

import boto3


def cluster_token(session: boto3.Session, cluster: str) -> str:
    """What `aws eks get-token` makes: a presigned URL that also signs the cluster's name."""
    sts = session.client("sts")
    sts.meta.events.register(
        "before-sign.sts.GetCallerIdentity",
        lambda request, **_: request.headers.add_header("x-k8s-aws-id", cluster),
    )
    url: str = sts.generate_presigned_url("get_caller_identity", ExpiresIn=60, HttpMethod="GET")
    return "k8s-aws-v1." + base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")


def main() -> None:
    role = "arn:aws:iam::123456789012:role/team/Dev@example"
    keys = boto3.client("sts").assume_role(RoleArn=role, RoleSessionName="boto")["Credentials"]
    session = boto3.Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"])
    eks = session.client("eks")
    [name] = eks.list_clusters()["clusters"]
    cluster = eks.describe_cluster(name=name)["cluster"]
    [group_name] = eks.list_nodegroups(clusterName=name)["nodegroups"]
    group = eks.describe_nodegroup(clusterName=name, nodegroupName=group_name)["nodegroup"]

    # An ARN in the path, and repeated keys with spaces in the query, are the hard cases to sign.
    arn = group["nodegroupArn"]
    eks.tag_resource(resourceArn=arn, tags={"b c": "1", "a+/": "2", "kept": "3"})
    eks.untag_resource(resourceArn=arn, tagKeys=["b c", "a+/"])
    entry = eks.describe_access_entry(clusterName=name, principalArn=role)["accessEntry"]

    [scaling] = session.client("autoscaling").describe_auto_scaling_groups()["AutoScalingGroups"]
    [template] = session.client("ec2").describe_launch_template_versions(
        LaunchTemplateName="sample", Versions=["$Latest"]
    )["LaunchTemplateVersions"]
    headers = {"Authorization": f"Bearer {cluster_token(session, name)}"}
    with urlopen(Request(f"{cluster['endpoint']}/api/v1/nodes", headers=headers)) as reply:
        nodes = json.load(reply)["items"]
    machines = {node["spec"]["providerID"].rpartition("/")[2] for node in nodes}
    seen = {
        "cluster": [cluster["name"], cluster["version"], cluster["status"]],
        "group": [group["labels"], eks.list_tags_for_resource(resourceArn=arn)["tags"]],
        "entry": entry["type"],
        "template": template["VersionNumber"],
        "nodes": len(machines & {it["InstanceId"] for it in scaling["Instances"]}),
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
