"""The HTTP APIs, through their real clients, against the command line's pixels."""

import io
import json
import shutil
import subprocess

import numpy as np
import openai
import pytest
import webuiapi
from PIL import Image, ImageDraw
from places import OVERPAINT, SKETCH, STARTER, isolated_environment, shared
from safetensors.numpy import save_file
from serving import QUICK, decoded, encoded, serving

SMALL = {"prompt": "green hills", "width": 64, "height": 64, "seed": 1}
SAME = {"size": "64x64", "seed": 1, "steps": 4, "sampler": "euler_a", "guidance": 7}
LAYER = "lora_unet_mid_block_attentions_0_transformer_blocks_0_attn2_to_v"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """A second checkpoint and a LoRA."""
    root = tmp_path_factory.mktemp("models")
    shutil.copytree(STARTER, root / "other")
    (root / "styles").mkdir()
    random = np.random.default_rng(0)
    shapes = {"lora_up": (128, 2), "lora_down": (2, 32)}
    parts = {f"{LAYER}.{name}.weight": random.normal(size=shape) for name, shape in shapes.items()}
    save_file(parts, root / "styles/ink.safetensors")
    return root


@pytest.fixture(scope="module")
def server(library, tmp_path_factory):
    environment = isolated_environment(tmp_path_factory.mktemp("home"))
    subprocess.run([OVERPAINT, "models", "add-folder", library], env=environment, check=True)
    with serving(environment, "--model", "starter") as running:
        yield running


