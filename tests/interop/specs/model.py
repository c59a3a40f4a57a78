"""One form for every vendor's spec."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

Json = dict[str, Any]


@dataclass
class Operation:
    method: str
    # With `{name}` for each variable part.
    path: str
    # Each query parameter, and whether it is required.
    query: dict[str, bool]
    # None when it takes no body.
    request: Json | None
    # By status, or "default". None is an empty reply.
    replies: dict[str, Json | None]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        literals = re.split(r"\{[^}]*\}", self.path)
        return re.compile("[^/]+".join(map(re.escape, literals)))


@dataclass
class Spec:
    operations: list[Operation] = field(default_factory=list)
    # What `reference` points at.
    definitions: Json = field(default_factory=dict)

    def find(self, method: str, path: str) -> Operation | None:
        """The operation that a request is for. `/k8s/versions` beats `/k8s/{id}`."""
        matches = (o for o in self.operations if o.method == method and o.pattern.fullmatch(path))
        return max(matches, key=lambda o: len(re.sub(r"\{[^}]*\}", "", o.path)), default=None)


def reference(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def closed(properties: Json, required: list[str]) -> Json:
    """An object with these members and no others."""
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def nullable(schema: Json) -> Json:
    # Unlike `anyOf`, this reports a fault at its own place inside the value.
    return {"if": {"type": "null"}, "else": schema}
