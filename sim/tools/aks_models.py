"""Prints the simulator's table of the fields that AKS's requests may hold.

Usage: python3 sim/tools/aks_models.py aks.sdk-model.json > sim/src/azure/models.txt
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

ROOTS = ["ManagedCluster", "AgentPool", "MaintenanceConfiguration"]
SCALARS = {"int": "integer", "float": "number", "bool": "boolean"}


def field_type(spec: dict[str, Any], text: str) -> str:
    """A model's name, a scalar, `[item]`, `{value}` for a map, or `A|B|` for an enum."""
    if item := re.fullmatch(r"list\[(.*)\]", text):
        return f"[{field_type(spec, item[1])}]"
    if value := re.fullmatch(r"dict\[str, (.*)\]", text):
        return f"{{{field_type(spec, value[1])}}}"
    if enum := re.fullmatch(r"Union\[str, (.*)\]", text):
        return "".join(f"{name}|" for name in spec["enums"][enum[1]])
    return text if text in spec["models"] else SCALARS.get(text, "string")


def fields(spec: dict[str, Any], name: str) -> dict[str, str]:
    """With those that the model inherits. A read-only field has the type `-`."""
    model = spec["models"][name]
    found: dict[str, str] = {}
    for base in model["extends"]:
        found |= fields(spec, base)
    for key, field in model["properties"].items():
        found[key] = "-" if field.get("readOnly") else field_type(spec, field["type"])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path, help="the models of azure-mgmt-containerservice")
    spec = json.loads(parser.parse_args().spec.read_text(encoding="utf-8"))
    table: dict[str, dict[str, str]] = {}
    pending = list(ROOTS)
    while pending:
        name = pending.pop()
        if name in spec["models"] and name not in table:
            table[name] = fields(spec, name)
            pending.extend(kind.strip("[]{}") for kind in table[name].values())
    print(f"# Made by sim/tools/aks_models.py from API version {spec['apiVersion']}.")
    for name, members in sorted(table.items()):
        print(name, *(f"{key}:{kind}" for key, kind in sorted(members.items())))


if __name__ == "__main__":
    main()
