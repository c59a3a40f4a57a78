"""A stand-in for the vendor's API, on loopback. Usage: mock_api.py PORT

POST /pools creates a pool; GET, PATCH and DELETE /pools/NAME do the rest. Any bearer token will do.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

Json = dict[str, Any]

UPDATABLE = {"nodeCount", "labels", "tags"}
POOLS: dict[str, Json] = {}


def answer(method: str, path: str, body: Json) -> tuple[int, Json]:
    if (method, path) == ("POST", "/pools"):
        name = body.pop("name", "")
        if not name or name in POOLS:
            return 409, {"message": "a pool needs a name of its own"}
        return store({"name": name, "nodeCount": 1}, body)
    pool = POOLS.get(path.removeprefix("/pools/"))
    if pool is None:
        return 404, {"message": "there is no such pool"}
    if method == "PATCH":
        return store(pool, body)
    if method == "DELETE":
        del POOLS[pool["name"]]
    return 200, pool


def store(pool: Json, changes: Json) -> tuple[int, Json]:
    if unknown := changes.keys() - UPDATABLE:
        return 400, {"message": f"unknown fields: {sorted(unknown)}"}
    pool.update(changes)
    # Like many real APIs, it does not keep the order of tags.
    pool["tags"] = sorted(pool.get("tags", []))
    pool["nodes"] = [f"{pool['name']}-{n}" for n in range(pool["nodeCount"])]
    POOLS[pool["name"]] = pool
    return 200, pool


class Handler(BaseHTTPRequestHandler):
    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization", "").startswith("Bearer "):
            status, reply = answer(self.command, self.path, json.loads(body or "{}"))
        else:
            status, reply = 401, {"message": "there is no token"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = serve

    def log_message(self, format: str, *args: object) -> None:
        """Stays quiet: `trueup --audit-log FILE` shows the requests."""


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
