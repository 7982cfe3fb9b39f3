"""Every mode of the flow families, against diffusers."""

import json

import diffusers
import flow_oracle
import numpy as np
import pytest
from flow_models import FAMILIES
from PIL import Image, ImageDraw
from places import SIMULATED

every_family = pytest.mark.parametrize("family", FAMILIES)
editing_families = pytest.mark.parametrize("family", ["klein", "qwen"])


@pytest.fixture
def mask(tmp_path):
    picture = Image.new("L", (96, 64))
    ImageDraw.Draw(picture).rectangle((32, 0, 95, 31), 255)
    picture.save(tmp_path / "mask.png")
    return tmp_path / "mask.png"


def small_references(family):
    """klein never enlarges a reference, and Qwen-Image would make each a megapixel."""
    return {"reference_size": 96} if family == "qwen" else {}


@every_family
@pytest.mark.parametrize("flags", [(), ("--eager",)], ids=["compiled", "eager"])
def test_text_to_picture(flow_model, assert_paints_as, family, flags):
    report = assert_paints_as(*flow_model(family), *flags, negative="blurry")
    assert report["notices"] == []


@every_family
@pytest.mark.sweep(keep=lambda eager, **_: not eager)
@pytest.mark.parametrize("eager", [False, True])
def test_img2img_and_inpainting(flow_model, assert_paints_as, picture_file, mask, family, eager):
    settings = {"image": picture_file("in.png", 96, 64), "steps": 4, "strength": 0.6}
    flags = ["--eager"] * eager
    assert_paints_as(*flow_model(family), *flags, **settings)
    assert_paints_as(*flow_model(family), *flags, **settings, mask=mask)


@editing_families
@pytest.mark.parametrize("flags", [(), ("--eager",)], ids=["compiled", "eager"])
def test_editing_from_two_references(flow_model, assert_paints_as, picture_file, family, flags):
    references = [picture_file("cat.png", 101, 70), picture_file("sofa.png", 64, 150)]
    assert_paints_as(*flow_model(family), *flags, reference=references, **small_references(family))


@editing_families
def test_inpainting_with_a_reference(flow_model, assert_paints_as, picture_file, mask, family):
    pictures = {
        "image": picture_file("in.png", 96, 64),
        "reference": [picture_file("cat.png", 64, 80)],
    }
    assert_paints_as(
        *flow_model(family), mask=mask, strength=1, **pictures, **small_references(family)
    )


@pytest.mark.sweep
def test_klein_shrinks_a_large_reference(flow_model, assert_paints_as, picture_file):
    reference = picture_file("large.png", 1500, 811)
    assert_paints_as(*flow_model("klein"), reference=[reference], size="64x64", steps=1, guidance=1)


def test_qwen_keeps_transparency(flow_model, assert_paints_as, picture_file, tmp_path):
    glass = picture_file("glass.png", 96, 64, "RGBA")
    assert_paints_as(*flow_model("qwen"), reference=[glass], reference_size=96)
    assert_paints_as(*flow_model("qwen"), image=glass, strength=0.5)
    assert np.array(Image.open(tmp_path / "out.png"))[..., 3].std() > 5


@every_family
def test_a_long_prompt_with_a_short_negative_one(flow_model, assert_paints_as, family):
    prompt = " ".join(f"thing {number}," for number in range(130))
    report = assert_paints_as(*flow_model(family), prompt=prompt, steps=2, size="64x64")
    assert any("too long" in notice for notice in report["notices"]) == (family != "qwen")


@every_family
def test_an_empty_prompt_without_guidance(flow_model, assert_paints_as, family):
    guidance = 0 if family in ("z_image", "krea") else 1
    assert_paints_as(*flow_model(family), prompt="", guidance=guidance, steps=2)


@pytest.mark.parametrize("family", ["klein", "krea"])
def test_a_distilled_model(flow_model, assert_paints_as, family):
    base, folder = flow_model(family)
    distilled = type(base)(**base.components, is_distilled=True)
    distilled.set_progress_bar_config(disable=True)
    guidance = 1 if family == "klein" else 0
    assert_paints_as(distilled, folder, variant="distilled", guidance=guidance)


@every_family
@pytest.mark.sweep(keep=lambda family: family in ("qwen", "krea"))
def test_on_the_simulated_gpu(flow_model, assert_paints_as, picture_file, family):
    edit = {"reference": [picture_file("cat.png", 64, 64)]} if family in ("klein", "qwen") else {}
    edit |= {"reference_size": 64} if family == "qwen" else {}
    on_gpu = {"program": SIMULATED, "device": "cuda", "size": "32x32", "steps": 2}
    assert assert_paints_as(*flow_model(family), **on_gpu, **edit)["notices"] == []


@every_family
@pytest.mark.parametrize(("dtype", "tolerance"), [("int16", 0.5), ("bf16", 4)])
def test_the_fast_precisions_stay_close(flow_model, assert_paints_as, family, dtype, tolerance):
    assert_paints_as(*flow_model(family), dtype=dtype, tolerance=tolerance)


