import numpy as np
import oracle
import pytest
from oracle import LATENT_TOLERANCE, SAMPLERS, SCHEDULES, relative_error
from PIL import Image
from seeded import KINDS

USUAL = {"prompt": "a red fox!", "negative": "blurry", "steps": 7, "guidance": 3, "seed": 42}


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    path = tmp_path_factory.mktemp("picture") / "input.png"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(56, 72, 3), dtype="u1")).save(path)
    return path


@pytest.fixture
def compare(device, small_model, picture):
    def run(kind, img2img, changes):
        pipeline, folder = small_model(kind)
        settings = USUAL | ({"strength": 0.75} if img2img else {"size": "72x56"}) | changes
        settings = {name: value for name, value in settings.items() if value is not None}
        image = picture if img2img else None
        expected = oracle.paint(pipeline, settings, image)
        for eager in (True, False):
            actual = device.latents(settings | {"model": folder, "eager": eager}, image)
            assert relative_error(actual, expected) < LATENT_TOLERANCE, f"{eager=}"

    return run


both_ways = pytest.mark.parametrize("img2img", [False, True], ids=["text", "img2img"])


def is_in_sample(kind, sampler, schedule, img2img, **_):
    """Each sampler runs with each schedule once, and the model and the mode take turns."""
    turn = list(SAMPLERS).index(sampler) + list(SCHEDULES).index(schedule)
    return (kind == "sd2_v", img2img) == divmod(turn % 4, 2)


@pytest.mark.sweep(keep=is_in_sample)
@both_ways
@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("kind", ["distilled", "sd2_v"])
def test_every_sampler_and_schedule(compare, kind, sampler, schedule, img2img):
    compare(kind, img2img, {"sampler": sampler, "schedule": schedule})


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_zero_terminal_snr(compare, sampler):
    compare("sd2_zero_snr", False, {"sampler": sampler})


@pytest.mark.parametrize("steps", [1, 2, 16])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_step_counts(compare, sampler, steps):
    compare("distilled", False, {"sampler": sampler, "schedule": "trailing", "steps": steps})


@pytest.mark.parametrize("device", ["simulated"], indirect=True)
@pytest.mark.parametrize("kind", ["sd2_v", "sdxl", "lcm"])
def test_recorded_steps(compare, kind):
    for prompt in ("a fox", "another prompt for the same recording"):
        compare(kind, True, {"prompt": prompt, "steps": 4})


@pytest.mark.sweep(keep=lambda kind, img2img, **_: img2img or kind in ("sd1", "sdxl", "lcm"))
@both_ways
@pytest.mark.parametrize("kind", KINDS)
def test_each_family_with_its_own_scheduler(compare, kind, img2img):
    # diffusers has no text-to-image with the refiner.
    compare(kind, img2img or kind == "refiner", {} if img2img else {"negative": None})


# These settings are handled differently for SDXL.
SDXL_SETTINGS = {"guidance", "clip-skip", "negative", "prompt", "size"}


@pytest.mark.sweep(keep=lambda kind, changes, **_: kind == "sd1" or SDXL_SETTINGS & set(changes))
@pytest.mark.parametrize(
    ("img2img", "changes"),
    [
        (True, {"strength": 0.15}),
        (True, {"strength": 1}),
        (True, {"strength": 0.29, "steps": 100, "sampler": "euler"}),
        (True, {"guidance": 1}),
        (True, {"guidance": 0}),
        (True, {"guidance": 10}),
        (False, {"guidance-rescale": 0.7}),
        (True, {"sampler": "ddim", "eta": 0.6}),
        (False, {"sampler": "ddim", "eta": 1}),
        (True, {"clip-skip": 1}),
        (True, {"clip-skip": 2}),
        (False, {"clip-skip": 3}),
        (True, {"negative": ""}),
        (True, {"prompt": ""}),
        (True, {"prompt": "a very long prompt, " * 30}),
        (True, {"seed": 2**64 - 1}),
        (False, {"size": "16x88"}),
    ],
    ids=lambda value: str(value)[:48],
)
@pytest.mark.parametrize("kind", ["sd1", "sdxl"])
def test_every_setting(compare, kind, img2img, changes):
    compare(kind, img2img, changes)
