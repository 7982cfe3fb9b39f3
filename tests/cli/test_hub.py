import fcntl
import hashlib
import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import Path

import huggingface_hub
import pytest
from mock_hub import serving
from places import STARTER
from plain_file_system import plain_file_system

UNET = "unet/diffusion_pytorch_model.safetensors"
SCHEDULER = "scheduler/scheduler_config.json"


@pytest.fixture
def hub(environment):
    paths = (path for path in STARTER.rglob("*") if path.is_file())
    with serving({str(path.relative_to(STARTER)): path.read_bytes() for path in paths}) as running:
        environment |= {"HF_ENDPOINT": running.url, "HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1"}
        yield running


@pytest.fixture
def cached(tmp_path):
    """A file's bytes, as huggingface_hub finds them with no network."""

    def read(repository, name):
        options = {"cache_dir": tmp_path / "hf/hub", "local_files_only": True}
        return Path(huggingface_hub.hf_hub_download(repository, name, **options)).read_bytes()

    return read


def ranges_asked(hub):
    return [headers["Range"] for on_cdn, _, _, headers in hub.requests if on_cdn]


def test_a_model_is_fetched_once_and_no_more_of_it_than_is_needed(hub, generate, tmp_path):
    hub.files[UNET.replace(".safe", ".fp16.safe")] = hub.files[UNET]
    unneeded = ["v1-5.ckpt", "safety_checker/model.safetensors", "tokenizer/tokenizer.json", UNET]
    hub.files |= dict.fromkeys(unneeded, b"unneeded")
    generate(model="test/model", steps=2, seed=1, output="fetched.png")
    assert not [path for _, _, path, _ in hub.requests if path.endswith(tuple(unneeded))]
    hub.requests.clear()
    generate(model="test/model", steps=2, seed=1)
    assert hub.requests == []
    assert (tmp_path / "out.png").read_bytes() == (tmp_path / "fetched.png").read_bytes()


def test_a_cache_that_huggingface_hub_filled_is_used_offline(hub, generate, tmp_path):
    for name in hub.files:
        huggingface_hub.hf_hub_download(
            "test/model", name, endpoint=hub.url, cache_dir=tmp_path / "hf/hub", token=False
        )
    hub.requests.clear()
    assert generate(model="test/model", steps=2, variables={"HF_HUB_OFFLINE": "1"})["outputs"]
    assert hub.requests == []


def test_a_downloaded_model_becomes_the_default(hub, overpaint, tmp_path):
    def catalogue():
        return json.loads(overpaint("models", "list", "--json").stdout)

    offered = catalogue()["models"][0]["name"]
    assert catalogue()["default"] == "starter"
    overpaint("models", "pull", "test/model")
    cache = tmp_path / "hf/hub"
    (cache / "models--test--model").rename(cache / f"models--{offered.replace('/', '--')}")
    assert catalogue()["default"] == offered


@pytest.mark.parametrize("faults", [[], ["drop", "drop"], ["drop", "ignore range"], [503, 429]])
def test_a_download_outlasts_faults(hub, overpaint, cached, faults):
    hub.faults = list(faults)
    assert "Downloading unet/" in overpaint("models", "pull", "test/renamed", UNET).stderr
    assert cached("test/renamed", UNET) == hub.files[UNET]
    assert len(ranges_asked(hub)) == (2 if "ignore range" in faults else len(faults) + 1)


def test_sd_turbo_is_listed_only_for_those_who_have_it(hub, overpaint, tmp_path):
    def catalogue():
        return json.loads(overpaint("models", "list", "--json").stdout)

    offered = [model["name"] for model in catalogue()["models"] if not model["installed"]]
    assert "SimianLuo/LCM_Dreamshaper_v7" in offered
    assert "stabilityai/sd-turbo" not in offered
    overpaint("models", "pull", "test/model", UNET)
    cache = tmp_path / "hf/hub"
    (cache / "models--test--model").rename(cache / "models--stabilityai--sd-turbo")
    assert catalogue()["default"] == "stabilityai/sd-turbo"


@pytest.mark.parametrize(
    "quirk",
    ["storage on the same host", "no length on HEAD", "zero length on HEAD", "no length", "sha256"],
)
def test_servers_that_differ_from_the_hub(hub, overpaint, cached, quirk):
    hub.quirks = {quirk}
    if quirk == "sha256":
        hub.commit = "c0ffee00" * 8
    hub.faults = ["drop"] if quirk.endswith("HEAD") else []
    overpaint("models", "pull", "test/model", UNET, SCHEDULER)
    for name in (UNET, SCHEDULER):
        assert cached("test/model", name) == hub.files[name]


