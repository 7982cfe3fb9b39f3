"""`overpaint upscale` with convolutional upscalers, against spandrel."""

import json

import numpy as np
import pytest
import torch
import upscaler_models as models
from PIL import Image, ImageCms
from places import SIMULATED, shared
from safetensors.torch import save_file
from upscaler_models import differences

FORMS = {
    "ESRGAN": lambda: models.rrdb(),
    "ESRGAN x1": lambda: models.rrdb(1),
    "ESRGAN x8": lambda: models.rrdb(8),
    "BSRGAN": lambda: models.rrdb(names=models.BSRGAN_NAMES),
    "Real-ESRGAN x2": lambda: models.rrdb(4, 2, models.REAL_ESRGAN_NAMES),
    "Real-ESRGAN x1": lambda: models.rrdb(4, 4, models.REAL_ESRGAN_NAMES),
    "Compact x3": lambda: models.compact(3),
    "Compact x1": lambda: models.compact(1),
    "SPAN": lambda: models.span(),
    "SPAN without its norm": lambda: models.span(3, norm=False),
}
# The figures of SOURCES-control.md.
TRAINED = {
    "span-ntire/team38_span_ch28_slim.pth": 29.36,
    "real-esrgan/realesr-animevideov3.pth": 27.54,
    "real-esrgan/RealESRGAN_x4plus_anime_6B.safetensors": 24.33,
}


@pytest.fixture
def model(tmp_path):
    def save(tensors):
        save_file(tensors, tmp_path / "up.safetensors")
        return tmp_path / "up.safetensors"

    return save


@pytest.fixture
def upscale(overpaint, tmp_path):
    """Returns the result and the report, or the error message if `status` is not 0."""

    def run(picture, model, *flags, output="out.png", status=0, **program):
        arguments = picture, "--model", model, "--output", output, "--json", *flags
        result = overpaint("upscale", *arguments, status=status, **program)
        if status:
            return result.stderr.splitlines()[-1]
        return Image.open(tmp_path / output), json.loads(result.stdout)

    return run


@pytest.mark.parametrize("form", FORMS)
def test_each_form_equals_spandrel(model, upscale, picture_file, form):
    picture, path = picture_file("in.png", 36, 28), model(FORMS[form]())
    actual, report = upscale(picture, path, "--dtype=fp32")
    expected = models.upscale(path, Image.open(picture))
    assert 5 < np.asarray(expected).std() < 100
    assert differences(actual, expected).mean() < 0.01
    assert report["notices"] == []


@pytest.mark.parametrize("form", ["ESRGAN", "Compact x3", "SPAN"])
@pytest.mark.parametrize("way", ["eager", "simulated"])
def test_it_runs_eagerly_and_on_a_gpu(model, upscale, picture_file, form, way):
    picture, path = picture_file("in.png", 11, 9), model(FORMS[form]())
    flag, program = ("--eager", {}) if way == "eager" else ("--device=cuda", {"program": SIMULATED})
    actual, _ = upscale(picture, path, "--dtype=fp32", flag, **program)
    assert differences(actual, models.upscale(path, Image.open(picture))).mean() < 0.01


@pytest.mark.parametrize("size", [(35, 27), (1, 1)])
def test_an_odd_size_is_mirrored_for_the_unshuffle(model, upscale, picture_file, size):
    picture, path = picture_file("in.png", *size), model(FORMS["Real-ESRGAN x2"]())
    actual, _ = upscale(picture, path, "--dtype=fp32")
    padded = np.pad(np.asarray(Image.open(picture)), [(0, 1), (0, 1), (0, 0)], "reflect")
    with torch.no_grad():
        pixels = torch.from_numpy(padded).permute(2, 0, 1)[None] / 255
        whole = 255 * models.load(path).model(pixels)[0].clamp(0, 1).permute(1, 2, 0)
    assert differences(actual, Image.fromarray(whole[:-2, :-2].round().byte().numpy())).max() <= 1


@pytest.mark.parametrize("is_old", [False, True])
def test_a_pickle_gives_its_averaged_weights(upscale, picture_file, tmp_path, is_old):
    tensors = {"module." + name: x for name, x in models.compact().items()}
    wrapped = {"params": {name: 0 * x for name, x in tensors.items()}, "params_ema": tensors}
    torch.save(wrapped, tmp_path / "up.pth", _use_new_zipfile_serialization=not is_old)
    picture = picture_file("in.png", 20, 12)
    actual, _ = upscale(picture, "up.pth", "--dtype=fp32")
    assert differences(actual, models.upscale(tmp_path / "up.pth", Image.open(picture))).max() <= 1


