"""A hub on this machine, with a CDN for its large files and a mirror, each on a port of its own."""

import hashlib
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0ffee" * 6 + "c0ff"


@dataclass
class Hub:
    files: dict
    commit: str = COMMIT
    # The files of earlier commits.
    history: dict = field(default_factory=dict)
    # The CDN plays one of these for each request.
    faults: list = field(default_factory=list)
    # The hub gives one of these, a status and headers, for each request.
    refusals: list = field(default_factory=list)
    # These are "no length on HEAD", "zero length on HEAD", "no length", "storage on the same host"
    # and "only main".
    quirks: set = field(default_factory=set)
    requests: list = field(default_factory=list)
    urls: dict = field(default_factory=dict)
    # The path and the range of the latest request, if its answer was dropped.
    dropped: tuple | None = None

    @property
    def url(self):
        return self.urls["hub"]

    def push(self, changes):
        """Makes a new commit, in which a file that is None is deleted."""
        self.history[self.commit] = self.files
        self.files = {name: data for name, data in (self.files | changes).items() if data}
        self.commit = hashlib.sha1(self.commit.encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in ({"Content-Length": 0} | headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub, role = self.server.hub, self.server.role
        # Qt sends a request again by itself if the connection closes before it has begun to read,
        # and then abandons it. Whether it does is a race, so that request is not counted.
        dropped, hub.dropped = hub.dropped, None
        if dropped == (self.path, self.headers["Range"]):
            return None
        hub.requests.append((role == "cdn", self.command, self.path, self.headers))
        if role == "mirror":
            return self.answer(308, {"Location": hub.url + self.path})
        if self.path.startswith("/storage/"):
            _, _, commit, name = self.path.split("/", 3)
            data = hub.history.get(commit, hub.files)[name]
            return self.send_file(data, {"ETag": '"the-stores-own-tag"'})
        if hub.refusals:
            return self.answer(*hub.refusals.pop(0))
        owner, model, _, revision, name = self.path[1:].split("/", 4)
        if model == "renamed":
            return self.answer(307, {"Location": self.path.replace("renamed", "model", 1)})
        if model == "gated" and self.headers["Authorization"] != "Bearer secret":
            return self.answer(401, {"X-Error-Code": "GatedRepo"})
        if model == "refused":
            return self.answer(403, {})
        if owner != "test":
            return self.answer(401, {"X-Error-Code": "RepoNotFound"})
        return self.resolve(revision, name)

    def resolve(self, revision, name):
        hub = self.server.hub
        commit = hub.commit if revision == "main" or "only main" in hub.quirks else revision
        files = hub.files if commit == hub.commit else hub.history.get(commit)
        if files is None:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        if name not in files:
            return self.answer(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        data = files[name]
        if not name.endswith(".safetensors"):
            git_hash = hashlib.sha1 if len(commit) == 40 else hashlib.sha256
            digest = git_hash(b"blob %d\0" % len(data) + data).hexdigest()
            return self.send_file(data, {"ETag": f'"{digest}"', "X-Repo-Commit": commit})
        host = "" if "storage on the same host" in hub.quirks else hub.urls["cdn"]
        headers = {
            "Location": f"{host}/storage/{commit}/{name}",
            "X-Linked-ETag": f'"{hashlib.sha256(data).hexdigest()}"',
            "X-Linked-Size": self.length(data) or None,
            "X-Repo-Commit": commit,
        }
        return self.answer(302, headers)

    def length(self, data):
        quirks = self.server.hub.quirks
        if self.command == "HEAD" and "zero length on HEAD" in quirks:
            return 0
        if "no length" in quirks or (self.command == "HEAD" and "no length on HEAD" in quirks):
            return None
        return len(data)

    def send_file(self, data, headers):
        hub = self.server.hub
        fault = hub.faults.pop(0) if hub.faults and self.server.role == "cdn" else None
        if isinstance(fault, int | tuple):
            self.answer(*(fault if isinstance(fault, tuple) else (fault, {})))
            return
        if fault == "drop":
            hub.dropped = self.path, self.headers["Range"]
        if fault == "slow":
            time.sleep(1)
        ranged = "Range" in self.headers and fault != "ignore range"
        data = data[int(self.headers["Range"][6:-1]) if ranged else 0 :]
        status = (206 if data else 416) if ranged else 200
        self.answer(status, headers | {"Content-Length": self.length(data)})
        if self.command == "GET":
            self.wfile.write(
                {"drop": data[: len(data) // 2], "corrupt": data[::-1]}.get(fault, data)
            )


@contextmanager
def serving(files):
    hub = Hub(files)
    servers = {
        role: ThreadingHTTPServer(("127.0.0.1", 0), Handler) for role in ("hub", "cdn", "mirror")
    }
    for role, server in servers.items():
        server.hub, server.role = hub, role
        hub.urls[role] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield hub
    for server in servers.values():
        server.shutdown()
        server.server_close()
