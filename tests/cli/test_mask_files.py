"""However an editor has saved a mask, it repaints what the plain black and white one does."""

import numpy as np
import pytest
from picture_files import CMYK_PROFILE, GREY_PROFILE, Inpainter, opened, saved
from PIL import Image, ImageFilter, ImageOps
from places import OVERPAINT, SKETCH, shared

SIZE = (88, 72)
PICTURE = Image.open(SKETCH).convert("RGB").resize(SIZE)
NOISE = Image.fromarray(np.random.default_rng(0).integers(256, size=(72, 88, 3), dtype="u1"))
MARKED = Image.new("L", SIZE)
MARKED.paste(255, (9, 17, 35, 43))
SOFT = MARKED.filter(ImageFilter.GaussianBlur(3))


@pytest.fixture(scope="module")
def engine(shared_environment):
    with Inpainter.running(OVERPAINT, shared_environment) as running:
        yield running


def painted(mark, ground, mode="RGBA", shape=MARKED):
    return Image.composite(Image.new(mode, SIZE, mark), Image.new(mode, SIZE, ground), shape)


def with_alpha(picture, alpha):
    return Image.merge("RGBA", (*picture.convert("RGB").split(), alpha))


def with_pixel(picture, place, colour):
    picture = picture.convert("RGBA")
    picture.putpixel(place, colour)
    return picture


def notice_of(engine, mask, meant=MARKED, picture=PICTURE):
    """Checks that the file repaints just what `meant` does."""
    picture = saved(picture)
    pixels, notices = engine.inpaint(picture, mask)
    expected, _ = engine.inpaint(picture, saved(meant))
    assert (expected != np.asarray(on_white(opened(picture)))).any()
    assert (pixels == expected).all()
    return notices


def on_white(picture):
    paper = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(paper, picture.convert("RGBA")).convert("RGB")


PLAIN = {
    "a translucent white pixel": saved(with_pixel(MARKED, (20, 20), (255, 255, 255, 254))),
    "a translucent black pixel": saved(with_pixel(MARKED, (70, 60), (0, 0, 0, 200))),
    "translucent white": saved(painted((255, 255, 255, 128), "black")),
    "a translucent layer": saved(with_alpha(MARKED, Image.new("L", SIZE, 100))),
    "nearly black": saved(painted(255, 3, "L")),
    "a grey profile": saved(MARKED, icc_profile=GREY_PROFILE),
    "CMYK": saved(painted(0, (0, 0, 0, 255), "CMYK"), "TIFF", icc_profile=CMYK_PROFILE),
    **{kind: saved(MARKED, kind) for kind in ("JPEG", "WEBP", "AVIF", "GIF", "BMP", "TGA")},
}


@pytest.mark.parametrize("kind", PLAIN)
def test_white_on_black_needs_no_notice(engine, kind):
    assert notice_of(engine, PLAIN[kind]) == ""


OPAQUE, ERASED = "opaque part is repainted", "transparent part is repainted"
WITH_NOTICE = {
    "white strokes": (saved(painted("white", (0, 0, 0, 0))), OPAQUE),
    "black strokes": (saved(painted("black", (0, 0, 0, 0))), OPAQUE),
    "red strokes": (saved(painted("red", (255, 255, 255, 0))), OPAQUE),
    "strokes in a grey TIFF": (saved(painted((0, 255), (255, 0), "LA"), "TIFF"), OPAQUE),
    "strokes in a GIF": (saved(painted("black", (255, 255, 255, 0)), "GIF"), OPAQUE),
    "a selection copied to a layer": (saved(with_alpha(PICTURE, MARKED)), OPAQUE),
    "a hole in black": (saved(painted((0, 0, 0, 0), "black")), ERASED),
    "a hole in the picture": (saved(with_alpha(PICTURE, ImageOps.invert(MARKED))), ERASED),
    "a hole in a photograph": (saved(with_alpha(NOISE, ImageOps.invert(MARKED))), ERASED),
    "a clear corner": (saved(with_pixel(MARKED, (0, 0), (255, 255, 255, 0))), "white is repainted"),
    "dark red on black": (saved(painted((128, 0, 0), "black", "RGB")), "not black"),
    "blue on white": (saved(painted("blue", "white", "RGB")), "coloured part"),
    "blue on white with a stray alpha": (
        saved(with_pixel(painted("blue", "white"), (70, 60), (255, 255, 255, 240))),
        "coloured part",
    ),
    "labels": (saved(painted(1, 0, "L")), "only 0 and 1"),
}


@pytest.mark.parametrize("kind", WITH_NOTICE)
def test_any_other_reading_gets_a_notice(engine, kind):
    mask, notice = WITH_NOTICE[kind]
    assert notice in notice_of(engine, mask)


@pytest.mark.parametrize(
    "mask",
    [
        saved(SOFT, icc_profile=GREY_PROFILE),
        saved(with_pixel(SOFT, (70, 60), (0, 0, 0, 254))),
        saved(painted("black", (255, 255, 255, 0), shape=SOFT)),
        saved(painted("white", (0, 0, 0, 0), shape=SOFT)),
    ],
    ids=["profile", "stray alpha", "black brush", "white brush"],
)
def test_a_soft_edge_stays_as_it_is(engine, mask):
    notice_of(engine, mask, SOFT)


def test_a_side_that_is_erased_from_black_is_repainted(engine):
    side = Image.new("L", SIZE)
    side.paste(255, (0, 0, 30, 72))
    assert ERASED in notice_of(engine, saved(painted((0, 0, 0, 0), "black", shape=side)), side)


def test_a_canvas_that_was_enlarged_is_its_own_mask(engine):
    grey = with_alpha(PICTURE.convert("L"), MARKED)
    assert ERASED in notice_of(engine, saved(grey), ImageOps.invert(MARKED), grey)
    # For another picture, the same file is a stroke on nothing.
    assert OPAQUE in engine.inpaint(saved(NOISE), saved(grey))[1]


def test_a_black_mask_with_a_stray_alpha_marks_nothing(engine):
    mask = with_pixel(Image.new("L", SIZE), (5, 5), (0, 0, 0, 254))
    with pytest.raises(ValueError, match="marks nothing"):
        engine.inpaint(saved(PICTURE), saved(mask))


@pytest.mark.parametrize("name", ["mask-one-translucent-pixel.png", "mask-translucent-white.png"])
def test_masks_with_stray_transparency(engine, name):
    square = Image.new("L", SIZE)
    square.paste(255, (8, 16, 32, 40))
    assert notice_of(engine, shared("failing/" + name).read_bytes(), square) == ""


def test_comfyuis_own_example(engine):
    data = shared("comfyui-examples/inpaint/yosemite_inpaint_example.png").read_bytes()
    pixels, notices = engine.inpaint(data, data)
    alpha = np.asarray(opened(data))[..., 3]
    changed = (pixels != np.asarray(opened(data))[..., :3]).any(axis=2)
    assert ERASED in notices
    assert changed[alpha == 0].mean() > 0.99
    assert not changed[alpha == 255].any()
