import functools
import os

import checkpoints
import control_oracle
import flow_models
import flow_oracle
import numpy as np
import pytest
import seeded
import torch
from PIL import Image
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


@pytest.fixture(scope="session")
def flow_model(tmp_path_factory):
    """Returns a seeded diffusers pipeline of a flow family, and the folder that it is saved in."""

    @functools.cache
    def make(family):
        pipeline = flow_models.small(family)
        return pipeline, flow_models.save(pipeline, tmp_path_factory.mktemp(family + "-base"))

    return make


@pytest.fixture
def picture_file(tmp_path):
    """Saves a picture of smooth blotches, which differs with its name, and returns its path."""

    def save(name, width, height, mode="RGB"):
        blotches = np.random.default_rng(list(name.encode())).bytes(6 * 6 * len(mode))
        small = Image.frombytes(mode, (6, 6), blotches)
        small.resize((width, height), Image.BICUBIC).save(tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def assert_paints_as(generate, tmp_path):
    """Compares the picture of `generate` with a flow pipeline's, and returns the report."""

    def run(pipeline, model, *flags, tolerance=0.1, **changes):
        settings = {"prompt": "a (red) fox, 夜", "steps": 3, "guidance": 1.5, "seed": 7} | changes
        if not {"image", "reference"} & settings.keys():
            settings.setdefault("size", "96x64")
        expected = flow_oracle.paint(pipeline, settings)
        if "mask" in settings:
            settings |= {"mask_blur": 0, "mask_area": "whole"}
        if "reference" in settings:
            flags += ("--reference", *settings.pop("reference"))
        settings = {"dtype": "fp32", "prompt_syntax": "plain"} | settings
        report = generate(*flags, model=model, **settings)
        levels = flow_oracle.levels_between(tmp_path / "out.png", expected, settings.get("mask"))
        assert levels < tolerance
        return report

    return run


@pytest.fixture
def assert_steers_as(generate, small_model, tmp_path):
    """Compares a picture with diffusers', which must differ from that without the controls."""

    def run(expected, kind, *flags, plain=None, **changes):
        pipeline, folder = small_model(kind)
        settings = control_oracle.SETTINGS | {"dtype": "fp32"} | changes
        report = generate(*flags, model=folder, **settings)
        assert flow_oracle.levels_between(tmp_path / "out.png", expected, changes.get("mask")) < 0.1
        plain = plain or control_oracle.paint(pipeline)
        assert flow_oracle.levels_between(tmp_path / "out.png", plain, changes.get("mask")) > 1
        return report

    return run
