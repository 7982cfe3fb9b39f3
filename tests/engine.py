"""A client of the protocol, as docs/protocol.md describes it."""

import contextlib
import io
import json
import struct
import subprocess

from PIL import Image


class Engine(subprocess.Popen):
    @classmethod
    @contextlib.contextmanager
    def running(cls, program, environment):
        """Starts an engine, and kills it afterwards if it does not exit."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with cls([program, "engine"], env=environment, **pipes) as engine:
            try:
                assert engine.wait_for("hello")["body"]["protocol"] == 1
                yield engine
                engine.stdin.close()
                engine.wait(60)
            finally:
                engine.kill()

    def send(self, kind, job=0, body=None, attachments=()):
        sizes = [len(attachment) for attachment in attachments]
        header = json.dumps(
            {"type": kind, "job": job, "body": body or {}, "sizes": sizes}, default=str
        ).encode()
        self.stdin.write(b"".join([struct.pack("<I", len(header)), header, *attachments]))
        self.stdin.flush()

    def wait_for(self, *kinds):
        while True:
            message = json.loads(self.stdout.read(*struct.unpack("<I", self.stdout.read(4))))
            message["attachments"] = [self.stdout.read(size) for size in message["sizes"]]
            if message["type"] in kinds:
                return message

    def outcome(self):
        return self.wait_for("done", "failed", "cancelled")

    def do(self, kind, settings=None, outcome="done", **more):
        """Runs one job to its end, and returns the last message."""
        self.send(kind, 1, {"settings": settings or {}} | more)
        message = self.outcome()
        assert message["type"] == outcome, message["body"]
        return message

    def generate(self, settings, *files):
        """Takes the paths of a picture and a mask. Returns the result and the settings used."""
        body = {"settings": {key.replace("_", "-"): value for key, value in settings.items()}}
        body |= dict(zip(("image", "mask"), files, strict=False))
        self.send("generate", 1, body, [path.read_bytes() for path in files])
        message = self.outcome()
        assert message["type"] == "done", message["body"]
        return Image.open(io.BytesIO(message["attachments"][0])), message["body"]["settings"]

    def picture(self, **settings):
        """The pixels of a small picture, made in two steps."""
        quick = {"prompt": "green hills", "steps": 2, "seed": 1, "size": "64x64"}
        png = self.do("generate", quick | settings)["attachments"][0]
        return Image.open(io.BytesIO(png)).tobytes()

    def status(self):
        self.send("status")
        return self.wait_for("status")["body"]

    def states(self):
        return {part["name"]: part["state"] for part in self.status()["components"]}
