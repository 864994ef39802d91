"""A loopback stand-in for a download site, which can be told to misbehave."""

import hashlib
import re
import socket
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote


def closed_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        with suppress(ConnectionError):
            (self.server.script.popleft() if self.server.script else serve())(self)

    def do_HEAD(self):
        content = self.server.files.get(self.path)
        size = content.stat().st_size if isinstance(content, Path) else len(content or b"")
        self.answer(404 if content is None else 200, length=size)

    def answer(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) if length is None else length))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def serve(drop_after=None, ignore_range=False):
    def respond(handler):
        content = handler.server.files.get(handler.path)
        if content is None:
            return handler.answer(404)
        content = content.read_bytes() if isinstance(content, Path) else content
        headers = {"ETag": f'"{hashlib.sha1(content).hexdigest()}"'}
        asked = re.fullmatch(r"bytes=(\d+)-", handler.headers.get("Range", ""))
        start = 0
        if asked and not ignore_range and handler.headers["If-Range"] == headers["ETag"]:
            start = int(asked[1])
            if start >= len(content):
                return handler.answer(416)
            headers["Content_Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        body = content[start:]
        return handler.answer(206 if start else 200, body[:drop_after], len(body), **headers)

    return respond


def answer(status, body=b"", **headers):
    return lambda handler: handler.answer(status, body, **headers)


class Server(ThreadingHTTPServer):
    """Serves `files` by path. Each entry of `script` answers one request first."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.files, self.script, self.requests = {}, deque(), []

    def add(self, path, content):
        self.files[path] = content
        return self.url + path

    def add_folder(self, folder):
        for path in Path(folder).iterdir():
            self.add(f"/{quote(path.name, safe='+')}", path.absolute())

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
