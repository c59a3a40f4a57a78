"""Google's discovery format."""

import json
from collections.abc import Iterator
from pathlib import Path

from .model import Json, Operation, Spec, closed, reference


def load(file: Path, prefix: str) -> Spec:
    document = json.loads(file.read_text(encoding="utf-8"))
    spec = Spec(definitions={name: convert(s) for name, s in document["schemas"].items()})
    for method in methods(document):
        parameters = document["parameters"] | method.get("parameters", {})
        spec.operations.append(
            Operation(
                method=method["httpMethod"],
                path=f"{prefix}/{method.get('flatPath', method['path'])}",
                query={
                    name: parameter.get("required", False)
                    for name, parameter in parameters.items()
                    if parameter["location"] == "query"
                },
                request=convert(method["request"]) if "request" in method else None,
                replies={"200": convert(method["response"])},
            )
        )
    return spec


def methods(resource: Json) -> Iterator[Json]:
    yield from resource.get("methods", {}).values()
    for child in resource.get("resources", {}).values():
        yield from methods(child)


def convert(schema: Json) -> Json:
    if "$ref" in schema:
        return reference(schema["$ref"])
    if "enum" in schema:
        return {"enum": schema["enum"]}
    match schema["type"]:
        case "any":
            return {}
        case "array":
            return {"type": "array", "items": convert(schema["items"])}
        case "object" if "additionalProperties" in schema:
            values = convert(schema["additionalProperties"])
            return {"type": "object", "additionalProperties": values}
        case "object":
            return closed({k: convert(v) for k, v in schema.get("properties", {}).items()}, [])
        case "string" if schema.get("format") in ("int64", "uint64"):
            return {"type": "string", "pattern": r"^-?\d+$"}
        case scalar:
            return {"type": scalar}
