"""Scaleway. The bug: a resize plans a pool's `nodes` as they were."""

import os
import uuid
from typing import ClassVar

from .api import Api, Json, present
from .resource import Remote, Resource, Vendor
from .schema import (
    LABELS,
    SECRET,
    STRINGS,
    TIMEOUTS,
    Attribute,
    Block,
    Fields,
    Nesting,
    chosen,
    optional,
    output,
    required,
)

NODE = {"id": "string", "name": "string", "status": "string", "public_ip": "string"}


def connect(block: Json) -> Api:
    def setting(name: str, variable: str) -> str:
        return os.environ.get(variable) or block[name] or ""

    # trueup does not know the first variable, so a test can give the key to the provider alone.
    key = os.environ.get("TEST_PROVIDER_SECRET_KEY") or setting("secret_key", "SCW_SECRET_KEY")
    headers = {"X-Auth-Token": key}
    defaults = {
        "region": setting("region", "SCW_DEFAULT_REGION") or "fr-par",
        "project_id": setting("project_id", "SCW_DEFAULT_PROJECT_ID"),
    }
    return Api(setting("api_url", "SCW_API_URL"), lambda *_: headers, defaults)


def locate(product: str, collection: str, regional_id: str) -> str:
    region, _, bare = regional_id.partition("/")
    return f"/{product}/v1/regions/{region}/{collection}/{bare}"


def pick(source: Json, *names: str) -> Json:
    return present(**{name: source[name] for name in names})


def spelling(known: str | None, live: str) -> str:
    """The API has its own spelling of a machine type, and the state keeps the user's."""
    same = known and known.lower().replace("-", "_") == live.lower().replace("-", "_")
    return known if known and same else live


class Cluster(Remote):
    fields: ClassVar[Fields] = {
        "id": output(),
        "name": required(),
        "version": required(replaces=True),
        "cni": required(replaces=True),
        "region": chosen(replaces=True),
        "project_id": chosen(replaces=True),
        "delete_additional_resources": optional("bool"),
    }

    def path(self, state: Json) -> str:
        return locate("k8s", "clusters", state["id"])

    def create(self, api: Api, planned: Json) -> str:
        base = f"/k8s/v1/regions/{planned['region']}"
        # The files give a minor version, and the API wants one of its patches.
        body = pick(planned, "name", "version", "cni", "project_id")
        for offered in api.get(f"{base}/versions")["versions"]:
            if offered["name"].startswith(f"{planned['version']}."):
                body["version"] = offered["name"]
        reply = api.write("POST", f"{base}/clusters", body)
        return f"{planned['region']}/{reply['id']}"

    def parse(self, api: Api, state: Json, reply: Json) -> Json:
        minor = reply["version"].rsplit(".", 1)[0]
        return pick(reply, "name", "cni", "region", "project_id") | {"version": minor}

    def is_at_rest(self, reply: Json) -> bool:
        return reply["status"] in ("ready", "pool_required")

    def update(self, api: Api, prior: Json, planned: Json) -> None:
        api.write("PATCH", self.path(prior), pick(planned, "name"))

    def delete(self, api: Api, state: Json) -> None:
        more = str(bool(state["delete_additional_resources"])).lower()
        api.write("DELETE", f"{self.path(state)}?with_additional_resources={more}")
        api.wait(lambda: api.get(self.path(state)) is None)