@pytest.fixture
def webui(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return webuiapi.WebUIApi(port=server.port, steps=4)


@pytest.fixture
def client(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="none needed", max_retries=0)


@pytest.fixture
def painted(generate, tmp_path):
    """The pixels that the command line gives in the a1111 profile."""

    def run(*flags, **settings):
        generate(*flags, **{"model": "starter", "profile": "a1111"} | SAME | settings)
        return Image.open(tmp_path / "out.png").tobytes()

    return run


@pytest.fixture
def sketch(tmp_path):
    picture = Image.open(SKETCH).convert("RGB").resize((64, 64))
    picture.save(tmp_path / "sketch.png")
    return picture


@pytest.fixture
def mask(tmp_path):
    picture = Image.new("L", (64, 64))
    ImageDraw.Draw(picture).rectangle((16, 16, 40, 40), fill=255)
    picture.save(tmp_path / "mask.png")
    return picture


def as_file(picture):
    file = io.BytesIO()
    picture.save(file, "PNG")
    return "picture.png", file.getvalue(), "image/png"


def test_txt2img_equals_the_command_line(webui, painted):
    result = webui.txt2img(**SMALL, negative_prompt="night", n_iter=2)
    expected = [painted(negative="night", seed=seed) for seed in (1, 2)]
    assert [image.tobytes() for image in result.images] == expected
    assert result.info["all_seeds"] == [1, 2]
    assert result.info["sampler_name"] == "Euler a"
    assert result.info["infotexts"][1] == result.images[1].text["parameters"]
    assert "ignored" not in result.info["comments"]


@pytest.mark.parametrize(
    ("fields", "settings"),
    [
        ({"sampler_name": "DPM++ 2M Karras"}, {"sampler": "dpmpp_2m", "schedule": "karras"}),
        ({"sampler_name": "DDIM", "eta": 0.5}, {"sampler": "ddim", "eta": 0.5}),
        ({"subseed": 5, "subseed_strength": 0.3}, {"variation_seed": 5, "variation_strength": 0.3}),
        ({"override_settings": {"CLIP_stop_at_last_layers": 2}}, {"clip_skip": 2}),
        (
            {"enable_hr": True, "hr_resize_x": 128, "hr_upscaler": "Lanczos", "hr_prompt": "sea"},
            {"hires_size": "128x128", "hires_upscaler": "lanczos", "hires_prompt": "sea"},
        ),
    ],
)
def test_fields_become_settings(webui, painted, fields, settings):
    assert webui.txt2img(**SMALL, **fields).image.tobytes() == painted(**settings)


def test_a_lora_is_taken_from_the_library(webui, painted, library):
    result = webui.txt2img(**SMALL | {"prompt": "green hills <lora:styles/ink:0.5>"})
    assert result.image.tobytes() == painted(lora=f"{library}/styles/ink.safetensors:0.5")
    assert result.image.tobytes() != painted()


def test_img2img_equals_the_command_line(webui, painted, sketch):
    result = webui.img2img([sketch], **SMALL, denoising_strength=0.6)
    assert result.image.tobytes() == painted(image="sketch.png", strength=0.6)


@pytest.mark.parametrize("area", ["whole", "masked"])
def test_inpainting_equals_the_command_line(webui, painted, sketch, mask, area):
    expected = painted(image="sketch.png", mask="mask.png", mask_area=area, mask_padding=0)
    holes = Image.new("RGBA", mask.size)
    holes.putalpha(mask)
    fields = SMALL | {"inpainting_fill": 1, "inpaint_full_res": area == "masked"}
    for given, invert in ((mask, 0), (holes, 0), (mask.point(lambda level: 255 - level), 1)):
        result = webui.img2img([sketch], mask_image=given, inpainting_mask_invert=invert, **fields)
        assert result.image.tobytes() == expected


def test_fill_hides_what_was_under_the_mask(webui, sketch, mask):
    marked = sketch.copy()
    marked.paste("red", mask=mask)
    first, second = (webui.img2img([each], mask_image=mask, **SMALL) for each in (sketch, marked))
    assert first.image.tobytes() == second.image.tobytes()
    assert first.image.getpixel((0, 0)) == sketch.getpixel((0, 0))


def test_a_whole_picture_is_inpainted_at_the_size_asked_for(webui, sketch, mask):
    fields = SMALL | {"width": 96, "inpaint_full_res": False}
    assert webui.img2img([sketch], mask_image=mask, **fields).image.size == (96, 64)


def test_a_controlnet_unit_equals_the_command_line(webui, painted, overpaint, sketch, tmp_path):
    assert webui.has_controlnet
    assert "starter-edges" in webui.controlnet_model_list()
    assert "canny" in webui.controlnet_module_list()
    unit = webuiapi.ControlNetUnit(
        sketch, module="canny", model="starter-edges [0123abcd]", weight=0.8, guidance_end=0.75
    )
    picture, hint = webui.txt2img(**SMALL, controlnet_units=[unit]).images
    words = [
        "image=sketch.png",
        "preprocess=canny",
        "low=64",
        "high=64",
        "strength=0.8",
        "end=0.75",
    ]
    assert picture.tobytes() == painted("--control", "starter-edges", *words)
    overpaint("preprocess", "sketch.png", "--kind=canny", "--low=64", "--high=64", "--output=h.png")
    assert hint.tobytes() == Image.open(tmp_path / "h.png").tobytes()
    assert webui.controlnet_detect([sketch], module="canny").image.tobytes() == hint.tobytes()


def test_extras_enlarge(webui, sketch):
    result = webui.extra_single_image(sketch, upscaler_1="Lanczos", upscaling_resize=1.5)
    assert result.image.tobytes() == sketch.resize((96, 96), Image.LANCZOS).tobytes()
    to_size = {"resize_mode": 1, "upscaling_resize_w": 100, "upscaling_resize_h": 70}
    assert webui.extra_single_image(sketch, **to_size).image.size == (100, 70)
    assert webui.extra_single_image(sketch, upscaling_resize=0.5).image.size == (32, 32)


def test_extras_run_an_upscaler_of_the_library(server, overpaint, library, sketch, tmp_path):
    file = shutil.copy(shared("real-esrgan/realesr-animevideov3.pth"), library)
    assert "realesr-animevideov3" in [each["name"] for each in server.get("upscalers")]
    body = {"image": encoded(sketch), "upscaler_1": "R-ESRGAN AnimeVideo", "upscaling_resize": 4}
    overpaint("upscale", "sketch.png", "--model", file, "--output", "large.png")
    result = decoded(server.post("extra-single-image", body)["image"])
    assert result.tobytes() == Image.open(tmp_path / "large.png").tobytes()


def test_the_lists_name_what_works(webui):
    assert webui.util_get_model_names() == ["other", "starter"]
    assert [lora["name"] for lora in webui.get_loras()] == ["ink"]
    assert webui.get_embeddings() == {"loaded": {}, "skipped": {}}
    assert webui.get_sd_vae() == []
    for sampler in webui.util_get_sampler_names():
        assert webui.txt2img(**SMALL, sampler_name=sampler).info["sampler_name"] == sampler
    for schedule in webui.get_schedulers():
        assert webui.txt2img(**SMALL, scheduler=schedule["name"]).image.size == (64, 64)
    for mode in webui.get_latent_upscale_modes():
        result = webui.txt2img(**SMALL, enable_hr=True, hr_upscaler=mode["name"], steps=1)
        assert result.image.size == (128, 128)


def test_png_info_reads_a_result(server):
    result = server.post("txt2img", QUICK)
    info = server.post("png-info", {"image": "data:image/png;base64," + result["images"][0]})
    assert info["info"] == json.loads(result["info"])["infotexts"][0]
    assert (info["parameters"]["Prompt"], info["parameters"]["Seed"]) == ("green hills", "1")


def test_options_last_and_overrides_do_not(server):
    def model_of(**fields):
        return json.loads(server.post("txt2img", QUICK | fields)["info"])["sd_model_name"]

    usual = server.get("options")
    assert model_of(override_settings={"sd_model_checkpoint": "other"}) == "other"
    assert model_of() == "starter"
    # Open WebUI posts back all that it has read.
    server.post("options", usual | {"sd_model_checkpoint": "other [abcdef0123]"})
    assert model_of() == "other"
    server.post("options", {"sd_model_checkpoint": "missing"}, 422)
    assert model_of() == "other"
    model_of(override_settings=usual, override_settings_restore_afterwards=False)
    assert server.get("options") == usual


def test_the_requests_of_other_clients(server, sketch, mask):
    size = {"width": 64, "height": 64}
    open_webui = size | {"prompt": "hills", "batch_size": 2}
    silly_tavern = QUICK | {
        "sampler_name": "DDIM",
        "scheduler": "normal",
        "cfg_scale": "7",
        "restore_faces": False,
        "enable_hr": False,
        "hr_upscaler": "Latent",
        "hr_additional_modules": [],
        "clip_skip": 1,
        "override_settings": {"CLIP_stop_at_last_layers": 1, "sd_vae": None},
        "save_images": True,
        "do_not_save_grid": False,
    }
    ai_render = QUICK | {
        "init_images": ["data:image/png;base64," + encoded(sketch)],
        "sampler_index": "Euler",
        "image_similarity": 0.4,
        "alwayson_scripts": {
            "controlnet": {"args": [{"model": "starter-edges", "module": "canny"}]}
        },
    }
    old_unit = {"input_image": encoded(mask), "model": "starter-edges", "guidance": 0.5}
    gimpfusion = QUICK | {
        "init_images": [encoded(sketch, "JPEG")],
        "mask": encoded(mask),
        "inpaint_full_res_padding": 10,
        "steps": 2.0,
        "alwayson_scripts": {"controlnet": {"args": [old_unit | {"lowvram": False}]}},
    }
    photoshop = QUICK | {"alwayson_scripts": {"controlnet": {"args": [{"enabled": False}] * 3}}}
    for route, body, count in (
        ("txt2img", open_webui, 2),
        ("txt2img", silly_tavern, 1),
        ("img2img", ai_render, 2),
        ("img2img", gimpfusion, 2),
        ("txt2img", photoshop, 1),
    ):
        result = server.post(route, body, auth=("", ""))
        assert [decoded(image).size for image in result["images"]] == [(64, 64)] * count
        assert ("image_similarity" in json.loads(result["info"])["comments"]) == (body is ai_render)


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"restore_faces": True}, "restore_faces"),
        ({"tiling": True}, "tiling"),
        ({"styles": ["Oil"]}, "styles"),
        ({"script_name": "x/y/z plot"}, "script_name"),
        ({"sampler_name": "Euler a", "eta": 0.5}, "eta"),
        ({"override_settings": {"randn_source": "CPU"}}, "override_settings.randn_source"),
        ({"alwayson_scripts": {"ADetailer": {"args": [True]}}}, "alwayson_scripts.ADetailer"),
        ({"enable_hr": True, "hr_upscaler": "LDSR"}, "hr_upscaler"),
        ({"steps": "many"}, "steps"),
        ({"prompt": ["a"]}, "prompt"),
    ],
)
def test_a_field_that_cannot_be_followed_is_named(server, fields, name):
    error = server.post("txt2img", QUICK | fields, 422)
    assert set(error) == {"error", "detail", "body", "errors"}
    assert f"The field {name} " in error["detail"]


