"""Regional prompts against diffusers' UNet with an attention processor."""

import pytest
from control_oracle import HEIGHT, SETTINGS, WIDTH, paint, with_regions
from PIL import Image
from places import SIMULATED


@pytest.mark.parametrize(
    ("kind", "flags", "program"),
    [
        ("sd1", [], {}),
        ("sdxl", ["--eager"], {}),
        ("sd1", ["--device=cuda"], {"program": SIMULATED}),
    ],
)
def test_soft_masks_that_overlap(small_model, picture_file, assert_steers_as, kind, flags, program):
    prompts = {"one.png": "deep blue water, waves", "two.png": "a red barn"}
    regions = {picture_file(name, WIDTH, HEIGHT, "L"): text for name, text in prompts.items()}
    expected = paint(with_regions(small_model(kind)[0], regions))
    for name, text in prompts.items():
        flags = [*flags, "--region", f"mask={name}", f"prompt={text}"]
    assert_steers_as(expected, kind, *flags, **program)


def test_one_region_over_everything_is_the_plain_run(small_model, assert_steers_as, tmp_path):
    Image.new("L", (WIDTH, HEIGHT), 255).save(tmp_path / "all.png")
    expected = paint(small_model("sd1")[0], prompt="a red barn, " + SETTINGS["prompt"])
    assert_steers_as(expected, "sd1", "--region", "mask=all.png", "prompt=a red barn")
