"""The protocol, spoken as docs/protocol.md describes it."""

import io
import json
import struct
import subprocess

import pytest
from PIL import Image
from places import OVERPAINT, SKETCH


class Engine(subprocess.Popen):
    def send(self, kind, job=0, body=None, attachments=()):
        sizes = [len(attachment) for attachment in attachments]
        header = json.dumps({"type": kind, "job": job, "body": body or {}, "sizes": sizes}).encode()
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


@pytest.fixture
def engine(environment):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with Engine([OVERPAINT, "engine"], env=environment, **pipes) as running:
        assert running.wait_for("hello")["body"]["protocol"] == 1
        yield running


def test_a_picture_travels_as_bytes_and_a_failure_ends_only_its_job(engine):
    engine.send("generate", 1, {"settings": {"steps": -1}})
    engine.send("dance", 2)
    engine.send("generate", 3, {"settings": {"steps": 2}}, [SKETCH.read_bytes()])
    outcomes = [engine.outcome() for _ in range(3)]
    assert [(m["job"], m["type"]) for m in outcomes] == [(1, "failed"), (2, "failed"), (3, "done")]
    assert (
        "Denoising strength"
        in Image.open(io.BytesIO(outcomes[2]["attachments"][0])).info["parameters"]
    )


def test_status_heartbeats_and_cancel_work_during_a_job(engine):
    for job in (1, 2):
        engine.send("generate", job, {"settings": {"steps": 1000, "size": "512x512"}})
    engine.wait_for("preview")
    engine.wait_for("heartbeat")
    engine.send("status")
    assert engine.wait_for("status")["body"]["jobs"] == [1, 2]
    engine.send("cancel", 2)
    engine.send("cancel", 1)
    assert [engine.outcome()["type"] for _ in range(2)] == ["cancelled"] * 2


def test_it_exits_in_mid_job_when_its_input_closes(engine):
    engine.send("generate", 1, {"settings": {"steps": 1000, "size": "512x512"}})
    engine.wait_for("preview")
    engine.stdin.close()
    assert engine.outcome()["type"] == "cancelled"
    assert engine.wait() == 0
