"""The vendor of the third-party adapter in `tests/formats`. The bug: new tags are not sent."""

import os
from typing import ClassVar

from .api import Api, Json, present
from .resource import Remote, Vendor
from .schema import STRINGS, Fields, optional, output, required


def connect(_: Json) -> Api:
    headers = {"Authorization": f"Bearer {os.environ.get('ACME_API_TOKEN')}"}
    return Api(os.environ.get("ACME_URL", ""), lambda *_: headers)


class Pool(Remote):
    fields: ClassVar[Fields] = {
        "id": output(),
        "name": required(replaces=True),
        "size": required("number"),
        "tags": optional(STRINGS),
    }

    def path(self, state: Json) -> str:
        return f"/pools/{state['id']}"

    def create(self, api: Api, planned: Json) -> str:
        body = present(name=planned["name"], size=planned["size"], tags=planned["tags"])
        return str(api.write("POST", "/pools", body)["name"])

    def parse(self, api: Api, state: Json, reply: Json) -> Json:
        return {name: reply[name] for name in ("name", "size", "tags")}

    def is_at_rest(self, reply: Json) -> bool:
        return True

    def update(self, api: Api, prior: Json, planned: Json) -> None:
        api.write("PATCH", self.path(prior), {"size": planned["size"]})


VENDOR = Vendor(arguments={}, connect=connect, resources={"acme_pool": Pool()})
