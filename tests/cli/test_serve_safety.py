"""The server's queue, its end, and what it refuses. Every test uses its own loopback address."""

import json
import signal
import socket
import struct
import zlib
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from places import SKETCH, STARTER
from serving import ENDLESS, QUICK, decoded, encoded, serving, wait_until


@pytest.fixture(scope="module")
def server(shared_environment):
    arguments = "--model", "starter", "--max-queue", 1, "--allow-origin", "file://"
    with serving(shared_environment, *arguments) as running:
        yield running


def open_request(server, path, headers, body=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    lines = [f"POST /sdapi/v1/{path} HTTP/1.1", "Host: localhost", *headers, "", ""]
    connection.sendall("\r\n".join(lines).encode() + body)
    return connection


def open_job(server, fields):
    body = json.dumps(fields).encode()
    return open_request(server, "txt2img", [f"Content-Length: {len(body)}"], body)


def status_of(connection):
    with connection, connection.makefile("rb") as reply:
        return int(reply.readline().split()[1])


def test_progress_and_interrupt_answer_during_a_job(server):
    idle = server.get("progress")
    assert (idle["progress"], idle["state"]["job_count"], idle["current_image"]) == (0, 0, None)
    with ThreadPoolExecutor() as pool:
        job = pool.submit(server.post, "txt2img", ENDLESS)
        preview = wait_until(lambda: server.get("progress")["current_image"])
        busy = server.get("progress?skip_current_image=true")
        assert status_of(open_request(server, "interrupt", [])) == 200
        assert job.result()["images"] == []
    assert decoded(preview).width > 0
    assert busy["progress"] >= 0.01
    assert (busy["state"]["job_count"], busy["state"]["sampling_steps"]) == (50, 999)
    assert busy["current_image"] is None
    assert not server.is_busy()


def test_a_full_queue_refuses_and_a_client_that_leaves_is_cancelled(server):
    def is_refused():
        return status_of(open_request(server, "img2img", [])) == 429

    with open_job(server, ENDLESS):
        wait_until(server.is_busy)
        with open_job(server, ENDLESS):
            wait_until(is_refused)
            assert server.post("/v1/images/generations", None, 429)["error"]["type"]
        wait_until(lambda: not is_refused())
        last = open_job(server, QUICK)
    assert status_of(last) == 200
    assert not server.is_busy()


def test_a_failed_job_leaves_the_server_serving(server):
    assert "Clip skip" in server.post("txt2img", QUICK | {"clip_skip": 30}, 422)["detail"]
    assert len(server.post("txt2img", QUICK)["images"]) == 1


def test_clients_get_their_own_pictures(environment):
    with serving(environment, "--model", "starter") as server, ThreadPoolExecutor(20) as pool:
        jobs = [pool.submit(server.post, "txt2img", QUICK | {"seed": seed}) for seed in range(20)]
        for seed, job in enumerate(jobs):
            assert f"Seed: {seed}," in decoded(job.result()["images"][0]).text["parameters"]


def test_sigterm_answers_the_clients_and_ends_cleanly(environment):
    with serving(environment, "--model", "starter") as server:
        running = open_job(server, ENDLESS)
        wait_until(server.is_busy)
        server.process.send_signal(signal.SIGTERM)
        assert status_of(running) == 503
        assert server.process.wait(60) == 0


def test_only_loopback_is_served_without_a_token(server, overpaint):
    assert server.url.startswith("http://127.0.0.1:")
    assert "OVERPAINT_API_TOKEN" in overpaint("serve", "--host", "0.0.0.0", status=2).stderr


def test_a_taken_port_and_a_wrong_model_are_reported_at_the_start(server, overpaint):
    assert "Cannot listen" in overpaint("serve", "--port", server.port, status=2).stderr
    assert "missing" in overpaint("serve", "--port=0", "--model=missing", status=2).stderr


def test_the_token_is_a_bearer_key_or_a_password(environment):
    with serving(environment | {"OVERPAINT_API_TOKEN": "s3:cret"}) as server:
        server.get("samplers", auth=("anyone", "s3:cret"))
        server.get("/v1/models", headers={"Authorization": "Bearer s3:cret"})
        for wrong in ({}, {"auth": ("s3", "cret")}, {"headers": {"Authorization": "Bearer s3"}}):
            assert "token" in server.get("samplers", 401, **wrong)["detail"]


def test_foreign_hosts_and_origins_are_refused(server):
    for host in ("localhost", f"LOCALHOST:{server.port}", "[::1]", "[::1]:7860"):
        server.get("samplers", headers={"Host": host})
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:7860"):
        assert "Host" in server.get("samplers", 403, headers={"Host": host})["detail"]
    for origin in ("http://example.test", "null", server.url):
        assert "Origin" in server.post("txt2img", QUICK, 403, headers={"Origin": origin})["detail"]
    with open_request(server, "interrupt", ["Origin: file://"]) as connection:
        reply = connection.makefile("rb").read()
    assert reply.startswith(b"HTTP/1.1 200")
    assert b"access-control" not in reply.lower()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (["Transfer-Encoding: chunked"], 411),
        (["Content-Encoding: gzip", "Content-Length: 10"], 415),
        (["Content-Length: 100000001"], 413),
        (["Content-Length: " + "9" * 400], 413),
        (["Content-Length: -1"], 400),
        (["Content-Length: 1", "Content-Length: 2"], 400),
    ],
)
def test_a_body_is_refused_before_it_is_sent(server, headers, status):
    assert status_of(open_request(server, "txt2img", headers)) == status


def test_the_work_of_one_request_is_bounded(server):
    header = b"IHDR" + struct.pack(">IIBBBBB", 9000, 9000, 8, 2, 0, 0, 0)
    small = SKETCH.read_bytes()
    huge = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    picture = {"init_images": [b64encode(huge).decode()]}
    assert "over the limit" in server.post("img2img", picture, 422)["detail"]
    for fields in (
        {"steps": 1001},
        {"width": 8200},
        {"batch_size": 8, "n_iter": 9},
        {"width": 8192, "height": 8192, "n_iter": 5},
    ):
        server.post("txt2img", QUICK | fields, 422)


def test_no_path_is_read_and_nothing_is_fetched(server, tmp_path):
    for picture in (str(SKETCH), f"file://{SKETCH}", f"{server.url}/picture.png"):
        error = server.post("img2img", {"init_images": [picture]}, 422)
        assert "init_images" in error["detail"]
    image = encoded(Image.new("RGB", (64, 64)))
    for name in (str(STARTER), "../model", "owner/model"):
        unit = {"model": name, "image": image}
        for fields in (
            {"override_settings": {"sd_model_checkpoint": name}},
            {"override_settings": {"sd_vae": name}},
            {"refiner_checkpoint": name},
            {"prompt": f"<lora:{name}:1>"},
            {"prompt": f"# <lora:{name}:1>"},
            {"enable_hr": True, "hr_upscaler": name},
            {"alwayson_scripts": {"ControlNet": {"args": [unit]}}},
        ):
            assert "the library has no" in server.post("txt2img", QUICK | fields, 422)["detail"]
    saving = {"save_images": True, "override_settings": {"outdir_samples": str(tmp_path)}}
    server.post("txt2img", QUICK | saving)
    assert not list(tmp_path.iterdir())
