"""The service models of botocore, for services that speak JSON over REST."""

import json
from pathlib import Path

from .model import Json, Operation, Spec, closed, reference

SCALARS = {"timestamp": "number", "double": "number", "float": "number", "long": "integer"}
BOUNDS = {
    "string": ("minLength", "maxLength"),
    "integer": ("minimum", "maximum"),
    "list": ("minItems", "maxItems"),
}


def load(file: Path, prefix: str) -> Spec:
    document = json.loads(file.read_text(encoding="utf-8"))
    shapes = document["shapes"]
    spec = Spec(definitions={name: convert(shape) for name, shape in shapes.items()})
    errors = [shape for shape in shapes.values() if shape.get("exception")]
    error = closed({name: {} for it in errors for name in it["members"]}, ["message"])
    for operation in document["operations"].values():
        request = shapes[operation["input"]["shape"]]
        members = request["members"]
        has_body = any("location" not in member for member in members.values())
        spec.operations.append(
            Operation(
                method=operation["http"]["method"],
                path=prefix + operation["http"]["requestUri"],
                query={
                    member["locationName"]: name in request.get("required", [])
                    for name, member in members.items()
                    if member.get("location") == "querystring"
                },
                request=reference(operation["input"]["shape"]) if has_body else None,
                replies={"200": reference(operation["output"]["shape"]), "default": error},
            )
        )
    return spec


def convert(shape: Json) -> Json:
    kind = shape["type"]
    names = zip(BOUNDS.get(kind, ()), ("min", "max"), strict=False)
    bounds = {ours: shape[theirs] for ours, theirs in names if theirs in shape}
    if "enum" in shape:
        return {"enum": shape["enum"]}
    match kind:
        case "structure":
            body = {name: it for name, it in shape["members"].items() if "location" not in it}
            required = [name for name in shape.get("required", []) if name in body]
            return closed({name: reference(it["shape"]) for name, it in body.items()}, required)
        case "list":
            return {"type": "array", "items": reference(shape["member"]["shape"])} | bounds
        case "map":
            # The model wants at least one tag, but EKS's own replies hold empty maps.
            return {
                "type": "object",
                "propertyNames": reference(shape["key"]["shape"]),
                "additionalProperties": reference(shape["value"]["shape"]),
            }
        case _:
            return {"type": SCALARS.get(kind, kind)} | bounds