def test_errors_that_clients_know_by_their_words(server):
    assert server.get("artists", 404)["detail"] == "Not Found"
    assert server.post("txt2img", {"sampler_index": "LMS"}, 400)["detail"] == "Sampler not found"
    assert server.post("img2img", QUICK, 404)["detail"] == "Init image not found"
    assert "not valid" in server.call("POST", "txt2img", 422, data=b"{")["detail"]
    assert "not valid" in server.call("POST", "txt2img", 422, data=b"")["detail"]
    assert "NaN" in server.call("POST", "txt2img", 422, data=b'{"cfg_scale": NaN}')["detail"]


def test_openai_generations_equal_the_command_line(client, generate, tmp_path):
    assert [model.id for model in client.models.list()] == ["starter", "other"]
    result = client.images.generate(prompt="green hills", model="gpt-image-1", n=2, size="64x64")
    pictures = [decoded(each.b64_json) for each in result.data]
    seed = pictures[1].text["parameters"].partition("Seed: ")[2].partition(",")[0]
    generate(model="starter", profile="a1111", size="64x64", seed=seed)
    assert pictures[1].tobytes() == Image.open(tmp_path / "out.png").tobytes()
    assert pictures[0].tobytes() != pictures[1].tobytes()


def test_openai_edits_repaint_what_is_transparent(client, sketch, mask):
    holed = sketch.copy()
    holed.putalpha(mask.point(lambda level: 255 - level))
    for files in ({"image": as_file(sketch), "mask": as_file(holed)}, {"image": [as_file(holed)]}):
        result = client.images.edit(prompt="the sea", model="other", **files)
        changed = (np.array(decoded(result.data[0].b64_json)) != np.array(sketch)).any(2)
        assert changed[16:41, 16:41].mean() > 0.9
        assert not changed[:8].any()
    result = client.images.edit(prompt="the sea", image=as_file(sketch), output_format="webp")
    assert decoded(result.data[0].b64_json).format == "WEBP"


def test_openai_errors_have_its_shape(client, sketch):
    unsupported = {"quality": "hd", "background": "transparent", "response_format": "url"}
    for name, value in (unsupported | {"model": "missing", "size": "large", "n": 65}).items():
        with pytest.raises(openai.BadRequestError) as error:
            client.images.generate(prompt="hills", **{name: value})
        assert (error.value.param, error.value.type) == (name, "invalid_request_error")
    with pytest.raises(openai.BadRequestError, match="several pictures"):
        client.images.edit(prompt="hills", image=[as_file(sketch)] * 2)
