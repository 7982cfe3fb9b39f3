"""Each format's pixels are read as Pillow and Little CMS read them."""

import io
import struct

import numpy as np
import pytest
from picture_files import (
    CMYK_PROFILE,
    GREY_PROFILE,
    RGB_TABLE_PROFILE,
    Inpainter,
    opened,
    saved,
    tiff,
)
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from places import OVERPAINT, SKETCH

COLOUR = Image.open(SKETCH).convert("RGB").resize((61, 45))
ALPHA = Image.linear_gradient("L").resize(COLOUR.size)
CLEAR = Image.merge("RGBA", (*COLOUR.split(), ALPHA))
INKS = Image.merge("CMYK", (*ImageOps.invert(COLOUR).split(), ALPHA.point(lambda x: x // 2)))


@pytest.fixture(scope="module")
def engine(shared_environment):
    with Inpainter.running(OVERPAINT, shared_environment) as running:
        yield running


def on_white(picture):
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))


def by_profile(picture, profile):
    srgb = ImageCms.createProfile("sRGB")
    return ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB")


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *(("TGA", mode, {}) for mode in ("RGB", "RGBA", "L", "LA", "P")),
        *(("TGA", mode, {"rle": True, "orientation": 1}) for mode in ("RGB", "RGBA", "L", "P")),
        ("TGA", "RGB", {"id_section": b"made by hand"}),
        *(("TIFF", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        ("TIFF", "LA", {"compression": "tiff_lzw"}),
        ("TIFF", "RGBA", {"compression": "tiff_adobe_deflate", "big_tiff": True}),
        ("TIFF", "RGB", {"compression": "jpeg"}),
        ("TIFF", "YCbCr", {"compression": "jpeg"}),
        *(("PNG", mode, {}) for mode in ("LA", "RGBA")),
        ("PNG", "L", {"transparency": COLOUR.convert("L").getpixel((30, 2))}),
        ("PNG", "RGB", {"transparency": COLOUR.getpixel((30, 2))}),
        ("GIF", "P", {"transparency": COLOUR.convert("P").getpixel((30, 2)), "optimize": False}),
        *(("AVIF", mode, {}) for mode in ("RGB", "RGBA", "L")),
        ("AVIF", "RGB", {"subsampling": "4:4:4", "range": "limited"}),
        ("WEBP", "RGBA", {}),
        *(("JPEG", mode, {}) for mode in ("RGB", "L")),
        *(("BMP", mode, {}) for mode in ("1", "P", "RGB")),
        ("PPM", "RGB", {}),
        ("ICO", "RGBA", {"sizes": [(16, 16), (32, 32)]}),
    ],
    ids=str,
)
def test_a_file_is_read_as_pillow_reads_it(engine, kind, mode, options):
    data = saved((CLEAR if mode.endswith("A") else COLOUR).convert(mode), kind, **options)
    distance, notices = engine.distance(data, on_white(opened(data)))
    assert distance < 0.5
    assert notices == ""


def test_a_tga_needs_no_footer_and_no_alpha_in_its_fourth_byte(engine):
    blank_alpha = Image.merge("RGBA", (*COLOUR.split(), Image.new("L", COLOUR.size)))
    assert engine.distance(saved(blank_alpha, "TGA")[:-26], COLOUR) == (0, "")


def test_a_webp_of_a_few_bytes(engine):
    plain = Image.new("RGB", (16, 16))
    assert engine.distance(saved(plain, "WEBP", lossless=True), plain) == (0, "")


@pytest.mark.parametrize("layout", [{}, {"planar": True}, {"tile": 16, "order": ">"}], ids=str)
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_the_layouts_of_a_tiff_with_alpha(engine, layout, dtype):
    def stored(picture):
        return np.asarray(picture).astype(dtype) * (257 if dtype == "u2" else 1)

    grey = CLEAR.convert("LA")
    white_is_zero = Image.merge("LA", (ImageOps.invert(grey.getchannel(0)), ALPHA))
    for picture, photometric, extra, expected in [
        (grey, 1, 2, grey),
        (grey.convert("La"), 1, 1, grey),
        (white_is_zero, 0, 2, grey),
        (CLEAR, 2, 2, CLEAR),
        (CLEAR.convert("RGBa"), 2, 1, CLEAR),
    ]:
        data = tiff(stored(picture), photometric, extra, **layout)
        assert engine.distance(data, on_white(expected))[0] < 0.5, (picture.mode, photometric)


def test_a_cmyk_tiff_with_alpha(engine):
    expected = Image.merge("RGBA", (*INKS.convert("RGB").split(), ALPHA))
    assert engine.distance(tiff(np.dstack([INKS, ALPHA]), 5, 2), on_white(expected))[0] < 0.5


@pytest.mark.parametrize(
    ("kind", "picture", "profile"),
    [
        *((kind, INKS, CMYK_PROFILE) for kind in ("JPEG", "TIFF")),
        *((kind, COLOUR.convert("L"), GREY_PROFILE) for kind in ("JPEG", "TIFF", "PNG")),
        *((kind, COLOUR, RGB_TABLE_PROFILE) for kind in ("JPEG", "TIFF", "PNG", "WEBP", "AVIF")),
    ],
    ids=lambda value: value if isinstance(value, str) else getattr(value, "mode", ""),
)
def test_a_profile_is_applied(engine, kind, picture, profile):
    data = saved(picture, kind, icc_profile=profile)
    distance, notices = engine.distance(data, by_profile(opened(data), profile))
    assert distance < 0.5 < 10 < engine.distance(data, opened(data))[0]
    assert notices == ""


def test_a_grey_profile_leaves_the_alpha_alone(engine):
    expected = by_profile(COLOUR.convert("L"), GREY_PROFILE)
    expected.putalpha(ALPHA)
    data = saved(CLEAR.convert("LA"), icc_profile=GREY_PROFILE)
    assert engine.distance(data, on_white(expected))[0] < 0.5


def test_a_lab_tiff(engine):
    srgb, lab = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    stored = ImageCms.profileToProfile(COLOUR, srgb, lab, outputMode="LAB")
    expected = ImageCms.profileToProfile(stored, lab, srgb, outputMode="RGB")
    distance, notices = engine.distance(saved(stored, "TIFF"), expected)
    assert (distance < 0.5, notices) == (True, "")


def test_the_gamma_that_stands_for_srgb_changes_nothing(engine):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 45455))
    assert engine.distance(saved(COLOUR, pnginfo=chunks), COLOUR) == (0, "")


