"""Differential diffusion, against a plain loop over diffusers' parts."""

import numpy as np
import oracle
import pytest
import torch
from control_oracle import HEIGHT, SETTINGS, WIDTH
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo
from places import SKETCH
from upscaler_models import differences

STEPS, STRENGTH = 10, 0.8


@torch.no_grad()
def differential_diffusion(pipeline, picture, strengths):
    generator = torch.Generator().manual_seed(SETTINGS["seed"])
    scheduler = oracle.make_scheduler(pipeline, SETTINGS)
    scheduler.set_timesteps(STEPS)
    timesteps = scheduler.timesteps[STEPS - int(STEPS * STRENGTH) :]
    posterior = pipeline.vae.encode(pipeline.image_processor.preprocess(picture)).latent_dist
    original = posterior.sample(generator) * pipeline.vae.config.scaling_factor
    noise = torch.randn(original.shape, generator=generator)
    context = pipeline.encode_prompt(SETTINGS["prompt"], "cpu", 1, False)[0]
    latents = original
    for index, timestep in enumerate(timesteps):
        sigma = scheduler.sigmas[STEPS - len(timesteps) + index]
        noised = original + sigma * noise
        # What was not repainted in the last step starts from the picture.
        latents = torch.where(strengths >= timesteps[index - 1] / timesteps[0], latents, noised)
        latents = latents if index else noised
        scaled = scheduler.scale_model_input(latents, timestep)
        prediction = pipeline.unet(scaled, timestep, context).sample
        latents = scheduler.step(prediction, timestep, latents).prev_sample
    return torch.where(
        (strengths > 0) & (strengths >= timesteps[-1] / timesteps[0]), latents, original
    )


def test_each_grey_joins_in_at_its_own_timestep(probe, small_model, picture_file, tmp_path):
    pipeline, folder = small_model("sd1")
    picture = picture_file("in.png", WIDTH, HEIGHT)
    levels = np.array([[0, 60, 128], [200, 255, 90]], "u1")
    mask = Image.fromarray(levels).resize((WIDTH, HEIGHT), Image.NEAREST)
    mask.save(tmp_path / "mask.png")
    factor = pipeline.vae_scale_factor
    strengths = torch.from_numpy(np.array(mask)[::factor, ::factor]) / 255
    expected = differential_diffusion(pipeline, Image.open(picture), strengths)
    settings = SETTINGS | {"model": folder, "steps": STEPS, "strength": STRENGTH, "guidance": 1}
    actual = probe.latents(settings | {"mask-blur": 0}, picture, tmp_path / "mask.png")
    assert oracle.relative_error(actual, expected) < oracle.LATENT_TOLERANCE


@pytest.fixture
def repaint(shared_engine, tmp_path):
    def run(mask, **changes):
        mask.save(tmp_path / "mask.png")
        settings = {"model": "starter", "prompt": "snow", "steps": 8, "seed": 1, "strength": 1}
        return shared_engine.generate(settings | changes, SKETCH, tmp_path / "mask.png")

    return run


def test_a_lighter_grey_changes_more(repaint):
    sketch = Image.open(SKETCH).convert("RGB")
    changes = []
    for level in (60, 160, 255):
        result, used = repaint(Image.new("L", sketch.size, level))
        assert used.get("mask-means") == ("strength" if level < 255 else None)
        changes.append(differences(result, sketch).mean())
    assert changes == sorted(set(changes))


@pytest.mark.parametrize("side", [32, 256])
def test_a_binary_mask_has_no_strengths_at_any_size(repaint, side):
    mask = Image.new("L", (side, side))
    mask.paste(255, (5, 3, side // 2, side // 2))
    assert differences(repaint(mask)[0], repaint(mask, mask_means="opacity")[0]).max() == 0


def test_smoothed_edges_are_no_strengths(repaint):
    mask = Image.new("L", (256, 256))
    ImageDraw.Draw(mask).ellipse((30, 40, 200, 170), 255)
    assert "mask-means" not in repaint(mask.reduce(4))[1]


def test_a_sampler_of_a1111_brings_its_opacity(repaint):
    assert repaint(Image.new("L", (8, 8), 128), sampler="dpmpp_sde")[1]["mask-means"] == "opacity"


def test_a_record_without_the_setting_is_varied_as_an_opacity(overpaint, tmp_path):
    Image.new("L", (8, 8), 128).save(tmp_path / "mask.png")
    record = PngInfo()
    settings = "Steps: 2, Seed: 1, Model: starter, Denoising strength: 1, Mask blur: 4"
    record.add_text("parameters", f"snow\n{settings}, Version: Overpaint 0.1.0")
    Image.open(SKETCH).save(tmp_path / "old.png", pnginfo=record)
    flags = "--image", SKETCH, "--mask", tmp_path / "mask.png", "--count=1"
    overpaint("vary", tmp_path / "old.png", *flags, "--output", tmp_path / "new.png")
    assert "Mask means: opacity" in Image.open(tmp_path / "new.png").info["parameters"]


def test_opacity_blends_the_full_repainting(repaint):
    sketch = Image.open(SKETCH).convert("RGB")
    whole, _ = repaint(Image.new("L", sketch.size, 255), profile="a1111")
    faint, used = repaint(Image.new("L", sketch.size, 128), profile="a1111")
    assert used["mask-means"] == "opacity"
    assert differences(faint, Image.blend(sketch, whole, 128 / 255)).max() <= 1
