"""The recipes vary and enlarge make the same pixels as `generate`, from flags and from presets."""

import json

import pytest
from PIL import Image
from places import SKETCH

QUICK = {"model": "starter", "size": "32x32", "steps": 4, "guidance": 3, "seed": 7}


@pytest.fixture
def pixels(tmp_path):
    def read(name):
        picture = Image.open(tmp_path / name)
        return picture.size, picture.tobytes()

    return read


@pytest.fixture
def recipe(overpaint, generate):
    """Paints base.png. The function returns a command's report, or its error message."""
    generate(**QUICK, output="base.png")

    def run(*arguments, status=0):
        result = overpaint(*arguments, "--json", status=status)
        return result.stderr.splitlines()[-1] if status else json.loads(result.stdout)

    return run


@pytest.fixture
def preset(recipe, tmp_path):
    def run(text, *flags, status=0):
        (tmp_path / "p.yaml").write_text(text)
        return recipe("run", "p.yaml", *flags, status=status)

    return run


def test_vary_makes_the_same_pixels_everywhere(recipe, preset, generate, pixels):
    varied = recipe("vary", "base.png", "--variation-seed", 20, "--output", "v.png")["outputs"]
    assert varied == [f"v-{number}.png" for number in (1, 2, 3, 4)]
    assert len({pixels(name) for name in [*varied, "base.png"]}) == 5
    batched = preset("job: vary\npicture: base.png\nvariation-seed: 20")["outputs"]
    assert list(map(pixels, batched)) == list(map(pixels, varied))
    generate(**QUICK, variation_seed=22, variation_strength=0.2)
    assert pixels("out.png") == pixels("v-3.png")


def test_enlarge_makes_the_same_pixels_everywhere(recipe, preset, generate, pixels):
    recipe("enlarge", "base.png", "--output", "large.png")
    assert pixels("large.png")[0] == (48, 48)
    [batched] = preset("job: enlarge\npicture: base.png")["outputs"]
    generate(**QUICK | {"size": "48x48"}, image="base.png", strength=0.35)
    assert pixels("large.png") == pixels(batched) == pixels("out.png")


def test_flags_override_what_the_picture_records(recipe):
    flags = ["--scale", 2, "--strength", 0.1, "--prompt", "lake", "--output", "large.png"]
    [settings] = recipe("enlarge", "base.png", *flags)["settings"]
    # At this strength, the picture's 4 steps would leave none to run.
    expected = {"size": "64x64", "prompt": "lake", "steps": 11, "seed": 7, "guidance": 3}
    assert {name: settings[name] for name in expected} == expected


def test_a_recipe_can_be_swept_and_run_again(preset, recipe, pixels, tmp_path):
    text = "job: enlarge\npicture: base.png\nsweep: {strength: [0.6, 0.1]}"
    outputs = preset(text, "--scale", 2)["outputs"]
    # The whole sweep has the 11 steps that its lowest strength needs.
    for output, flags in zip(outputs, ([0.6, "--steps", 11], [0.1]), strict=True):
        recipe("enlarge", "base.png", "--scale", 2, "--output", "large.png", "--strength", *flags)
        assert pixels(output) == pixels("large.png")
    times = [(tmp_path / name).stat().st_mtime_ns for name in outputs]
    assert preset(text, "--scale", 2)["outputs"] == outputs
    assert [(tmp_path / name).stat().st_mtime_ns for name in outputs] == times


def test_varying_a_repainted_picture_needs_its_image(recipe, generate, pixels):
    generate(**QUICK, image=SKETCH, strength=0.5, output="over.png")
    flags = ["vary", "over.png", "--count", 1, "--variation-seed", 3, "--output", "v.png"]
    assert "give that image" in recipe(*flags, status=2)
    recipe(*flags, "--image", SKETCH)
    generate(**QUICK, image=SKETCH, strength=0.5, variation_seed=3, variation_strength=0.2)
    assert pixels("v.png") == pixels("out.png")


def test_bad_flags_are_refused(recipe, tmp_path):
    (tmp_path / "text.png").write_text("not a picture")
    Image.new("RGB", (32, 32)).save(tmp_path / "plain.png")
    for words, cause in {
        "vary missing.png": "missing.png",
        "vary text.png": "text.png",
        "vary plain.png": "does not record how it was made",
        "vary base.png --variation-strength 0": "above 0",
        "vary base.png --scale 2": "--scale",
        "enlarge base.png --scale 0.5": "from 1 to 8",
        "enlarge base.png --scale 2 --size 64x64": "a scale or a size",
        "enlarge base.png --strength 0": "at least 0.01",
    }.items():
        assert cause in recipe(*words.split(), "--output", "new.png", status=2), words
    assert not list(tmp_path.glob("new*"))
    for command in ("vary", "enlarge"):
        flags = ["base.png", "--count", 1, "--output", "base.png"]
        assert "would overwrite" in recipe(command, *flags, status=2)


def test_bad_presets_are_refused(preset):
    for text, cause in {
        "job: vary": "needs a picture",
        "job: vary\npicture: missing.png": "line 2, key picture",
        "job: vary\npicture: base.png\nscale: 2": "scale has no meaning for the job vary",
        "job: enlarge\npicture: base.png\nimage: [base.png, base.png]": "takes no image",
        "job: enlarge\npicture: base.png\nscale: 2\nsize: [64x64, 96x96]": "a scale or a size",
        "picture: base.png": "picture has no meaning for the job generate",
    }.items():
        assert cause in preset(text, status=2), text
