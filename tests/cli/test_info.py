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
        {"prompt": "(hills:1.2)"},
        {"prompt": "(hills:1.2)", "emphasis": "original"},
        {"prompt": "{Ã©", "negative": "Steps: 1, Seed: 2, Size: 8x8\nTemplate: a"},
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


@pytest.mark.parametrize(
    ("prompt", "start"),
    [
        ("a café " * 30, b"tEXtparameters\0a caf\xe9 "),
        ("猫 " * 30, b"iTXtparameters\0\0\0\0\0\xe7"),
    ],
    ids=["Latin-1", "UTF-8"],
)
def test_our_text_is_not_compressed(generate, tmp_path, prompt, start):
    generate(prompt=prompt, steps=1, size="32x24")
    data = (tmp_path / "out.png").read_bytes()
    assert data.index(start) < data.index(b"IDAT")
    assert Image.open(tmp_path / "out.png").info["parameters"].startswith(prompt + "\nSteps")


def test_a_picture_of_version_0_1_0_keeps_its_tags(info_of_text):
    read = info_of_text(
        "a (fox) <lora:ink:0.5>\nSteps: 1, Sampler: Euler, CFG scale: 1, Seed: 1, Size: 32x32, "
        'Model: dream, RNG: CPU, Loras: "ink: 0.5, paper", Precision: fp32, Profile: diffusers, '
        "Version: Overpaint 0.1.0",
        compressed=True,
    )
    assert read["settings"]["prompt"] == "a (fox) <lora:ink:0.5>"
    assert read["settings"]["emphasis"] == "original"
    assert (read["settings"]["lora"], read["not_honoured"]) == (["ink:0.5", "paper"], [])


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
        "Hires checkpoint: other, ENSD: 31337"
    )
    assert read["settings"] == {"prompt": "a", "schedule": "karras", "seed": 1, "profile": "a1111"}
    keys = [entry.split(":")[0] for entry in read["not_honoured"]]
    assert keys == ["Steps", "Sampler", "RNG", "Hires checkpoint", "ENSD"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            "Hires upscale: 2, Hires steps: 10, Hires upscaler: R-ESRGAN 4x+",
            {"hires-scale": 2, "hires-steps": 10, "hires-upscaler": "RealESRGAN_x4plus"},
        ),
        (
            "Hires resize: 1024x0, Hires upscaler: Latent (nearest-exact), Hires CFG Scale: 5",
            {
                "hires-size": "1024x1536",
                "hires-upscaler": "latent-nearest-exact",
                "hires-guidance": 5,
            },
        ),
        (
            'Hires sampler: DPM++ 2M Karras, Hires prompt: "a, b", Hires upscale: 1.5, '
            "Hires Module 1: Use same choices",
            {
                "hires-sampler": "dpmpp_2m",
                "hires-schedule": "karras",
                "hires-prompt": "a, b",
                "hires-scale": 1.5,
            },
        ),
    ],
)
def test_the_hires_fix_is_read(info_of_text, fields, expected):
    read = info_of_text(f"a\nSteps: 20, Seed: 1, Size: 512x768, Denoising strength: 0.4, {fields}")
    first_pass = {"prompt": "a", "steps": 20, "seed": 1, "size": "512x768", "profile": "a1111"}
    assert read["settings"] == first_pass | {"hires-strength": 0.4} | expected
    assert read["not_honoured"] == []


@pytest.mark.parametrize(
    ("rest", "expected", "named"),
    [
        ("\nTemplate: a {red|blue} heron\nNegative Template: fog", {}, []),
        ("\nTemplate:a, Seed: 1, look: x, light: y\nsecond line\n", {}, []),
        (', Template: "a {red|blue}, heron", Negative Template: fog', {}, []),
        ("\nClip skip: 2\nsaved by a tool", {"clip-skip": 2}, ["Text among the settings"]),
        (", Tiling, Eta DDIM: 1,", {"eta": 1}, ["Text among the settings"]),
        (
            ", Refiner: xl refiner [7440042bbd], Refiner switch at: 0.7",
            {"refiner": "xl refiner", "refiner-start": 0.7},
            [],
        ),
        (", Emphasis: No norm", {"emphasis": "no_norm"}, []),
        (", Emphasis: Ignore", {}, ["Emphasis"]),
        (", Module 1: sdxl_vae", {"vae": "sdxl_vae"}, []),
        (", Module 1: clip_l, Module 2: kl-f8-anime2", {"vae": "kl-f8-anime2"}, ["Module 1"]),
        (
            ", VAE: Automatic, Clip Skip: -2, Scheduler: karras",
            {"clip-skip": 2, "schedule": "karras"},
            [],
        ),
        (', Hashes: {"model": "a", "lora:b": "c, Seed: 9"}, Eta DDIM: 1', {"eta": 1}, []),
        (', Civitai resources: [{"type":"lora","weight":1}]', {}, ["Civitai resources"]),
        (", Sampler: euler_ancestral_sgm_uniform", {"schedule": "sgm_uniform"}, []),
        (", Sampler: euler_a discrete", {"schedule": "linspace"}, []),
        (
            ", Sampler: DPM++ 2M, Version: v1.6.0",
            {"sampler": "dpmpp_2m", "schedule": "linspace"},
            [],
        ),
    ],
)
def test_settings_as_other_programs_write_them(info_of_text, rest, expected, named):
    read = info_of_text(f"a red heron\nNegative prompt: fog\n{LINE}{rest}")
    assert read["settings"] == {
        "prompt": "a red heron", "negative": "fog", "steps": 20, "sampler": "euler_a",
        "guidance": 7.5, "seed": 3, "size": "512x768", "profile": "a1111",
    } | expected  # fmt: skip
    assert [entry.split(":")[0] for entry in read["not_honoured"]] == named


