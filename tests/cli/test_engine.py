import io
import re
import subprocess

import pytest
from PIL import Image
from places import OVERPAINT, SKETCH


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


def test_openmp_spins_briefly_unless_the_user_has_chosen(environment):
    def spin_count(**variables):
        plain = {name: value for name, value in environment.items() if "OMP_" not in name}
        variables |= plain | {"OMP_DISPLAY_ENV": "verbose"}
        result = subprocess.run([OVERPAINT, "--version"], env=variables, capture_output=True)
        return re.findall(rb"GOMP_SPINCOUNT = '(\d+)'", result.stderr)

    if environment.get("OVERPAINT_SANITIZE"):
        pytest.skip("Clang's OpenMP has no such variable")
    assert spin_count() == [b"1000"]
    assert spin_count(GOMP_SPINCOUNT="7") == [b"7"]
    assert spin_count(OMP_WAIT_POLICY="passive") == [b"0"]
