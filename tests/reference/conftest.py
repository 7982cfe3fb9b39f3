import functools
import os

import checkpoints
import pytest
import seeded
import torch
from probe import Probe
from safetensors.torch import save_file


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    with Probe(tmp_path_factory.mktemp("probe")) as running:
        yield running


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request, tmp_path_factory):
    """A probe on each device in turn. A test may ask for the "simulated" one too."""
    if request.param == "cuda" and not torch.cuda.is_available():
        (pytest.fail if "OVERPAINT_REQUIRE_GPU" in os.environ else pytest.skip)("There is no GPU")
    with Probe(tmp_path_factory.mktemp("probe"), request.param) as running:
        yield running


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """Returns a seeded diffusers pipeline of that kind, and the folder that it is saved in.

    A kind that starts with "file_" can be saved as a single file too.
    """

    @functools.cache
    def make(kind):
        folder = tmp_path_factory.mktemp(kind)
        pipeline = (
            checkpoints.conventional(kind[5:]) if kind.startswith("file_") else seeded.small(kind)
        )
        seeded.save(pipeline, folder)
        return pipeline, folder

    return make


@pytest.fixture
def save(small_model, tmp_path):
    """Saves a seeded model as one file, with `extra` tensors and none that start with `without`."""

    def run(kind="sd1", extra=None, without="?", metadata=None):
        tensors = checkpoints.single_file(small_model("file_" + kind)[0]) | (extra or {})
        tensors = {name: x for name, x in tensors.items() if not name.startswith(without)}
        save_file(tensors, tmp_path / "model.safetensors", metadata)
        return tmp_path / "model.safetensors"

    return run