@pytest.mark.parametrize("kind", ["AVIF", "JPEG", "PNG", "TIFF"])
def test_every_orientation(engine, kind):
    for turn in range(2, 9):
        exif = Image.Exif()
        exif[0x0112] = turn
        data = saved(COLOUR.resize((64, 48)), kind, exif=exif)
        assert engine.distance(data, ImageOps.exif_transpose(opened(data)))[0] < 0.5, turn


@pytest.mark.parametrize(
    ("kind", "picture", "options", "notice"),
    [
        *(
            (kind, COLOUR, {"save_all": True, "append_images": [ImageOps.invert(COLOUR)]}, "first")
            for kind in ("GIF", "PNG", "TIFF", "WEBP", "AVIF")
        ),
        ("JPEG", INKS, {}, "CMYK with no colour profile"),
        ("JPEG", COLOUR, {"icc_profile": CMYK_PROFILE}, "profile that is damaged or unfit"),
        ("JPEG", INKS, {"icc_profile": CMYK_PROFILE[:200]}, "profile that is damaged or unfit"),
        ("TIFF", COLOUR.convert("RGBX"), {}, "not marked as transparency"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_used_is_named(engine, kind, picture, options, notice):
    data = saved(picture, kind, **options)
    distance, notices = engine.distance(data, opened(data))
    # Without a profile, CMYK is rounded down where Pillow rounds to the nearest level.
    assert distance < (1 if picture.mode == "CMYK" else 0.5)
    assert notice in notices


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in ("AVIF", "BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")),
        ("JPEG", {"progressive": True}),
        ("JPEG", {"restart_marker_blocks": 1}),
        ("TGA", {}),
        ("TGA", {"rle": True}),
        ("TIFF", {"compression": "tiff_lzw"}),
        ("WEBP", {"lossless": True}),
        ("ICO", {"sizes": [(32, 32)], "bitmap_format": "bmp"}),
    ],
    ids=str,
)
def test_a_file_cut_off_anywhere_is_refused(engine, kind, options):
    data = saved(COLOUR, kind, **options)
    for length in [*range(1, len(data) - 40, len(data) // 23), len(data) - 40]:
        with pytest.raises(ValueError, match=r"damaged or cut off|not a picture"):
            engine.distance(data[:length], COLOUR)


@pytest.mark.parametrize(("kind", "marker"), [("JPEG", 2), ("GIF", 1)])
def test_a_file_that_lacks_only_its_end_marker_is_read(engine, kind, marker):
    data = saved(COLOUR, kind)
    assert engine.distance(data[:-marker], opened(data))[0] < 0.5


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99), "HEIC format"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"><text>hi</text></svg>', "drawing with text"),
        (saved(COLOUR.convert("1"), "XBM")[:600], "cut off"),
        (saved(COLOUR, "JPEG2000"), "JPEG 2000 format"),
        (saved(COLOUR.convert("I"), "TIFF"), "samples of 32 bits"),
        (struct.pack("<2xB9x2H2B", 2, 60_000, 60_000, 24, 0), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(engine, data, cause):
    with pytest.raises(ValueError, match=cause):
        engine.distance(data, COLOUR)