def test_a_compiled_networks_names_are_read(model, upscale, picture_file):
    picture = picture_file("in.png", 20, 12)
    expected = models.upscale(model(models.compact()), Image.open(picture))
    path = model({"_orig_mod." + name: x for name, x in models.compact().items()})
    assert differences(upscale(picture, path, "--dtype=fp32")[0], expected).max() <= 1


@pytest.mark.parametrize(("name", "decibels"), TRAINED.items())
def test_trained_weights_in_the_default_precision(upscale, tmp_path, name, decibels):
    photo = Image.open(shared("exif-orientation") / "Landscape_1.jpg").crop((1100, 500, 1356, 756))
    small = photo.resize((64, 64), Image.BICUBIC)
    small.save(tmp_path / "in.png", icc_profile=None)
    actual, _ = upscale("in.png", shared(name))
    assert differences(actual, models.upscale(shared(name), small)).mean() < 0.5
    error = (differences(actual, photo) ** 2).mean()
    assert 10 * np.log10(255**2 / error) == pytest.approx(decibels, abs=0.05)


@pytest.mark.parametrize("form", ["Compact x3", "SPAN", "Real-ESRGAN x2"])
@pytest.mark.parametrize("scale", [None, 1.3])
def test_tiles_leave_no_seams(model, upscale, picture_file, form, scale):
    picture, path = picture_file("in.png", 1400, 100), model(FORMS[form]())
    actual, report = upscale(picture, path, "--dtype=fp32", *[f"--scale={scale}"] * bool(scale))
    assert report["graphs"][0]["width"] < 1400
    expected = models.upscale(path, Image.open(picture))
    if scale:
        expected = expected.resize((1820, 130), Image.LANCZOS)
    assert differences(actual, expected).max() <= 1


def test_a_trained_rrdbnet_has_no_seams(upscale, tmp_path):
    path = shared("real-esrgan/RealESRGAN_x4plus_anime_6B.safetensors")
    photo = Image.open(shared("exif-orientation") / "Landscape_1.jpg").crop((1100, 500, 1560, 532))
    photo.save(tmp_path / "in.png", icc_profile=None)
    actual, report = upscale("in.png", path, "--dtype=fp32")
    assert report["graphs"][0]["width"] < 460
    assert differences(actual, models.upscale(path, photo)).mean(axis=(0, 2)).max() < 1


def test_a_memory_limit_makes_the_tiles_smaller(model, upscale, picture_file):
    picture, path = picture_file("in.png", 300, 200), model(models.compact())
    actual, report = upscale(picture, path, "--dtype=fp32", "--memory-limit=4MB")
    assert report["graphs"][0]["working_bytes"] < 4e6
    assert differences(actual, models.upscale(path, Image.open(picture))).max() <= 1


def test_a_much_larger_scale_runs_the_network_again(model, upscale, picture_file):
    picture, path = picture_file("in.png", 20, 12), model(models.compact(2))
    actual, _ = upscale(picture, path, "--dtype=fp32", "--size=80x500")
    expected = models.upscale(path, models.upscale(path, Image.open(picture)))
    assert differences(actual, expected).mean() < 0.05


def test_transparency_is_kept_without_a_fringe(model, upscale, tmp_path):
    path, red = model(models.compact()), Image.new("RGB", (40, 30), "red")
    cut_out = Image.new("RGBA", red.size)
    cut_out.paste(red.crop((0, 0, 20, 30)))
    cut_out.save(tmp_path / "in.png")
    actual, _ = upscale("in.png", path, "--dtype=fp32")
    alpha = cut_out.getchannel("A").resize((80, 60), Image.BICUBIC)
    assert differences(actual.getchannel("A"), alpha).max() == 0
    assert differences(actual.convert("RGB"), models.upscale(path, red))[:, :44].max() <= 1


