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
        "google",
        r"POST /(token|sts/v1/token|iamcredentials/v1/.*)|GET /(computeMetadata|compute)/v1/.*"
        r"|POST /compute/v1/.*/listManagedInstances",
        r"no operation",
        "Only the Kubernetes Engine API's document is at hand, not those of sign-in and Compute.",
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
]
