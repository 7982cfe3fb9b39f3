"""SD 1.x's real VAE, on a real photograph. Unlike seeded weights, these have outliers."""

from pathlib import Path

import diffusers
import huggingface_hub
import numpy as np
import oracle
import pytest
import torch
from PIL import Image
from places import shared
from safetensors.torch import load_file

# The mean difference from diffusers' fp32 picture, in levels of 255. On AVX-512 the differences
# are 0.0001, 0.034 and 0.49.
LEVELS = {"fp32": 0.001, "int16": 0.05, "bf16": 0.7}


def published(name):
    try:
        return huggingface_hub.hf_hub_download("stabilityai/sd-vae-ft-mse", name)
    except Exception as error:
        pytest.skip(f"stabilityai/sd-vae-ft-mse/{name} cannot be had: {type(error).__name__}")


@pytest.fixture(scope="module")
def weights():
    published("config.json")
    return Path(published("diffusion_pytorch_model.safetensors"))


@pytest.fixture(scope="module")
def photograph(weights):
    """Its pixels, and what diffusers makes of them by encoding and decoding."""
    picture = Image.open(shared("exif-orientation/Landscape_1.jpg")).resize((96, 64))
    pixels = torch.from_numpy(np.array(picture))[None] / 127.5 - 1
    vae = diffusers.AutoencoderKL.from_pretrained(weights.parent)
    with torch.no_grad():
        return pixels, oracle.nhwc(vae(oracle.nchw(pixels).contiguous()).sample)


def levels_from_diffusers(probe, vae, dtype, photograph):
    pixels, expected = photograph
    settings = {"model": "starter", "vae": vae, "vae-dtype": dtype}
    moments = probe.network(settings, {"pixels": pixels}, network="encoder")["moments"]
    actual = probe.network(settings, {"latents": moments[..., :4]}, network="decoder")["pixels"]
    return 127.5 * (actual - expected).abs().mean().item()


@pytest.fixture(scope="module", params=["safetensors", "saved as a pickle", "published pickle"])
def vae(request, weights, tmp_path_factory):
    if request.param == "safetensors":
        yield weights.parent
    elif request.param == "published pickle":
        yield published("diffusion_pytorch_model.bin")
    else:
        path = tmp_path_factory.mktemp("vae") / "mse.vae.pt"
        torch.save({"state_dict": load_file(weights)}, path)
        yield path
        path.unlink()


@pytest.mark.sweep(keep=lambda vae, dtype: vae == "safetensors" or dtype == "fp32")
@pytest.mark.parametrize("dtype", LEVELS)
def test_a_photograph_comes_back_as_from_diffusers(probe, vae, dtype, photograph):
    levels = levels_from_diffusers(probe, vae, dtype, photograph)
    print(dtype, levels)
    assert levels < LEVELS[dtype]


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_fp16_which_only_a_gpu_runs_is_no_worse_than_bf16(device, weights, photograph):
    assert levels_from_diffusers(device, weights.parent, "fp16", photograph) < LEVELS["bf16"]
