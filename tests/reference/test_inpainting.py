"""Masks against diffusers' inpainting pipelines, and variations against A1111's formula."""

import diffusers
import numpy as np
import oracle
import pytest
import torch
from oracle import LATENT_TOLERANCE, SAMPLERS, relative_error
from PIL import Image

USUAL = {
    "prompt": "a fox",
    "negative": "blur",
    "steps": 5,
    "guidance": 3,
    "seed": 4,
    "mask-blur": 0,
}


@pytest.fixture
def compare(device, small_model, tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(40, 56, 3), dtype="u1")
    # On whole latents, since diffusers samples a mask where we take each block's maximum.
    mask = np.zeros((40, 56), "u1")
    mask[8:32, 16:40] = 255
    Image.fromarray(pixels).save(tmp_path / "in.png")
    Image.fromarray(mask).save(tmp_path / "mask.png")

    def run(kind, **changes):
        pipeline, folder = small_model(kind)
        settings = USUAL | changes
        runner = getattr(
            diffusers, f"StableDiffusion{'XL' * oracle.is_xl(pipeline)}InpaintPipeline"
        )
        expected = runner.from_pipe(pipeline, scheduler=oracle.make_scheduler(pipeline, settings))(
            prompt="a fox", negative_prompt="blur", mask_image=Image.fromarray(mask),
            image=oracle.nchw(torch.from_numpy(pixels)[None] / 255).contiguous(),
            height=40, width=56, strength=settings["strength"], num_inference_steps=5,
            guidance_scale=3, generator=torch.Generator().manual_seed(4), output_type="latent",
        ).images  # fmt: skip
        files = tmp_path / "in.png", tmp_path / "mask.png"
        actual = device.latents(settings | {"model": folder}, *files)
        assert relative_error(actual, expected) < LATENT_TOLERANCE

    return run


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_an_ordinary_model_with_every_sampler(compare, sampler):
    compare("distilled", sampler=sampler, strength=0.8)


@pytest.mark.parametrize("strength", [0.6, 1])
@pytest.mark.parametrize("kind", ["sd2_v", "sdxl", "file_inpaint"])
def test_each_kind_of_model(compare, kind, strength):
    compare(kind, sampler="euler_a", strength=strength)


def test_a_variation_turns_the_noise_column_by_column(probe, small_model):
    pipeline, folder = small_model("distilled")
    first, second = (
        torch.randn(4, 5, 7, generator=torch.Generator().manual_seed(seed)) for seed in (4, 9)
    )
    angle = torch.cosine_similarity(first, second, dim=1).acos()[:, None]
    noise = ((0.7 * angle).sin() * first + (0.3 * angle).sin() * second) / angle.sin()
    settings = {"prompt": "a fox", "steps": 3, "guidance": 1, "seed": 4, "sampler": "euler"}
    expected = diffusers.StableDiffusionPipeline.from_pipe(
        pipeline, scheduler=oracle.make_scheduler(pipeline, settings)
    )("a fox", 40, 56, 3, guidance_scale=1, latents=noise[None], output_type="latent").images
    variation = {"variation-seed": 9, "variation-strength": 0.3, "size": "56x40", "model": folder}
    assert relative_error(probe.latents(settings | variation), expected) < LATENT_TOLERANCE
