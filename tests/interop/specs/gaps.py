"""What the vendors' specs are known to leave out or get wrong."""

import re
from dataclasses import dataclass

from .validate import Finding


@dataclass(frozen=True)
class Gap:
    """Excuses the findings that both patterns match in full."""

    vendor: str
    operation: str
    fault: str
    why: str

    def excuses(self, finding: Finding) -> bool:
        return (
            self.vendor == finding.vendor
            and re.fullmatch(self.operation, finding.operation) is not None
            and re.fullmatch(self.fault, finding.fault) is not None
        )


GAPS = [
    Gap(
        "aws",
        r"(GET|POST) /(sts|ec2|autoscaling)/?",
        r"no operation",
        "Only EKS's model is at hand. boto3 reads the simulator's replies to the Query APIs.",
    ),
    Gap(
        "azure",
        r"GET /metadata/endpoints|POST /[^/]+/oauth2/v2.0/token|GET /subscriptions/[^/]+"
        r"|GET .*/Microsoft.Compute/locations/[^/]+/vmSizes"
        r"|GET .*/locations/[^/]+/operation(s|results)/[^/]+",
        r"no operation",
        "Only AKS's own spec is at hand. It has no operations either; the recordings check those.",
    ),
    Gap(
        "azure",
        r"GET .*/(managedClusters|agentPools)",
        r"request unknown \?skipToken",
        "A `nextLink` is followed as it is given.",
    ),
    Gap(
        "google",
        r"POST /(token|sts/v1/(oauth)?token|iamcredentials/v1/.*)"
        r"|GET /(computeMetadata|compute)/v1/.*"
        r"|POST /compute/v1/.*/listManagedInstances",
        r"no operation",
        "Only the Kubernetes Engine API's document is at hand, not those of sign-in and Compute.",
    ),
    Gap(
        "google",
        r"GET .*/clusters(/\{clustersId\})?",
        r"reply enum (clusters\.)?releaseChannel\.channel",
        "A story plants a channel that is newer than any spec, to see what `discover` makes of it.",
    ),
    Gap(
        "scaleway",
        r"GET /(ipam/v1/regions/[^/]+/ips|instance/v1/zones/[^/]+/products/servers)",
        r"no operation",
        "No spec is at hand for these two reads; the recordings check them.",
    ),
    Gap(
        "scaleway",
        r".* /(k8s|vpc)/.*",
        r"reply unknown (nodes\.(conditions|public_ip_v[46])|(pools\.)?error_message|rules\.region"
        r"|(private_networks\.)?(has_s3_integration|subnets\.region))",
        "The recordings show these members, which are deprecated or newer than the spec.",
    ),
    Gap(
        "scaleway",
        r".* /rdb/.*",
        r"reply null (instances\.)?endpoint",
        "The recordings show null while an instance has no public endpoint.",
    ),
    Gap(
        "scaleway",
        r"(POST|PATCH) /k8s/.*",
        r"request type autoscaler_config\.scale_down_utilization_threshold",
        "The spec shows protobuf's wrapper for a float as an object; in JSON it is the number.",
    ),
    Gap(
        "ovh",
        r"POST /auth/oauth2/token",
        r"no operation",
        "The token endpoint is on another host, and in no schema.",
    ),
    Gap(
        "ovh",
        r"GET (/1\.0|/v1)?/cloud/project",
        r"no operation",
        "Only the part of the schema that is about Kubernetes is at hand.",
    ),
    Gap(
        "ovh",
        r"POST .*/kube",
        r"request enum version",
        "The schema lists only the versions on offer when it was published; the stories use older.",
    ),
    Gap(
        "ovh",
        r".*/kube(/\{kubeId\}(/customization)?)?",
        r"(request|reply) unknown (customization\.)?cilium\.clusterId",
        "OVHcloud's provider sends it, and the schema predates it.",
    ),
    Gap(
        "ionos",
        r".*",
        r"reply type (.*\.)?type",
        "The spec calls `type` an object, and lists strings as its values.",
    ),
    Gap(
        "ionos",
        r".*/(datacenters|nodepools).*",
        r"(request|reply) unknown (items\.)?(properties\.)?(serverType|taints|ipv[46]CidrBlock)",
        "These are newer than the spec, which dates from February 2023.",
    ),
    Gap(
        "ionos",
        r".*/nodepools.*",
        r"(request|reply) (required (items\.)?properties\.cpuFamily"
        r"|enum (items\.)?properties\.storageType)",
        "Since then the CPU family has become optional, and there are more storage types.",
    ),
    Gap(
        "ionos",
        r"PUT .*/nodepools/\{nodepoolId\}",
        r"request required properties\.autoScaling\.(min|max)NodeCount",
        "An empty object turns the autoscaler off; the API refuses bounds of 0.",
    ),
    Gap(
        "ionos",
        r"PATCH .*/(ipblocks/\{ipblockId\}|datacenters/\{datacenterId\})",
        r"request required (location|size)",
        "The spec uses the create model here too, and an update may not hold these.",
    ),
    Gap(
        "ionos",
        r"GET .*",
        r"reply required items\.properties",
        "At depth 0 a list holds only links, which the spec's models do not allow for.",
    ),
    Gap(
        "ionos",
        r".*/k8s(/\{k8sClusterId\})?",
        r"reply null (items\.)?properties\.apiSubnetAllowList",
        "An unset list reads as absent or as null.",
    ),
]