def test_a_mirror_may_redirect_to_another_host_which_gets_no_token(hub, overpaint, cached):
    overpaint("models", "pull", "test/model", HF_ENDPOINT=hub.urls["mirror"], HF_TOKEN="secret")
    assert cached("test/model", UNET) == hub.files[UNET]
    hosts = {headers["Host"] for _, _, _, headers in hub.requests if headers["Authorization"]}
    assert hosts == {hub.urls["mirror"].removeprefix("http://")}


def test_a_busy_hub_is_given_the_time_that_it_asks_for(hub, overpaint, cached):
    hub.refusals = [(429, {"Retry-After": 1})]
    hub.faults = [(429, {"RateLimit": '"resolvers";r=0;t=2'})]
    start = time.monotonic()
    said = overpaint("models", "pull", "test/model", UNET).stderr
    assert time.monotonic() - start > 3
    assert "a wait of 1 s" in said
    assert "a wait of 2 s" in said
    assert cached("test/model", UNET) == hub.files[UNET]


def test_a_long_wait_is_named_and_not_sat_out(hub, overpaint):
    for when in (7230, formatdate(time.time() + 7250, usegmt=True)):
        hub.refusals = [(429, {"Retry-After": when})]
        assert "a wait of 2 h 0 min" in overpaint("models", "pull", "test/model", status=1).stderr


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_cache_without_links_or_flock(hub, overpaint, cached, tmp_path, by_variable):
    variables = {"HF_HUB_DISABLE_SYMLINKS": "1"} if by_variable else plain_file_system(tmp_path)
    hub.faults = ["slow"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: overpaint("models", "pull", "test/model", **variables), range(2)))
    large = [name for name in hub.files if name.endswith(".safetensors")]
    assert len(ranges_asked(hub)) == len(large)
    assert not any(tmp_path.glob("hf/hub/*/blobs/*"))

    hub.push({"README.md": b"new"})
    overpaint("models", "pull", "--update", "test/model", **variables)
    assert len(ranges_asked(hub)) == len(large)
    assert all(cached("test/model", name) == hub.files[name] for name in large)
    assert not any(path.is_symlink() for path in tmp_path.glob("hf/**/*"))


@pytest.mark.parametrize("has_flock", [True, False])
def test_a_dead_jobs_lock_is_taken_over(hub, overpaint, cached, tmp_path, has_flock):
    digest = hashlib.sha256(hub.files[UNET]).hexdigest()
    path = tmp_path / f"hf/hub/.locks/models--test--model/{digest}.lock"
    path.parent.mkdir(parents=True)
    if has_flock:
        path.write_text("1 another-machine\n")
        os.utime(path, (0, time.time() - 70))
    else:
        path.write_text(f"{2**22 + 1} {socket.gethostname()}\n")
    with path.open() as kept_by_the_server:
        fcntl.flock(kept_by_the_server, fcntl.LOCK_EX)
        variables = {} if has_flock else plain_file_system(tmp_path)
        overpaint("models", "pull", "test/model", UNET, **variables)
    assert cached("test/model", UNET) == hub.files[UNET]


def test_an_update_fetches_what_changed_and_keeps_the_old_version(hub, overpaint, cached):
    hub.files |= {"extra.txt": b"old", "gone.txt": b"old"}
    overpaint("models", "pull", "test/model")
    old = overpaint("models", "pull", "test/model", "extra.txt", "gone.txt").stdout.splitlines()
    assert "is up to date" in overpaint("models", "pull", "--update", "test/model").stderr
    hub.push({SCHEDULER: hub.files[SCHEDULER] + b" ", "extra.txt": b"new", "gone.txt": None})
    hub.requests.clear()
    overpaint("models", "pull", "test/model")
    assert hub.requests == []

    said = overpaint("models", "pull", "--update", "test/model").stderr
    assert "is updated" in said
    assert "no longer has gone.txt" in said
    fetched = [path for _, method, path, _ in hub.requests if method == "GET"]
    assert [path.split("/", 5)[5] for path in fetched] == [SCHEDULER, "extra.txt"]
    for name in (SCHEDULER, UNET, "extra.txt"):
        assert cached("test/model", name) == hub.files[name]
    assert [Path(path).read_text() for path in old] == ["old", "old"]