def test_a_batch_is_its_pictures_one_by_one(flow_model, generate, picture_file, tmp_path):
    flags = ("--reference", picture_file("cat.png", 64, 64), "--reference-size", 64)
    settings = {"model": flow_model("qwen")[1], "steps": 2, "guidance": 2, "dtype": "fp32"}
    report = generate(*flags, **settings, seed=3, count=2, batch=2, output="pair.png")
    generate(*flags, **settings, seed=4)
    second, alone = (
        np.array(Image.open(tmp_path / name), float) for name in ("pair-2.png", "out.png")
    )
    assert np.abs(second - alone).mean() < 0.1, report


def test_strength_may_mean_sigma(flow_model, shared_engine):
    """The first figure is the one that diffusers' scheduler gives for klein at 1024 pixels."""
    pipeline, folder = flow_model("klein")
    mu = diffusers.pipelines.flux2.pipeline_flux2_klein.compute_empirical_mu(4096, 4)
    pipeline.scheduler.set_timesteps(sigmas=[1, 0.75, 0.5, 0.25], mu=mu)
    settings = {"model": str(folder), "steps": 4, "strength": 0.5}
    first = shared_engine.do("first_step", settings, width=1024, height=1024)["body"]
    assert first["sigma"] == pytest.approx(pipeline.scheduler.sigmas[2].item())
    assert (round(first["sigma"], 2), first["steps"]) == (0.91, 2)
    first = shared_engine.do(
        "first_step", settings | {"strength-means": "sigma"}, width=64, height=64
    )["body"]
    assert first["sigma"] == pytest.approx(0.5)


def test_img2img_from_a_sigma(flow_model, generate, picture_file, tmp_path):
    """Less noise leaves more of the picture, down to what the VAE alone does to it."""
    settings = {"model": flow_model("z_image")[1], "steps": 4, "seed": 1, "strength_means": "sigma"}
    pictures = []
    for strength in (0.01, 0.1, 0.5):
        generate(image=picture_file("in.png", 64, 64), strength=strength, **settings)
        pictures.append(np.array(Image.open(tmp_path / "out.png"), float))
    near, far = (np.abs(picture - pictures[0]).mean() for picture in pictures[1:])
    assert 0 < near < far / 2


def test_what_a_model_cannot_do_is_refused(flow_model, generate, picture_file):
    cat = picture_file("cat.png", 64, 64)
    assert "takes no references" in generate(model=flow_model("krea")[1], reference=cat, status=2)
    assert "takes no references" in generate(model="starter", reference=cat, status=2)
    klein = flow_model("klein")[1]
    assert "cannot run a flow model" in generate(model=klein, sampler="ddim", status=2)
    assert "8 times as long" in generate(
        model=klein, reference=picture_file("a.png", 900, 64), status=2
    )
    assert "at most 10" in generate("--reference", *[cat] * 11, model=klein, status=2)


@every_family
def test_the_seeded_models_follow_their_prompts(flow_model, tmp_path, family):
    """Otherwise a fault in the text's path would be too small for the tests above to see."""
    settings = {"prompt": "a red fox", "steps": 3, "guidance": 1.5, "seed": 7, "size": "96x64"}
    pipeline = flow_model(family)[0]
    flow_oracle.paint(pipeline, settings).save(tmp_path / "fox.png")
    other = flow_oracle.paint(pipeline, settings | {"prompt": "a red box"})
    assert flow_oracle.levels_between(tmp_path / "fox.png", other) > 0.3


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize("size", [(31, 200), (300, 17), (90, 40)])
def test_references_are_resized_as_pillow_does(probe, tmp_path, mode, size):
    picture = Image.frombytes(mode, (90, 71), np.random.default_rng(0).bytes(90 * 71 * len(mode)))
    picture.save(tmp_path / "in.png")
    probe.ask(
        "lanczos",
        file=tmp_path / "in.png",
        width=size[0],
        height=size[1],
        output=tmp_path / "out.png",
    )
    assert (
        Image.open(tmp_path / "out.png").tobytes() == picture.resize(size, Image.LANCZOS).tobytes()
    )


def test_enlarging_starts_from_little_noise(flow_model, generate, overpaint):
    model = flow_model("klein")[1]
    generate(model=model, size="64x64", steps=4, guidance=1)
    overpaint("enlarge", "out.png", "--model", model, "--output", "large.png")
    recorded = json.loads(overpaint("info", "large.png", "--json").stdout)["settings"]
    assert (recorded["strength"], recorded["strength-means"]) == (0.35, "sigma")


@editing_families
def test_a_small_tile_is_raised_to_one_that_works(flow_model, generate, tmp_path, family):
    settings = {"model": flow_model(family)[1], "size": "448x64", "steps": 2, "seed": 1}
    generate(**settings, tile=192)
    generate(**settings, tile=384, output="least.png")
    assert (
        Image.open(tmp_path / "out.png").tobytes() == Image.open(tmp_path / "least.png").tobytes()
    )
