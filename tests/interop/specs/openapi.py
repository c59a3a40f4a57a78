"""OpenAPI 3, as Scaleway and IONOS write it."""

from pathlib import Path

import yaml

from .model import Json, Operation, Spec, closed, nullable, reference

KEPT = ("type", "enum", "minimum", "maximum", "minLength", "maxLength", "pattern")


def load(files: list[Path], prefix: str) -> Spec:
    spec = Spec()
    for file in files:
        document = yaml.load(file.read_text(encoding="utf-8"), yaml.CSafeLoader)
        schemas = document["components"]["schemas"]
        spec.definitions |= {name: convert(schema, schemas) for name, schema in schemas.items()}
        for path, item in document["paths"].items():
            spec.operations += [
                operation(method, prefix + path, item[method], schemas)
                for method in ("get", "post", "put", "patch", "delete")
                if method in item
            ]
    return spec


def operation(method: str, path: str, source: Json, schemas: Json) -> Operation:
    def content(holder: Json) -> Json | None:
        media = holder.get("content", {})
        schema = media.get("application/json", next(iter(media.values()), {})).get("schema")
        return None if schema is None else convert(schema, schemas)

    parameters = source.get("parameters", [])
    return Operation(
        method=method.upper(),
        path=path,
        query={p["name"]: p.get("required", False) for p in parameters if p["in"] == "query"},
        request=content(source.get("requestBody", {})),
        replies={str(status): content(reply) for status, reply in source["responses"].items()},
    )


def flatten(schema: Json, schemas: Json) -> Json:
    """Merges the parts of an `allOf`, which could not each be closed."""
    if "$ref" in schema:
        return flatten(schemas[schema["$ref"].rsplit("/", 1)[1]], schemas)
    merged = {key: value for key, value in schema.items() if key != "allOf"}
    for part in (flatten(part, schemas) for part in schema.get("allOf", [])):
        properties = part.get("properties", {}) | merged.get("properties", {})
        required = part.get("required", []) + merged.get("required", [])
        merged = part | merged | {"properties": properties, "required": required}
    return merged


def convert(schema: Json, schemas: Json) -> Json:
    if "$ref" in schema:
        return reference(schema["$ref"].rsplit("/", 1)[1])
    schema = flatten(schema, schemas)
    result = {key: schema[key] for key in KEPT if key in schema}
    members = {k: convert(v, schemas) for k, v in schema.get("properties", {}).items()}
    values = schema.get("additionalProperties")
    if "items" in schema:
        result["items"] = convert(schema["items"], schemas)
    if isinstance(values, dict):
        result["additionalProperties"] = convert(values, schemas)
    elif values or any(name.startswith("<") for name in members):
        # Scaleway writes a map as an object with one member, named like `<key>`.
        result["additionalProperties"] = next(iter(members.values()), True)
    elif members:
        result |= closed(members, schema.get("required", []))
    return nullable(result) if schema.get("nullable") else result
