"""The a1111 profile, against the k-diffusion package given the same noise."""

import importlib
import importlib.util
import itertools
import sys
from unittest import mock

import numpy as np
import oracle
import pytest
import torch
from oracle import LATENT_TOLERANCE, relative_error
from PIL import Image

SAMPLERS = ["euler", "euler_a", "heun", "dpmpp_2m", "dpmpp_2m_sde", "dpmpp_sde", "dpmpp_3m_sde"]
AUTOMATIC = {"dpmpp_2m": "karras", "dpmpp_sde": "karras"}
AUTOMATIC |= {"dpmpp_2m_sde": "exponential", "dpmpp_3m_sde": "exponential"}
SHAPE = (1, 4, 4, 5)
SEED = 2**40 + 7


@pytest.fixture(scope="module")
def k():
    """k-diffusion's samplers, without the training libraries that its package imports."""
    package = importlib.util.module_from_spec(importlib.util.find_spec("k_diffusion"))
    absent = ["torchdiffeq", "torchsde", "torchvision", "torchvision.transforms"]
    with mock.patch.dict(
        sys.modules, {"k_diffusion": package} | dict.fromkeys(absent, mock.Mock())
    ):
        importlib.import_module("k_diffusion.external")
    return package


def philox(seed, draw, shape):
    """Salmon et al.'s Philox 4x32-10, and Box and Muller's transform."""
    low = np.uint64(0xFFFFFFFF)
    index = np.arange(np.prod(shape), dtype=np.uint64)
    a, b, c, d = np.full_like(index, draw), index * 0, index, index * 0
    for turn in range(10):
        first = np.uint64((seed + turn * 0x9E3779B9) % 2**32)
        second = np.uint64(((seed >> 32) + turn * 0xBB67AE85) % 2**32)
        p, q = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, b, c, d = (q >> 32) ^ b ^ first, q & low, (p >> 32) ^ d ^ second, p & low
    normal = np.sqrt(-2 * np.log((a + 0.5) / 2**32)) * np.sin(2 * np.pi * (b + 0.5) / 2**32)
    return torch.from_numpy(normal).float().view(shape)


def test_this_philox_gives_the_published_values():
    published = [-0.92466259, -0.42534415, -2.6438457, 0.14518388, -0.12086647, -0.57972564]
    torch.testing.assert_close(philox(0, 0, (12,))[:6], torch.tensor(published))


def sigmas_of(k, denoiser, sampler, schedule, steps):
    points = steps + (sampler == "dpmpp_3m_sde")
    ends = denoiser.sigma_min.item(), denoiser.sigma_max.item()
    sigmas = {
        "linspace": denoiser.get_sigmas(points),
        "karras": k.sampling.get_sigmas_karras(points, *ends),
        "exponential": k.sampling.get_sigmas_exponential(points, *ends),
        "sgm_uniform": k.sampling.append_zero(
            denoiser.t_to_sigma(torch.linspace(999, 0, points + 1)[:-1])
        ),
    }[schedule or AUTOMATIC.get(sampler, "linspace")]
    return torch.cat([sigmas[:steps], sigmas[-1:]])


class BrownianNoise:
    """An interval that starts where the last one did contains that one's noise."""

    def __init__(self, draw):
        self.draw, self.last = draw, None

    def __call__(self, start, end):
        noise = self.draw()
        if self.last and self.last[0] == start:
            share = (start - self.last[1]) / (start - end)
            noise = share.sqrt() * self.last[2] + (1 - share).sqrt() * noise
        self.last = start, end, noise
        return noise


@torch.no_grad()
def paint(k, pipeline, settings, image):
    negative_and_prompt = torch.cat(pipeline.encode_prompt("a fox", "cpu", 1, True)[::-1])
    unet = mock.Mock(alphas_cumprod=pipeline.scheduler.alphas_cumprod)

    def guided(x, t):
        unwanted, wanted = pipeline.unet(
            x.repeat(2, 1, 1, 1), t[0], negative_and_prompt
        ).sample.chunk(2)
        return unwanted + 3 * (wanted - unwanted)

    unet.apply_model = lambda x, t, *_: guided(x, t)
    is_v = pipeline.scheduler.config.prediction_type == "v_prediction"
    denoiser = (k.external.CompVisVDenoiser if is_v else k.external.CompVisDenoiser)(unet)
    sampler = settings["sampler"]
    sigmas = sigmas_of(k, denoiser, sampler, settings["schedule"], settings["steps"])
    draws = (philox(SEED, draw, SHAPE) for draw in itertools.count())
    x = 0
    if image:
        sigmas = sigmas[-int(min(settings["strength"], 0.999) * settings["steps"]) - 2 :]
        x = (
            pipeline.vae.encode(pipeline.image_processor.preprocess(image)).latent_dist.mean
            * 0.18215
        )
    options = {"disable": True, "extra_args": {"cond": None} if is_v else {}}
    if sampler.endswith(("_a", "sde")):
        options["noise_sampler"] = BrownianNoise(lambda: next(draws))
    sample = getattr(k.sampling, "sample_" + sampler.replace("euler_a", "euler_ancestral"))
    return sample(denoiser, x + next(draws) * sigmas[0], sigmas, **options)


@pytest.fixture
def compare(k, probe, small_model, tmp_path):
    def run(kind, **changes):
        pipeline, folder = small_model(kind)
        settings = {"prompt": "a fox", "steps": 6, "guidance": 3, "seed": SEED, "size": "40x32"}
        settings |= {"model": folder, "profile": "a1111", "schedule": None} | changes
        image = Image.effect_noise((40, 32), 60).convert("RGB") if "strength" in changes else None
        if image:
            image.save(tmp_path / "in.png")
        actual = probe.latents(settings, image and tmp_path / "in.png")
        assert relative_error(actual, paint(k, pipeline, settings, image)) < LATENT_TOLERANCE

    return run


@pytest.mark.parametrize("schedule", [None, "linspace", "karras", "exponential", "sgm_uniform"])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_sampler_and_schedule(compare, sampler, schedule):
    compare("distilled", sampler=sampler, schedule=schedule)


@pytest.mark.parametrize("strength", [0.01, 0.5, 1])
@pytest.mark.parametrize("sampler", ["euler_a", "dpmpp_sde", "dpmpp_3m_sde"])
def test_the_strength_rule(compare, sampler, strength):
    # k-diffusion's third-order sampler raises an error unless it has two steps to take.
    least = 0.2 if sampler == "dpmpp_3m_sde" else 0
    compare("sd2_v", sampler=sampler, strength=max(strength, least))


@pytest.mark.parametrize("profile", ["diffusers", "a1111"])
def test_a_picture_of_a_batch_can_be_made_alone(probe, small_model, profile):
    settings = {"model": small_model("sdxl")[1], "sampler": "euler_a", "profile": profile}
    settings |= {"prompt": "a fox", "steps": 3, "size": "40x32", "guidance-rescale": 0.7}
    together = probe.latents(settings | {"seed": 5, "batch": 3})
    alone = torch.cat([probe.latents(settings | {"seed": seed}) for seed in (5, 6, 7)])
    assert oracle.relative_error(together, alone) < 1e-4