class Pool(Remote):
    fields: ClassVar[Fields] = {
        "id": output(),
        "cluster_id": required(replaces=True),
        "name": required(replaces=True),
        "node_type": required(replaces=True),
        "size": required("number"),
        "autoscaling": optional("bool"),
        "autohealing": optional("bool"),
        "min_size": chosen("number"),
        "max_size": chosen("number"),
        "tags": optional(STRINGS),
        "labels": optional(LABELS),
        "wait_for_pool_ready": optional("bool"),
        "region": chosen(replaces=True),
        "zone": chosen(replaces=True),
        "status": output(volatile=True),
        "current_size": output("number", volatile=True),
        "created_at": output(),
        # The bug is that this is not volatile.
        "nodes": output(["list", ["object", NODE]]),
        # Scaleway's provider has no such attribute. It is here to be looked for in trueup's files.
        "token_wo": Attribute(optional=True, sensitive=True, write_only=True),
        "timeouts": TIMEOUTS,
    }

    def path(self, state: Json) -> str:
        return locate("k8s", "pools", state["id"])

    def create(self, api: Api, planned: Json) -> str:
        body = self.settings(planned) | pick(planned, "name", "node_type", "size", "labels", "zone")
        reply = api.write("POST", locate("k8s", "clusters", planned["cluster_id"]) + "/pools", body)
        return f"{reply['region']}/{reply['id']}"

    def settings(self, planned: Json) -> Json:
        return pick(planned, "min_size", "max_size") | {
            "autoscaling": bool(planned["autoscaling"]),
            "autohealing": bool(planned["autohealing"]),
            "tags": planned["tags"] or [],
        }

    def parse(self, api: Api, state: Json, reply: Json) -> Json:
        cluster = f"{reply['region']}/{reply['cluster_id']}"
        query = f"/nodes?pool_id={reply['id']}&order_by=created_at_asc"
        nodes = api.get(locate("k8s", "clusters", cluster) + query)["nodes"]
        is_sized_by_autoscaler = reply["autoscaling"] and state["size"] is not None
        return {
            **pick(reply, "name", "autoscaling", "autohealing", "min_size", "max_size", "tags"),
            **pick(reply, "region", "zone", "status", "created_at"),
            "labels": reply.get("labels", {}),
            "cluster_id": cluster,
            "node_type": spelling(state["node_type"], reply["node_type"]),
            "size": state["size"] if is_sized_by_autoscaler else reply["size"],
            "current_size": reply["size"],
            "nodes": [
                pick(node, "id", "name", "status") | {"public_ip": node["public_ip_v4"]}
                for node in nodes
            ],
        }

    def is_at_rest(self, reply: Json) -> bool:
        return bool(reply["status"] == "ready")

    def update(self, api: Api, prior: Json, planned: Json) -> None:
        body = self.settings(planned)
        if not planned["autoscaling"]:
            body["size"] = planned["size"]
        api.write("PATCH", self.path(prior), body)
        if planned["labels"] != prior["labels"]:
            api.write("PUT", self.path(prior) + "/set-labels", {"labels": planned["labels"] or {}})


class Database(Remote):
    fields: ClassVar[Fields] = {
        "id": output(),
        "name": required(replaces=True),
        "node_type": required(replaces=True),
        "engine": required(replaces=True),
        "user_name": optional(),
        "password": SECRET,
        "region": chosen(replaces=True),
        "project_id": chosen(replaces=True),
    }

    def path(self, state: Json) -> str:
        return locate("rdb", "instances", state["id"])

    def create(self, api: Api, planned: Json) -> str:
        body = {"user_name": "", "password": ""}
        body |= pick(planned, "name", "node_type", "engine", "user_name", "password", "project_id")
        reply = api.write("POST", f"/rdb/v1/regions/{planned['region']}/instances", body)
        return f"{planned['region']}/{reply['id']}"

    def parse(self, api: Api, state: Json, reply: Json) -> Json:
        node_type = spelling(state["node_type"], reply["node_type"])
        return pick(reply, "name", "engine", "region", "project_id") | {"node_type": node_type}

    def is_at_rest(self, reply: Json) -> bool:
        return bool(reply["status"] == "ready")


class Rules(Remote):
    fields: ClassVar[Fields] = {
        "id": output(),
        "instance_id": required(replaces=True),
        "acl_rules": Block({"ip": required(), "description": optional()}, Nesting.SET),
    }

    def path(self, state: Json) -> str:
        return locate("rdb", "instances", state["id"])

    def create(self, api: Api, planned: Json) -> str:
        self.update(api, {"id": planned["instance_id"]}, planned)
        return str(planned["instance_id"])

    def parse(self, api: Api, state: Json, reply: Json) -> Json:
        rules = api.get(self.path(state) + "/acls")["rules"]
        return {
            "instance_id": state["id"],
            "acl_rules": [pick(rule, "ip", "description") for rule in rules],
        }

    def is_at_rest(self, reply: Json) -> bool:
        return bool(reply["status"] == "ready")

    def update(self, api: Api, prior: Json, planned: Json) -> None:
        rules = [present(**rule) for rule in planned["acl_rules"]]
        api.write("PUT", self.path(prior) + "/acls", {"rules": rules})

    def delete(self, api: Api, state: Json) -> None:
        self.update(api, state, {"acl_rules": []})


class Application(Resource):
    """A type that trueup has no adapter for. The simulator has no IAM, so it is only in state."""

    fields: ClassVar[Fields] = {"id": output(), "name": required()}

    def create(self, api: Api, planned: Json) -> str:
        return str(uuid.uuid4())

    def read(self, api: Api, state: Json) -> Json | None:
        return {}

    def update(self, api: Api, prior: Json, planned: Json) -> None:
        pass

    def settle(self, api: Api, state: Json) -> None:
        pass

    def delete(self, api: Api, state: Json) -> None:
        pass


VENDOR = Vendor(
    arguments={
        "api_url": optional(),
        "secret_key": SECRET,
        "project_id": optional(),
        "region": optional(),
    },
    connect=connect,
    resources={
        "scaleway_k8s_cluster": Cluster(),
        "scaleway_k8s_pool": Pool(),
        "scaleway_rdb_instance": Database(),
        "scaleway_rdb_acl": Rules(),
        "scaleway_iam_application": Application(),
    },
    functions={"region_from_id": lambda regional_id: regional_id.partition("/")[0]},
)
