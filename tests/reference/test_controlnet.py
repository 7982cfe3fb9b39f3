"""ControlNets of every kind against diffusers."""

import copy

import control_models
import numpy as np
import pytest
import torch
from control_oracle import HEIGHT, SETTINGS, WIDTH, paint, with_masked_residuals
from PIL import Image
from places import SIMULATED
from safetensors.torch import save_file

# diffusers' img2img and inpainting pipelines have lower defaults.
FULL_STRENGTH = {"controlnet_conditioning_scale": 1.0}


@pytest.fixture
def hint(picture_file):
    return Image.open(picture_file("hint.png", WIDTH, HEIGHT))


@pytest.fixture
def saved(small_model, tmp_path):
    """Saves a ControlNet as a folder, and returns the pipeline and the ControlNet."""

    def run(kind, name="net", seed=1, base=None):
        control = control_models.control_net(small_model(base or kind)[0].unet, seed)
        control.save_pretrained(tmp_path / name)
        return small_model(kind)[0], control

    return run


@pytest.mark.parametrize(
    ("kind", "flags", "program"),
    [
        ("sd1", ["--eager"], {}),
        ("sd2", [], {}),
        ("sdxl", [], {}),
        ("sd1", ["--device=cuda"], {"program": SIMULATED}),
    ],
)
def test_each_family(saved, hint, assert_steers_as, kind, flags, program):
    pipeline, control = saved(kind)
    expected = paint(pipeline, "ControlNet", control, image=hint, controlnet_conditioning_scale=0.8)
    record = "--control", "net", "image=hint.png", "strength=0.8"
    assert_steers_as(expected, kind, *record, *flags, **program)


@pytest.mark.parametrize("form", ["diffusers", "original", "difference", "lora"])
def test_each_form_of_single_file(small_model, hint, assert_steers_as, tmp_path, form):
    pipeline, _ = small_model("sd1")
    control = control_models.control_net(pipeline.unet)
    tensors = control.state_dict()
    if form == "original":
        tensors = control_models.original_names(tensors, pipeline.unet)
    elif form == "difference":
        tensors = control_models.as_difference(control, pipeline.unet)
    elif form == "lora":
        tensors, control = control_models.control_lora(pipeline.unet)
    save_file(tensors, tmp_path / "net.safetensors")
    expected = paint(pipeline, "ControlNet", control, image=hint)
    assert_steers_as(expected, "sd1", "--control", "net.safetensors", "image=hint.png")


def test_union_promax(small_model, hint, assert_steers_as, generate, tmp_path):
    pipeline, folder = small_model("sdxl")
    control = control_models.union(pipeline.unet)
    save_file(control.state_dict(), tmp_path / "net.safetensors")
    expected = paint(pipeline, "ControlNetUnion", control, control_image=[hint], control_mode=[6])
    record = "--control", "net.safetensors", "image=hint.png"
    assert_steers_as(expected, "sdxl", *record, "type=tile")
    assert "needs a type or a preprocessor" in generate(*record, model=folder, status=2)


def test_several_each_with_its_range_and_mask(saved, hint, picture_file, assert_steers_as):
    pipeline, first = saved("sd1", "first")
    second = with_masked_residuals(
        saved("sd1", "second", seed=2)[1], picture_file("mask.png", WIDTH, HEIGHT, "L")
    )
    hints = [hint, Image.open(picture_file("other.png", WIDTH, HEIGHT))]
    ranges = {"control_guidance_start": [0, 0.25], "control_guidance_end": [0.7, 1]}
    scales = {"controlnet_conditioning_scale": [1.0, 1.5]}
    expected = paint(pipeline, "ControlNet", [first, second], image=hints, **ranges, **scales)
    flags = "--control first image=hint.png end=0.7 --control second image=other.png start=0.25"
    assert_steers_as(expected, "sd1", *flags.split(), "strength=1.5", "mask=mask.png")


def test_guess_mode(saved, hint, assert_steers_as):
    pipeline, control = saved("sd1")
    expected = paint(pipeline, "ControlNet", control, image=hint, guess_mode=True)
    assert_steers_as(expected, "sd1", "--control", "net", "image=hint.png", "mode=guess")


@pytest.mark.parametrize("mode", ["prompt", "control"])
def test_a1111s_modes(saved, hint, assert_steers_as, mode):
    """Its extension weighs each residual by 0.825 of the next, and can spare the negative half."""
    pipeline, control = saved("sd1")
    halves = torch.tensor([mode == "prompt", True]).view(2, 1, 1, 1)

    def weighted(_, __, residuals):
        both = [*residuals[0], residuals[1]]
        *down, middle = (x * halves * 0.825 ** (len(both) - 1 - at) for at, x in enumerate(both))
        return down, middle

    control.register_forward_hook(weighted)
    expected = paint(pipeline, "ControlNet", control, image=hint)
    assert_steers_as(expected, "sd1", "--control", "net", "image=hint.png", f"mode={mode}")


