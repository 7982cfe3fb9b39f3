"""IP-Adapters against diffusers."""

import control_models
import pytest
import torch
from control_oracle import HEIGHT, WIDTH, mask_of, paint
from PIL import Image
from places import SIMULATED
from safetensors.torch import save_file


@pytest.fixture
def encoder(tmp_path):
    made = control_models.image_encoder()
    made.save_pretrained(tmp_path / "image_encoder")
    return made


@pytest.fixture
def saved(small_model, encoder, tmp_path):
    def run(kind, is_plus=False, name="adapter"):
        adapter = control_models.ip_adapter(small_model(kind)[0].unet, encoder, is_plus)
        save_file(control_models.flattened(adapter), tmp_path / f"{name}.safetensors")
        return adapter

    return run


@pytest.fixture
def style(picture_file):
    return Image.open(picture_file("style.png", 300, 260))


@pytest.mark.parametrize(
    ("kind", "is_plus", "flags", "program"),
    [
        ("sd1", False, [], {}),
        ("sd1", True, ["--eager"], {}),
        ("sdxl", True, [], {}),
        ("sd1", True, ["--device=cuda"], {"program": SIMULATED}),
    ],
)
def test_base_and_plus(
    small_model, encoder, saved, style, assert_steers_as, kind, is_plus, flags, program
):
    adapters = [saved(kind, is_plus)]
    pipeline = control_models.with_ip_adapters(small_model(kind)[0], encoder, adapters, 0.8)
    record = "--ip-adapter", "adapter.safetensors", "image=style.png", "strength=0.8"
    assert_steers_as(paint(pipeline, ip_adapter_image=style), kind, *record, *flags, **program)


@pytest.mark.parametrize(
    ("mode", "scale"),
    [("style", {"up": {"block_0": [0, 3, 0]}}), ("composition", {"down": {"block_2": [0, 3]}})],
)
def test_a_mode_of_a_pickle(
    small_model, encoder, saved, style, assert_steers_as, tmp_path, mode, scale
):
    adapter = saved("sdxl")
    torch.save(adapter, tmp_path / "adapter.bin")
    pipeline = control_models.with_ip_adapters(small_model("sdxl")[0], encoder, [adapter], scale)
    record = "--ip-adapter", "adapter.bin", "image=style.png", "strength=3", f"mode={mode}"
    assert_steers_as(paint(pipeline, ip_adapter_image=style), "sdxl", *record)


def test_several_pictures_with_masks(
    small_model, encoder, saved, style, picture_file, assert_steers_as
):
    adapters = [saved("sd1", False, "base"), saved("sd1", True, "plus")]
    pipeline = control_models.with_ip_adapters(small_model("sd1")[0], encoder, adapters, [1, 0.7])
    pictures = [style, Image.open(picture_file("other.png", 100, 180))]
    masks = [None, mask_of(picture_file("mask.png", WIDTH, HEIGHT, "L"))]
    expected = paint(
        pipeline, ip_adapter_image=pictures, cross_attention_kwargs={"ip_adapter_masks": masks}
    )
    flags = "--ip-adapter base.safetensors image=style.png --ip-adapter plus.safetensors"
    assert_steers_as(
        expected, "sd1", *flags.split(), "image=other.png", "strength=0.7", "mask=mask.png"
    )


def test_a_missing_encoder_is_named(small_model, style, generate, tmp_path):
    pipeline, folder = small_model("sd1")
    adapter = control_models.ip_adapter(pipeline.unet, control_models.image_encoder())
    save_file(control_models.flattened(adapter), tmp_path / "adapter.safetensors")
    record = "--ip-adapter", "adapter.safetensors", "image=style.png"
    assert "needs the CLIP ViT-H image encoder" in generate(*record, model=folder, status=2)
