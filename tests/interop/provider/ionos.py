"""IONOS. The bug: deleting `public_ips` reports a change and leaves the addresses on the pool."""

import os
from typing import ClassVar

from .api import Api, Json, present
from .resource import Remote, Vendor
from .schema import (
    LABELS,
    SECRET,
    STRINGS,
    TIMEOUTS,
    Block,
    Fields,
    chosen,
    optional,
    output,
    required,
)


def connect(block: Json) -> Api:
    headers = {"Authorization": f"Bearer {block['token'] or os.environ.get('IONOS_TOKEN')}"}
    return Api(block["endpoint"] or os.environ.get("IONOS_API_URL", ""), lambda *_: headers)


class Wrapped(Remote):
    """An object whose settings are the `properties` of an envelope."""

    collection: ClassVar[str]
    # The API's name for each attribute that it stores as it is.
    names: ClassVar[dict[str, str]]

    def path(self, state: Json) -> str:
        return f"{self.collection.format(**state)}/{state['id']}"

    def properties(self, planned: Json) -> Json:
        return present(**{theirs: planned[ours] for ours, theirs in self.names.items()})

    def create(self, api: Api, planned: Json) -> str:
        body = {"properties": self.properties(planned)}
        return str(api.write("POST", self.collection.format(**planned), body)["id"])

    def parse(self, api: Api, state: Json, reply: Json) -> Json:
        return {ours: reply["properties"].get(theirs) for ours, theirs in self.names.items()}

    def is_at_rest(self, reply: Json) -> bool:
        return reply["metadata"]["state"] in ("ACTIVE", "AVAILABLE")


class Datacenter(Wrapped):
    fields: ClassVar[Fields] = {
        "id": output(),
        "name": required(replaces=True),
        "location": required(replaces=True),
    }
    collection = "/datacenters"
    names: ClassVar = {"name": "name", "location": "location"}


class Addresses(Wrapped):
    fields: ClassVar[Fields] = {
        "id": output(),
        "name": optional(replaces=True),
        "location": required(replaces=True),
        "size": required("number", replaces=True),
        "ips": output(STRINGS),
    }
    collection = "/ipblocks"
    names: ClassVar = {"name": "name", "location": "location", "size": "size", "ips": "ips"}


class Cluster(Wrapped):
    fields: ClassVar[Fields] = {
        "id": output(),
        "name": required(replaces=True),
        "k8s_version": chosen(replaces=True),
    }
    collection = "/k8s"
    names: ClassVar = {"name": "name", "k8s_version": "k8sVersion"}


class Pool(Wrapped):
    fields: ClassVar[Fields] = {
        "id": output(),
        "name": required(replaces=True),
        "k8s_cluster_id": required(replaces=True),
        "datacenter_id": required(replaces=True),
        "availability_zone": required(replaces=True),
        "cores_count": required("number", replaces=True),
        "ram_size": required("number", replaces=True),
        "storage_type": required(replaces=True),
        "storage_size": required("number", replaces=True),
        "cpu_family": chosen(replaces=True),
        "k8s_version": required(),
        "node_count": required("number"),
        "labels": optional(LABELS),
        "public_ips": optional(STRINGS),
        "allow_replace": optional("bool"),
        "auto_scaling": Block(
            {"min_node_count": required("number"), "max_node_count": required("number")}
        ),
        # The API has taints and trueup's adapter does not, so only the provider can keep them.
        "taints": Block({"key": required(), "value": required(), "effect": required()}),
        "timeouts": TIMEOUTS,
    }
    import_parts = ("k8s_cluster_id", "id")
    collection = "/k8s/{k8s_cluster_id}/nodepools"
    names: ClassVar = {
        "name": "name",
        "datacenter_id": "datacenterId",
        "availability_zone": "availabilityZone",
        "cores_count": "coresCount",
        "ram_size": "ramSize",
        "storage_type": "storageType",
        "storage_size": "storageSize",
        "cpu_family": "cpuFamily",
        "k8s_version": "k8sVersion",
        "node_count": "nodeCount",
        "labels": "labels",
        "public_ips": "publicIps",
    }

    def properties(self, planned: Json) -> Json:
        properties = super().properties(planned) | {"taints": planned["taints"]}
        for bounds in planned["auto_scaling"]:
            properties["autoScaling"] = {
                "minNodeCount": bounds["min_node_count"],
                "maxNodeCount": bounds["max_node_count"],
            }
        return properties

    def parse(self, api: Api, state: Json, reply: Json) -> Json:
        properties = reply["properties"]
        least, most = (properties["autoScaling"][key] for key in ("minNodeCount", "maxNodeCount"))
        return super().parse(api, state, reply) | {
            "auto_scaling": [{"min_node_count": least, "max_node_count": most}] if most else [],
            "taints": properties.get("taints", []),
        }

    def update(self, api: Api, prior: Json, planned: Json) -> None:
        # The API keeps what a request leaves out. The bug is that `publicIps` has no default here.
        wanted: Json = {"labels": {}, "autoScaling": {}} | self.properties(planned)
        changeable = ("k8sVersion", "nodeCount", "labels", "publicIps", "autoScaling", "taints")
        body = {name: value for name, value in wanted.items() if name in changeable}
        api.write("PUT", self.path(prior), {"properties": body})


VENDOR = Vendor(
    arguments={"endpoint": optional(), "token": SECRET},
    connect=connect,
    resources={
        "ionoscloud_datacenter": Datacenter(),
        "ionoscloud_ipblock": Addresses(),
        "ionoscloud_k8s_cluster": Cluster(),
        "ionoscloud_k8s_node_pool": Pool(),
    },
)
