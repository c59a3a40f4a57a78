"""Prints the simulator's table of GKE message fields.

Usage: python3 sim/tools/gke_messages.py container.v1.json > sim/src/google/messages.txt
"""

import argparse
import json
from pathlib import Path
from typing import Any

FORMATS = {"int32": "int32", "int64": "int64", "google-duration": "duration"}


def field_type(field: dict[str, Any]) -> str:
    """A message's name, a scalar, `[item]`, `{value}` for a map, or `A|B|` for an enum."""
    if "$ref" in field:
        return str(field["$ref"])
    if "enum" in field:
        return "".join(f"{name}|" for name in field["enum"])
    if field["type"] == "array":
        return f"[{field_type(field['items'])}]"
    if field["type"] == "object":
        return f"{{{field_type(field['additionalProperties'])}}}"
    return FORMATS.get(field.get("format", ""), str(field["type"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path, help="the container v1 discovery document")
    spec = json.loads(parser.parse_args().spec.read_text(encoding="utf-8"))
    print(f"# Made by sim/tools/gke_messages.py from revision {spec['revision']}.")
    for name, message in sorted(spec["schemas"].items()):
        fields = sorted(message.get("properties", {}).items())
        print(name, *(f"{key}:{field_type(field)}" for key, field in fields))


if __name__ == "__main__":
    main()
