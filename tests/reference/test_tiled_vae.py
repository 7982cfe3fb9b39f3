import diffusers
import numpy as np
import oracle
import pytest
import torch
from PIL import Image
from places import STARTER

SIDE = 640


@pytest.fixture(scope="module")
def whole(probe):
    """A painted landscape as pixels and latents, with diffusers' untiled results for each."""
    vae = diffusers.AutoencoderKL.from_pretrained(STARTER / "vae", dtype=torch.float32)
    settings = {
        "model": "starter",
        "prompt": "green mountains, sunny day, lake",
        "seed": 1,
        "steps": 8,
    }
    latents = probe.latents(settings | {"size": f"{SIDE}x{SIDE - 88}"}) / vae.config.scaling_factor
    with torch.no_grad():
        pixels = vae.decode(latents).sample
        return (
            oracle.nhwc(latents),
            oracle.nhwc(pixels),
            oracle.nhwc(vae.encode(pixels).latent_dist.mean),
        )


@pytest.mark.parametrize("eager", [False, True])
@pytest.mark.parametrize("tile", [192, 384])
def test_tiles_decode_without_seams(probe, whole, tile, eager):
    latents, pixels, _ = whole
    ours = probe.network(
        {"model": "starter", "eager": eager}, {"latents": latents}, network="decoder", tile=tile
    )
    levels = (ours["pixels"] - pixels)[0] * 127.5
    assert 0 < levels.abs().mean() < 3
    # A seam would be a line along most of which the error jumps, as it does not at a cloud's edge.
    # No tiles meet near the picture's own edges.
    levels = levels[64:-64, 64:-64]
    for axis in (0, 1):
        assert levels.diff(dim=axis).abs().mean(2).median(1 - axis).values.max() < 1


@torch.no_grad()
def test_tiles_are_nearer_to_the_whole_than_those_of_diffusers(probe, whole):
    latents, pixels, _ = whole
    vae = diffusers.AutoencoderKL.from_pretrained(STARTER / "vae", dtype=torch.float32)
    vae.tile_sample_min_size, vae.tile_latent_min_size = 192, 24
    theirs = oracle.nhwc(vae.tiled_decode(oracle.nchw(latents)).sample)
    ours = probe.network({"model": "starter"}, {"latents": latents}, network="decoder", tile=192)
    assert (ours["pixels"] - pixels).abs().mean() < (theirs - pixels).abs().mean() / 2


def test_tiles_encode(probe, whole):
    _, pixels, mean = whole
    ours = probe.network({"model": "starter"}, {"pixels": pixels}, network="encoder", tile=384)
    assert 0 < oracle.relative_error(ours["moments"][..., :4], mean) < 0.1


def test_tiles_are_chosen_when_memory_calls_for_them(generate, tmp_path):
    settings = {"size": "768x768", "steps": 2, "seed": 1, "dtype": "fp32", "guidance": 1}
    assert not any("tiles" in text for text in generate(**settings, output="whole.png")["notices"])
    assert "VAE decoder runs in tiles" in generate(**settings, memory_limit="60MB")["notices"][-1]
    first, second = (
        np.asarray(Image.open(tmp_path / name), float) for name in ("whole.png", "out.png")
    )
    assert abs(first - second).mean() < 3