def test_with_a_lora(saved, hint, assert_steers_as, tmp_path):
    pipeline, control = saved("sd1")
    layer = "mid_block.attentions.0.transformer_blocks.0.attn2.to_v"
    merged = type(pipeline).from_pipe(pipeline, unet=copy.deepcopy(pipeline.unet))
    weight = merged.unet.get_parameter(layer + ".weight").data
    generator = torch.Generator().manual_seed(0)
    up, down = (torch.randn(side, 2, generator=generator) for side in weight.shape)
    weight += up @ down.T
    lora = {f"unet.{layer}.lora_B.weight": up, f"unet.{layer}.lora_A.weight": down.T.contiguous()}
    save_file(lora, tmp_path / "ink.safetensors")
    expected = paint(merged, "ControlNet", control, image=hint)
    plain = paint(pipeline, "ControlNet", control, image=hint)
    flags = "--control", "net", "image=hint.png", "--lora", "ink.safetensors"
    assert_steers_as(expected, "sd1", *flags, plain=plain)


def test_global_pooling(saved, hint, assert_steers_as, tmp_path):
    pipeline, control = saved("sd1")
    control.register_to_config(global_pool_conditions=True)
    control.save_pretrained(tmp_path / "net")
    expected = paint(pipeline, "ControlNet", control, image=hint)
    assert_steers_as(expected, "sd1", "--control", "net", "image=hint.png")


def test_img2img_takes_the_input_as_its_hint(saved, hint, assert_steers_as):
    pipeline, control = saved("sd1")
    repainting = {"image": hint, "strength": 0.75}
    expected = paint(
        pipeline, "ControlNetImg2Img", control, control_image=hint, **FULL_STRENGTH, **repainting
    )
    plain = paint(pipeline, "Img2Img", **repainting)
    assert_steers_as(
        expected, "sd1", "--control", "net", plain=plain, image="hint.png", strength=0.75
    )


@pytest.mark.parametrize(("kind", "base"), [("sd1", "sd1"), ("file_inpaint", "file_sd1")])
def test_inpainting(saved, hint, picture_file, assert_steers_as, tmp_path, kind, base):
    pipeline, control = saved(kind, base=base)
    mask = Image.new("L", (WIDTH, HEIGHT))
    mask.paste(255, (16, 8, 72, 48))
    mask.save(tmp_path / "mask.png")
    inputs = {"image": Image.open(picture_file("in.png", WIDTH, HEIGHT)), "mask_image": mask}
    expected = paint(
        pipeline, "ControlNetInpaint", control, control_image=hint, **FULL_STRENGTH, **inputs
    )
    settings = {"image": "in.png", "mask": tmp_path / "mask.png", "strength": 1}
    settings |= {
        "mask_blur": 0,
        "mask_area": "whole",
        "plain": paint(pipeline, "Inpaint", **inputs),
    }
    assert_steers_as(expected, kind, "--control", "net", "image=hint.png", **settings)


def test_the_hint_of_a_crop_is_cropped_alike(saved, small_model, picture_file, generate, tmp_path):
    saved("sd1")
    Image.new("L", (64, 64), 255).crop((-96, -32, 160, 128)).save(tmp_path / "mask.png")
    for name in ("in", "hint"):
        picture_file(f"{name}.png", 256, 160)
    for name in ("in", "hint", "mask"):
        Image.open(tmp_path / f"{name}.png").crop((96, 32, 160, 96)).save(tmp_path / f"c{name}.png")
    usual = SETTINGS | {"model": small_model("sd1")[1], "size": "64x64", "dtype": "fp32"}
    usual |= {"mask_blur": 0, "mask_padding": 0, "mask_area": "masked", "strength": 1}
    results = []
    for start in ("", "c"):
        pictures = {"image": f"{start}in.png", "mask": f"{start}mask.png"}
        generate("--control", "net", f"image={start}hint.png", **usual | pictures)
        results.append(np.array(Image.open(tmp_path / "out.png")))
    assert np.array_equal(results[0][32:96, 96:160], results[1])


def test_another_family_is_refused_by_name(saved, hint, small_model, generate):
    saved("sdxl")
    record = "--control", "net", "image=hint.png"
    assert "text channels" in generate(*record, model=small_model("sd1")[1], status=2)
