"""A web service that accepts every JSON request and keeps it, to show what a call has done."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


@dataclass
class Backend:
    address: str = ""
    """Its host and port, on loopback."""
    requests: list[dict[str, Any]] = field(default_factory=list)
    """The `path` and `body` of each POST."""


@contextmanager
def recording_backend() -> Iterator[Backend]:
    backend = Backend()

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            backend.requests.append({"path": self.path, "body": body})
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_: Any) -> None:
            """The default would print each request into the call's transcript."""

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        backend.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield backend
        finally:
            server.shutdown()
