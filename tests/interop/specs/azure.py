"""Microsoft's JSON Schema for the bodies of requests, and its SDK's models for the rest."""

import json
import re
from pathlib import Path

from .model import Json, Operation, Spec, closed, nullable, reference

# What is sent to each path, by its last collection.
RESOURCES = {
    "managedClusters": "managedClusters",
    "agentPools": "managedClusters_agentPools",
    "maintenanceConfigurations": "managedClusters_maintenanceConfigurations",
}
# A template gives these, and a request has them in its URL.
IN_THE_URL = {"apiVersion", "name", "type", "resources"}
REPLIES = {
    "managedClusters/{resourceName}": "ManagedCluster",
    "agentPools/{agentPoolName}": "AgentPool",
    "maintenanceConfigurations/{configName}": "MaintenanceConfiguration",
    "kubernetesVersions": "KubernetesVersionListResult",
    "Credential": "CredentialResults",
    "managedClusters": "list[ManagedCluster]",
    "agentPools": "list[AgentPool]",
    "maintenanceConfigurations": "list[MaintenanceConfiguration]",
}
SCALARS = {"int": "integer", "float": "number", "bool": "boolean"}


def load(folder: Path) -> Spec:
    schema = json.loads((folder / "aks-2025-10-01.schema.json").read_text(encoding="utf-8"))
    sdk = json.loads((folder / "aks-2026-01-01.sdk-model.json").read_text(encoding="utf-8"))
    spec = Spec()
    spec.definitions |= {f"sent.{k}": convert(v) for k, v in schema["definitions"].items()}
    spec.definitions |= {name: closed(members(sdk, name), []) for name in sdk["models"]}
    for operation in sdk["operations"].values():
        path, method = operation["path"], operation["method"]
        model = next((it for end, it in REPLIES.items() if path.endswith(end)), None)
        has_body = model is not None and method != "DELETE"
        reply = reply_schema(sdk, model) if model and has_body else None
        spec.operations.append(
            Operation(
                method=method,
                path=path,
                query={name: name == "api-version" for name in operation["query"]},
                request=request_schema(schema, method, path),
                replies={str(status): reply for status in operation["statuses"]},
            )
        )
    return spec


def request_schema(schema: Json, method: str, path: str) -> Json | None:
    if path.endswith("/resetServicePrincipalProfile"):
        return reference("sent.ManagedClusterServicePrincipalProfile")
    resource = RESOURCES.get(path.split("/")[-2])
    if method != "PUT" or resource is None:
        return None
    properties = schema["resourceDefinitions"][resource]["properties"].items()
    return closed({k: convert(v) for k, v in properties if k not in IN_THE_URL}, ["properties"])


def convert(schema: Json) -> Json:
    """Closes each object, and takes away the choice of a template's expression."""
    if "oneOf" in schema:
        return convert(schema["oneOf"][0])
    if "$ref" in schema:
        return reference("sent." + schema["$ref"].rpartition("/")[2])
    if "items" in schema:
        return schema | {"items": convert(schema["items"])}
    if isinstance(schema.get("additionalProperties"), dict):
        return {"type": "object", "additionalProperties": convert(schema["additionalProperties"])}
    if schema.get("type") == "object":
        properties = {k: convert(v) for k, v in schema.get("properties", {}).items()}
        return closed(properties, schema.get("required", []))
    return schema


def reply_schema(sdk: Json, model: str) -> Json:
    if model.startswith("list["):
        return closed({"value": typed(sdk, model), "nextLink": {"type": "string"}}, ["value"])
    return reference(model)


def members(sdk: Json, name: str) -> Json:
    model = sdk["models"][name]
    inherited = {k: v for base in model["extends"] for k, v in members(sdk, base).items()}
    return inherited | {k: nullable(typed(sdk, v["type"])) for k, v in model["properties"].items()}


def typed(sdk: Json, text: str) -> Json:
    """The SDK's enums are open, so they are strings here."""
    if item := re.fullmatch(r"list\[(.*)\]", text):
        return {"type": "array", "items": typed(sdk, item[1])}
    if value := re.fullmatch(r"dict\[str, (.*)\]", text):
        return {"type": "object", "additionalProperties": typed(sdk, value[1])}
    return reference(text) if text in sdk["models"] else {"type": SCALARS.get(text, "string")}
