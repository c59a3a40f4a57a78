"""Serves moto on a free loopback port, and prints its URL. Two of moto's gaps are closed here."""

import json
import logging
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from moto.eks import models
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

MOTO = DomainDispatcherApplication(create_backend_app)


def application(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
    # moto makes each update at once, and has no DescribeUpdate.
    if update := re.fullmatch(r"/clusters/[^/]+/updates/([^/]+)", request["PATH_INFO"]):
        respond("200 OK", [("Content-Type", "application/json")])
        return [json.dumps({"update": {"id": update[1], "status": "Successful"}}).encode()]
    reply: Iterable[bytes] = MOTO(request, respond)
    return reply


def main() -> None:
    # moto gives every group an SSH key that nobody asked for.
    models.DEFAULT_REMOTE_ACCESS = None
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    print(f"http://127.0.0.1:{server.port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