@pytest.mark.parametrize("output", ["out.png", "out.jpg", "out.webp"])
def test_a_colour_profile_and_the_settings_are_kept(
    model, upscale, generate, overpaint, tmp_path, output
):
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    # Swapping two primaries makes a profile that no one could take for sRGB.
    red, green = profile.index(b"rXYZ"), profile.index(b"gXYZ")
    profile[red], profile[green] = b"gr"
    generate(model="starter", size="32x32", steps=1, seed=5, output="made.png")
    made, path = Image.open(tmp_path / "made.png"), model(models.compact())
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9286] = b"UNICODE\0" + made.info["parameters"].encode("utf-16be")
    made.save(tmp_path / "in.webp", lossless=True, icc_profile=bytes(profile), exif=exif)

    actual, _ = upscale("in.webp", path, "--dtype=fp32", output=output)
    assert actual.info["icc_profile"] == profile
    means = [np.asarray(each).mean((0, 1)) for each in (actual, models.upscale(path, made))]
    assert means[0] == pytest.approx(means[1], abs=2)
    assert json.loads(overpaint("info", output, "--json").stdout)["settings"]["seed"] == 5


def test_a_folder_keeps_its_tree_and_survives_a_damaged_file(
    model, overpaint, picture_file, tmp_path
):
    (tmp_path / "in/sub").mkdir(parents=True)
    picture_file("in/a.jpg", 8, 6)
    picture_file("in/sub/b.png", 6, 8)
    (tmp_path / "in/broken.png").write_bytes(b"\x89PNG")
    flags = "--model", model(models.compact()), "--output", "in/large"
    for _ in range(2):
        assert "Only 2 of 3 pictures" in overpaint("upscale", "in", *flags, status=2).stderr
    large = tmp_path / "in/large"
    sizes = {str(path.relative_to(large)): Image.open(path).size for path in large.rglob("*.png")}
    assert sizes == {"a.png": (16, 12), "sub/b.png": (12, 16)}


def test_no_picture_is_overwritten(model, overpaint, picture_file):
    def refusal(*pictures, output):
        flags = "--model", model(models.compact()), "--output", output
        return overpaint("upscale", *pictures, *flags, status=2).stderr

    pictures = picture_file("a.png", 8, 8), picture_file("a.jpg", 8, 8)
    assert "would overwrite" in refusal("a.png", output="a.png")
    assert "would overwrite" in refusal(".", output=".")
    assert "would be saved as" in refusal(*pictures, output="large")
    assert "need a folder" in refusal(*pictures, output="large.png")


def test_what_cannot_be_done_is_named(model, upscale, picture_file):
    picture = picture_file("in.png", 8, 8)
    assert "ESRGAN+" in upscale(picture, model(models.rrdb(plus=True)), status=2)
    assert "not RGB" in upscale(picture, model(models.compact(channels=1)), status=2)
    cut_short = dict(list(models.rrdb().items())[:-1])
    assert "conv_last.bias" in upscale(picture, model(cut_short), status=2)
    path = model(models.compact())
    assert "setting steps is for a diffusion" in upscale(picture, path, "--steps=3", status=2)
    assert "must end in" in upscale(picture, path, output="out.bmp", status=2)


def test_published_listings_are_recognised(model, inspect):
    def listed(name):
        listing = json.loads((shared("invokeai-control") / f"{name}.pth.json").read_text())
        tensors = listing.get("params_ema", listing)
        return model({name: torch.zeros(each["shape"]) for name, each in tensors.items()})

    assert inspect(listed("RealESRGAN_x2plus"))["family"] == "RRDBNet x2"
    assert "the architecture SwinIR" in inspect(listed("SwinIR-L_x4_GAN"), status=2)


def test_it_is_in_the_library_and_in_saved_graphs(overpaint, upscale, picture_file, tmp_path):
    for folder in ("ESRGAN", "Lora"):
        (tmp_path / "a1111/models" / folder).mkdir(parents=True)
    torch.save(models.compact(), tmp_path / "a1111/models/ESRGAN/2x-Crisp.pth")
    overpaint("models", "add-folder", "a1111")
    [entry] = json.loads(overpaint("models", "list", "--json").stdout)["files"]
    assert (entry["kind"], entry["family"]) == ("upscaler", "Compact x2")

    flags = "--model=starter", "--upscaler=2x-Crisp", "--size=32x24"
    overpaint("graph", "compile", *flags, "--output=graphs")
    picture = picture_file("in.png", 32, 24)
    loaded, report = upscale(picture, "2x-Crisp", "--graphs=graphs", output="loaded.png")
    assert [graph["origin"] for graph in report["graphs"]] == ["loaded"]
    assert differences(loaded, upscale(picture, "2x-Crisp")[0]).max() == 0
