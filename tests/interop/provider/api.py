"""Requests to the simulator, and waiting for it."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

PATIENCE_SECONDS = 120

Json = dict[str, Any]


class ProviderError(Exception):
    """Becomes an error diagnostic."""


@dataclass
class Api:
    """One provider configuration's access to its vendor."""

    base: str
    # Takes the method, the URL and the body.
    headers: Callable[[str, str, str], dict[str, str]]
    # The values of attributes that a resource leaves to the provider, such as its region.
    defaults: Json = field(default_factory=dict)
    stopped: threading.Event = field(default_factory=threading.Event)

    def get(self, path: str) -> Any:
        """None if there is no such object."""
        status, reply = self._exchange("GET", path, None)
        if status not in (200, 404):
            raise ProviderError(f"GET {path} was answered with {status}: {reply}")
        return json.loads(reply) if status == 200 else None

    def write(self, method: str, path: str, body: Json | None = None) -> Any:
        """Sends the request again for as long as the vendor says that it is busy."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            status, reply = self._exchange(method, path, body)
            if status < 300 or (method, status) == ("DELETE", 404):
                return json.loads(reply or "null")
            if not any(text in reply for text in ("transient_state", "retry later", "VDC-14-1832")):
                raise ProviderError(f"{method} {path} was answered with {status}: {reply}")
            self._pause(deadline)

    def wait(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_done():
            self._pause(deadline)

    def _pause(self, deadline: float) -> None:
        if self.stopped.wait(0.02):
            raise ProviderError("stopped while waiting for the cloud")
        if time.monotonic() > deadline:
            raise ProviderError("gave up waiting for the cloud")

    def _exchange(self, method: str, path: str, body: Json | None) -> tuple[int, str]:
        url = urlsplit(self.base + path)
        if url.scheme != "http" or url.hostname != "127.0.0.1":
            raise ProviderError(f"{self.base!r} is not the address of a simulator")
        text = "" if body is None else json.dumps(body)
        headers = {"Content-Type": "application/json"} | self.headers(method, url.geturl(), text)
        connection = HTTPConnection(url.netloc)
        try:
            target = url._replace(scheme="", netloc="").geturl()
            connection.request(method, target, text, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        except (OSError, HTTPException) as error:
            raise ProviderError(f"{method} {path} failed: {error}") from error
        finally:
            connection.close()


def present(**members: object) -> Json:
    """A request's body, without the members that have no value."""
    return {name: value for name, value in members.items() if value is not None}
