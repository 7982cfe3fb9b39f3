"""Unconditional models in pixel space: the published google/ddpm-cifar10-32, and seeded ones."""

import json
from pathlib import Path

import diffusers
import huggingface_hub
import numpy as np
import oracle
import pytest
import torch
from PIL import Image
from places import ROOT

PUBLISHED = "google/ddpm-cifar10-32"
FILES = [
    "model_index.json",
    "scheduler_config.json",
    "config.json",
    "diffusion_pytorch_model.safetensors",
]
SMALL = {
    "sample_size": 16,
    "block_out_channels": (16, 32),
    "down_block_types": ("DownBlock2D", "AttnDownBlock2D"),
    "up_block_types": ("AttnUpBlock2D", "UpBlock2D"),
    "layers_per_block": 1,
    "norm_num_groups": 8,
}
VARIANTS = {
    "usual": {},
    "as first published": {
        "attention_head_dim": None,
        "downsample_padding": 0,
        "flip_sin_to_cos": False,
        "freq_shift": 1,
    },
    "no middle block": {"mid_block_type": None, "time_embedding_dim": 24},
    "no middle attention": {"add_attention": False, "up_block_types": ("UpBlock2D",) * 2},
    "other groups in the middle": {"attn_norm_num_groups": 2},
}


@torch.no_grad()
def diffusers_picture(unet, scheduler, steps, seed, picture=None, strength=1.0):
    """DDIMPipeline's loop, begun as diffusers' img2img pipelines begin. Gives unrounded levels."""
    scheduler.set_timesteps(steps)
    timesteps = scheduler.timesteps[steps - int(steps * strength) :]
    side = unet.config.sample_size
    x = torch.randn((1, 3, side, side), generator=torch.Generator().manual_seed(seed))
    if picture:
        pixels = torch.from_numpy(np.array(picture))[None] / 127.5 - 1
        x = scheduler.add_noise(oracle.nchw(pixels), x, timesteps[:1])
    else:
        x = x * scheduler.init_noise_sigma
    for timestep in timesteps:
        prediction = unet(scheduler.scale_model_input(x, timestep), timestep).sample
        x = scheduler.step(prediction, timestep, x).prev_sample
    return (127.5 * (oracle.nhwc(x)[0].clamp(-1, 1) + 1)).numpy()


def levels_between(path, expected):
    return np.abs(np.array(Image.open(path), float) - expected.round()).mean()


def save_seeded(folder, scheduler=None, **options):
    torch.manual_seed(0)
    unet = diffusers.UNet2DModel(**SMALL | options)
    diffusers.DDPMPipeline(unet, scheduler or diffusers.DDPMScheduler()).save_pretrained(folder)
    return unet


@pytest.fixture
def paint(overpaint):
    def run(model, *flags, status=0, **variables):
        words = ["generate", "--json", "--output", "out.png", "--model", model, "--seed", 3]
        result = overpaint(*words, *flags, status=status, **variables)
        return result.stderr.splitlines()[-1] if status else json.loads(result.stdout)

    return run


@pytest.fixture(scope="module")
def repainted(tmp_path_factory):
    """A picture's file, and what diffusers makes of it with the published model."""
    try:
        paths = [huggingface_hub.hf_hub_download(PUBLISHED, name) for name in FILES]
    except Exception as error:
        pytest.skip(f"{PUBLISHED} cannot be had: {type(error).__name__}")
    folder = Path(paths[0]).parent
    picture = Image.open(ROOT / "resources/starter/sketch.png").convert("RGB").resize((32, 32))
    path = tmp_path_factory.mktemp("ddpm") / "sketch.png"
    picture.save(path)
    unet = diffusers.UNet2DModel.from_pretrained(folder)
    scheduler = diffusers.DDIMScheduler.from_pretrained(folder)
    assert scheduler.config.clip_sample
    return path, diffusers_picture(unet, scheduler, 50, 3, picture, 0.5)