def test_utf8_in_a_latin1_chunk(info_of_text):
    assert info_of_text(f"é 猫\n{LINE}".encode())["settings"]["prompt"] == "é 猫"


@pytest.mark.parametrize(
    ("name", "label"), [("in.gif", b""), ("in.jpg", b""), ("in.jpg", b"parameters\0")]
)
def test_a_plain_comment(info, tmp_path, name, label):
    Image.new("RGB", (8, 8)).save(tmp_path / name, comment=label + f"{'é' * 200}\n{LINE}".encode())
    assert info(name)["settings"]["prompt"] == "é" * 200


def comfyui_graph(**changes):
    """The smallest graph of text to picture, with some nodes added or some inputs changed."""
    links = {"model": ["loader", 0], "positive": ["text", 0], "negative": ["other", 0]}
    sampling = {"seed": 5, "steps": 9, "cfg": 4, "sampler_name": "euler", "scheduler": "karras"}
    nodes = {
        "sampler": ("KSampler", links | sampling | {"latent_image": ["empty", 0]}),
        "loader": ("CheckpointLoaderSimple", {"ckpt_name": "xl\\dream.safetensors"}),
        "text": ("CLIPTextEncode", {"text": "a heron", "clip": ["loader", 1]}),
        "other": ("CLIPTextEncode", {"text": "fog", "clip": ["loader", 1]}),
        "empty": ("EmptyLatentImage", {"width": 832, "height": 1216, "batch_size": 1}),
    }
    for name, change in changes.items():
        is_node = isinstance(change, tuple)
        nodes[name] = change if is_node else (nodes[name][0], nodes[name][1] | change)
    return json.dumps({name: {"class_type": k, "inputs": v} for name, (k, v) in nodes.items()})


def two_texts(first, second, **changes):
    sizes = {"width": 832, "height": 1216, "target_width": 832, "target_height": 1216, "crop_w": 0}
    texts = {"text_g": first, "text_l": second, "clip": ["loader", 1]}
    return "CLIPTextEncodeSDXL", sizes | texts | changes


def with_lora(kind, **strengths):
    inputs = {"lora_name": "ink.safetensors", "model": ["loader", 0]} | strengths
    return {"sampler": {"model": ["lora", 0]}, "lora": (kind, inputs)}


