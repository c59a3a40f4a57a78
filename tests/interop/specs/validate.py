"""Compares one exchange with a spec."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import parse_qsl

from jsonschema import Draft202012Validator

from .model import Json, Operation, Spec


@dataclass(frozen=True, order=True)
class Finding:
    vendor: str
    # The method and the spec's path, or the path as sent when the spec has none.
    operation: str
    # What is wrong and where, such as `request unknown nodePool.colour` or `reply type size`.
    fault: str


def findings(spec: Spec, exchange: Json) -> Iterator[tuple[Finding, str]]:
    """Each way in which an exchange departs from the spec, with a detail to show."""
    method, path = exchange["method"], exchange["path"]
    operation = spec.find(method, path)
    if operation is None:
        yield Finding(exchange["vendor"], f"{method} {path}", "no operation"), ""
        return
    name = f"{method} {operation.path}"
    for fault, detail in request_faults(spec, operation, exchange):
        yield Finding(exchange["vendor"], name, f"request {fault}"), detail
    for fault, detail in reply_faults(spec, operation, exchange):
        yield Finding(exchange["vendor"], name, f"reply {fault}"), detail


def request_faults(spec: Spec, operation: Operation, exchange: Json) -> Iterator[tuple[str, str]]:
    sent = {name for name, _ in parse_qsl(exchange["query"], keep_blank_values=True)}
    for name in sent - operation.query.keys():
        yield f"unknown ?{name}", ""
    for name, required in operation.query.items():
        if required and name not in sent:
            yield f"required ?{name}", ""
    yield from body_faults(spec, operation.request, exchange["request_body"])


def reply_faults(spec: Spec, operation: Operation, exchange: Json) -> Iterator[tuple[str, str]]:
    status, body = exchange["status"], exchange["response_body"]
    if str(status) in operation.replies:
        yield from body_faults(spec, operation.replies[str(status)], body)
    elif 0 < status < 400:
        yield f"status {status}", f"the spec has {', '.join(operation.replies)}"
    # An injected fault may be a proxy's page or a dropped connection, which no vendor sent.
    elif "default" in operation.replies and (isinstance(body, dict) or not exchange["faulted"]):
        yield from body_faults(spec, operation.replies["default"], body)


def body_faults(spec: Spec, schema: Json | None, body: object) -> Iterator[tuple[str, str]]:
    if schema is None:
        if body not in (None, {}):
            yield "unknown body", "the spec has no body here"
        return
    validator = Draft202012Validator(schema | {"$defs": spec.definitions})
    for error in validator.iter_errors(body):
        place = [part for part in error.absolute_path if isinstance(part, str)]
        value, rules = error.instance, error.schema
        names: set[str] = set()
        if isinstance(value, dict) and isinstance(rules, dict):
            if error.validator == "additionalProperties":
                kind, names = "unknown", value.keys() - rules["properties"].keys()
            elif error.validator == "required":
                kind, names = "required", set(rules["required"]) - value.keys()
        for name in names:
            yield f"{kind} {'.'.join([*place, name])}", ""
        if not names:
            kind = "null" if value is None else str(error.validator)
            yield f"{kind} {'.'.join(place)}", error.message[:200]
