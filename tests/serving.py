"""Runs `overpaint serve` on the loopback address, for tests and for its benchmark."""

import base64
import io
import subprocess
import time
from contextlib import contextmanager

import requests
from PIL import Image
from places import OVERPAINT

QUICK = {"prompt": "green hills", "width": 64, "height": 64, "steps": 2, "seed": 1}
ENDLESS = QUICK | {"width": 256, "height": 256, "steps": 999, "n_iter": 50}


def encoded(image, kind="PNG"):
    file = io.BytesIO()
    image.save(file, kind)
    return base64.b64encode(file.getvalue()).decode()


def decoded(text):
    return Image.open(io.BytesIO(base64.b64decode(text, validate=True)))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


class Server:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().removeprefix("Serving on ").strip()
        self.port = int(self.url.rpartition(":")[2])

    def call(self, method, path, status=200, **options):
        """A path without a slash is one of A1111's."""
        url = self.url + (path if path.startswith("/") else f"/sdapi/v1/{path}")
        with requests.Session() as session:
            session.trust_env = False
            response = session.request(method, url, timeout=120, **options)
        assert response.status_code == status, response.text[:500]
        return response.json()

    def get(self, path, status=200, **options):
        return self.call("GET", path, status, **options)

    def post(self, path, body=None, status=200, **options):
        return self.call("POST", path, status, json=body, **options)

    def is_busy(self):
        return self.get("progress?skip_current_image=true")["state"]["job_count"] > 0


@contextmanager
def serving(environment, *arguments):
    command = [OVERPAINT, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.kill()