def test_the_engine_updates_a_model_that_it_has_open(hub, engine):
    def steps():
        settings = {"model": "test/model", "prompt": "hills", "size": "64x64"}
        return engine.do("generate", settings)["body"]["settings"]["steps"]

    hub.files["overpaint.json"] = b'{"version": 1, "defaults": {"steps": 2}}'
    assert steps() == 2
    hub.push({"overpaint.json": b'{"version": 1, "defaults": {"steps": 3}}'})
    assert engine.do("pull", name="test/model", update=True)["body"]["updated"]
    assert steps() == 3


def test_an_update_that_fails_leaves_the_model_in_use(hub, overpaint, cached):
    overpaint("models", "pull", "test/model")
    old = hub.files[UNET]
    update = "models", "pull", "--update", "test/model"
    assert "HF_HUB_OFFLINE" in overpaint(*update, status=2, HF_HUB_OFFLINE="1").stderr
    hub.push({UNET: old[:-100]})
    hub.faults = ["drop", 403]
    assert "will go on from there" in overpaint(*update, status=1).stderr
    overpaint(*update, status=2)
    assert cached("test/model", UNET) == old


@pytest.mark.parametrize("server", ["with history", "squashed", "only main"])
def test_a_file_of_a_newer_commit_is_never_mixed_in(hub, overpaint, cached, server):
    overpaint("models", "pull", "test/model", SCHEDULER)
    hub.push({"new.txt": b"new"})
    hub.quirks = {server}
    if server == "squashed":
        hub.history.clear()
    status = 2 if server == "with history" else 1
    said = overpaint("models", "pull", "test/model", "new.txt", status=status).stderr
    assert "overpaint models pull --update test/model" in said
    overpaint("models", "pull", "--update", "test/model", "new.txt")
    assert cached("test/model", "new.txt") == b"new"


def test_a_later_run_resumes(hub, overpaint, cached):
    hub.faults = ["drop", 403]
    assert (
        "will go on from there" in overpaint("models", "pull", "test/model", UNET, status=1).stderr
    )
    with pytest.raises(FileNotFoundError):
        cached("test/model", UNET)
    overpaint("models", "pull", "test/model", UNET)
    assert ranges_asked(hub)[-1] == f"bytes={len(hub.files[UNET]) // 2}-"
    assert cached("test/model", UNET) == hub.files[UNET]


def test_a_wrong_hash_is_discarded(hub, overpaint, cached, tmp_path):
    hub.faults = ["corrupt"]
    assert "hash" in overpaint("models", "pull", "test/model", UNET, status=1).stderr
    assert not any(tmp_path.glob("hf/hub/*/blobs/*"))
    overpaint("models", "pull", "test/model", UNET)
    assert cached("test/model", UNET) == hub.files[UNET]


@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("test/gated", 2, "is gated: accept its terms"),
        ("nobody/model", 2, "no such model"),
        ("test/refused", 1, "refused to serve test/refused (HTTP 403)"),
    ],
)
def test_a_model_that_cannot_be_had_is_explained(hub, generate, name, status, cause):
    assert cause in generate(model=name, status=status)


def test_the_token_opens_a_gate_and_never_reaches_the_cdn(hub, overpaint, tmp_path):
    (tmp_path / "hf").mkdir()
    (tmp_path / "hf/token").write_text("secret\r\n")
    overpaint("models", "pull", "test/gated")
    sent = {(on_cdn, headers["Authorization"]) for on_cdn, _, _, headers in hub.requests}
    assert sent == {(False, "Bearer secret"), (True, None)}


def test_a_model_that_we_do_not_run_costs_no_large_download(hub, generate):
    config = json.loads(hub.files["unet/config.json"]) | {"in_channels": 8}
    hub.files["unet/config.json"] = json.dumps(config).encode()
    assert "pix2pix" in generate(model="test/model", status=2)
    assert ranges_asked(hub) == []


def test_a_shard_cannot_be_written_outside_the_cache(hub, generate):
    del hub.files[UNET]
    hub.files[UNET + ".index.json"] = b'{"weight_map": {"a": "../../../../outside"}}'
    assert "leads outside" in generate(model="test/model", status=2)


def test_a_real_repository(overpaint, environment, cached):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    try:
        listed = huggingface_hub.get_hf_file_metadata(
            huggingface_hub.hf_hub_url(name, "model.safetensors"), token=False
        )
    except Exception as error:
        pytest.skip(f"The hub does not serve {name} here: {type(error).__name__}")
    settings = ("HF_ENDPOINT", "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT")
    environment |= {key: os.environ[key] for key in settings if key in os.environ}
    overpaint("models", "pull", name, "config.json", "model.safetensors", HF_HUB_OFFLINE="0")
    assert json.loads(cached(name, "config.json"))["hidden_size"] == 384
    assert len(cached(name, "model.safetensors")) == listed.size
