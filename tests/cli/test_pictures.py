"""A picture as cameras and editors save it gives the same result as its plain pixels."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps
from places import SKETCH, shared


@pytest.fixture
def difference(shared_engine, tmp_path):
    """The mean distance, in levels, between the results from a file and from `expected`."""

    def run(path, expected):
        plain = {"icc_profile": None, "exif": b"", "compress_level": 0}
        expected.convert("RGB").save(tmp_path / "plain.png", **plain)
        settings = {"prompt": "green hills", "strength": 0.1, "steps": 10, "seed": 1}
        results = []
        for source in (path, "plain.png"):
            picture, _ = shared_engine.generate(settings | {"dtype": "fp32"}, tmp_path / source)
            results.append(np.asarray(picture, float))
        return abs(results[0] - results[1]).mean()

    return run


@pytest.fixture
def sketch():
    return Image.open(SKETCH).resize((64, 48))


@pytest.mark.sweep(keep=lambda number: number in (2, 6, 7))
@pytest.mark.parametrize("number", range(1, 9))
def test_exif_orientation(difference, number):
    path = shared(f"exif-orientation/Landscape_{number}.jpg")
    assert difference(path, ImageOps.exif_transpose(Image.open(path))) < 0.5


@pytest.mark.parametrize(
    ("name", "turn"), [("in.jpg", 6), ("in.tiff", 6), *(("in.webp", turn) for turn in range(2, 9))]
)
def test_exif_orientation_as_pillow_writes_it(difference, sketch, tmp_path, name, turn):
    exif = Image.Exif()
    exif[0x0112] = turn
    sketch.save(tmp_path / name, exif=exif)
    assert difference(name, ImageOps.exif_transpose(Image.open(tmp_path / name))) < 0.5


def test_colour_hidden_under_alpha_becomes_white(difference, sketch, tmp_path):
    alpha = Image.new("L", sketch.size, 255)
    alpha.paste(0, (0, 0, 30, 48))
    Image.merge("RGBA", (*sketch.split(), alpha)).save(tmp_path / "in.png")
    assert (
        difference("in.png", Image.composite(sketch, Image.new("RGB", (64, 48), "white"), alpha))
        == 0
    )


@pytest.mark.parametrize(("dtype", "stored", "level"), [("u2", 32768, 128), ("u1", 255, 255)])
def test_grey_is_scaled_and_not_clipped(difference, tmp_path, dtype, stored, level):
    Image.fromarray(np.full((16, 16), stored, dtype)).save(tmp_path / "in.png")
    assert difference("in.png", Image.new("L", (16, 16), level)) == 0


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        ("P", "in.png", {}),
        ("1", "in.png", {}),
        ("P", "in.gif", {}),
        ("RGB", "in.bmp", {}),
        ("RGB", "in.webp", {"lossless": True}),
        ("RGB", "in.tiff", {"compression": "tiff_lzw"}),
        ("RGB", "in.jpg", {"progressive": True}),
        ("CMYK", "in.jpg", {}),
        ("RGB", "really a JPEG.png", {"format": "JPEG"}),
    ],
)
def test_formats(difference, sketch, tmp_path, mode, name, options):
    sketch.convert(mode).save(tmp_path / name, **options)
    assert difference(name, Image.open(tmp_path / name)) < 0.5


def display_p3():
    """sRGB's profile with the primaries of Display P3, which has the same curves."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.51512, 0.24120, -0.00105),
        b"gXYZ": (0.29198, 0.69225, 0.04189),
        b"bXYZ": (0.15710, 0.06657, 0.78407),
    }
    for tag, xyz in primaries.items():
        [offset] = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(x * 65536) for x in xyz))
    return bytes(profile)


def test_display_p3_is_converted(difference, sketch, tmp_path):
    sketch.save(tmp_path / "in.png", icc_profile=display_p3())
    srgb = ImageCms.profileToProfile(
        sketch, io.BytesIO(display_p3()), ImageCms.createProfile("sRGB")
    )
    assert difference("in.png", srgb) < 0.5 < difference("in.png", sketch)


def test_a_hundred_megapixels(difference, tmp_path):
    Image.new("RGB", (10_000, 10_000), (128, 128, 128)).save(tmp_path / "in.jpg")
    assert difference("in.jpg", Image.new("L", (256, 256), 128)) == 0


@pytest.mark.parametrize("name", ["in.png", "in.jpg", "in.webp"])
def test_a_cut_off_file_is_refused(generate, tmp_path, name):
    Image.open(SKETCH).save(tmp_path / name)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 2 // 3])
    assert name in generate(image=name, status=2)


def test_a_picture_over_the_limit_is_refused_from_its_header(generate, tmp_path):
    data = bytearray(SKETCH.read_bytes())
    struct.pack_into(">2I", data, 16, 60_000, 60_000)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    (tmp_path / "in.png").write_bytes(data)
    assert "60000x60000, over the limit" in generate(image="in.png", status=2)


def test_a_folders_listing_takes_what_can_be_read_and_names_the_rest(overpaint, sketch, tmp_path):
    (tmp_path / "in").mkdir()
    for name, kind in {"a.tga": "TGA", "b.avif": "AVIF", "c.jfif": "JPEG", "d": "PNG"}.items():
        sketch.save(tmp_path / "in" / name, kind)
    (tmp_path / "in/a.txt").write_text("a caption")
    (tmp_path / "in/e.jxl").write_bytes(b"\xff\x0a\x01\x02")
    (tmp_path / "p.yaml").write_text("model: starter\nsteps: 2\nimage: in\noutput: out/{image}.png")
    log = overpaint("run", "p.yaml").stderr
    assert {path.stem for path in (tmp_path / "out").glob("?.png")} == set("abcd")
    assert ("e.jxl" in log, "a.txt" in log) == (True, False)
