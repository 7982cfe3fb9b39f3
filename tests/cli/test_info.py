import json

import pytest
from PIL import Image, PngImagePlugin
from places import SKETCH, shared

LINE = "Steps: 20, Sampler: Euler a, CFG scale: 7.5, Seed: 3, Size: 512x768"


@pytest.fixture
def info(overpaint):
    return lambda path: json.loads(overpaint("info", "--json", path).stdout)


@pytest.fixture
def info_of_text(info, tmp_path):
    def run(text, key="parameters", compressed=False):
        chunks = PngImagePlugin.PngInfo()
        chunks.add_text(key, text, zip=compressed)
        Image.new("RGB", (8, 8)).save(tmp_path / "in.png", pnginfo=chunks)
        return info("in.png")

    return run


@pytest.mark.parametrize(
    "settings",
    [
        {"prompt": "two\n  lines, é 男 😀 ", "negative": "Steps: 1, Seed: 2, Size: 8x8\nmore"},
        {"prompt": "a\nNegative prompt: not one", "negative": "b"},
        {"prompt": "", "negative": "only this"},
        {"negative": "", "clip_skip": 2, "seed": 2**53 + 1},
        {"seed": 2**64 - 1, "guidance": 10.5, "guidance_rescale": 0.125, "prompt_syntax": "plain"},
        {"sampler": "dpmpp_sde", "schedule": "sgm_uniform"},
        {"profile": "a1111", "sampler": "euler", "schedule": "linspace"},
        {"image": SKETCH, "fit": "pad", "strength": 0.55, "sampler": "ddim", "eta": 0.5},
        {"image": SKETCH, "mask": SKETCH, "mask_area": "masked", "mask_padding": 5},
        {"image": SKETCH, "mask": SKETCH, "variation_strength": 0.2},
    ],
    ids=lambda settings: "-".join(settings),
)
def test_our_own_settings_read_back_exactly(generate, info, settings):
    made = generate(steps=2, size="32x24", **settings)["settings"][0]
    read = info("out.png")
    assert (read["tool"], read["not_honoured"]) == ("Overpaint", [])
    unrecorded = {"image", "mask", "device", "dtype"}
    recorded = {key: value for key, value in made.items() if key not in unrecorded}
    assert {"clip-skip": 1} | read["settings"] == recorded


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("prompt", ["a café", "a 猫"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a1111s_text_in_each_kind_of_chunk(info_of_text, prompt, compressed, newline):
    text = f'{prompt} \n second\nNegative prompt: fog\n{LINE}, Note: "a, b:\\nc", RNG: NV\n'
    read = info_of_text(text.replace("\n", newline), compressed=compressed)
    assert read["settings"] == {
        "prompt": f"{prompt}\nsecond", "negative": "fog", "steps": 20, "sampler": "euler_a",
        "guidance": 7.5, "seed": 3, "size": "512x768", "profile": "a1111",
    }  # fmt: skip
    assert read["not_honoured"] == ["Note: a, b:\nc"]


def test_what_cannot_be_followed_is_named(info_of_text):
    read = info_of_text(
        "a\nSteps: 5000, Sampler: DPM2 a Karras, Seed: 1, Model hash: 31e35c80fc, RNG: CPU, "
        "Denoising strength: 0.4, Hires upscale: 2, ENSD: 31337"
    )
    assert read["settings"] == {"prompt": "a", "schedule": "karras", "seed": 1, "profile": "a1111"}
    keys = [entry.split(":")[0] for entry in read["not_honoured"]]
    assert keys == ["Steps", "Sampler", "RNG", "Denoising strength", "Hires upscale", "ENSD"]


@pytest.mark.parametrize("name", ["in.jpg", "in.webp"])
@pytest.mark.parametrize(
    ("prefix", "encoding"),
    [(b"UNICODE\0", "utf-16be"), (b"UNICODE\0", "utf-16le"), (b"ASCII\0\0\0", "utf-8")],
)
def test_a_user_comment(info, tmp_path, name, prefix, encoding):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9286] = prefix + f"é 😀\n{LINE}".encode(encoding)
    Image.new("RGB", (8, 8)).save(tmp_path / name, exif=exif)
    assert info(name)["settings"]["prompt"] == "é 😀"


@pytest.mark.parametrize(
    ("name", "tool", "expected", "named"),
    [
        (
            "AUTOMATIC1111/automatic1111_cropped.png",
            "A1111",
            {"sampler": "unipc", "size": "512x400"},
            None,
        ),
        ("AUTOMATIC1111/automatic1111_cropped.jpg", "A1111", {"negative": "monochrome"}, None),
        (
            "ComfyUI/img2img_cropped.png",
            "ComfyUI",
            {
                "negative": "watermark, text",
                "sampler": "dpmpp_2m",
                "seed": 280823642470253,
                "model": "v1-5-pruned-emaonly",
            },
            None,
        ),
        ("ComfyUI/unclip_2pass_cropped.png", "ComfyUI", {"steps": 8}, "an earlier sampler"),
        (
            "../comfyui-examples/sdturbo/sdxlturbo_example.png",
            "ComfyUI",
            {"steps": 1, "sampler": "euler_a", "size": "512x512"},
            "SDTurboScheduler",
        ),
        (
            "../sd-cpp-images/with_lcm.png",
            "stable-diffusion.cpp",
            {"guidance": 1, "sampler": "euler_a"},
            None,
        ),
        (
            "InvokeAI/invokeai_imeta1.png",
            "InvokeAI",
            {"model": "juggernautXL", "steps": 35},
            "ipAdapters",
        ),
        (
            "InvokeAI/invokeai_sdmeta1.png",
            "InvokeAI",
            {"size": "512x768", "seed": 2980747362},
            "k_lms",
        ),
        ("InvokeAI/invokeai_dream1.png", "InvokeAI", {"size": "512x768", "guidance": 5}, "k_lms"),
        ("Fooocus/fooocus1_cropped.png", "Fooocus", {"clip-skip": 2}, "styles"),
    ],
)
def test_real_pictures_of_other_tools(info, name, tool, expected, named):
    read = info(shared("sd-parsers-images") / name)
    assert read["tool"] == tool
    assert read["settings"]["prompt"]
    assert expected.items() <= read["settings"].items()
    assert named in str(read["not_honoured"]) if named else read["not_honoured"] == []


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("parameters", "only words"),
        ("parameters", "Steps: " * 50_000),
        ("prompt", '{"1": ' * 1000),
        ("prompt", '{"1": {"class_type": "KSampler", "inputs": {"model": ["1", 0], "x": []}}}'),
        ("invokeai_metadata", '{"steps": [], "model": 3}'),
    ],
    ids=range(5),
)
def test_odd_metadata_is_no_error(info_of_text, key, text):
    assert info_of_text(text, key)["settings"] == {}


def test_the_plain_form(overpaint, info_of_text):
    assert overpaint("info", SKETCH).stdout == "256x256, with no settings\n"
    info_of_text(f"\x1b[2Jduck\n{LINE}, Tiling: True")
    printed = overpaint("info", "in.png").stdout
    assert "  prompt:  [2Jduck\n" in printed
    assert printed.endswith("cannot follow:\n  Tiling: True\n")
    assert "not a picture" in overpaint("info", __file__, status=2).stderr
