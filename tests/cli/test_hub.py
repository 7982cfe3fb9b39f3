import json
import os
from pathlib import Path

import huggingface_hub
import pytest
from mock_hub import serving
from places import STARTER

UNET = "unet/diffusion_pytorch_model.safetensors"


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
