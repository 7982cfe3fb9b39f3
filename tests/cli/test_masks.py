import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps
from places import SKETCH, shared
from scipy import ndimage

QUICK = {"steps": 3, "strength": 1, "seed": 1}


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"))


def spot(size, box):
    mask = Image.new("L", size)
    mask.paste(255, box)
    return mask


@pytest.fixture
def changed(shared_engine, tmp_path):
    """Inpaints a picture. Returns which pixels changed, and the settings that were used."""

    def run(picture, mask, **settings):
        files = tmp_path / "in.png", tmp_path / "mask.png"
        picture.save(files[0], compress_level=0)
        mask.save(files[1], compress_level=0)
        result, used = shared_engine.generate({"prompt": "green hills"} | QUICK | settings, *files)
        return (np.asarray(result.convert("RGB")) != np.asarray(picture)).any(axis=2), used

    return run


@pytest.fixture
def noise():
    def make(width, height):
        return Image.fromarray(
            np.random.default_rng(0).integers(256, size=(height, width, 3), dtype="u1")
        )

    return make


@pytest.mark.parametrize("blur", [0, 1, 9])
@pytest.mark.parametrize("area", ["whole", "masked"])
@pytest.mark.parametrize("box", [(30, 20, 70, 50), (0, 0, 12, 77), (95, 70, 101, 77)])
def test_pixels_outside_the_feathered_mask_keep_their_bytes(changed, noise, box, area, blur):
    mask = spot((101, 77), box)
    differing, _ = changed(noise(101, 77), mask, mask_area=area, mask_blur=blur)
    marked = np.asarray(mask) > 0
    assert differing[marked].mean() > 0.99
    assert not differing[~ndimage.maximum_filter(marked, 2 * blur + 1)].any()
    assert differing[~marked].any() == (blur > 0)


def test_a_spot_of_a_photograph_is_painted_at_the_models_size(changed):
    photograph = Image.open(SKETCH).convert("RGB").resize((6000, 4000))
    differing, settings = changed(photograph, spot((6000, 4000), (4000, 900, 4400, 1100)))
    assert (settings["mask-area"], settings["size"]) == ("masked", "352x192")
    rows, columns = differing.nonzero()
    assert 3996 <= columns.min() <= 4000 < 4399 <= columns.max() <= 4403
    assert 896 <= rows.min() <= 900 < 1099 <= rows.max() <= 1103


def test_a_hairline_is_not_lost(changed, tmp_path):
    white = Image.new("RGB", (64, 64), "white")
    differing, _ = changed(white, spot((64, 64), (27, 0, 28, 64)), mask_blur=0, prompt="at night")
    assert differing.nonzero()[1].tolist() == [27] * 64


def saved_as_editors_do(mask):
    clear = Image.new("RGBA", mask.size, (255, 255, 255, 0))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    yield "one bit", mask.convert("1"), {}
    yield "palette", mask.convert("P"), {}
    yield "colour with a profile", mask.convert("RGB"), {"icc_profile": profile}
    yield "opaque alpha", mask.convert("RGBA"), {}
    yield "16 bits", Image.fromarray(np.asarray(mask).astype("u2") * 257), {}
    yield (
        "black strokes on nothing",
        Image.composite(Image.new("RGBA", mask.size, "black"), clear, mask),
        {},
    )


def test_a_mask_as_editors_save_it_gives_the_same_picture(shared_engine, noise, tmp_path):
    def inpaint(mask, **options):
        mask.save(tmp_path / "mask.png", **options)
        result, _ = shared_engine.generate(QUICK, tmp_path / "in.png", tmp_path / "mask.png")
        return result.tobytes()

    noise(64, 48).save(tmp_path / "in.png")
    mask = spot((64, 48), (8, 8, 30, 40))
    expected = inpaint(mask)
    for kind, variant, options in saved_as_editors_do(mask):
        assert inpaint(variant, **options) == expected, kind


def test_the_mask_stays_aligned_with_a_turned_photograph(generate, tmp_path):
    path = shared("exif-orientation/Landscape_6.jpg")
    upright = ImageOps.exif_transpose(Image.open(path))
    spot(upright.size, (100, 100, 400, 300)).save(tmp_path / "mask.png")
    generate(image=path, mask="mask.png", **QUICK)
    distance = abs(pixels(tmp_path / "out.png").astype(int) - np.asarray(upright)).mean(axis=2)
    assert distance[100:300, 100:400].mean() > 10 > 1 > distance[320:].mean()


@pytest.mark.parametrize(
    ("mask", "settings", "cause"),
    [
        (Image.new("L", (256, 256)), {"image": SKETCH}, "marks nothing"),
        (Image.new("L", (256, 128), 255), {"image": SKETCH}, "not the shape of the 256x256"),
        (Image.new("L", (256, 256), 255), {}, "needs a picture"),
        (Image.new("L", (256, 256), 255), {"image": SKETCH, "output": "mask.png"}, "overwrite"),
    ],
)
def test_a_useless_mask_is_refused(generate, tmp_path, mask, settings, cause):
    mask.save(tmp_path / "mask.png")
    assert cause in generate(mask="mask.png", status=2, **settings)


@pytest.mark.parametrize("fit", ["crop", "pad", "stretch"])
def test_a_picture_is_brought_to_another_shape(generate, tmp_path, fit):
    sketch = Image.open(SKETCH).convert("RGB").resize((64, 64))
    sketch.save(tmp_path / "in.png")
    {
        "crop": ImageOps.fit(sketch, (128, 64), Image.BILINEAR),
        "pad": Image.fromarray(np.pad(sketch, ((0, 0), (32, 32), (0, 0)), "edge")),
        "stretch": sketch.resize((128, 64), Image.BILINEAR),
    }[fit].save(tmp_path / "fitted.png")
    gentle = {"strength": 0.1, "steps": 10, "seed": 1, "size": "128x64"}
    generate(image="fitted.png", output="expected.png", **gentle)
    assert fit in generate(image="in.png", fit=fit, **gentle)["notices"][-1]
    assert (
        abs(pixels(tmp_path / "out.png").astype(int) - pixels(tmp_path / "expected.png")).mean() < 2
    )


def test_variations_keep_the_seed_and_stay_near(generate, tmp_path):
    quick = {"steps": 4, "size": "64x64", "dtype": "fp32"}
    generate(seed=1, count=2, output="plain.png", **quick)
    report = generate(seed=1, count=3, batch=2, variation_seed=7, variation_strength=0.1, **quick)
    assert [(s["seed"], s["variation-seed"]) for s in report["settings"]] == [
        (1, 7),
        (1, 8),
        (1, 9),
    ]
    generate(seed=1, variation_seed=8, variation_strength=0.1, output="alone.png", **quick)

    def distance(first, second):
        return abs(pixels(tmp_path / first).astype(int) - pixels(tmp_path / second)).mean()

    assert distance("out-2.png", "alone.png") < 0.01
    assert 0.1 < distance("out-2.png", "plain-1.png") < distance("plain-2.png", "plain-1.png") / 2
