"""Prompt editing against diffusers, whose prompts a callback changes between the steps."""

import pytest
import torch
from control_oracle import SETTINGS, paint
from oracle import LATENT_TOLERANCE, relative_error
from PIL import Image
from torch.nn.functional import interpolate
from upscaler_models import differences


def paint_with(pipeline, prompts, negatives=None, task="", **arguments):
    """Takes a prompt for each step."""
    negatives = negatives or [SETTINGS["negative"]] * len(prompts)

    def next_prompts(runner, step, _, tensors):
        step = min(step + 1, len(prompts) - 1)
        positive, negative = runner.encode_prompt(prompts[step], "cpu", 1, True, negatives[step])
        return tensors | {"prompt_embeds": torch.cat([negative, positive])}

    arguments |= {"callback_on_step_end": next_prompts}
    arguments |= {"callback_on_step_end_tensor_inputs": ["prompt_embeds"]}
    return paint(pipeline, task, prompt=prompts[0], negative_prompt=negatives[0], **arguments)


@pytest.fixture
def assert_follows(probe, small_model):
    def run(prompts, negatives, **changes):
        pipeline, folder = small_model("sd1")
        actual = probe.latents(SETTINGS | {"model": folder, "prompt-syntax": "a1111"} | changes)

        def error(*texts):
            return relative_error(actual, paint_with(pipeline, *texts, output_type="latent")[None])

        assert error(prompts, negatives) < LATENT_TOLERANCE < error(prompts[:1], negatives[:1])

    return run


@pytest.mark.parametrize(
    ("prompt", "prompts"),
    [
        ("a [fox:cat:0.5]", ["a fox", "a fox", "a cat", "a cat"]),
        ("a [red :1]cat", ["a cat", "a red cat", "a red cat", "a red cat"]),
        ("a [fox|cat|[owl:dog:1]]", ["a fox", "a cat", "a dog", "a fox"]),
    ],
)
def test_each_step_has_its_prompt(assert_follows, prompt, prompts):
    assert_follows(prompts, ["blur"] * 4, prompt=prompt)


def test_the_negative_prompt_is_edited_too(assert_follows):
    assert_follows(["a fox"] * 4, ["blur", "snow", "snow", "snow"], negative="[blur:snow:1]")


def test_edits_compile_nothing_more(generate):
    report = generate(model="starter", prompt="[hills:snow:0.5] [a|b]", size="32x32", steps=4)
    assert [graph["network"] for graph in report["graphs"]].count("unet") == 1
    assert not any("[" in notice for notice in report["notices"])


def test_fractions_run_from_1_to_2_in_a_second_pass(small_model, generate, tmp_path):
    pipeline, folder = small_model("sd1")
    first = paint_with(pipeline, ["fox", "fox", "cat", "cat"], output_type="latent")[None]
    second = {"image": interpolate(first, scale_factor=1.5, mode="bilinear"), "strength": 0.7}
    expected = paint_with(pipeline, ["cat", "owl"], task="Img2Img", **second)
    settings = SETTINGS | {"prompt": "[[fox:cat:0.5]:owl:1.5]", "hires_scale": 1.5, "dtype": "fp32"}
    generate(model=folder, **settings)
    assert differences(Image.open(tmp_path / "out.png"), expected).mean() < 0.1


def test_a1111_switches_one_step_later(engine):
    def picture(prompt):
        return engine.picture(model="starter", prompt=prompt, profile="a1111", steps=3)

    assert picture("[hills:lake:2]") == picture("hills")
    assert picture("[hills:lake:1]") != picture("hills")
    assert picture("[hills:lake:0]") == picture("lake")


def test_an_edit_may_change_the_prompts_length(engine):
    def picture(prompt):
        return engine.picture(model="starter", prompt=prompt)

    long = "lake " * 90
    assert len({picture(f"[hills:{long}:1]"), picture("hills"), picture(long)}) == 3
