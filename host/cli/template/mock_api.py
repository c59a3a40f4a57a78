"""A stand-in for the vendor's API, on loopback. Usage: mock_api.py PORT

POST /clusters creates a cluster with one pool, and POST /clusters/NAME/pools another pool. GET,
PATCH and DELETE on an object's own path do the rest. Any bearer token will do.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

Json = dict[str, Any]
Reply = tuple[int, Json]

# By path.
OBJECTS: dict[str, Json] = {}
# The reply to each create so far, by its requestId.
CREATES: dict[str, Reply] = {}

# No Kubernetes is behind this address. The conformance kit brings its own.
KUBECONFIG = {
    "clusters": [{"name": "mock", "cluster": {"server": f"http://127.0.0.1:{sys.argv[1]}"}}],
    "contexts": [{"name": "mock", "context": {"cluster": "mock"}}],
}


def answer(method: str, path: str, body: Json) -> Reply:
    parent, _, last = path.rpartition("/")
    if method == "POST" and (path == "/clusters" or (last == "pools" and parent in OBJECTS)):
        request_id = body.pop("requestId")
        if request_id not in CREATES:
            CREATES[request_id] = create(path, body)
        return CREATES[request_id]
    if last == "kubeconfig" and parent in OBJECTS:
        return 200, {"kubeconfig": json.dumps(KUBECONFIG)}
    if path not in OBJECTS:
        return 404, {"message": f"there is no such {'pool' if '/pools' in path else 'cluster'}"}
    if method == "PATCH":
        if unknown := body.keys() - {"nodeCount", "labels", "tags"}:
            return 400, {"message": f"these cannot be changed: {sorted(unknown)}"}
        return store(path, OBJECTS[path] | body)
    return delete(path) if method == "DELETE" else (200, OBJECTS[path])


def create(collection: str, body: Json) -> Reply:
    name = body.get("name", "")
    path = f"{collection}/{name}"
    if not re.fullmatch("[a-z0-9]{1,12}", name) or path in OBJECTS:
        return 400, {"message": "it needs a name of its own, of at most 12 letters and digits"}
    if collection != "/clusters":
        return store(path, {"nodeCount": 1} | body)
    status, refusal = create(f"{path}/pools", body.pop("nodePool") | {"system": True})
    return store(path, body) if status == 200 else (status, refusal)


def store(path: str, fields: Json) -> Reply:
    fields |= {"id": "/".join(path.split("/")[2::2]), "status": "running"}
    if "nodeCount" in fields:
        fields["nodes"] = [f"{fields['name']}-{n}" for n in range(fields["nodeCount"])]
    else:
        # Like many real APIs, it does not keep the order of tags.
        fields["tags"] = sorted(fields.get("tags", []))
    OBJECTS[path] = fields
    return 200, fields


def delete(path: str) -> Reply:
    siblings = path.rpartition("/")[0] + "/"
    system = [key for key, it in OBJECTS.items() if key.startswith(siblings) and it.get("system")]
    if system == [path]:
        return 409, {"message": "a cluster must have a system pool"}
    for key in [key for key in OBJECTS if key.startswith(f"{path}/")]:
        del OBJECTS[key]
    return 200, OBJECTS.pop(path)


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
