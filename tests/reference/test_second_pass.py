"""A second pass against two calls of diffusers, and refinement in tiles."""

import copy
import json

import control_models
import flow_oracle
import numpy as np
import pytest
import torch
import upscaler_models
from control_oracle import HEIGHT, SETTINGS, WIDTH, paint
from flow_models import FAMILIES
from PIL import Image
from places import SKETCH
from safetensors.torch import save_file
from torch.nn.functional import interpolate
from upscaler_models import differences

LARGE = {"width": 144, "height": 96}
QUICK = {"model": "starter", "size": "32x32", "steps": 4, "seed": 7}


@pytest.fixture
def upscaler(tmp_path):
    save_file(upscaler_models.compact(), tmp_path / "2x.safetensors")
    return tmp_path / "2x.safetensors"


@pytest.fixture
def result(tmp_path):
    return lambda name="out.png": Image.open(tmp_path / name).copy()


@pytest.fixture
def assert_equals(generate, small_model, result):
    def run(expected, kind, *flags, **changes):
        generate(*flags, model=small_model(kind)[1], **SETTINGS | {"dtype": "fp32"} | changes)
        assert differences(result(), expected).mean() < 0.1

    return run


def first_latents(pipeline, *task, **arguments):
    return paint(pipeline, *task, output_type="latent", **arguments)[None]


@pytest.mark.parametrize(
    ("kind", "name", "options"),
    [
        ("sd1", "latent", {"mode": "bilinear"}),
        ("sdxl", "latent-bicubic", {"mode": "bicubic"}),
        ("sd1", "latent-bicubic-antialiased", {"mode": "bicubic", "antialias": True}),
        ("sd1", "latent-nearest", {"mode": "nearest"}),
        ("sd1", "latent-nearest-exact", {"mode": "nearest-exact"}),
    ],
)
def test_enlarging_the_latents(small_model, assert_equals, kind, name, options):
    pipeline, _ = small_model(kind)
    latents = interpolate(first_latents(pipeline), scale_factor=1.5, **options)
    expected = paint(pipeline, "Img2Img", image=latents, strength=0.7, **LARGE)
    assert_equals(expected, kind, hires_scale=1.5, hires_upscaler=name)


@pytest.mark.parametrize("by_network", [False, True])
def test_enlarging_the_pixels_with_settings_of_its_own(
    small_model, assert_equals, upscaler, by_network
):
    pipeline, _ = small_model("sd1")
    first = upscaler_models.upscale(upscaler, paint(pipeline)) if by_network else paint(pipeline)
    own = {"prompt": "a cat", "negative_prompt": "fog", "guidance_scale": 3}
    own |= {"num_inference_steps": 6, "strength": 0.5}
    expected = paint(pipeline, "Img2Img", image=first.resize((144, 96), Image.LANCZOS), **own)
    flags = "--hires-prompt=a cat,--hires-negative=fog,--hires-guidance=3,--hires-steps=6"
    name = upscaler if by_network else "lanczos"
    settings = {"hires_strength": 0.5, "hires_size": "144x96", "hires_upscaler": name}
    assert_equals(expected, "sd1", *flags.split(","), **settings)


