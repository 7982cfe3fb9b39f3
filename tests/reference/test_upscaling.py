import json

import checkpoints
import numpy as np
import pytest
import seeded
import torch
from PIL import Image
from places import SKETCH, shared
from safetensors.torch import save_file


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, pipeline = tmp_path_factory.mktemp("x4"), seeded.small_upscaler()
    seeded.save(pipeline, folder)
    return pipeline, folder


@pytest.fixture
def upscale(overpaint, model, tmp_path):
    def run(size, *flags):
        Image.open(SKETCH).convert("RGB").resize(size).save(tmp_path / "in.png")
        usual = ["--model", model[1], "--prompt=hills", "--steps=4", "--seed=3", "--dtype=fp32"]
        result = overpaint("upscale", "in.png", *usual, "--output=out.png", "--json", *flags)
        return json.loads(result.stdout), np.asarray(Image.open(tmp_path / "out.png"), float)

    return run


@pytest.mark.parametrize(("flags", "level"), [((), 20), (("--eager", "--noise-level=300"), 300)])
def test_it_equals_diffusers(upscale, model, tmp_path, flags, level):
    _, actual = upscale((64, 64), *flags)
    [expected] = model[0](
        "hills",
        Image.open(tmp_path / "in.png"),
        num_inference_steps=4,
        noise_level=level,
        generator=torch.Generator().manual_seed(3),
    ).images
    assert abs(actual - np.asarray(expected)).max() <= 1


def test_its_single_file_equals_diffusers(overpaint, picture_file, tmp_path):
    pipeline, picture = checkpoints.conventional_upscaler(), picture_file("in.png", 64, 64)
    save_file(checkpoints.single_file(pipeline), tmp_path / "x4.safetensors")
    usual = "--model=x4.safetensors", "--prompt=hills", "--steps=3", "--seed=3", "--dtype=fp32"
    overpaint("upscale", picture, *usual, "--output=out.png")
    generator = torch.Generator().manual_seed(3)
    [expected] = pipeline("hills", Image.open(picture), 3, generator=generator).images
    assert (
        abs(np.asarray(Image.open(tmp_path / "out.png"), float) - np.asarray(expected)).max() <= 1
    )


def test_a_large_picture_of_any_size_runs_in_tiles(upscale):
    report, tiled = upscale((101, 67))
    assert tiled.shape == (268, 404, 3)
    assert {(graph["width"], graph["height"]) for graph in report["graphs"]} == {(192, 192)}
    _, whole = upscale((101, 67), "--tile=512")
    _, other = upscale((101, 67), "--tile=512", "--seed=4", "--noise-level=21")
    assert abs(tiled - whole).mean() < 0.5 * abs(other - whole).mean()


def test_it_compiles_and_tunes(overpaint, upscale, model):
    shape = ["--model", model[1], "--size=64x64", "--vae", "--dtype=fp32"]
    assert json.loads(overpaint("tune", *shape, "--iterations=1", "--json").stdout)["left"] == 0
    overpaint("graph", "compile", *shape, "--output=graphs")
    report, _ = upscale((16, 16), "--graphs=graphs")
    assert [graph["origin"] for graph in report["graphs"]] == ["loaded", "loaded"]


def test_a_large_size_compiles_its_tiles(overpaint, upscale, model):
    shape = ["--model", model[1], "--size=404x268", "--vae", "--dtype=fp32"]
    overpaint("graph", "compile", *shape, "--output=graphs")
    report, _ = upscale((101, 67), "--graphs=graphs")
    assert {graph["origin"] for graph in report["graphs"]} == {"loaded"}


def test_it_is_not_taken_for_another_kind(overpaint, generate, inspect, model):
    assert inspect(model[1])["family"] == "SD x4 upscaler"
    assert "needs a picture" in generate(model=model[1], status=2)
    result = overpaint("upscale", SKETCH, "--model=starter", "--output=out.png", status=2)
    assert "not an upscaling model" in result.stderr


def test_the_published_configs_are_read(inspect):
    folder = shared("forge-configs") / "stabilityai/stable-diffusion-x4-upscaler"
    # It gets as far as the files that this folder lacks.
    assert any(name in inspect(folder, status=2) for name in ("vocab.json", "safetensors"))
