"""OVHcloud's own schema format."""

import json
import re
from pathlib import Path

from .model import Json, Operation, Spec, closed, nullable, reference

SCALARS: dict[str, Json] = {
    "boolean": {"type": "boolean"},
    "long": {"type": "integer"},
    "double": {"type": "number"},
    "uuid": {"type": "string", "pattern": r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"},
    "duration": {"type": "string", "pattern": r"^P"},
    "datetime": {"type": "string", "pattern": r"^\d{4}-\d\d-\d\dT"},
    **{
        name: {"type": "string"}
        for name in ("string", "text", "password", "ip", "ipBlock", "ipv4", "ipv4Block")
    },
}


def load(files: list[Path], prefix: str) -> Spec:
    spec = Spec()
    for file in files:
        document = json.loads(file.read_text(encoding="utf-8"))
        spec.definitions |= {name: model(m) for name, m in document["models"].items()}
        for api in document["apis"]:
            spec.operations += [operation(prefix + api["path"], o) for o in api["operations"]]
    return spec


def operation(path: str, source: Json) -> Operation:
    parameters = source["parameters"]
    body = [p for p in parameters if p["paramType"] == "body"]
    request = None
    if body and not body[0].get("name"):
        request = convert(body[0]["fullType"])
    elif body:
        request = members({p["name"]: p for p in body})
    reply = source["responseType"]
    return Operation(
        method=source["httpMethod"],
        path=path,
        query={p["name"]: p["required"] for p in parameters if p["paramType"] == "query"},
        request=request,
        replies={"200": None if reply == "void" else convert(reply)},
    )


def model(source: Json) -> Json:
    return {"enum": source["enum"]} if "enum" in source else members(source.get("properties", {}))


def members(properties: Json) -> Json:
    def member(source: Json) -> Json:
        schema = convert(source["fullType"])
        return nullable(schema) if source.get("canBeNull") else schema

    required = [name for name, source in properties.items() if source.get("required")]
    return closed({name: member(source) for name, source in properties.items()}, required)


def convert(name: str) -> Json:
    if entry := re.fullmatch(r"map\[\w+\](.+)", name):
        return {"type": "object", "additionalProperties": convert(entry[1])}
    if name.endswith("[]"):
        return {"type": "array", "items": convert(name.removesuffix("[]"))}
    return SCALARS.get(name) or reference(name)
