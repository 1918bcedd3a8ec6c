"""A lean HTTP client. A fuller one would cost as much as the answers that it times."""

import threading
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPResponse
from typing import Any

import orjson

from benchmarks.timing import check

# Servers close a connection that idles for some seconds.
IDLE = (BrokenPipeError, ConnectionResetError)


class Wire(threading.local):
    """Keeps one connection for each thread."""

    def __init__(self, port: int, root: str, token: str = "") -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=600)
        self.root, self.headers = root, {"Content-Type": "application/json"}
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def open(self, method: str, path: str, values: Any = None) -> HTTPResponse:
        def ask() -> HTTPResponse:
            body = None if values is None else orjson.dumps(values)
            self.connection.request(method, self.root + path, body, self.headers)
            return self.connection.getresponse()

        try:
            response = ask()
        except IDLE:
            self.connection.close()
            response = ask()
        if response.status >= 300:
            check(False, f"{method} {path}: {response.status} {response.read(300)!r}")
        return response

    def ask(self, method: str, path: str, values: Any = None) -> Any:
        return orjson.loads(self.open(method, path, values).read())

    def follow(self, method: str, path: str, values: Any = None) -> Iterator[dict[str, Any]]:
        """The data of each server-sent event."""
        with self.open(method, path, values) as response:
            for line in response:
                if line.startswith(b"data: {"):
                    yield orjson.loads(line[6:])
