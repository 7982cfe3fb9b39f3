"""diffusers loads what `models export` saves, and paints the same with it."""

import checkpoints
import diffusers
import oracle
import pytest
import torch
from oracle import LATENT_TOLERANCE, relative_error
from places import SKETCH
from safetensors.torch import load_file, save_file

SETTINGS = {"prompt": "a fox!", "steps": 3, "guidance": 3, "seed": 1, "size": "40x32"}


@pytest.mark.sweep(keep=lambda kind: kind in ("file_sd1", "file_sdxl", "file_lcm", "sd2_zero_snr"))
@pytest.mark.parametrize(
    "kind", [*("file_" + kind for kind in checkpoints.KINDS), "sd2_zero_snr", "one_resnet"]
)
def test_an_export_equals_its_source(overpaint, probe, small_model, tmp_path, kind):
    pipeline, source = small_model(kind)
    if kind.startswith("file_"):
        source = tmp_path / "model.safetensors"
        save_file(checkpoints.single_file(pipeline), source)
    overpaint("models", "export", source, "--sampler", "euler", "--output", "new/out/")
    exported = diffusers.DiffusionPipeline.from_pretrained(tmp_path / "new/out")
    assert isinstance(exported.scheduler, diffusers.EulerDiscreteScheduler)
    settings, image = (
        (SETTINGS | {"strength": 1, "size": None}, SKETCH)
        if kind == "file_refiner"
        else (SETTINGS, None)
    )
    expected = oracle.paint(pipeline, settings | {"sampler": "euler"}, image)
    assert relative_error(oracle.paint(exported, settings, image), expected) < 1e-5
    assert (
        relative_error(probe.latents(settings | {"model": tmp_path / "new/out"}, image), expected)
        < LATENT_TOLERANCE
    )


def test_a_lora_is_merged_and_the_precision_chosen(overpaint, small_model, tmp_path):
    pipeline, folder = small_model("sd1")
    save_file({"lora_unet_conv_in.diff_b": torch.ones(24)}, tmp_path / "a.safetensors")
    overpaint(
        "models",
        "export",
        folder,
        "--lora",
        "a.safetensors:2",
        "--dtype",
        "fp16",
        "--output",
        "out",
    )
    saved = load_file(tmp_path / "out/unet/diffusion_pytorch_model.safetensors")
    assert saved["conv_in.bias"].equal((pipeline.unet.conv_in.bias + 2).half())


def test_nothing_is_overwritten_and_no_draft_is_left(overpaint, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/mine.txt").touch()
    assert (
        "not an empty folder"
        in overpaint("models", "export", "starter", "--output", "out", status=2).stderr
    )
    overpaint(
        "models", "export", "starter", "--sampler", "dpmpp_sde", "--output", "other", status=2
    )
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "mine.txt"]