@pytest.mark.parametrize(("flags", "levels"), [(["--dtype", "fp32"], 0.1), ([], 2)])
def test_the_published_model_repaints_as_diffusers(paint, repainted, tmp_path, flags, levels):
    picture, expected = repainted
    settings = ["--image", picture, "--strength", 0.5, "--sampler", "ddim", "--device", "cpu"]
    paint(PUBLISHED, *settings, *flags, HF_HUB_CACHE=huggingface_hub.constants.HF_HUB_CACHE)
    assert levels_between(tmp_path / "out.png", expected) < levels


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_layout_of_unet_matches_diffusers(paint, tmp_path, variant):
    unet = save_seeded(tmp_path / "model", **VARIANTS[variant])
    paint("model", "--steps", 4, "--dtype", "fp32")
    expected = diffusers_picture(unet, diffusers.DDIMScheduler(), 4, 3)
    assert levels_between(tmp_path / "out.png", expected) < 0.01


@pytest.mark.parametrize(
    "options",
    [{"clip_sample": False}, {"clip_sample_range": 0.5}, {"prediction_type": "v_prediction"}],
)
def test_the_scheduler_config_is_followed(paint, tmp_path, options):
    unet = save_seeded(tmp_path / "model", diffusers.DDPMScheduler(**options))
    paint("model", "--steps", 4, "--dtype", "fp32")
    expected = diffusers_picture(unet, diffusers.DDIMScheduler(**options), 4, 3)
    assert levels_between(tmp_path / "out.png", expected) < 0.01


def test_settings_that_do_not_apply_are_reported_or_refused(paint, inspect, overpaint, tmp_path):
    save_seeded(tmp_path / "model")
    report = paint("model", "--steps", 2, "--prompt", "a cat", "--guidance", 7)
    for name in ("prompt", "guidance"):
        assert f"The setting {name} has no effect with this DDPM model." in report["notices"]
        assert name not in report["settings"][0]
    assert [component["name"] for component in report["components"]] == ["unet"]
    assert "vae does not apply to this DDPM" in paint("model", "--vae", "starter", status=2)
    (tmp_path / "prompts.txt").write_text("a cat\n")
    refusal = overpaint("embed", "prompts.txt", "--model", "model", "--output", "cache", status=2)
    assert "has no text encoder" in refusal.stderr

    described = inspect("model")
    assert (described["family"], described["has_vae"]) == ("DDPM", False)
    assert {"steps", "strength", "mask"} <= set(described["settings"])
    assert not {"prompt", "lora", "vae"} & set(described["settings"])


def test_inpainting_and_saved_graphs_need_no_code_in_the_family(paint, overpaint, tmp_path):
    save_seeded(tmp_path / "model")
    Image.new("RGB", (16, 16), "navy").save(tmp_path / "in.png")
    mask = Image.new("L", (16, 16))
    mask.paste(255, (0, 0, 8, 16))
    mask.save(tmp_path / "mask.png")
    overpaint("graph", "compile", "--model", "model", "--guidance", 7, "--output", "graphs")
    flags = ["--image", "in.png", "--mask", "mask.png", "--mask-blur", 0, "--graphs", "graphs"]
    report = paint("model", "--steps", 4, *flags)
    assert [graph["origin"] for graph in report["graphs"]] == ["loaded"]
    is_navy = (np.array(Image.open(tmp_path / "out.png")) == (0, 0, 128)).all(axis=2)
    assert is_navy[:, 8:].all()
    assert not is_navy[:, :8].all()


def test_a_tile_is_rounded_to_the_size_step(paint, tmp_path):
    save_seeded(tmp_path / "model")
    pictures = []
    for tile in (192, 197):
        paint("model", "--steps", 1, "--size", "256x8", "--tile", tile)
        pictures.append(Image.open(tmp_path / "out.png").tobytes())
    assert pictures[0] == pictures[1]


def test_the_configs_of_a_flat_folder_count_as_its_weights(engine, tmp_path):
    model = tmp_path / "model"
    save_seeded(model)
    for path in list(model.glob("*/*")):
        path.rename(model / path.name)
    before = engine.do("weights", {"model": model})["body"]
    diffusers.DDPMScheduler(beta_end=0.015).save_config(model)
    assert engine.do("weights", {"model": model})["body"] != before


def test_an_option_that_is_not_implemented_is_refused_by_name(paint, tmp_path):
    save_seeded(tmp_path / "model", resnet_time_scale_shift="scale_shift")
    assert '"resnet_time_scale_shift" is scale_shift' in paint("model", status=2)
