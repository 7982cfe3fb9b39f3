"""The flow families' files as people have them: lone, all in one, and with LoRAs."""

import copy
import functools
import json
import os
import shutil

import flow_files
import pytest
import torch
from flow_models import FAMILIES, TITLES
from safetensors.torch import save_file

every_family = pytest.mark.parametrize("family", FAMILIES)
QUICK = {"size": "32x32", "steps": 1}


def save(tensors, path, prefix=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({prefix + name: x.contiguous().clone() for name, x in tensors.items()}, path)
    return path


@pytest.fixture(scope="module")
def comfy(flow_model, tmp_path_factory):
    """Returns the three files of a family, in the folders of a ComfyUI installation."""

    @functools.cache
    def install(family):
        pipeline, models = flow_model(family)[0], tmp_path_factory.mktemp("comfy") / "models"
        return (
            save(
                flow_files.transformer(family, pipeline),
                models / "diffusion_models/x_base.safetensors",
            ),
            save(flow_files.text_encoder(pipeline), models / "text_encoders/text.safetensors"),
            save(flow_files.vae(family, pipeline), models / "vae/vae.safetensors"),
        )

    return install


@pytest.fixture
def alone(comfy, tmp_path):
    """Returns a family's transformer, in a folder with no other file near it."""

    def link(family, name="x_base.safetensors"):
        path = tmp_path / "a/b/c" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(comfy(family)[0], path)
        return path

    return link


@every_family
def test_a_lone_transformer_finds_its_companions(
    flow_model, comfy, assert_paints_as, picture_file, family
):
    transformer, text, vae = comfy(family)
    edit = (
        {"reference": [picture_file("cat.png", 64, 64)], "reference_size": 64}
        if family == "qwen"
        else {}
    )
    notices = assert_paints_as(flow_model(family)[0], transformer, **edit)["notices"]
    assert [str(text) in notices[0], str(vae) in notices[1], len(notices)] == [True, True, 2]


@every_family
@pytest.mark.sweep(keep=lambda family: family == "z_image")
def test_an_all_in_one_file(flow_model, assert_paints_as, tmp_path, family):
    pipeline = flow_model(family)[0]
    parts = {
        "model.diffusion_model.": flow_files.transformer(family, pipeline),
        "text_encoders.qwen3_4b.transformer.": flow_files.text_encoder(pipeline),
        "text_encoders.qwen3_4b.": {"logit_scale": torch.ones(())},
        "vae.": flow_files.vae(family, pipeline),
    }
    tensors = {prefix + name: x for prefix, part in parts.items() for name, x in part.items()}
    assert assert_paints_as(pipeline, save(tensors, tmp_path / "base.safetensors"))["notices"] == []


def test_companions_are_named_by_file_or_by_folder(flow_model, comfy, alone, assert_paints_as):
    (pipeline, folder), (_, text, vae), transformer = (
        flow_model("klein"),
        comfy("klein"),
        alone("klein"),
    )
    for companions in ((text, folder), (folder / "text_encoder", vae)):
        report = assert_paints_as(
            pipeline, transformer, text_encoder=companions[0], vae=companions[1]
        )
        assert report["notices"] == []


def test_a_folder_with_its_own_tokenizer(flow_model, assert_paints_as, tmp_path):
    pipeline = copy.copy(flow_model("z_image")[0])
    pipeline.tokenizer = copy.deepcopy(pipeline.tokenizer)
    pipeline.tokenizer.add_tokens(["red"])
    pipeline.save_pretrained(tmp_path / "model")
    assert_paints_as(pipeline, tmp_path / "model")


def test_the_library_has_the_companions(overpaint, comfy, alone, inspect):
    transformer = alone("krea")
    error = inspect(transformer, status=2)
    assert "needs the Qwen3-VL of width 32 text encoder and the Qwen-Image VAE" in error
    assert "--vae Comfy-Org/Krea-2/vae/qwen_image_vae.safetensors" in error
    for family in ("z_image", "krea"):
        overpaint("models", "add-folder", comfy(family)[0].parents[2])
    assert all(str(path) in "".join(inspect(transformer)["remarks"]) for path in comfy("krea")[1:])
    listed = json.loads(overpaint("models", "list", "--json").stdout)["files"]
    assert {(entry["kind"], entry["family"]) for entry in listed} == {
        ("checkpoint", "Krea 2"),
        ("checkpoint", "Z-Image"),
        ("text_encoder", "Qwen3 of width 32"),
        ("text_encoder", "Qwen3-VL of width 32"),
        ("vae", "FLUX.1"),
        ("vae", "Qwen-Image"),
    }


def test_a_wrong_companion_gets_the_name_of_the_right_one(comfy, generate):
    klein, (_, vision_text, qwen_vae) = comfy("klein")[0], comfy("krea")
    error = generate(model=klein, text_encoder=vision_text, status=2)
    assert "klein needs the Qwen3 of width 32 text encoder" in error
    assert "holds the Qwen3-VL of width 32 text encoder" in error
    error = generate(model=klein, vae=qwen_vae, status=2)
    assert "needs the FLUX.2 VAE, such as flux2-vae.safetensors" in error
    assert "holds the Qwen-Image VAE" in error
    assert "needs the FLUX.2 VAE" in generate(model=klein, vae="starter", status=2)
    assert "is a text encoder, not a checkpoint" in generate(model=vision_text, status=2)


@pytest.mark.parametrize(
    ("family", "name", "steps", "guidance"),
    [
        ("klein", "flux-2-klein-4b", 4, 1),
        ("klein", "flux-2-klein-base-4b", 50, 4),
        ("z_image", "z_image_turbo_bf16", 8, 0),
        ("z_image", "z_image_bf16", 50, 4),
        ("qwen", "qwen_image_2.1_turbo_bf16", 8, 1),
        ("qwen", "qwen_image_2.1_bf16", 40, 1),
        ("krea", "krea2_turbo_fp8_scaled", 8, 0),
        ("krea", "Krea2Raw", 28, 4.5),
    ],
)
def test_a_name_tells_distilled_from_base(
    comfy, alone, shared_engine, family, name, steps, guidance
):
    _, text, vae = comfy(family)
    settings = {"model": alone(family, name + ".safetensors"), "text-encoder": text, "vae": vae}
    model = shared_engine.do("describe", settings)["body"]
    assert model["family"] == TITLES[family]
    assert (model["defaults"]["steps"], model["defaults"]["guidance"]) == (steps, guidance)


def test_qwen_turbo_follows_its_listed_sigmas(flow_model, assert_paints_as, tmp_path):
    base, folder = flow_model("qwen")
    turbo = type(base)(**base.components, sample_sigmas=[1.0, 0.9, 0.3])
    turbo.set_progress_bar_config(disable=True)
    turbo.save_config(tmp_path / "model")
    for part in ("scheduler", "text_encoder", "transformer", "vae"):
        (tmp_path / "model" / part).symlink_to(folder / part)
    assert_paints_as(turbo, tmp_path / "model")


def lora_for(tensors, spell):
    """A LoRA of every linear layer, and the weights with it merged at a strength of 0.5."""
    generator, lora, merged = torch.Generator().manual_seed(2), {}, dict(tensors)
    for name, weight in tensors.items():
        if weight.ndim == 2 and name.endswith(".weight"):
            up = torch.randn(len(weight), 2, generator=generator) / 2
            down = torch.randn(2, weight.shape[1], generator=generator) / weight.shape[1] ** 0.5
            lora |= spell(name.removesuffix(".weight"), up, down)
            merged[name] = weight + 0.5 * up @ down
    return lora, merged


def peft(prefix):
    return lambda name, up, down: {
        f"{prefix}{name}.lora_B.weight": up,
        f"{prefix}{name}.lora_A.weight": down,
    }


def kohya(prefix):
    def spell(name, up, down):
        name = prefix + name.replace(".", "_")
        return {
            f"{name}.lora_up.weight": 2 * up,
            f"{name}.lora_down.weight": down,
            f"{name}.alpha": torch.tensor(1.0),
        }

    return spell


def lokr(name, up, down):
    name = "diffusion_model." + name
    return {f"{name}.lokr_w1": torch.ones(1, 1), f"{name}.lokr_w2": up @ down}


# For each dialect: whether it has the lone file's names, and how it spells a layer.
DIALECTS = {
    "ai-toolkit": (True, peft("diffusion_model.")),
    "kohya": (True, kohya("lora_unet_")),
    "lokr": (True, lokr),
    "diffusers": (False, peft("transformer.")),
    "peft": (False, peft("base_model.model.")),
    "onetrainer": (False, kohya("lora_transformer_")),
}


@every_family
@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.sweep(
    keep=lambda family, dialect: family == "klein" or dialect in ("kohya", "diffusers")
)
def test_a_lora_in_each_dialect(flow_model, assert_paints_as, inspect, tmp_path, family, dialect):
    base, folder = flow_model(family)
    is_original, spell = DIALECTS[dialect]
    tensors = flow_files.transformer(family, base) if is_original else base.transformer.state_dict()
    lora, merged = lora_for(tensors, spell)
    pipeline = copy.copy(base)
    pipeline.transformer = copy.deepcopy(base.transformer)
    pipeline.transformer.load_state_dict(
        flow_files.TO_DIFFUSERS[family](merged) if is_original else merged
    )
    path = save(lora, tmp_path / "ink.safetensors")
    assert assert_paints_as(pipeline, folder, lora=f"{path}:0.5", steps=2)["notices"] == []
    assert (inspect(path)["kind"], inspect(path)["family"]) == ("lora", TITLES[family])


def test_a_dora_on_a_fused_layer(flow_model, assert_paints_as, tmp_path):
    from peft import LoraConfig, get_peft_model_state_dict  # noqa: PLC0415 (it is slow to import)

    base, folder = flow_model("klein")
    pipeline = copy.copy(base)
    pipeline.transformer = copy.deepcopy(base.transformer)
    layers = ["to_qkv_mlp_proj", "to_k", "linear_in"]
    pipeline.transformer.add_adapter(
        LoraConfig(r=2, lora_alpha=2, target_modules=layers, use_dora=True)
    )
    for name, parameter in pipeline.transformer.named_parameters():
        if "lora_B" in name or "magnitude" in name:
            parameter.data += torch.rand_like(parameter)
    path = save(
        get_peft_model_state_dict(pipeline.transformer),
        tmp_path / "dora.safetensors",
        "transformer.",
    )
    assert assert_paints_as(pipeline, folder, lora=path, steps=1)["notices"] == []


def test_a_lora_of_another_family_is_refused(flow_model, generate, tmp_path):
    lora, _ = lora_for(flow_model("z_image")[0].transformer.state_dict(), peft("transformer."))
    path = save(lora, tmp_path / "ink.safetensors")
    assert "matches no layer of this Krea 2" in generate(
        model=flow_model("krea")[1], lora=path, status=2, **QUICK
    )


def test_scaled_fp8_on_fused_layers(flow_model, comfy, assert_paints_as, tmp_path):
    base, (_, text, vae) = flow_model("klein")[0], comfy("klein")
    stored = flow_files.transformer("klein", base)
    rounded = dict(stored)
    for name, weight in rounded.items():
        if "blocks" in name and weight.ndim == 2:
            scale = weight.abs().max() / 448
            stored |= {name: (weight / scale).to(torch.float8_e4m3fn), name + "_scale": scale}
            rounded[name] = stored[name].float() * scale
    pipeline = copy.copy(base)
    pipeline.transformer = copy.deepcopy(base.transformer)
    pipeline.transformer.load_state_dict(flow_files.TO_DIFFUSERS["klein"](rounded))
    path = save(stored, tmp_path / "base_fp8.safetensors")
    assert assert_paints_as(pipeline, path, text_encoder=text, vae=vae)["notices"] == []


def test_a_folder_that_does_not_say_is_base_as_in_diffusers(flow_model, inspect, tmp_path):
    folder = shutil.copytree(flow_model("klein")[1], tmp_path / "own", copy_function=os.link)
    (folder / "model_index.json").unlink()
    (folder / "model_index.json").write_text('{"_class_name": "Flux2KleinPipeline"}')
    assert inspect(folder)["defaults"]["steps"] == 50
