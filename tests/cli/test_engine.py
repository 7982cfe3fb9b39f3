import io

from PIL import Image
from places import SKETCH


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
