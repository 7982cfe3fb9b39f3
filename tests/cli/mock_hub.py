"""A hub on this machine, which sends its large files to a CDN on another port."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

COMMIT = "c0ffee" * 6 + "c0ff"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in ({"Content-Length": 0} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub = self.server.hub
        on_cdn = self.server is hub.cdn
        hub.requests.append((on_cdn, self.command, self.path, self.headers))
        if on_cdn:
            return self.send_file(self.path[1:], {})
        owner, model, _, _, name = self.path[1:].split("/", 4)
        if model == "renamed":
            return self.answer(307, {"Location": self.path.replace("renamed", "model", 1)})
        if model == "gated" and self.headers["Authorization"] != "Bearer secret":
            return self.answer(401, {"X-Error-Code": "GatedRepo"})
        if model == "refused":
            return self.answer(403, {})
        if owner != "test":
            return self.answer(401, {"X-Error-Code": "RepoNotFound"})
        if name not in hub.files:
            return self.answer(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT})
        data = hub.files[name]
        if not name.endswith(".safetensors"):
            digest = hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
            return self.send_file(name, {"ETag": f'"{digest}"', "X-Repo-Commit": COMMIT})
        headers = {
            "Location": f"http://127.0.0.1:{hub.cdn.server_port}/{name}",
            "X-Linked-ETag": f'"{hashlib.sha256(data).hexdigest()}"',
            "X-Linked-Size": len(data),
            "X-Repo-Commit": COMMIT,
        }
        return self.answer(302, headers)

    def send_file(self, name, headers):
        """The CDN plays the hub's `faults`, one for each request."""
        hub = self.server.hub
        fault = hub.faults.pop(0) if hub.faults and self.server is hub.cdn else None
        if isinstance(fault, int):
            self.answer(fault, {})
            return
        ranged = "Range" in self.headers and fault != "ignore range"
        start = int(self.headers["Range"][6:-1]) if ranged else 0
        data = hub.files[name][start:]
        self.answer(206 if ranged else 200, headers | {"Content-Length": len(data)})
        if self.command == "GET":
            self.wfile.write(
                {"drop": data[: len(data) // 2], "corrupt": data[::-1]}.get(fault, data)
            )


@contextmanager
def serving(files):
    hub = SimpleNamespace(files=files, faults=[], requests=[])
    main, hub.cdn = servers = [ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
    hub.url = f"http://127.0.0.1:{main.server_port}"
    for server in servers:
        server.hub = hub
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield hub
    for server in servers:
        server.shutdown()
        server.server_close()
