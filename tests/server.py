"""A local HTTP server that can misbehave."""

import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Page:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    #: For each GET in turn: after how many bytes to hang up.
    cuts: list = field(default_factory=list)
    #: For each GET in turn: a status to answer with instead.
    failures: list = field(default_factory=list)
    ranges: bool = True
    chunked: bool = False
    delay: float = 0
    #: What the body and the headers become after the first GET.
    next_body: bytes | None = None
    next_headers: dict | None = None
    #: The status that HEAD gets instead; 0 hangs up.
    head: int | None = None
    #: Of a 206: the most bytes in it, whether it states the whole size, the headers that it omits,
    #: and how far from the wanted byte it starts.
    most: int | None = None
    states_size: bool = True
    omits: tuple = ()
    shift: int = 0
    heeds_conditions: bool = True


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        page = self.server.pages.get(self.path.partition("?")[0], Page(status=404))
        status = page.status if page.head is None else page.head
        if status:
            self._start(status, {**page.headers, "Content-Length": len(page.body)})
        self.close_connection = True

    def do_GET(self):
        page = self.server.pages.get(self.path.partition("?")[0], Page(status=404))
        self.server.requests.append(wanted := self.headers.get("Range"))
        condition = self.headers.get("If-Match") or self.headers.get("If-Unmodified-Since")
        self.server.conditions.append(condition)
        time.sleep(page.delay)
        status, headers, body = page.status, dict(page.headers), page.body
        page.body, page.headers = page.next_body or body, page.next_headers or page.headers
        holds = condition in (None, headers.get("ETag"), headers.get("Last-Modified"))
        if page.failures:
            status, body = page.failures.pop(0), b""
        elif page.heeds_conditions and not holds:
            status, body = 412, b""
        elif page.ranges and wanted:
            start = int(wanted.removeprefix("bytes=").rstrip("-")) + page.shift
            size, body = len(body), body[start:][: page.most]
            span = f"{start}-{start + len(body) - 1}" if body else "*"
            headers = {name: value for name, value in headers.items() if name not in page.omits}
            headers["Content-Range"] = (
                f"bytes {span}/{size if page.states_size or not body else '*'}"
            )
            status = 206 if body else 416
        if page.chunked:
            headers["Transfer-Encoding"] = "chunked"
            body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
        else:
            headers["Content-Length"] = len(body)
        self._start(status, headers)
        self.wfile.write(body[: page.cuts.pop(0)] if page.cuts else body)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        #: `requests` and `conditions` hold the `Range` and the precondition of each GET.
        self.pages, self.requests, self.conditions = {}, [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that hangs up is part of the tests."""

    def serve(self, path, body=b"", **behaviour):
        self.pages[path] = Page(body, **behaviour)
        return f"http://127.0.0.1:{self.server_port}{path}"
