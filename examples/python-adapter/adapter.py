"""A trueup adapter in Python, written straight against the contract in `wit/v1`."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from componentize_py_types import Err, Ok, Result
from wit_world import exports
from wit_world.imports import host
from wit_world.imports import types as wit

Json = dict[str, Any]

# Read while the component is built. Once it runs, it has no files.
MANIFEST = Path(__file__).with_name("manifest.json").read_text()

# Each writable field, with its name in the API.
VENDOR_NAMES = {"name": "name", "node_count": "nodeCount", "labels": "labels", "tags": "tags"}
CLEARED: Json = {"labels": {}, "tags": []}


def request(method: wit.Method, path: str, body: Json | None = None) -> wit.Request:
    return wit.Request("api", method, path, [], [], None if body is None else json.dumps(body))


def pool_path(name: str) -> str:
    return f"pools/{quote(name, safe='')}"


def write(method: wit.Method, path: str, fields: Json) -> wit.Call:
    """The call that delivers these fields."""
    body = {VENDOR_NAMES[field]: value for field, value in fields.items()}
    repeatable = method != wit.Method.POST
    sent = request(method, path, body or None)
    return wit.Call(sent, list(fields), None, wit.Effect.IN_PLACE, repeatable)


def refusal(asked: wit.Request, response: wit.Response) -> wit.VendorError:
    line = f"{asked.method.name} {asked.path}"
    return wit.VendorError(line, response.status, response.body[:300], None)


def reading(asked: wit.Request, reply: Result[wit.Response, wit.FetchError]) -> wit.Reading:
    if isinstance(reply, Err):
        return wit.Reading_Failed(wit.Error_Fetch(reply.value))
    response = reply.value
    if response.status == 404:
        return wit.Reading_Gone()
    if response.status != 200:
        return wit.Reading_Failed(wit.Error_Vendor(refusal(asked, response)))
    raw = json.loads(response.body)
    value = {field: raw[name] for field, name in VENDOR_NAMES.items() if name in raw}
    value |= {"id": raw["name"], "nodes": raw["nodes"]}
    pool = wit.Object(raw["name"], None, json.dumps(value), wit.Health_Ready(), response.body)
    return wit.Reading_Found(pool)


def read_pools(names: list[str]) -> list[wit.Reading]:
    requests = [request(wit.Method.GET, pool_path(name)) for name in names]
    return list(map(reading, requests, host.fetch(requests)))


def new_value(change: wit.FieldChange) -> object:
    if isinstance(change.action, wit.FieldAction_Set):
        return json.loads(change.action.value)
    return CLEARED[change.path]


class Resources(exports.Resources):
    def describe(self) -> str:
        return MANIFEST

    def read(
        self, subject: wit.Subject, ids: list[str], options: wit.ReadOptions
    ) -> list[wit.Reading]:
        return read_pools(ids)

    def find(self, subject: wit.Subject, desired: str) -> list[str]:
        [found] = read_pools([json.loads(desired)["name"]])
        if isinstance(found, wit.Reading_Failed):
            raise Err(found.value)
        return [found.value.id] if isinstance(found, wit.Reading_Found) else []

    def parse_id(self, subject: wit.Subject, source: wit.IdSource) -> str:
        if isinstance(source, wit.IdSource_ImportId):
            return source.value
        return str(json.loads(source.value)["id"])

    def read_data(self, subject: wit.Subject, arguments: str) -> str:
        raise Err(wit.Error_Internal("there are no data sources"))

    def normalize(
        self, subject: wit.Subject, values: list[wit.Document]
    ) -> list[Result[str, wit.Error]]:
        return [Ok(document.value) for document in values]

    def upgrade(self, subject: wit.Subject, stored_version: int, value: str) -> str:
        return value

    def check(self, subject: wit.Subject, change: wit.Change) -> wit.Verdict:
        return wit.Verdict([], [], [])

    def translate(self, subject: wit.Subject, change: wit.Change) -> list[wit.Call]:
        if isinstance(change, wit.Change_Create):
            return [write(wit.Method.POST, "pools", json.loads(change.value.value))]
        path = pool_path(change.value.live.id)
        if isinstance(change, wit.Change_Update):
            fields = {field.path: new_value(field) for field in change.value.changes}
            return [write(wit.Method.PATCH, path, fields)]
        return [write(wit.Method.DELETE, path, {})]

    def follow(self, subject: wit.Subject, step: wit.Step) -> wit.Progress:
        if isinstance(step, wit.Step_Resumed):
            raise Err(wit.Error_Internal("there are no operations to poll"))
        response = step.value.response
        if response.status != 200:
            return wit.Progress(None, wit.Outcome_Failed(refusal(step.value.request, response)))
        return wit.Progress(json.loads(response.body)["name"], wit.Outcome_Done())

    def locate_nodes(self, subject: wit.Subject, pool: wit.Object) -> wit.NodeGroup:
        raise Err(wit.Error_Internal("its nodes are in no cluster"))