@pytest.mark.parametrize(
    ("changes", "expected", "named"),
    [
        ({"text": two_texts("a heron", "a heron"), "other": two_texts("fog", "fog")}, {}, []),
        (
            {"text": two_texts("a heron", "ink", width=4096, crop_w=8)},
            {},
            ["prompt's own text_l: ink", "crop_w: 8", "SDXL's size conditioning: 4096x1216"],
        ),
        (with_lora("LoraLoader", strength_model=0.8, strength_clip=0.8), {"lora": ["ink:0.8"]}, []),
        (
            with_lora("LoraLoader", strength_model=0.8, strength_clip=0.3),
            {"prompt": "a heron <lora:ink:0.3:0.8>"},
            [],
        ),
        (
            with_lora("LoraLoader", strength_model=1, strength_clip=0.5)
            | {"text": {"text": "a heron # grey"}},
            {"prompt": "a heron # grey\n<lora:ink:0.5:1>"},
            [],
        ),
        (
            with_lora("LoraLoaderModelOnly", strength_model=1),
            {"prompt": "a heron <lora:ink:0:1>"},
            [],
        ),
        (
            {
                "text": {"clip": ["skip", 0]},
                "skip": ("CLIPSetLastLayer", {"stop_at_clip_layer": -2}),
            },
            {"clip-skip": 2},
            [],
        ),
        ({"loader": {"config_name": "v1-inference_clip_skip_2.yaml"}}, {"clip-skip": 2}, []),
        ({"loader": {"clip_skip": -3, "vae_name": "Baked VAE"}}, {"clip-skip": 3}, []),
        (
            {
                "sampler": {"seed": ["number", 0]},
                "number": ("PrimitiveInt", {"value": 2**63}),
                "text": {"text": ["words", 0]},
                "words": ("PrimitiveStringMultiline", {"value": "a crane"}),
            },
            {"seed": 2**63, "prompt": "a crane"},
            [],
        ),
        (
            {"sampler": {"model": ["patch", 0]}, "patch": ("Mix", {"seed": 1, "m": ["loader", 0]})},
            {},
            ["Node: Mix"],
        ),
        (
            {"other": ("ConditioningZeroOut", {"conditioning": ["text", 0]})},
            {"negative": None},
            ["Node: ConditioningZeroOut"],
        ),
        (
            {"sampler": {"latent_image": ["99", 0]}, "99": ("KSampler", {"steps": 30})},
            {"size": None},
            ["Node: an earlier sampler"],
        ),
        ({"sampler": {"start_at_step": 0, "end_at_step": 6}}, {}, ["end_at_step: 6"]),
    ],
)
def test_comfyuis_nodes(info_of_text, changes, expected, named):
    read = info_of_text(comfyui_graph(**changes), "prompt")
    usual = {
        "prompt": "a heron", "negative": "fog", "model": "dream", "seed": 5, "steps": 9,
        "guidance": 4, "sampler": "euler", "schedule": "karras", "size": "832x1216",
    }  # fmt: skip
    assert read["settings"] == {key: value for key, value in (usual | expected).items() if value}
    assert read["not_honoured"] == named


def test_comfyuis_graph_after_a_large_workflow(info, tmp_path):
    exif = Image.Exif()
    exif[0x010F] = "workflow:" + json.dumps({"nodes": "x" * 100_000})
    exif[0x0110] = "prompt:" + comfyui_graph()
    Image.new("RGB", (8, 8)).save(tmp_path / "in.webp", exif=exif)
    assert info("in.webp")["settings"]["prompt"] == "a heron"


def test_swarmuis_json(info_of_text):
    values = {"prompt": "a cat", "cfgscale": 7.0, "width": 64, "height": 32, "freeublock": 1.1}
    values |= {"loras": ["ink"], "loraweights": ["0.4"], "swarm_version": "0.9.3.1"}
    read = info_of_text(json.dumps({"sui_image_params": values}, indent=2))
    assert read["settings"] == {
        "prompt": "a cat",
        "guidance": 7,
        "size": "64x32",
        "lora": ["ink:0.4"],
    }
    assert (read["tool"], read["not_honoured"]) == ("SwarmUI", ["freeublock: 1.1"])


@pytest.mark.parametrize("name", ["in.jpg", "in.webp", "in.avif", "in.png"])
@pytest.mark.parametrize(
    ("prefix", "encoding"),
    [
        (b"UNICODE\0", "utf-16be"),
        (b"UNICODE\0", "utf-16le"),
        (b"ASCII\0\0\0", "utf-8"),
        (b"", "utf-8"),
    ],
)
def test_a_user_comment(info, tmp_path, name, prefix, encoding):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9286] = prefix + f"é 😀\n{LINE}".encode(encoding)
    Image.new("RGB", (8, 8)).save(tmp_path / name, exif=exif.tobytes())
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
        ("Fooocus/fooocus1_cropped.png", "Fooocus", {"clip-skip": 2, "size": "768x1280"}, "styles"),
        ("NovelAI/novelai1_cropped.png", "NovelAI", {"sampler": "euler_a", "guidance": 10}, None),
        ("ComfyUI/noisy_latents_3_subjects_cropped.png", "ComfyUI", {"clip-skip": 2}, "Node"),
        ("../failing/template-lines.png", "A1111", {"negative": "fog", "seed": 77}, None),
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
        ("parameters", "aa: {" * 100_000),
        ("Comment", "hw-remosaic: false, touch: (0.5, 0.5), sceneMode: 8"),
        ("prompt", '{"1": ' * 1000),
        ("prompt", '{"1": {"class_type": "KSampler", "inputs": {"model": ["1", 0], "x": []}}}'),
        ("invokeai_metadata", '{"steps": [], "model": 3}'),
    ],
    ids=range(7),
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
