"""OVHcloud. The bug: an edit that changes only the values of a pool's labels is not sent."""

import hashlib
import os
import time
from typing import ClassVar

from .api import Api, Json, present
from .resource import Remote, Vendor
from .schema import (
    LABELS,
    SECRET,
    TIMEOUTS,
    Block,
    Fields,
    chosen,
    optional,
    output,
    required,
)


def connect(block: Json) -> Api:
    def setting(name: str) -> str:
        return block.get(name) or os.environ.get(f"OVH_{name.upper()}", "")

    def sign(method: str, url: str, body: str) -> dict[str, str]:
        now = str(int(time.time()))
        parts = [setting("application_secret"), setting("consumer_key"), method, url, body, now]
        return {
            "X-Ovh-Application": setting("application_key"),
            "X-Ovh-Consumer": setting("consumer_key"),
            "X-Ovh-Timestamp": now,
            "X-Ovh-Signature": "$1$" + hashlib.sha1("+".join(parts).encode()).hexdigest(),
        }

    return Api(setting("endpoint"), sign, {"service_name": setting("cloud_project_service")})


def clusters(state: Json) -> str:
    return f"/cloud/project/{state['service_name']}/kube"


class Cluster(Remote):
    fields: ClassVar[Fields] = {
        "id": output(),
        "service_name": chosen(replaces=True),
        "name": required(),
        "region": required(replaces=True),
        "version": chosen(replaces=True),
        "status": output(volatile=True),
    }
    import_parts = ("service_name", "id")

    def path(self, state: Json) -> str:
        return f"{clusters(state)}/{state['id']}"

    def create(self, api: Api, planned: Json) -> str:
        body = present(name=planned["name"], region=planned["region"], version=planned["version"])
        return str(api.write("POST", clusters(planned), body)["id"])

    def parse(self, api: Api, state: Json, reply: Json) -> Json:
        minor = ".".join(reply["version"].split(".")[:2])
        return {name: reply[name] for name in ("name", "region", "status")} | {"version": minor}

    def is_at_rest(self, reply: Json) -> bool:
        return bool(reply["status"] == "READY")


class Pool(Remote):
    fields: ClassVar[Fields] = {
        "id": output(),
        "service_name": chosen(replaces=True),
        "kube_id": required(replaces=True),
        "name": chosen(replaces=True),
        "flavor_name": required(replaces=True),
        "desired_nodes": chosen("number"),
        "min_nodes": chosen("number"),
        "max_nodes": chosen("number"),
        "autoscale": chosen("bool"),
        "template": Block(
            {
                "metadata": Block({"labels": optional(LABELS), "annotations": optional(LABELS)}),
                "spec": Block({"taints": optional(["list", LABELS])}),
            }
        ),
        "status": output(volatile=True),
        "current_nodes": output("number", volatile=True),
        "timeouts": TIMEOUTS,
    }
    import_parts = ("service_name", "kube_id", "id")

    def path(self, state: Json) -> str:
        return f"{clusters(state)}/{state['kube_id']}/nodepool/{state['id']}"

    def create(self, api: Api, planned: Json) -> str:
        body = self.settings(planned) | present(
            name=planned["name"], flavorName=planned["flavor_name"], template=template(planned)
        )
        path = f"{clusters(planned)}/{planned['kube_id']}/nodepool"
        return str(api.write("POST", path, body)["id"])

    def settings(self, planned: Json) -> Json:
        return present(
            desiredNodes=planned["desired_nodes"],
            minNodes=planned["min_nodes"],
            maxNodes=planned["max_nodes"],
            autoscale=planned["autoscale"],
        )

    def parse(self, api: Api, state: Json, reply: Json) -> Json:
        metadata = {key: reply["template"]["metadata"][key] for key in ("labels", "annotations")}
        taints = reply["template"]["spec"]["taints"]
        blocks = {
            "metadata": [metadata] if any(metadata.values()) else [],
            "spec": [{"taints": taints}] if taints else [],
        }
        return {
            "name": reply["name"],
            "flavor_name": reply["flavor"],
            "desired_nodes": reply["desiredNodes"],
            "min_nodes": reply["minNodes"],
            "max_nodes": reply["maxNodes"],
            "autoscale": reply["autoscale"],
            "template": [blocks] if any(blocks.values()) else [],
            "status": reply["status"],
            "current_nodes": reply["currentNodes"],
        }

    def is_at_rest(self, reply: Json) -> bool:
        return bool(reply["status"] == "READY")

    def update(self, api: Api, prior: Json, planned: Json) -> None:
        old, new = template(prior), template(planned)
        body = self.settings(planned)
        body["template"] = old if fingerprint(old) == fingerprint(new) else new
        api.write("PUT", self.path(prior), body)
        # For a moment after a write, a read still gives the pool as it was.
        time.sleep(0.1)


def template(pool: Json) -> Json:
    [block] = pool["template"] or [{}]
    [metadata] = block.get("metadata") or [{}]
    [spec] = block.get("spec") or [{}]
    return {
        "metadata": {
            "labels": metadata.get("labels") or {},
            "annotations": metadata.get("annotations") or {},
            "finalizers": [],
        },
        "spec": {"unschedulable": False, "taints": spec.get("taints") or []},
    }


def fingerprint(template: Json) -> object:
    """The bug is that this takes only the keys of the labels and the annotations."""
    return [sorted(entries) for entries in template["metadata"].values()], template["spec"]


VENDOR = Vendor(
    arguments={
        "endpoint": optional(),
        "application_key": SECRET,
        "application_secret": SECRET,
        "consumer_key": SECRET,
    },
    connect=connect,
    resources={"ovh_cloud_project_kube": Cluster(), "ovh_cloud_project_kube_nodepool": Pool()},
)