def test_another_shape_is_cropped(small_model, assert_equals):
    pipeline, _ = small_model("sd1")
    latents = interpolate(first_latents(pipeline), scale_factor=1.5, mode="bilinear")
    extra = latents.shape[3] - latents.shape[2]
    square = latents[..., extra // 2 : extra // 2 + latents.shape[2]]
    expected = paint(pipeline, "Img2Img", image=square, strength=0.7)
    assert_equals(expected, "sd1", hires_size="96x96")


def test_a_control_steers_both_passes(small_model, assert_equals, tmp_path):
    pipeline, _ = small_model("sd1")
    control = control_models.control_net(pipeline.unet)
    control.save_pretrained(tmp_path / "net")
    # A flat hint is the same under every filter.
    hint = Image.new("RGB", (WIDTH, HEIGHT), "orange")
    hint.save(tmp_path / "hint.png")
    latents = first_latents(pipeline, "ControlNet", control, image=hint)
    second = {"image": interpolate(latents, scale_factor=1.5, mode="bilinear"), "strength": 0.7}
    second |= {"control_image": hint, "controlnet_conditioning_scale": 1.0}
    expected = paint(pipeline, "ControlNetImg2Img", control, **second, **LARGE)
    assert_equals(expected, "sd1", "--control", "net", "image=hint.png", hires_scale=1.5)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.sweep(keep=lambda family: family == "klein")
def test_a_transformer(flow_model, generate, tmp_path, family):
    pipeline, folder = flow_model(family)
    settings = {"prompt": "a fox", "steps": 4, "guidance": 1.5, "seed": 7}
    first = flow_oracle.paint(pipeline, settings | {"size": "64x64"})
    first.resize((96, 96), Image.LANCZOS).save(tmp_path / "in.png")
    expected = flow_oracle.paint(
        pipeline, settings | {"image": tmp_path / "in.png", "strength": 0.7}
    )
    own = {"size": "64x64", "hires_scale": 1.5, "strength_means": "steps", "dtype": "fp32"}
    generate(model=folder, **settings, **own)
    assert flow_oracle.levels_between(tmp_path / "out.png", expected) < 0.1


def test_a1111_runs_all_steps_of_a_longer_schedule(generate, result, tmp_path):
    settings = QUICK | {"profile": "a1111", "dtype": "fp32"}
    generate(**settings, output="first.png")
    result("first.png").resize((64, 64), Image.LANCZOS).save(tmp_path / "in.png")
    # Its img2img runs 3 + 1 of 8 steps at this strength.
    generate(**settings | {"size": "64x64", "steps": 8}, image="in.png", strength=0.4)
    second = {"hires_scale": 2, "hires_upscaler": "lanczos", "hires_strength": 0.5}
    generate(**settings, **second, output="both.png")
    assert differences(result("both.png"), result()).max() == 0


def test_each_picture_of_a_batch_is_as_alone(generate, result):
    settings = QUICK | {"hires_scale": 2, "hires_upscaler": "lanczos", "dtype": "fp32"}
    generate(**settings, batch=2, output="both.png")
    generate(**settings | {"seed": 8})
    assert differences(result("both-2.png"), result()).mean() < 0.1


def test_a_picture_reproduces_itself(generate, overpaint, result):
    own = {"hires_size": "64x48", "hires_steps": 5, "hires_sampler": "euler_a"}
    own |= {"hires_prompt": 'a lake, "calm"', "hires_upscaler": "latent-nearest"}
    generate(**QUICK, **own, image=SKETCH, strength=0.8, output="first.png")
    info = json.loads(overpaint("info", "first.png", "--json").stdout)
    assert info["not_honoured"] == []
    generate(**info["settings"], image=SKETCH)
    assert differences(result("first.png"), result()).max() == 0


def test_a_size_wins_over_a_scale_unless_it_is_only_recorded(generate, overpaint, result):
    report = generate(**QUICK, hires_scale=1.5, hires_size="64x64", output="first.png")
    assert any("its scale is not used" in text for text in report["notices"])
    assert result("first.png").size == (64, 64)
    overpaint("vary", "first.png", "--hires-scale=1.5", "--count=1", "--output=out.png")
    assert result().size == (48, 48)


def test_mistakes_are_named(generate):
    assert "with a mask" in generate(**QUICK, hires_scale=2, image=SKETCH, mask=SKETCH, status=2)
    assert "over the limit" in generate(**QUICK | {"size": "2048x32"}, hires_scale=8, status=2)
    assert any("no effect without" in text for text in generate(**QUICK, hires_steps=3)["notices"])


@pytest.mark.parametrize("has_control", [False, True])
def test_one_tile_equals_img2img(
    small_model, assert_equals, upscaler, picture_file, tmp_path, has_control
):
    pipeline, _ = small_model("sd1")
    small = picture_file("small.png", WIDTH // 2, HEIGHT // 2)
    large = upscaler_models.upscale(upscaler, Image.open(small))
    task, flags, arguments = ["Img2Img"], [], {"image": large, "strength": 0.5}
    if has_control:
        control = control_models.control_net(pipeline.unet)
        control.save_pretrained(tmp_path / "net_tile")
        task, flags = ["ControlNetImg2Img", control], ["--control", "net_tile"]
        arguments |= {"control_image": large, "controlnet_conditioning_scale": 1.0}
    settings = {"image": small, "strength": 0.5, "upscaler": upscaler, "tile": 192}
    assert_equals(paint(pipeline, *task, **arguments), "sd1", *flags, **settings)


def in_two_tiles(pipeline, control, hint):
    """MultiDiffusion on 32 latents in a row, in two tiles of 24, each with its part of the hint."""
    features = control.controlnet_cond_embedding(hint)
    control.controlnet_cond_embedding = torch.nn.Identity()
    rising = ((torch.arange(24) + 0.5) / 6 - 0.5).clamp(1e-4, 1)
    unet = copy.deepcopy(pipeline.unet)

    def forward(latents, timestep, encoder_hidden_states, **_):
        total, weights = torch.zeros_like(latents), torch.zeros(32)
        for part, weight in (slice(0, 24), rising.flip(0)), (slice(8, 32), rising):
            inputs = latents[..., part], timestep, encoder_hidden_states
            down, middle = control(*inputs, features[..., part], return_dict=False)
            residuals = {
                "down_block_additional_residuals": down,
                "mid_block_additional_residual": middle,
            }
            total[..., part] += weight * pipeline.unet(*inputs, **residuals).sample
            weights[part] += weight
        return (total / weights,)

    unet.forward = forward
    return type(pipeline).from_pipe(pipeline, unet=unet)


@torch.no_grad()
def test_tiles_are_blended_at_every_step_with_their_control(
    small_model, assert_equals, picture_file, tmp_path
):
    pipeline, _ = small_model("sd1")
    control = control_models.control_net(pipeline.unet)
    control.save_pretrained(tmp_path / "net_tile")
    small = picture_file("small.png", 128, 32)
    large = Image.open(small).resize((256, 64), Image.LANCZOS)
    tiled = in_two_tiles(pipeline, control, pipeline.image_processor.preprocess(large) / 2 + 0.5)
    expected = paint(tiled, "Img2Img", image=large, strength=0.5)
    settings = {
        "image": small,
        "strength": 0.5,
        "upscaler": "lanczos",
        "size": "256x64",
        "tile": 192,
    }
    assert_equals(expected, "sd1", "--control", "net_tile", **settings)


def test_a_large_result_gets_tiles_without_seams(generate, result):
    settings = {"model": "starter", "image": SKETCH, "upscaler": "lanczos", "size": "448x352"}
    settings |= {"strength": 0.4, "steps": 8, "seed": 1}
    assert generate(**settings, output="tiled.png")["settings"][0]["tile"] == 256
    generate(**settings, tile=448, output="whole.png")
    # A seam would stand out among the steps from one column or row to the next.
    for axis in (0, 1):
        steps = [
            abs(np.diff(np.asarray(result(name), float), axis=axis)).mean((1 - axis, 2))
            for name in ("tiled.png", "whole.png")
        ]
        assert (steps[0] - steps[1]).max() < 1


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_refines_in_tiles(flow_model, generate, picture_file, result, family):
    settings = {"model": flow_model(family)[1], "image": picture_file("in.png", 224, 32)}
    settings |= {"upscaler": "lanczos", "size": "448x64", "strength": 0.3, "steps": 2, "seed": 1}
    report = generate(**settings, tile=192, strength_means="auto")
    [width] = {each["width"] for each in report["graphs"] if each["network"] == "transformer"}
    assert width < 448
    assert result().size == (448, 64)


def test_progress_is_by_tile_and_can_be_cancelled(engine):
    settings = {"model": "starter", "prompt": "hills", "upscaler": "lanczos", "size": "1024x512"}
    engine.send("generate", 1, {"settings": settings, "image": "in"}, [SKETCH.read_bytes()])
    tiles = []
    while len(tiles) < 2:
        body = engine.wait_for("progress")["body"]
        tiles += [(body["done"], body["tile"], body["tiles"])] if "tile" in body else []
    assert tiles[0] == (0, 1, 18)
    assert tiles[1] > tiles[0]
    engine.send("cancel", 1)
    assert engine.outcome()["type"] == "cancelled"


def test_a_preset_enlarges_a_folder_without_repainting(overpaint, upscaler, picture_file, tmp_path):
    (tmp_path / "in").mkdir()
    picture = picture_file("in/a.png", 33, 21)
    flags = "--image=in", "--upscaler", upscaler, "--dtype=fp32", "--json"
    assert json.loads(overpaint("run", "upscale", *flags, "--dry-run").stdout)["problems"] == []
    [output] = json.loads(overpaint("run", "upscale", *flags).stdout)["outputs"]
    expected = upscaler_models.upscale(upscaler, Image.open(picture))
    assert differences(Image.open(tmp_path / output), expected).max() <= 1


def test_enlarge_takes_an_upscaler_and_drops_the_second_pass(generate, overpaint, upscaler, result):
    generate(**QUICK, hires_scale=1.5, output="first.png")
    flags = "--upscaler", upscaler, "--scale=2", "--dtype=fp32", "--output=out.png"
    overpaint("enlarge", "first.png", *flags, "--strength=0")
    assert differences(result(), upscaler_models.upscale(upscaler, result("first.png"))).max() <= 1
    overpaint("enlarge", "first.png", *flags)
    parameters = result().info["parameters"]
    assert result().size == (96, 96)
    assert ", Upscaler: 2x," in parameters
    assert "Hires" not in parameters


def test_what_was_only_enlarged_has_no_variations(generate, overpaint):
    generate(**QUICK | {"size": "64x64"}, image=SKETCH, upscaler="lanczos", strength=0)
    failure = overpaint("vary", "out.png", "--image", SKETCH, "--output=new.png", status=2)
    assert "only enlarged" in failure.stderr


@pytest.fixture
def run_preset(overpaint, tmp_path):
    def run(settings, *flags):
        (tmp_path / "job.yaml").write_text(json.dumps({"version": 1} | settings))
        return json.loads(overpaint("run", "job.yaml", "--json", *flags).stdout)

    return run


def test_a_sweep_may_turn_the_second_pass_on(run_preset, upscaler):
    sweep = {"hires-upscaler": str(upscaler), "sweep": {"hires-scale": [None, 2]}}
    single = run_preset(QUICK, "--dry-run")["bytes"]
    assert run_preset(QUICK | sweep, "--dry-run")["bytes"] == pytest.approx(5 * single, abs=5)
    assert len(run_preset(QUICK | sweep)["outputs"]) == 2


def test_a_sweep_of_strengths_may_begin_at_0(generate, run_preset):
    generate(**QUICK)
    settings = {"job": "enlarge", "picture": "out.png", "upscaler": "lanczos"}
    assert len(run_preset(settings | {"sweep": {"strength": [0, 0.2]}})["outputs"]) == 2
