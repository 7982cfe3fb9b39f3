"""The built-in model is really trained, so its pictures mean something."""

import diffusers
import numpy as np
import oracle
import pytest
import torch
from PIL import Image
from places import SKETCH, STARTER

SETTINGS = {"prompt": "autumn mountains, at sunset, lake", "steps": 20, "guidance": 3, "seed": 5}


@pytest.fixture(scope="module")
def pipeline():
    return diffusers.DiffusionPipeline.from_pretrained(STARTER, dtype=torch.float32)


@pytest.fixture
def paint(generate, tmp_path):
    def run(*flags, **settings):
        generate(*flags, model="starter", device="cpu", **settings)
        return np.asarray(Image.open(tmp_path / "out.png"), float)

    return run


def test_it_is_under_16_mb():
    assert sum(path.stat().st_size for path in STARTER.rglob("*") if path.is_file()) < 16e6


@pytest.mark.sweep(keep=lambda flags, extra: bool(flags) == ("size" in extra))
@pytest.mark.parametrize("flags", [(), ("--eager",)])
@pytest.mark.parametrize("extra", [{"image": SKETCH, "strength": 0.75}, {"size": "256x256"}])
def test_pictures_equal_diffusers(paint, pipeline, flags, extra):
    [expected] = oracle.paint(pipeline, SETTINGS | extra, extra.get("image"), "pil")
    difference = abs(
        paint(*flags, dtype="fp32", threads=2, **SETTINGS, **extra) - np.asarray(expected)
    )
    assert difference.max() <= 1
    assert difference.mean() < 0.01


@torch.no_grad()
def give_outliers(pipeline, compensated):
    """Two of each norm's channels become 1,000 times larger, and the weights on them smaller.

    Unless they are compensated, they dominate the attention scores too. The UNet's error in bf16 is
    then 0.8 to 1.2 times diffusers', depending on the instruction set that both use.
    """
    readers = {
        "ResnetBlock2D": {"norm1": ["conv1"], "norm2": ["conv2"]},
        "Transformer2DModel": {"norm": ["proj_in"]},
        "BasicTransformerBlock": {"norm2": ["attn2.to_q"], "norm3": ["ff.net.0.proj"]},
    }
    for block in [*pipeline.unet.modules(), *pipeline.vae.modules()]:
        for norm, layers in readers.get(type(block).__name__, {}).items():
            for parameter in block.get_submodule(norm).parameters():
                parameter[[1, 5]] *= 1000
            for layer in layers:
                block.get_submodule(layer).weight[:, [1, 5]] /= 1000 if compensated else 30


@pytest.mark.parametrize("outliers", [None, "compensated", "dominant"])
def test_16_bits_are_as_close_to_fp32_as_diffusers_bf16(probe, outliers, tmp_path):
    pipeline = diffusers.DiffusionPipeline.from_pretrained(STARTER, dtype=torch.float32)
    if outliers:
        give_outliers(pipeline, outliers == "compensated")
    pipeline.save_pretrained(tmp_path)
    cases = [case for case in oracle.network_cases(pipeline, 32, 32) if "latents" in case[1]]
    low = diffusers.DiffusionPipeline.from_pretrained(tmp_path, dtype=torch.bfloat16)
    (_, inputs, step), (_, latents, decoded) = cases
    inputs = {name: x if name == "timestep" else x.bfloat16() for name, x in inputs.items()}
    with torch.no_grad():
        prediction = low.unet(**oracle.unet_arguments(inputs)).sample
        pixels = low.vae.decode(oracle.nchw(latents["latents"]).bfloat16()).sample
    theirs = {
        "unet": oracle.relative_error(oracle.nhwc(prediction), step["prediction"]),
        "decoder": oracle.relative_error(oracle.nhwc(pixels), decoded["pixels"]),
    }
    # int16 is far closer than that, so its bounds are 1.5 times the errors that it really has.
    bounds = {"bf16": {name: 1.25 * error for name, error in theirs.items()}}
    bounds["int16"] = {"unet": 3e-4, "decoder": 7e-4}
    if outliers == "dominant":
        bounds["int16"] = {"unet": 1.7e-3, "decoder": 3.5e-3}
    for dtype, bound in bounds.items():
        settings = {"model": str(tmp_path), "dtype": dtype, "device": "cpu"}
        ours = oracle.network_errors(probe, settings, cases)
        print(dtype, ours, theirs)
        assert all(ours[name] < bound[name] for name in theirs)


def test_a_sketch_keeps_its_layout(paint):
    def coarse(pixels):
        return pixels.reshape(16, 16, 16, 16, 3).mean((1, 3)).ravel()

    sketch = np.asarray(Image.open(SKETCH), float)
    settings = {"prompt": "green mountains, sunny day, lake", "seed": 1}
    likeness = [
        np.corrcoef(coarse(sketch), coarse(paint(**settings, **extra)))[0, 1]
        for extra in ({"image": SKETCH, "strength": 0.5}, {})
    ]
    assert likeness[0] > 0.9
    assert likeness[0] > likeness[1]


def test_more_strength_moves_further(paint):
    sketch = np.asarray(Image.open(SKETCH), float)
    distances = [
        abs(paint(image=SKETCH, strength=strength, **SETTINGS) - sketch).mean()
        for strength in (0.2, 0.6, 0.95)
    ]
    assert 1.3 * distances[0] < distances[1] < distances[2] / 1.3


@pytest.mark.sweep(keep=lambda seed: seed == 0)
@pytest.mark.parametrize("seed", range(3))
def test_night_is_darker_than_day(paint, seed):
    night, day = (
        paint(prompt=f"green hills, {sky}", seed=seed) for sky in ("at night", "sunny day")
    )
    assert night.mean() < day.mean() / 2
